"""Sparse representation: a frame is a mix of a few training frames, whose cells are occupied."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..solvers.group_lasso import GroupLasso
from ..solvers.pursuit import BasisPursuit, MatchingPursuit
from .base import Progress
from .links import CompleteLinks, Frames
from .options import option


@dataclass(eq=False, repr=False)
class SparseCoding(CompleteLinks):
    """The dictionary has a column of length 1 for each training frame."""

    decision: str = option(
        "norm",
        "Score a cell by the norm of its coefficients, or by the largest, as ISCPO's eq. 16 does.",
        choices=("norm", "largest"),
    )

    def _code(self, signals: NDArray) -> NDArray:
        """(atoms, n) coefficients for (links, n) signals."""
        raise NotImplementedError

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        self._learn_links(frames)
        order = np.argsort(labels, kind="stable")
        atoms = self._vectors(frames)[order]
        atoms /= np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1e-12)
        self.dictionary_, self.groups_ = atoms.T, labels[order]

    def _scores(self, frames: Frames) -> NDArray:
        alpha = self._code(self._vectors(frames).T).T
        starts = self.groups_.searchsorted(np.arange(len(self.trained_)))
        if self.decision == "largest":
            return np.maximum.reduceat(alpha, starts, axis=1)
        return np.sqrt(np.add.reduceat(alpha * alpha, starts, axis=1))

    def _occupied(self, frame: Frames, count: int) -> NDArray[np.intp]:
        scores = self._scores(frame)[0]
        return np.argsort(-scores, kind="stable")[: min(count, np.count_nonzero(scores > 0))]


@dataclass(eq=False, repr=False)
class Iscpo(SparseCoding):
    """The l2,1 penalty, with a group for each cell."""

    penalty: float = option(
        0.1, "Lambda, as a share of the smallest that gives an empty code.", 0.001, 0.99
    )

    def _prepare(self) -> None:
        self._solver = GroupLasso(self.dictionary_, self.groups_)

    def _code(self, signals: NDArray) -> NDArray:
        return self._solver.solve(signals, self.penalty, relative=True)


@dataclass(eq=False, repr=False)
class Ista(Iscpo):
    """The l1 penalty: the same problem with a group for each training frame."""

    def _prepare(self) -> None:
        self._solver = GroupLasso(self.dictionary_, np.arange(len(self.groups_)))


@dataclass(eq=False, repr=False)
class Omp(SparseCoding):
    """A fixed number of training frames, chosen greedily."""

    atoms: int = option(10, "The most training frames in a code.", 1, 100)

    def _prepare(self) -> None:
        self._solver = MatchingPursuit(self.dictionary_)

    def _code(self, signals: NDArray) -> NDArray:
        # On a small site, more atoms than this would fit the noise and outweigh the first.
        return self._solver.solve(signals, min(self.atoms, max(len(signals) // 8, 2)))


@dataclass(eq=False, repr=False)
class Bp(SparseCoding):
    """The exact fit of least l1 norm, in which a link's error counts as one more atom."""

    def _prepare(self) -> None:
        self._solver = BasisPursuit(self.dictionary_)

    def _code(self, signals: NDArray) -> NDArray:
        return self._solver.solve(signals)
