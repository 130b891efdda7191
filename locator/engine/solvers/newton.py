"""The sure way to a group lasso's solution, however alike the groups are and however small lam.

With a weight t >= 0 for each group, the problem is that of minimising the smooth convex function
y'M^-1 y + lam^2 sum(t), where M = I + sum(t_g D_g D_g'). The residual is M^-1 y, and a group's
coefficients are t_g times its correlations with that. So Newton's method needs one variable a
group, and converges in a few steps.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.linalg.lapack import dpotrf, dpotrs, dpstrf, dtrtrs

from .blocks import Blocks, Indices, Vector, duality_gap, nonnegative_minimum, working_set

_MAX_STEPS, _REFINEMENTS = 200, 3
_FAINT = 1e-5


def solve_by_newton(
    blocks: Blocks, signal: Vector, code: Vector, lam: float, allowed: float
) -> tuple[Vector, bool]:
    """A better ``code`` for a ``signal`` of length 1, and whether its gap is within ``allowed``."""
    weights = blocks.norms(code) / lam
    scores = blocks.norms(blocks.atoms @ (signal - code @ blocks.atoms))
    groups = np.empty(0, np.intp)
    for _ in range(_MAX_STEPS):
        previous, groups = groups, working_set(weights > 0, scores, lam)
        if len(blocks.atoms) * len(signal) < 20_000:  # Cheaper than finding out which matter.
            groups = np.arange(len(weights))
        if len(groups) <= len(previous) and np.isin(groups, previous).all():
            break
        members = blocks.members(groups)
        factor, target = _compress(blocks, members, signal, lam)
        code = np.zeros(len(code))
        weights[groups], code[members] = _minimise(
            factor, target, blocks.sizes[groups], weights[groups], lam, allowed / 2
        )
        residual = signal - code @ blocks.atoms
        remaining, lengths = blocks.atoms @ residual, blocks.norms(code)
        scores = blocks.norms(remaining)
        misfit, explained = residual @ residual, code @ remaining
        if duality_gap(misfit, explained, lam * lengths.sum(), scores.max() / lam) <= allowed:
            return code, True
    return code, False


def _compress(
    blocks: Blocks, members: Indices, signal: Vector, lam: float
) -> tuple[NDArray, Vector]:
    """The atoms (as rows) and the signal, in no more dimensions than there are atoms."""
    atoms, scale = blocks.atoms[members], np.sqrt(blocks.power[members])
    if lam < _FAINT * scale.max():
        # Dear, but exact: rounding in what no atom reaches would be as large as such a lam.
        basis = orth(atoms.T / scale)
        return atoms @ basis, signal @ basis
    if len(signal) <= len(members):
        return atoms, signal
    root, order, rank, _ = dpstrf(blocks.gram_of(members) / scale / scale[:, None], lower=1)
    root, order = np.tril(root[:, :rank]) * scale[order - 1, None], order - 1
    target, _ = dtrtrs(root[:rank], (atoms @ signal)[order[:rank]], lower=1)
    return root[order.argsort()], target


def _minimise(
    atoms: NDArray, signal: Vector, sizes: Indices, weights: Vector, lam: float, allowed: float
) -> tuple[Vector, Vector]:
    """The groups' weights and the atoms' coefficients at the minimum over these atoms."""
    starts = sizes.cumsum() - sizes
    unreachable = max(1 - signal @ signal, 0.0)
    identity = np.eye(len(signal))

    def evaluate(weights: Vector) -> tuple[float, NDArray, Vector]:
        scaled = atoms * np.sqrt(weights).repeat(sizes)[:, None]
        root, failed = dpotrf((scaled.T @ scaled + identity).T, lower=1, overwrite_a=1)
        half, _ = dtrtrs(root, signal, lower=1)
        return np.inf if failed else half @ half + lam * lam * weights.sum(), root, half

    value, root, half = evaluate(weights)
    for _ in range(_MAX_STEPS):
        residual, _ = dtrtrs(root, half, lower=1, trans=1)
        remaining = atoms @ residual
        squares = np.add.reduceat(remaining * remaining, starts) + 1e-30 * lam * lam
        scores = np.sqrt(squares)
        misfit = residual @ residual + unreachable
        gap = duality_gap(misfit, weights @ squares, lam * (weights @ scores), scores.max() / lam)
        if gap <= allowed:
            break
        # 1/score is nearly linear in a group's weight where score^2 is not. Rescaling the Hessian
        # to match takes a lone group to its minimum in one step, and is no change at the minimum.
        stretch = np.sqrt(0.5 * lam * (scores + lam)) / scores
        fits = np.add.reduceat(atoms * remaining[:, None], starts) * stretch[:, None]
        whitened, _ = dtrtrs(root, fits.T, lower=1)
        hessian, descent = 2 * whitened.T @ whitened, squares - lam * lam
        hessian.flat[:: len(sizes) + 1] += 1e-20 * hessian.diagonal().max()
        step = nonnegative_minimum(hessian, descent + hessian @ weights, weights) - weights
        for share in 0.5 ** np.arange(40):
            trial = evaluate(np.maximum(weights + share * step, 0))
            if trial[0] <= value * (1 + 1e-10) - 1e-4 * share * (descent @ step):
                break
        else:
            break
        weights, (value, root, half) = np.maximum(weights + share * step, 0), trial
    # Large weights magnify the residual's rounding. Solving again for what is left removes it.
    code, residual = np.zeros(len(atoms)), np.zeros(len(signal))
    for _ in range(_REFINEMENTS):
        change, _ = dpotrs(root, signal - code @ atoms - residual, lower=1)
        code += (atoms @ change) * weights.repeat(sizes)
        residual += change
    return weights, code
