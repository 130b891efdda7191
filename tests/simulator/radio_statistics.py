"""Statistics that can be taken alike of real and simulated recordings."""

import warnings

import numpy as np

from locator.engine.frames import NOT_HEARD, to_dbm
from locator.engine.simulator import Scene, Simulator


def twin(positions, vacant, places, times, environment, seed):
    """Simulated (T, C, N, N) counterparts: as many vacant frames, then one for each place."""
    nodes = tuple(map(str, range(len(positions))))
    scene = Scene(nodes, positions, tuple(range(vacant.shape[1])), environment, seed=seed)
    simulator = Simulator(scene, seed)
    vacant = simulator.record(len(vacant)).rss
    return vacant, np.array([frame.rss for frame in map(simulator.frame, times, places)])


def statistics(positions, vacant, occupied, places):
    """``occupied`` has one person at each frame's row of the (T, 2) ``places``."""
    with warnings.catch_warnings(action="ignore"):  # The diagonal is never heard.
        return _vacant(positions, vacant) | _occupied(positions, vacant, occupied, places)


def _vacant(positions, vacant):
    mean = np.nanmean(to_dbm(vacant), axis=0)
    heard = np.isfinite(mean)
    slope, level, fade = _path_loss(positions, mean)
    return {
        "level at 3 m, dBm": level + slope * 10 * np.log10(3),
        "path loss exponent": -slope,
        "spread about the path loss, dB": np.nanstd(fade),
        "spread between channels, dB": np.sqrt(np.nanmean(np.nanvar(mean, axis=0))),
        "gap between directions, dB": np.nanmean(np.abs(mean - mean.swapaxes(1, 2))),
        "noise, dB": np.nanmedian(np.nanstd(to_dbm(vacant), axis=0)),
        "readings lost, %": 100 * np.mean(vacant[:, heard] == NOT_HEARD),
    }


def _occupied(positions, vacant, occupied, places):
    mean = np.nanmean(to_dbm(vacant), axis=0)
    fade = _path_loss(positions, mean)[2]
    change = to_dbm(occupied) - mean
    reach = np.linalg.norm(places[:, None] - positions, axis=-1)
    excess = reach[:, :, None] + reach[:, None, :] - _lengths(positions)
    excess, fade = (np.broadcast_to(part, change.shape) for part in (excess[:, None], fade))
    heard = np.isfinite(change)
    change, excess, fade = change[heard], excess[heard], fade[heard]
    across, near, far = excess < 0.02, (excess > 0.2) & (excess < 1), excess > 3
    large = (excess < 1) & (np.abs(change) > 2)
    return {
        "mean change, body across the link, dB": change[across].mean(),
        "RMS change, body across the link, dB": np.sqrt(np.mean(change[across] ** 2)),
        "RMS change, body near, dB": np.sqrt(np.mean(change[near] ** 2)),
        "RMS change, body far, dB": np.sqrt(np.mean(change[far] ** 2)),
        "rises among large changes, %": 100 * np.mean(change[large] > 0),
        "correlation of change with fade level": np.corrcoef(fade[across], change[across])[0, 1],
    }


def _lengths(positions):
    return np.linalg.norm(positions[:, None] - positions, axis=-1)


def _path_loss(positions, mean):
    """The slope and level of the fitted line, and each link's distance above it."""
    decibels = np.broadcast_to(10 * np.log10(np.maximum(_lengths(positions), 0.1)), mean.shape)
    heard = np.isfinite(mean)
    slope, level = np.polyfit(decibels[heard], mean[heard], 1)
    return slope, level, mean - level - slope * decibels
