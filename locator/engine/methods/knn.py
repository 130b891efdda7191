"""K nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .base import Progress
from .links import CompleteLinks, Frames, squared_distances
from .options import option


@dataclass(eq=False, repr=False)
class Knn(CompleteLinks):
    """A cell scores its votes; among equals, the one with the nearest frame comes first."""

    neighbours: int = option(5, "How many training frames vote.", 1, 1000)

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        self._learn_links(frames)
        self.examples_ = self._centred(frames)[np.argsort(labels, kind="stable")][:, self.heard_]
        self.counts_ = np.bincount(labels)

    def _scores(self, frames: Frames) -> NDArray:
        distances = squared_distances(self._centred(frames)[:, self.heard_], self.examples_)
        # A cell with few frames could otherwise be outvoted on its own spot.
        voters = min(self.neighbours, 2 * self.counts_.min() - 1, len(self.examples_))
        votes = np.zeros(distances.shape)
        np.put_along_axis(votes, distances.argpartition(voters - 1)[:, :voters], 1, axis=1)
        starts = self.counts_.cumsum() - self.counts_
        nearest = np.minimum.reduceat(distances, starts, axis=1).astype(np.float64)
        return np.add.reduceat(votes, starts, axis=1) + 1 / (2 + nearest)
