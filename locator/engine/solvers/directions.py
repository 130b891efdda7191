"""The quick way to a group lasso's solution when few groups are in it.

Write each group's coefficients as a length times a unit direction. With the directions fixed, the
best lengths solve a small non-negative least-squares problem, which also decides which groups are
active. With the lengths fixed, each direction has a closed form if the other groups stand still.
Exact lengths make the duality gap second order in the directions' error, so two or three rounds
usually reach it.
"""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks, Vector, duality_gap, nonnegative_minimum, working_set

MAX_ROUNDS = 30
PATIENCE = 3  # Rounds of little progress before another algorithm takes over.


def headings(blocks: Blocks, code: NDArray, remaining: NDArray, lengths: NDArray, lam: Any) -> Any:
    """Each group's best unit direction, given the atoms' correlations with the residual."""
    result = (remaining + blocks.power * code) / (lam + blocks.power * blocks.spread(lengths))
    result /= blocks.spread(blocks.norms(result) + 1e-300)
    return result


def slow(gap: Any, last_gap: Any, objective: Any, last_objective: Any) -> Any:
    return (gap > 0.5 * last_gap) & (objective > 0.98 * last_objective)


def solve_by_directions(
    blocks: Blocks, correlations: Vector, scores: Vector, lam: float, allowed: float
) -> tuple[Vector, Vector, bool]:
    """Coefficients, their group norms, and whether the gap is within ``allowed``.

    ``correlations`` are the atoms' with a signal of length 1, and ``scores`` their group norms,
    of which the largest exceeds ``lam``.
    """
    first = int(scores.argmax())
    span = blocks.spans[first]
    code, lengths = np.zeros(len(correlations)), np.zeros(len(scores))
    code[span] = alone = _one_group(correlations[span], blocks.power[span], scores[first], lam)
    lengths[first] = total = sqrt(alone.dot(alone))
    remaining = correlations - blocks.response(first, alone)
    lowest, best, last_gap, patience = np.inf, (code, lengths), np.inf, PATIENCE
    for _ in range(MAX_ROUNDS):
        scores = blocks.norms(remaining)
        explained = float(code.dot(remaining))
        misfit = 1 - float(code.dot(correlations)) - explained
        gap = duality_gap(misfit, explained, lam * total, float(scores[scores.argmax()]) / lam)
        if gap <= allowed:
            return code, lengths, True
        objective = 0.5 * misfit + lam * total
        patience -= slow(gap, last_gap, objective, lowest)
        if objective > lowest or not patience:
            break
        lowest, best, last_gap = objective, (code, lengths), gap

        groups = working_set(lengths > 0, scores, lam)
        units = headings(blocks, code, remaining, lengths, lam)
        responses, hessian = blocks.responses(groups, units)
        pull = blocks.sums(units * correlations)[groups] - lam
        chosen = nonnegative_minimum(hessian, pull, lengths[groups])
        lengths = np.zeros(len(scores))
        lengths[groups], total = chosen, sum(chosen.tolist())
        code, remaining = units * blocks.spread(lengths), correlations - chosen.dot(responses)
    return *best, False


def _one_group(correlations: Vector, power: Vector, score: float, lam: float) -> Vector:
    """Nearly the solution within one group: its length is close to this lower bound."""
    heading = correlations / (lam + (score - lam) / power[0] * power)
    pull = float(heading.dot(correlations)) - lam * sqrt(heading.dot(heading))
    return heading * (max(pull, 0) / float(heading.dot(heading * power)))
