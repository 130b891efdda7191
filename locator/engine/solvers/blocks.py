"""A dictionary in the basis that makes each group's columns orthogonal, and the duality gap."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv, dpotrf, dtrtrs
from scipy.optimize import nnls

Vector = NDArray[np.float64]
Indices = NDArray[np.intp]

# The Gram matrix is kept if it is small, or a few times the dictionary's size and under 1 GB.
SMALL_GRAM_ATOMS, MAX_GRAM_ATOMS = 3000, 11_000
_SHORT = 32  # Atoms of no more numbers than this are quicker to use than their Gram matrix.
_RIDGE, _PIVOTS = 1e-11, 8


class Blocks:
    """Atoms sorted by group and rotated within it, which changes no group's norm.

    Directions that a group cannot reach are left out, so ``atoms`` (n', m) may have fewer rows
    than the dictionary has columns. ``power`` is each atom's squared length, largest first within
    a group. Group g holds the atoms ``spans[g]``, and ``bases[g]`` turns their coefficients into
    those of the dictionary's ``columns[g]``.
    """

    def __init__(self, dictionary: NDArray, groups: NDArray) -> None:
        order = np.argsort(groups, kind="stable")
        atoms = np.empty(dictionary.shape[::-1])
        self.columns: list[Indices] = []
        self.bases: list[NDArray] = []
        edges = [0]
        for columns in np.split(order, np.unique(groups[order], return_index=True)[1][1:]):
            block = np.asarray(dictionary[:, columns], np.float64)
            basis = _row_space(block)
            if basis.shape[1]:
                edges.append(edges[-1] + basis.shape[1])
                atoms[edges[-2] : edges[-1]] = basis.T @ block.T
                self.columns.append(columns)
                self.bases.append(basis)
        self.atoms = atoms[: edges[-1]]
        self.power = np.einsum("ij,ij->i", self.atoms, self.atoms)
        self.spans = [slice(*edge) for edge in pairwise(edges)]
        self.starts, self.sizes = np.array(edges[:-1], np.intp), np.diff(edges)
        self.singletons = len(self.spans) == len(self.atoms)
        most = min(max(SMALL_GRAM_ATOMS, 3 * len(dictionary)), MAX_GRAM_ATOMS)
        self.gram = self.atoms @ self.atoms.T if len(self.atoms) <= most else None
        self.direct = self.gram is None or len(dictionary) <= _SHORT

    def sums(self, values: NDArray) -> NDArray:
        """Each group's sum of one value for each atom, along the last axis."""
        return values if self.singletons else np.add.reduceat(values, self.starts, axis=-1)

    def norms(self, values: NDArray) -> NDArray:
        return np.sqrt(self.sums(values * values))

    def spread(self, values: NDArray) -> NDArray:
        """For each atom, its group's value."""
        return values if self.singletons else values.repeat(self.sizes, axis=-1)

    def response(self, group: int, weights: NDArray, start: int = 0) -> NDArray:
        """The correlations of the atoms from ``start`` on with weighted sums of a group's atoms."""
        if self.gram is None:
            return weights @ self.atoms[self.spans[group]] @ self.atoms[start:].T
        return weights @ self.gram[self.spans[group], start:]

    def responses(self, groups: Indices, weights: Vector) -> tuple[NDArray, NDArray]:
        """Each group's ``response`` to its part of ``weights``, and those sums' Gram matrix.

        If ``direct``, the sums themselves stand in for their responses.
        """
        source = self.atoms if self.direct or self.gram is None else self.gram
        if self.singletons:
            rows = source[groups]
            rows *= weights[groups, None]
            return rows, rows.dot(rows.T) if self.direct else rows[:, groups] * weights[groups]
        rows = np.empty((len(groups), source.shape[1]))
        for row, group in zip(rows, groups.tolist(), strict=True):
            span = self.spans[group]
            weights[span].dot(source[span], out=row)
        return rows, rows.dot(rows.T) if self.direct else self.sums(rows * weights)[:, groups]

    def times_gram(self, codes: NDArray) -> NDArray:
        if self.gram is None or 2 * self.atoms.shape[1] < len(self.atoms):
            return codes @ self.atoms @ self.atoms.T
        return codes @ self.gram

    def gram_rows(self, atoms: Indices) -> NDArray:
        return self.atoms[atoms] @ self.atoms.T if self.gram is None else self.gram[atoms]

    def members(self, groups: Indices) -> Indices:
        """The atoms of the groups, in their order."""
        sizes = self.sizes[groups]
        return np.arange(sizes.sum()) + (self.starts[groups] - sizes.cumsum() + sizes).repeat(sizes)

    def gram_of(self, members: Indices) -> NDArray:
        if self.gram is None:
            return self.atoms[members] @ self.atoms[members].T
        return self.gram if len(members) == len(self.gram) else self.gram[members[:, None], members]


def _row_space(block: NDArray) -> NDArray:
    """(columns, rank): the block's right singular vectors, the strongest first."""
    rows, columns = block.shape
    if columns == 1:
        return np.ones((1, int(block.any())))
    if columns > rows:
        _, singular, basis = np.linalg.svd(block, full_matrices=False)
        return basis[singular > singular[0] * 1e-13].T
    # Far quicker than an SVD of a tall block. Its eigenvalues are too coarse to judge the rank.
    basis = np.linalg.eigh(block.T @ block)[1][:, ::-1]
    singular = np.linalg.norm(block @ basis, axis=0)
    return basis[:, singular > singular[0] * 1e-13]


def duality_gap(misfit: Any, explained: Any, penalty: Any, excess: Any) -> Any:
    """The gap at the dual point that the residual r gives when it is scaled into the feasible set.

    ``misfit`` is r'r, ``explained`` is r'D alpha, ``penalty`` is lam times the sum of the group
    norms, and ``excess`` is the largest norm of a group's correlations with r, over lam. They are
    all numbers or all arrays.
    """
    scale = 2 / (excess + 1 + abs(excess - 1))  # 1 / max(excess, 1), and quick for either.
    return 0.5 * misfit * (1 - scale) ** 2 + penalty - scale * explained


def room_for(active: Any) -> Any:
    """How many groups may be worked on while this many are active."""
    return 2 * active + 6


def working_set(active: NDArray[np.bool_], scores: Vector, lam: float) -> Indices:
    """The active groups, and as many again (or a few) of those that most want to join them."""
    chosen = (active | (scores > lam)).nonzero()[0]
    room = room_for(np.count_nonzero(active))
    if len(chosen) > room:
        chosen = np.sort(np.where(active, np.inf, scores).argpartition(-room)[-room:])
    return chosen


def nonnegative_minimum(hessian: NDArray, linear: Vector, near: Vector) -> Vector:
    """The x >= 0 that minimises x'Hx/2 - linear'x; of several, one close to ``near``."""
    _, result, singular = dposv(hessian, linear)
    if not singular and min(result.tolist()) >= 0:
        return result
    # Swapping all the wrong variables at once nearly always settles in a few steps.
    free = (result > 0).nonzero()[0]
    for _ in range(_PIVOTS):
        if singular or not len(free):
            break
        rows = hessian.take(free, axis=0)
        _, values, singular = dposv(rows.take(free, axis=1), linear[free])
        result = linear - values.dot(rows)
        result[free] = values
        last, free = free, (result > 0).nonzero()[0]
        if not singular and last.tolist() == free.tolist():
            return np.maximum(result, 0)
    ridge = _RIDGE * hessian.diagonal() + 1e-300
    root, _ = dpotrf(hessian + np.diag(ridge))
    target, _ = dtrtrs(root, linear + ridge * near, trans=1)
    return nnls(root, target, maxiter=30 * len(linear))[0]
