"""K nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .base import Progress
from .links import CompleteLinks, Frames
from .options import option


@dataclass(eq=False, repr=False)
class Knn(CompleteLinks):
    """A cell scores its votes; among equals, the one with the nearest frame comes first."""

    neighbours: int = option(5, "How many training frames vote.", 1, 1000)

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        self._learn_links(frames)
        self.examples_ = (frames - self.link_means_)[:, self.heard_][labels.argsort(kind="stable")]
        self.counts_ = np.bincount(labels)

    def _prepare(self) -> None:
        self._known, self._values = _split(self.examples_)
        self._squares = self._values**2

    def _distances(self, frames: Frames) -> NDArray:
        """Mean squares over the links heard in both: a filled-in frame would be near to all."""
        known, values = _split((frames - self.link_means_)[:, self.heard_])
        sums = values**2 @ self._known.T + known @ self._squares.T - 2 * values @ self._values.T
        shared = known @ self._known.T
        return np.where(shared > 0, np.maximum(sums, 0) / np.maximum(shared, 1), np.inf)

    def _scores(self, frames: Frames) -> NDArray:
        distances = self._distances(frames)
        # A cell with few frames could otherwise be outvoted on its own spot.
        voters = min(self.neighbours, 2 * self.counts_.min() - 1, len(self.examples_))
        votes = np.zeros(distances.shape)
        np.put_along_axis(votes, distances.argpartition(voters - 1)[:, :voters], 1, axis=1)
        starts = self.counts_.cumsum() - self.counts_
        nearest = np.minimum.reduceat(distances, starts, axis=1).astype(np.float64)
        return np.add.reduceat(votes, starts, axis=1) + 1 / (2 + nearest)


def _split(vectors: NDArray) -> tuple[NDArray, NDArray]:
    """Ones where a reading was heard, and the readings with zeros where not."""
    lost = np.isnan(vectors)
    return (~lost).astype(np.float32), np.where(lost, np.float32(0), vectors)
