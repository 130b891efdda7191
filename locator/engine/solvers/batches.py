"""The rounds of ``directions`` for many signals at once.

One signal's round is mostly Python's overhead. Here the loops run over groups, not signals, and
the small least-squares problems are padded to one size and solved together.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks, Indices, Vector, duality_gap, room_for
from .directions import MAX_ROUNDS, PATIENCE, headings, slow

_PIVOTS = 12


def solve_batch(
    blocks: Blocks, correlations: NDArray, scores: NDArray, lams: Vector, allowed: float
) -> tuple[NDArray, NDArray[np.bool_]]:
    """(k, n') coefficients, and which of them have a gap within ``allowed``."""
    count = len(lams)
    best, solved, rows = np.zeros(correlations.shape), np.zeros(count, bool), np.arange(count)
    lowest, last_gap, patience = np.full(count, np.inf), np.full(count, np.inf), np.zeros(count)
    lams, patience = lams[:, None], patience + PATIENCE
    working = scores.argmax(axis=1)[:, None] == np.arange(len(blocks.spans))
    lengths = working * (scores - lams) / blocks.power[blocks.starts]
    codes, remaining = np.zeros(correlations.shape), correlations
    for _ in range(MAX_ROUNDS):
        units = headings(blocks, blocks.power, codes, remaining, lengths, lams)
        pull = blocks.sums(units * correlations) - lams
        lengths = _best_lengths(blocks, units, pull, working)
        codes, remaining = units * blocks.spread(lengths), correlations.copy()
        for group, users in users_of(lengths > 0):
            remaining[users] -= blocks.response(group, codes[users, blocks.spans[group]])

        scores, penalty = blocks.norms(remaining), (lams * lengths).sum(axis=1)
        explained = np.vecdot(codes, remaining)
        misfit = 1 - np.vecdot(codes, correlations) - explained
        gap = duality_gap(misfit, explained, penalty, (scores / lams).max(axis=1))
        objective, solved[rows] = 0.5 * misfit + penalty, gap <= allowed
        patience -= slow(gap, last_gap, objective, lowest)
        better = (objective <= lowest) | solved[rows]
        best[rows[better]] = codes[better]
        going = better & ~solved[rows] & (patience > 0)
        if not going.any():
            break
        rows, lams, lowest, last_gap, patience = (
            array[going] for array in (rows, lams, objective, gap, patience)
        )
        correlations, codes, remaining, lengths, scores = (
            array[going] for array in (correlations, codes, remaining, lengths, scores)
        )
        urgency = np.where(lengths > 0, np.inf, scores)
        ranks = (-urgency).argsort(axis=1).argsort(axis=1)
        working = (urgency > lams) & (ranks < room_for((lengths > 0).sum(axis=1, keepdims=True)))
    return best, solved


def users_of(uses: NDArray[np.bool_]) -> Iterator[tuple[int, Indices]]:
    """Each group that a (k, groups) mask uses, with the rows that use it."""
    for group in np.flatnonzero(uses.any(axis=0)).tolist():
        yield group, uses[:, group].nonzero()[0]


def _best_lengths(blocks: Blocks, units: NDArray, pull: NDArray, working: NDArray) -> NDArray:
    """(k, groups) lengths along ``units``, zero outside the ``working`` groups."""
    width = int(working.sum(axis=1).max())
    groups = np.argsort(~working, axis=1, kind="stable")[:, :width]
    slots = working.cumsum(axis=1) - 1
    overlaps = np.zeros((len(units), width, len(blocks.spans)))
    for group, users in users_of(working) if width > 1 else ():
        # Only with this group and the later ones: the matrix is symmetric.
        span, later = blocks.spans[group], blocks.starts[group:]
        tails = units[users, span.start :]
        tails *= blocks.response(group, tails[:, : span.stop - span.start], span.start)
        overlaps[users, slots[users, group], group:] = np.add.reduceat(tails, later - later[0], 1)
    hessians = np.triu(np.take_along_axis(overlaps, groups[:, None], axis=2), 1)
    hessians = hessians + hessians.mT
    own = blocks.sums(units * units * blocks.power) * (1 + 1e-11)
    hessians[:, range(width), range(width)] = np.take_along_axis(own, groups, axis=1) + 1e-300
    usable, pull = (np.take_along_axis(array, groups, axis=1) for array in (working, pull))
    lengths = np.zeros(working.shape)
    np.put_along_axis(lengths, groups, _nonnegative_minima(hessians, pull, usable), axis=1)
    return lengths


def _nonnegative_minima(hessians: NDArray, pull: NDArray, usable: NDArray) -> NDArray:
    """Block principal pivoting. It seldom cycles, and the caller's gap shows when it has."""
    result, rows, free = np.zeros(pull.shape), np.arange(len(pull)), usable
    for _ in range(_PIVOTS):
        masked = np.where(free[:, None] & free[:, :, None], hessians, np.eye(pull.shape[1]))
        result[rows] = lengths = np.linalg.solve(masked, (pull * free)[..., None])[..., 0]
        wrong = np.where(free, lengths < 0, usable & (np.vecdot(hessians, lengths[:, None]) < pull))
        going = wrong.any(axis=1)
        if not going.any():
            break
        rows, hessians, pull, usable, free = (
            array[going] for array in (rows, hessians, pull, usable, free ^ wrong)
        )
    return np.maximum(result, 0)
