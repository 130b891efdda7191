"""The quick way to a group lasso's solution when few groups are in it.

Write each group's coefficients as a length times a unit direction. With the directions fixed, the
best lengths solve a small non-negative least-squares problem, which also decides which groups are
active. With the lengths fixed, each direction has a closed form if the other groups stand still.
Exact lengths make the duality gap second order in the directions' error, so two or three rounds
usually reach it. Where many groups are active they all turn at once and overshoot, so their steps
are shortened, and momentum makes up for that.
"""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks, Vector, duality_gap, nonnegative_minimum, working_set

MAX_ROUNDS = 30
PATIENCE = 3  # Rounds of little progress before another algorithm takes over.
_DENSE_ROUNDS, _DAMPING, _MOMENTUM = 80, 4.5, 0.65


def headings(
    blocks: Blocks, power: Vector, code: NDArray, remaining: NDArray, lengths: NDArray, lam: Any
) -> Any:
    """Each group's best unit direction, given the atoms' correlations with the residual."""
    result = (remaining + power * code) / (lam + power * blocks.spread(lengths))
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
        objective, gap = _judge(correlations, code, remaining, scores, lam, total)
        if gap <= allowed:
            return code, lengths, True
        patience -= slow(gap, last_gap, objective, lowest)
        if objective > lowest or not patience:
            break
        lowest, best, last_gap = objective, (code, lengths), gap
        units = headings(blocks, blocks.power, code, remaining, lengths, lam)
        code, remaining, lengths, total = _stretch(
            blocks, correlations, units, lengths, scores, lam
        )
    return *best, False


def solve_with_momentum(
    blocks: Blocks, correlations: Vector, code: Vector, lam: float, allowed: float
) -> tuple[Vector, bool]:
    """A better ``code`` by damped rounds, and whether its gap is within ``allowed``."""
    remaining, lengths = correlations - blocks.times_gram(code), blocks.norms(code)
    scores, power = blocks.norms(remaining), _DAMPING * blocks.power
    lowest, _ = _judge(correlations, code, remaining, scores, lam, lengths.sum())
    ahead = code, remaining
    for _ in range(_DENSE_ROUNDS):
        units = headings(blocks, power, *ahead, blocks.norms(ahead[0]), lam)
        new, left, reached, total = _stretch(blocks, correlations, units, lengths, scores, lam)
        new_scores = blocks.norms(left)
        objective, gap = _judge(correlations, new, left, new_scores, lam, total)
        if gap <= allowed:
            return new, True
        if objective > lowest:
            ahead, power = (code, remaining), 1.3 * power
            continue
        ahead = new + _MOMENTUM * (new - code), left + _MOMENTUM * (left - remaining)
        code, remaining, lengths, scores, lowest = new, left, reached, new_scores, objective
    return code, False


def _judge(
    correlations: Vector, code: Vector, remaining: Vector, scores: Vector, lam: float, total: float
) -> tuple[float, float]:
    """The objective and the duality gap of a ``code`` whose group norms sum to ``total``."""
    explained = float(code.dot(remaining))
    misfit = 1 - float(code.dot(correlations)) - explained
    excess = float(scores[scores.argmax()]) / lam
    return 0.5 * misfit + lam * total, duality_gap(misfit, explained, lam * total, excess)


def _stretch(
    blocks: Blocks, correlations: Vector, units: Vector, lengths: Vector, scores: Vector, lam: float
) -> tuple[Vector, Vector, Vector, float]:
    """The best code along ``units``, its remaining correlations, its lengths and their sum."""
    groups = working_set(lengths > 0, scores, lam)
    responses, hessian = blocks.responses(groups, units)
    pull = blocks.sums(units * correlations)[groups] - lam
    chosen = nonnegative_minimum(hessian, pull, lengths[groups])
    lengths = np.zeros(len(scores))
    lengths[groups] = chosen
    response = chosen.dot(responses)
    remaining = correlations - (blocks.atoms.dot(response) if blocks.direct else response)
    return units * blocks.spread(lengths), remaining, lengths, sum(chosen.tolist())


def _one_group(correlations: Vector, power: Vector, score: float, lam: float) -> Vector:
    """Nearly the solution within one group: its length is close to this lower bound."""
    heading = correlations / (lam + (score - lam) / power[0] * power)
    pull = float(heading.dot(correlations)) - lam * sqrt(heading.dot(heading))
    return heading * (max(pull, 0) / float(heading.dot(heading * power)))
