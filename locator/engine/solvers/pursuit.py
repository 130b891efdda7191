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
    """Minimises ``||alpha||_1 + ||e||_1`` subject to ``D alpha + e = y``, by ADMM.

    This is basis pursuit on [D I]. Without ``e`` a tall D has no exact fit, and a nearly square
    one fits the noise with hundreds of atoms.
    """

    def __init__(self, dictionary: NDArray) -> None:
        matrix = np.asarray(dictionary, np.float64)
        wide = matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T
        ridge = np.linalg.solve(np.eye(len(wide)) + wide @ wide.T, wide)
        self._atoms = matrix.T.astype(np.float32)
        self._ridge = (ridge if wide is matrix else ridge.T).astype(np.float32)

    def solve(self, signals: NDArray, tol: float = 1e-2, steps: int = 5000) -> NDArray[np.float64]:
        """(n, k) for (m, k) ``signals``, each with an objective within ``tol`` of the least."""
        atoms, width = self._atoms, len(self._atoms)
        targets = signals.T.astype(np.float32)
        result, going = np.zeros((len(targets), width)), np.arange(len(targets))
        state = self._nearest_fit(np.zeros((len(targets), sum(atoms.shape)), np.float32), targets)
        threshold = np.abs(state).mean(axis=1, keepdims=True)
        for step in range(1, steps + 1):
            slopes = state.clip(-threshold, threshold)
            fit = self._nearest_fit(state - 2 * slopes, targets)
            moved = fit - state + slopes
            state += 1.7 * moved
            if step % 10 and step < steps:
                continue
            dual = (moved + slopes)[:, width:]
            largest = np.abs(np.hstack([dual @ atoms.T, dual])).max(axis=1)
            bound = np.vecdot(dual, targets) / (largest + 1e-30)
            result[going], left = fit[:, :width], (1 - tol) * np.abs(fit).sum(axis=1) > bound
            if not left.any():
                break
            going, targets, threshold, state = (a[left] for a in (going, targets, threshold, state))
        return result.T

    def _nearest_fit(self, points: NDArray, targets: NDArray) -> NDArray:
        """Project rows of [alpha, e] onto the constraint."""
        alpha, errors = np.hsplit(points, [len(self._atoms)])
        alpha = alpha + (targets - errors - alpha @ self._atoms) @ self._ridge
        return np.hstack([alpha, targets - alpha @ self._atoms])
