"""Support vector machines: scikit-learn trains them, and their arrays alone run them."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .base import Progress
from .links import CompleteLinks, Frames
from .options import option

MAX_FRAMES = 15_000  # Their kernel matrix takes 1.8 GB.


@dataclass(eq=False, repr=False)
class Svm(CompleteLinks):
    """A machine for each pair of cells votes; the sum of the margins breaks ties."""

    kernel: str = option("rbf", "The kernel.", choices=("rbf", "linear"))
    cost: float = option(1.0, "The penalty C on a frame inside the margin.", 1e-4, 1e4)

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        if len(frames) > MAX_FRAMES:
            raise InputError(f"svm trains on at most {MAX_FRAMES} frames, not {len(frames)}")
        self._learn_links(frames)
        if not labels.any():
            return
        from sklearn.svm import SVC

        vectors = self._centred(frames)[:, self.heard_]
        self.width_ = np.array(max(float(np.vecdot(vectors, vectors).mean()), 1e-12))
        machine = SVC(C=self.cost, kernel="precomputed", class_weight="balanced")
        # With one frame a cell, scikit-learn warns that this may be a regression.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            machine.fit(self._kernel(vectors, vectors), labels)
        sign = -1 if labels.max() == 1 else 1  # scikit-learn turns a two-class machine round.
        self.supports_, self.counts_ = vectors[machine.support_], machine.n_support_
        self.duals_, self.intercepts_ = sign * machine.dual_coef_, sign * machine.intercept_

    def _kernel(self, vectors: NDArray, others: NDArray) -> NDArray:
        if self.kernel == "linear":
            return vectors @ others.T / self.width_
        lengths = np.vecdot(vectors, vectors)[:, None] + np.vecdot(others, others)
        return np.exp((2 * vectors @ others.T - lengths) / self.width_)

    def _scores(self, frames: Frames) -> NDArray:
        cells = len(self.trained_)
        if cells == 1:
            return np.zeros((len(frames), 1))
        kernel = self._kernel(self._centred(frames)[:, self.heard_], self.supports_)
        # margins[frame, cell, rival] is positive where the cell beats its rival.
        margins = np.zeros((len(frames), cells, cells))
        for cell, end in enumerate(self.counts_.cumsum()):
            own = slice(end - self.counts_[cell], end)
            margins[:, cell, np.arange(cells) != cell] = kernel[:, own] @ self.duals_[:, own].T
        margins = np.triu(margins + margins.mT)
        margins[:, *np.triu_indices(cells, 1)] += self.intercepts_
        margins = margins - margins.mT
        total = margins.sum(axis=2)
        return (margins > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
