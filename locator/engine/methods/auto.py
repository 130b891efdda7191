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
_MEDIAN_SQUARE = 0.455  # Of a Gaussian with variance 1.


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
        self._usual = self._density(self.variances_)

    def _density(self, variances: NDArray) -> tuple[NDArray, NDArray]:
        """Each likelihood's curvature, and its peak over the outliers' density."""
        wide = _WIDENING * variances
        return 1 / (_FREEDOM * wide), 1 / (float(self.outlier_density_) * np.sqrt(2 * np.pi * wide))

    def _scores(self, frames: Frames) -> NDArray:
        return np.array([self._score(row) for row in frames[:, self.heard_]], np.float64)

    def _score(self, readings: NDArray) -> NDArray:
        """(K,). A frame that is noisier than the training frames were is judged more leniently."""
        squares, heard = np.square(readings - self.means_), ~np.isnan(readings)
        scores = _log_likelihoods(squares, *self._usual)
        if heard.any():
            best = scores.argmax()
            extra = np.median(squares[best, heard] / _MEDIAN_SQUARE - self.variances_[best, heard])
            if extra > 0.5 * np.median(self.variances_[best, heard]):
                return _log_likelihoods(squares, *self._density(self.variances_ + extra))
        return scores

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


def _log_likelihoods(squares: NDArray, curvature: NDArray, peak_odds: NDArray) -> NDArray:
    """(K,) from (K, links) squared errors, above the likelihood of nothing but outliers."""
    surprise = np.fmin(squares * curvature, 1e3)  # fmin also turns NaN into no evidence.
    return np.log(1 + peak_odds * np.exp(-(_FREEDOM + 1) / 2 * np.log(1 + surprise))).sum(axis=1)
