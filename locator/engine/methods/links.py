"""What the papers' methods need before they start: frames without holes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .base import Method

Frames = NDArray[np.float32]


@dataclass(eq=False, repr=False)
class CompleteLinks(Method):
    """A method that fills a lost reading from the link's other direction, or else its mean.

    Links that were never heard in training are left out, whatever they report later.
    """

    def _learn_links(self, frames: Frames) -> None:
        heard = ~np.isnan(frames)
        counts = heard.sum(axis=0, dtype=np.float32)
        self.heard_ = counts > 0
        self.link_means_ = frames.sum(axis=0, where=heard) / np.maximum(counts, 1)

    def _centred(self, frames: Frames, both_ways: bool = False) -> Frames:
        """Each reading less its link's mean; with ``both_ways``, the mean of the two directions."""
        changes = np.where(self.heard_, frames - self.link_means_, np.float32("nan"))
        changes = np.where(np.isnan(changes), changes.swapaxes(-1, -2), changes)
        changes[np.isnan(changes)] = 0
        return (changes + changes.swapaxes(-1, -2)) / 2 if both_ways else changes

    def _vectors(self, frames: Frames) -> Frames:
        """(n, links)."""
        return (self._centred(frames) + self.link_means_)[:, self.heard_]
