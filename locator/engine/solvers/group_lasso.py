"""The group lasso on a fixed dictionary, solved to a certified duality gap."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .batches import solve_batch, users_of
from .blocks import Blocks, Vector
from .directions import solve_by_directions, solve_with_momentum
from .newton import solve_by_newton
from .proximal import ProximalGradient

_NEGLIGIBLE = 1e-12  # A lam below this share of the largest useful one is lost in rounding.
_DENSE = 150  # Newton's steps get dear once their linear systems have this many unknowns.
_BATCH, _CHUNK = 16, 256  # The fewest and the most signals that are solved together.


class GroupLasso:
    """Minimises ``0.5*||y - D alpha||^2 + lam * sum_g ||alpha_g||`` for one ``D`` and many ``y``.

    ``D`` is (m, n), and ``groups`` gives each of its columns an integer label. With a group for
    each column this is the lasso. The work that depends on ``D`` alone is done here, once.
    """

    def __init__(self, D: ArrayLike, groups: ArrayLike) -> None:
        dictionary, labels = np.asarray(D), np.asarray(groups)
        if dictionary.ndim != 2 or not dictionary.size or dictionary.dtype.kind not in "biuf":
            given = f"{dictionary.dtype} of the shape {dictionary.shape}"
            raise InputError(f"D must be a dense matrix of real numbers, not {given}")
        if labels.shape != dictionary.shape[1:]:
            raise InputError(f"groups must label each of D's {dictionary.shape[1]} columns")
        if not np.isfinite(dictionary).all():
            raise InputError("D holds NaN or infinity")
        self.shape = dictionary.shape
        self._blocks = Blocks(dictionary, labels)
        self._proximal = ProximalGradient(self._blocks)

    def lam_max(self, y: ArrayLike) -> NDArray[np.float64]:
        """The smallest ``lam`` whose solution is zero, for (m,) or each column of (m, k)."""
        correlations = self._signals(y) @ self._blocks.atoms.T
        return self._blocks.norms(correlations).max(axis=1, initial=0).reshape(np.shape(y)[1:])

    def solve(
        self, y: ArrayLike, lam: ArrayLike, tol: float = 1e-4, *, relative: bool = False
    ) -> NDArray[np.float64]:
        """The (n,) or (n, k) coefficients for ``y`` of (m,) or (m, k); ``lam`` is one or (k,).

        The duality gap of each is at most ``tol * 0.5*||y||^2``; a ``RuntimeWarning`` says if
        rounding prevented that. With ``relative``, ``lam`` is a share of ``lam_max(y)``.
        """
        signals, lams = self._signals(y), np.asarray(lam, np.float64)
        if lams.shape not in ((), (1,), (len(signals),)):
            raise InputError(f"lam must be one number or {len(signals)}, one for each signal")
        each = lams.ravel().tolist() * (len(signals) if lams.size == 1 else 1)
        if not (all(value >= 0 for value in each) and tol > 0):
            raise InputError("lam must not be negative, and tol must be positive")
        alpha = np.zeros((len(signals), self.shape[1]))
        for start in range(0, len(signals) if self._blocks.spans else 0, _CHUNK):
            rows = slice(start, start + _CHUNK)
            # Just inside the gap, so that a caller's own arithmetic agrees that it was reached.
            self._solve(signals[rows], each[rows], relative, 0.499 * tol, alpha[rows])
        return alpha.T if np.ndim(y) == 2 else alpha[0]

    def _signals(self, y: ArrayLike) -> NDArray:
        if np.iscomplexobj(y):
            raise InputError("y must be real numbers")
        signals = np.asarray(y, np.float64)
        if signals.ndim not in (1, 2) or len(signals) != self.shape[0]:
            raise InputError(f"y must have {self.shape[0]} rows, not the shape {signals.shape}")
        if not np.isfinite(signals).all():
            raise InputError("y holds NaN or infinity")
        return signals.T if signals.ndim == 2 else signals[None]

    def _solve(
        self, signals: NDArray, lams: list[float], relative: bool, allowed: float, alpha: NDArray
    ) -> None:
        """Fill ``alpha``. Each signal is scaled to length 1, and its solution back again."""
        blocks = self._blocks
        scales = np.sqrt(np.vecdot(signals, signals)) + 1e-300
        signals = signals / scales[:, None]
        correlations = signals @ blocks.atoms.T
        scores, rows, unsolved = blocks.norms(correlations), [], {}
        for row, largest in enumerate(scores.max(axis=1).tolist()):
            lam = lams[row] = lams[row] * largest if relative else lams[row] / float(scales[row])
            if lam < _NEGLIGIBLE * largest:
                self._unrotate(np.linalg.lstsq(blocks.atoms.T, signals[row])[0][None], alpha, [row])
            elif lam < largest:
                rows.append(row)
        if len(rows) >= max(_BATCH, len(blocks.spans)):
            codes, solved = solve_batch(
                blocks, correlations[rows], scores[rows], np.take(lams, rows), allowed
            )
            self._unrotate(codes[solved], alpha, np.compress(solved, rows))
            unsolved = dict(zip(np.compress(~solved, rows), codes[~solved], strict=True))
        else:
            for row in rows:
                code, lengths, done = solve_by_directions(
                    blocks, correlations[row], scores[row], lams[row], allowed
                )
                if not done:
                    unsolved[row] = code
                    continue
                for group in lengths.nonzero()[0].tolist():
                    part = code[blocks.spans[group]]
                    alpha[row][blocks.columns[group]] = blocks.bases[group].dot(part)
        if rows := list(unsolved):
            codes = np.array(list(unsolved.values()))
            self._finish(signals[rows], correlations[rows], codes, np.take(lams, rows), allowed)
            self._unrotate(codes, alpha, rows)
        alpha *= scales[:, None]

    def _finish(
        self, signals: NDArray, correlations: NDArray, codes: NDArray, lams: Vector, allowed: float
    ) -> None:
        """Bring ``codes`` within the gap, in place, where the quick way did not."""
        blocks = self._blocks
        unknowns = np.minimum(np.count_nonzero(codes, axis=1), self.shape[0])
        dense, solved = unknowns > _DENSE, np.zeros(len(codes), bool)
        # A lone atom has no direction to turn.
        for row in np.flatnonzero(dense & (not blocks.singletons)):
            codes[row], solved[row] = solve_with_momentum(
                blocks, correlations[row], codes[row], lams[row], allowed
            )
        if (dense := dense & ~solved).any():
            # Spend on cheap steps about what Newton's method would cost, and no more.
            steps = int(4 * np.mean(unknowns[dense] ** 3.0) / len(blocks.atoms) ** 2) + 1
            codes[dense], solved[dense] = self._proximal.solve(
                correlations[dense], codes[dense], lams[dense], allowed, steps
            )
        for row in np.flatnonzero(~solved):
            codes[row], solved[row] = solve_by_newton(
                blocks, signals[row], codes[row], lams[row], allowed
            )
        if not solved.all():
            message = "rounding kept the duality gap above tol; try a larger tol or lam"
            warnings.warn(message, RuntimeWarning, stacklevel=4)

    def _unrotate(self, codes: NDArray, alpha: NDArray, rows: ArrayLike) -> None:
        """Write ``codes`` to those ``rows`` of ``alpha``, as coefficients of D's own columns."""
        blocks, places = self._blocks, np.asarray(rows)[:, None]
        for group, users in users_of(blocks.norms(codes) > 0):
            parts = codes[users, blocks.spans[group]]
            alpha[places[users], blocks.columns[group]] = parts @ blocks.bases[group].T
