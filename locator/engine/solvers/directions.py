"""The quick way to a group lasso's solution when few groups are in it.

Write each group's coefficients as a length times a unit direction. With the directions fixed, the
best lengths solve a small non-negative least-squares problem, which also decides which groups are
active. With the lengths fixed, each direction has a closed form if the other groups stand still.
Exact lengths make the duality gap second order in the directions' error, so two or three rounds
usually reach it.
"""

from math import sqrt

import numpy as np

from .blocks import Blocks, Vector, duality_gap, nonnegative_minimum, working_set

_MAX_ROUNDS = 30
_PATIENCE = 3  # Rounds that may fail to halve the gap before another algorithm takes over.


def solve_by_directions(
    blocks: Blocks, correlations: Vector, scores: Vector, lam: float, allowed: float
) -> tuple[Vector, Vector, bool]:
    """Coefficients, their group norms, and whether the gap is within ``allowed``.

    ``correlations`` are the atoms' with a signal of length 1, and ``scores`` their group norms,
    of which the largest exceeds ``lam``.
    """
    starts, sizes, power = blocks.starts, blocks.sizes, blocks.power
    first = int(scores.argmax())
    span = blocks.spans[first]
    code, lengths = np.zeros(len(power)), np.zeros(len(starts))
    code[span] = alone = _one_group(correlations[span], power[span], scores[first], lam)
    lengths[first] = total = sqrt(alone.dot(alone))
    remaining = correlations - blocks.responses(code, [first])[0]
    lowest, best, last_gap, patience = np.inf, (code, lengths), np.inf, _PATIENCE
    for _ in range(_MAX_ROUNDS):
        scores = blocks.norms(remaining)
        explained = float(code.dot(remaining))
        misfit = 1 - float(code.dot(correlations)) - explained
        gap = duality_gap(misfit, explained, lam * total, float(scores.max()) / lam)
        if gap <= allowed:
            return code, lengths, True
        objective = 0.5 * misfit + lam * total
        patience -= gap > 0.5 * last_gap and objective > 0.98 * lowest
        if objective > lowest or not patience:
            break
        lowest, best, last_gap = objective, (code, lengths), gap

        groups = working_set(lengths > 0, scores, lam)
        headings = (remaining + power * code) / (lam + power * lengths.repeat(sizes))
        spread = blocks.norms(headings)
        headings /= np.maximum(spread, 1e-300).repeat(sizes)
        responses = blocks.responses(headings, groups.tolist())
        hessian = np.add.reduceat(responses * headings, starts, axis=1).take(groups, axis=1)
        pull = np.add.reduceat(headings * correlations, starts)[groups] - lam
        chosen = nonnegative_minimum(hessian, pull, lengths[groups])
        lengths = np.zeros(len(starts))
        lengths[groups] = chosen
        total = float(chosen.sum())
        code = headings * lengths.repeat(sizes)
        remaining = correlations - chosen.dot(responses)
    return *best, False


def _one_group(correlations: Vector, power: Vector, score: float, lam: float) -> Vector:
    """The solution within one group: Newton's method on its length, rising from a lower bound."""
    length = (score - lam) / power[0]
    for _ in range(50):
        damping = lam + length * power
        heading = correlations / damping
        square = float(heading.dot(heading))
        excess = sqrt(square) - 1
        if excess < 1e-4:
            break
        length += excess * square / float(heading.dot(heading * power / damping))
    return heading * length
