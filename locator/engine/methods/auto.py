"""The default method: the likeliest cell under denoised fingerprints and a model of outliers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import fingerprints
from .base import Method, Progress
from .links import Frames

# A person sways, so later readings stray further than those of a short trial, and now and then
# much further: they follow Student's t, with a wider scale than was measured.
_FREEDOM, _WIDENING = 12, 1.5


@dataclass(eq=False, repr=False)
class Auto(Method):
    """Scores are log-likelihoods. A lost reading counts for nothing, and a wild one for little."""

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        cells = [frames[labels == label] for label in range(labels.max() + 1)]
        excess = np.zeros((len(cells), *frames.shape[-2:]))
        if self.nodes is not None and self.cells is not None:
            places = np.asarray(self.cells, float)[self.trained_]
            excess = fingerprints.excess_lengths(np.asarray(self.nodes, float), places)
        found = fingerprints.estimate(cells, excess)
        self.heard_ = ~np.isnan(frames).all(axis=0)
        self.means_ = found.means[:, self.heard_].astype(np.float32, order="C")
        self.variances_ = found.variances[:, self.heard_].astype(np.float32, order="C")
        self.baseline_ = found.baseline[self.heard_]
        self.outlier_density_ = np.array(found.outlier_density)

    def _prepare(self) -> None:
        self._curvature = 1 / (_FREEDOM * _WIDENING * self.variances_)
        peaks = 1 / np.sqrt(2 * np.pi * _WIDENING * self.variances_)
        self._peak_odds = peaks / float(self.outlier_density_)

    def _scores(self, frames: Frames) -> NDArray:
        readings = frames[:, self.heard_]
        return np.array([self._evidence(row).sum(axis=1) for row in readings], np.float64)

    def _evidence(self, readings: NDArray) -> NDArray:
        """(K, links): each reading's log-likelihood in each cell, above that of an outlier."""
        # fmin also turns a lost reading's NaN into no evidence.
        surprise = np.fmin(np.square(readings - self.means_) * self._curvature, 1e3)
        return np.log(1 + self._peak_odds * np.exp(-(_FREEDOM + 1) / 2 * np.log(1 + surprise)))

    def _occupied(self, frame: Frames, count: int) -> NDArray[np.intp]:
        """Several people are a non-negative mix of fingerprints, fitted with Huber's weights."""
        if count == 1:
            return super()._occupied(frame, count)
        from scipy.optimize import nnls

        change = frame[0, self.heard_] - self.baseline_
        heard = ~np.isnan(change)
        if not heard.any():
            return np.empty(0, np.intp)
        effects, change = (self.means_ - self.baseline_).T[heard], change[heard]
        weights = np.ones(len(change))
        for _ in range(4):
            shares = nnls(effects * weights[:, None], change * weights)[0]
            misfit = np.abs(change - effects @ shares)
            bend = 3 * np.median(misfit) + 0.5
            weights = np.sqrt(bend / np.maximum(misfit, bend))
        return np.argsort(-shares, kind="stable")[: min(count, np.count_nonzero(shares))]
