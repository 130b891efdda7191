"""What each link reads with somebody in each cell, estimated from few, noisy, spoiled frames.

Three steps, each of which takes its constants from the frames themselves:

1. Each reading is a Gaussian about its cell's mean, or an outlier. A few rounds of
   expectation-maximisation find the means, the variances and the share of outliers.
2. Radio links are reciprocal, so a link's two directions are pooled as far as they agree.
3. A body's effect on a link depends mostly on the excess path length, node-cell-node less
   node-node. Each mean is shrunk towards that of all pairs of cell and link with a like excess,
   and by less on a link that proves sensitive at the other cells.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LEAST_VARIANCE = 1 / 12  # dB^2: radios report whole decibels.
LEAST_OUTLIER_SHARE = 1e-3
_ROUNDS = 4
_PAIRS_PER_BIN = 40
# How much links differ, as variances of the factors on their trend and on their spread.
_TREND_FACTOR, _SPREAD_FACTOR = 0.2, 0.5


@dataclass(frozen=True, slots=True)
class Fingerprints:
    """``means`` and ``variances`` of a new reading are (K, C, N, N). ``baseline`` (C, N, N) is what
    a link reads with the person far from it. ``outlier_density`` is per dB, times their share."""

    means: NDArray
    variances: NDArray
    baseline: NDArray
    outlier_density: float


def estimate(cells: list[NDArray], excess: NDArray) -> Fingerprints:
    """``cells`` holds each cell's (n, C, N, N) frames, and ``excess`` is (K, N, N) metres."""
    bins = np.broadcast_to(_bins(excess)[:, None], (len(cells), *cells[0].shape[1:]))
    means, variances, counts, outlier_density = _robust_moments(cells, bins)
    means, doubts, baseline = _denoise(means, counts / variances, bins)
    # A short trial shows only some of a person's sway, so the link's other cells count as much.
    logs = np.log(variances + doubts)
    variances = np.exp((logs + logs.mean(axis=0)) / 2)
    return Fingerprints(means, variances, baseline, outlier_density)


def excess_lengths(nodes: NDArray, cells: NDArray) -> NDArray:
    """(K, N, N) metres by which the way through each cell is longer than each link."""
    reach = np.linalg.norm(cells[:, None] - nodes, axis=-1)
    return reach[:, :, None] + reach[:, None] - np.linalg.norm(nodes[:, None] - nodes, axis=-1)


def _bins(excess: NDArray) -> NDArray[np.intp]:
    """Bins that widen with the excess, as a body's effect changes fastest near the link."""
    values = excess[:, ~np.eye(excess.shape[-1], dtype=bool)].round(6)
    first = min(max(2 * _PAIRS_PER_BIN / values.size, 0.01), 1)
    shares = np.geomspace(first, 1, int(np.log(1 / first) / np.log(1.35)) + 1)[:-1]
    shares = shares[np.diff(shares, prepend=0) * values.size >= _PAIRS_PER_BIN]
    return np.searchsorted(np.unique(np.quantile(values, shares)), excess.round(6))


def _bin_means(values: NDArray, weights: NDArray, bins: NDArray) -> NDArray:
    """For each entry, the weighted mean of its bin."""
    totals = np.bincount(bins.ravel(), (values * weights).ravel())
    return (totals / (np.bincount(bins.ravel(), weights.ravel()) + 1e-12))[bins]


