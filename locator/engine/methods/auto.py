"""The default method: the likeliest cell under denoised fingerprints and a model of outliers."""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from . import fingerprints
from .base import Method, Progress
from .links import Frames

# A person sways, so later readings stray further than those of a short trial, and now and then
# much further: they follow Student's t, with a wider scale than was measured.
_FREEDOM, _WIDENING = 12, 1.5
# Now and then they shift their stance, and this share of their effect's power is drawn afresh.
_MOVED, _MOVED_ODDS = 0.5, 0.05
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
        """Each cell's readings, (2, K, links), with the person as in training and having moved."""
        effects = self.means_ - self.baseline_.astype(np.float32)
        self._means = np.array([self.means_, self.means_ - (1 - sqrt(1 - _MOVED)) * effects])
        self._variances = _WIDENING * self.variances_ + np.array([0 * effects, _MOVED * effects**2])
        self._usual = self._density(self._variances)

    def _density(self, variances: NDArray) -> tuple[NDArray, NDArray]:
        """Each likelihood's curvature, and its peak over the outliers' density."""
        peaks = 1 / np.sqrt(2 * np.pi * variances)
        return 1 / (_FREEDOM * variances), peaks / float(self.outlier_density_)

    def _scores(self, frames: Frames) -> NDArray:
        return np.array([self._score(row) for row in frames[:, self.heard_]], np.float64)

    def _score(self, readings: NDArray) -> NDArray:
        """(K,). A frame that is far noisier than the training frames is judged more leniently."""
        squares, heard = np.square(readings - self._means), ~np.isnan(readings)
        scores = _log_likelihoods(squares, *self._usual)
        if heard.any():
            best = scores.argmax()
            variances = self.variances_[best, heard]
            extra = np.median(squares[0, best, heard] / _MEDIAN_SQUARE - variances)
            if extra > 2 * np.median(variances):
                wider = self._variances + _WIDENING * extra
                return _log_likelihoods(squares, *self._density(wider))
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
    """(K,) from (2, K, links) squared errors, above the likelihood of nothing but outliers."""
    surprise = np.fmin(squares * curvature, 1e3)  # fmin also turns NaN into no evidence.
    odds = peak_odds * np.exp(-(_FREEDOM + 1) / 2 * np.log(1 + surprise))
    still, moved = np.log(1 + odds).sum(axis=-1)
    return np.logaddexp(still, moved + log(_MOVED_ODDS))
