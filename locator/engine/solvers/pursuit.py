"""The two pursuits that the papers compare with: orthogonal matching and basis pursuit."""

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks


class MatchingPursuit:
    """Orthogonal matching pursuit on an (m, n) dictionary whose columns have length 1 or 0."""

    def __init__(self, dictionary: NDArray) -> None:
        self._width = dictionary.shape[1]
        self._blocks = Blocks(dictionary, np.arange(self._width))
        self._columns = np.array(self._blocks.columns, np.intp).ravel()

    def solve(self, signals: NDArray, atoms: int) -> NDArray[np.float64]:
        """(n, k) coefficients, at most ``atoms`` for each column of the (m, k) ``signals``."""
        remaining = signals.T @ self._blocks.atoms.T
        count, steps = len(remaining), min(atoms, *self._blocks.atoms.shape)
        frames = np.arange(count)
        # Every atom's correlation with the chosen atoms, once those are made orthonormal.
        basis = np.zeros((count, steps, remaining.shape[1]))
        chosen, amounts = np.zeros((count, steps), np.intp), np.zeros((count, steps))
        pivots = np.zeros((count, steps))
        for step in range(steps):
            chosen[:, step] = best = np.abs(remaining).argmax(axis=1)
            row = self._blocks.gram_rows(best) - (basis[frames, :, best][:, None] @ basis)[:, 0]
            novelty = row[frames, best]
            # An atom that the chosen ones already span gets an infinite pivot, and so no share.
            pivots[:, step] = pivot = np.sqrt(np.where(novelty > 1e-12, novelty, np.inf))
            amounts[:, step] = amount = remaining[frames, best] / pivot
            basis[:, step] = row = row / pivot[:, None]
            remaining -= amount[:, None] * row
        triangle = np.take_along_axis(basis, chosen[:, None], axis=2)
        triangle += np.isinf(pivots)[:, None] * np.eye(steps)
        shares = np.linalg.solve(triangle, amounts[..., None])[..., 0]
        alpha = np.zeros((self._width, count))
        np.add.at(alpha, (self._columns[chosen], frames[:, None]), shares)
        return alpha


class BasisPursuit:
    """Minimises ``||alpha||_1`` subject to ``D alpha = y``, by ADMM on many signals at once.

    Where no code fits ``y`` exactly, the constraint is on ``y``'s projection onto D's columns.
    """

    def __init__(self, dictionary: NDArray) -> None:
        left, singular, right = np.linalg.svd(np.asarray(dictionary, float), full_matrices=False)
        kept = singular > singular[0] * 1e-6
        self._rows, self._inverse = right[kept], left[:, kept] / singular[kept]

    def solve(self, signals: NDArray, tol: float = 1e-3, steps: int = 5000) -> NDArray[np.float64]:
        """(n, k) exact fits of (m, k) ``signals``, with l1 norms within ``tol`` of the least."""
        rows = self._rows
        shortest = signals.T @ self._inverse @ rows
        result, going = shortest.copy(), np.arange(len(shortest))
        threshold = 0.5 * np.abs(shortest).mean(axis=1, keepdims=True) + 1e-300
        state = shortest.copy()
        for step in range(1, steps + 1):
            dual = state.clip(-threshold, threshold)
            reflected = state - 2 * dual
            fit = shortest + reflected - reflected @ rows.T @ rows
            state += 1.7 * (fit - state + dual)
            if step % 20 and step < steps:
                continue
            dual = dual @ rows.T @ rows
            bound = np.vecdot(dual, shortest) / (np.abs(dual).max(axis=1) + 1e-300)
            result[going], left = fit, (1 - tol) * np.abs(fit).sum(axis=1) > bound
            if not left.any():
                break
            going, shortest, threshold, state = (
                array[left] for array in (going, shortest, threshold, state)
            )
        return result.T