def _median(frames: NDArray) -> NDArray:
    """The median along the first axis, of what was heard; 0 where nothing was."""
    ordered, heard = np.sort(frames, axis=0), (~np.isnan(frames)).sum(axis=0, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(heard - 1) // 2, heard // 2]), axis=0)
    return np.nan_to_num(middle.mean(axis=0))


def _first_scale(cells: list[NDArray]) -> float:
    """The noise in dB, from frame to frame or, with one frame a cell, between directions."""
    steps = [np.diff(frames[:6], axis=0) for frames in cells]
    if all(np.isnan(step).all() for step in steps):
        steps = [frames - frames.mT for frames in cells]
    sizes = np.abs(np.concatenate(steps)).ravel()
    sizes = sizes[~np.isnan(sizes)]
    return max(1.05 * float(np.median(sizes)), 0.7) if len(sizes) else 1.0


def _robust_moments(cells: list[NDArray], bins: NDArray) -> tuple[NDArray, NDArray, NDArray, float]:
    """Means, variances, the counts of trusted readings, and the outliers' density."""
    means = np.array([_median(frames) for frames in cells])
    usual = _median(means)
    scale = _first_scale(cells)
    variances = np.full(means.shape, scale**2, np.float32)
    width = max(2 * max(np.nan_to_num(np.abs(f - usual)).max() for f in cells), 20 * scale)
    heard = sum(np.count_nonzero(~np.isnan(frames)) for frames in cells)
    counts, squares, share = np.zeros_like(means), np.zeros_like(means), 0.05
    for _ in range(_ROUNDS):
        for cell, frames in enumerate(cells):
            offsets = frames - means[cell]
            fit = np.exp(np.maximum(offsets * offsets / (-2 * variances[cell]), -60))
            odds = share / (1 - share) / width * np.sqrt(2 * np.pi * variances[cell])
            lost = np.isnan(frames)
            trust = fit / (fit + odds)
            trust[lost] = offsets[lost] = 0
            counts[cell] = trust.sum(axis=0)
            shift = (trust * offsets).sum(axis=0) / (counts[cell] + 1e-6)
            squares[cell] = (trust * (offsets - shift) ** 2).sum(axis=0)
            means[cell] += shift
        share = float(np.clip(1 - counts.sum() / heard, LEAST_OUTLIER_SHARE, 0.5))
        variances = _pooled_variances(squares, np.maximum(counts - 1, 0), bins, scale**2)
    return means, variances, counts, float(share / (1 - share) / width)


def _pooled_variances(squares: NDArray, freedom: NDArray, bins: NDArray, guess: float) -> NDArray:
    """Each variance, shrunk towards its link's and bin's by as much as chance explains the rest."""
    squares, freedom = squares + squares.mT, freedom + freedom.mT
    own = squares / (freedom + 1e-6)
    expected = _bin_means(np.where(freedom > 0.1, own, guess), freedom + 1e-3, bins) + 1e-3
    expected *= ((squares / expected).sum(axis=0) + 20) / (freedom.sum(axis=0) + 20)
    # A variance from f degrees of freedom scatters by 2/f of its square by chance alone.
    chance = 2 / np.maximum(freedom, 1)
    scatter = _bin_means((own / expected - 1) ** 2 - chance, freedom, bins)
    prior = 4 + 2 / np.maximum(scatter, 1e-4)
    variances = (squares + prior * expected) / (freedom + prior)
    return (variances + LEAST_VARIANCE).astype(np.float32)


def _denoise(
    means: NDArray, precisions: NDArray, bins: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """The means' posterior means and variances, and each link's baseline."""
    precisions = precisions + 1e-9
    trend, spread = np.zeros(means.shape), np.ones(means.shape)
    paired = precisions + precisions.mT
    for _ in range(_ROUNDS):
        weights = 1 / (spread + 1 / precisions)
        baseline = (weights * (means - trend)).sum(axis=0) / weights.sum(axis=0)
        effects = means - baseline
        shared = (effects * precisions + (effects * precisions).mT) / paired
        weights = 1 / (spread + 1 / paired)
        trend = _bin_means(shared, weights, bins)
        spread = _spread(shared - trend, paired, weights, bins)
    trend, spread = _by_link(shared, paired, trend, spread)
    gain = spread / (spread + 1 / paired)
    skew_precisions = precisions * paired / precisions.mT
    skew = _spread(effects - shared, skew_precisions, 1 / (1 + 1 / skew_precisions), bins)
    skew_gain = skew / (skew + 1 / skew_precisions)
    denoised = baseline + trend + gain * (shared - trend) + skew_gain * (effects - shared)
    doubts = (1 - gain) * spread + (1 - skew_gain) * skew
    return denoised, doubts, baseline + trend.flat[bins.argmax()]


def _by_link(
    effects: NDArray, precisions: NDArray, trend: NDArray, spread: NDArray
) -> tuple[NDArray, NDArray]:
    """The trend and the spread, each scaled for every link as far as its cells call for."""

    def factor(seen: NDArray, usual: NDArray, weights: NDArray, prior: float) -> NDArray:
        pull = (weights * usual * (seen - usual)).sum(axis=0)
        return 1 + pull / ((weights * usual**2).sum(axis=0) + 1 / prior)

    weights = 1 / (spread + 1 / precisions)
    trend = trend * factor(effects, trend, weights, _TREND_FACTOR)
    squares = (effects - trend) ** 2 - 1 / precisions
    return trend, spread * np.maximum(factor(squares, spread, weights**2 / 2, _SPREAD_FACTOR), 0.2)


def _spread(deviations: NDArray, precisions: NDArray, weights: NDArray, bins: NDArray) -> NDArray:
    """For each entry, how much of its bin's variance is not measurement noise."""
    heard = weights**2 * (precisions > 1e-6)
    return np.maximum(_bin_means(deviations**2 - 1 / precisions, heard, bins), 1e-3)
