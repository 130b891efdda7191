"""What the vacant trials say of each link."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..frames import NOT_HEARD, Recording
from .mesh import Floats, Mesh, fold

NOISE_FLOOR = 0.06  # dB squared: readings are whole numbers, so a link can seem to have none.
PRIOR_FRAMES = 10  # The weight of the mesh's typical noise in each link's own.
MOST_READINGS = 4_000_000  # Of one trial; more would add nothing but time.
MOST_LEVELS = 8


@dataclass(frozen=True, slots=True)
class Vacant:
    """The empty area.

    ``levels`` is (R, C, 2, P) dBm, or NaN for a link never heard: one for each state in which the
    area has been seen. ``fade`` is (C, P) dB above what a link of that length usually gets.
    ``noise`` is (C, P) dB squared, from frame to frame. ``delivery`` is (P,), the share of frames
    in which a pair is heard.
    """

    levels: Floats
    fade: Floats
    noise: Floats
    delivery: Floats


def measure_vacant(mesh: Mesh, recordings: Sequence[Recording]) -> Vacant:
    parts = [readings(mesh, latest(recording)) for recording in recordings[-MOST_LEVELS:]]
    levels = np.array([mean_level(part) for part in parts])
    overall = mean_level(levels)
    if np.isnan(overall).all():
        raise InputError("nothing was heard in the vacant recording")
    levels = np.where(np.isnan(levels), overall, levels)
    changes, heard = fold(
        np.concatenate([part - level for part, level in zip(parts, levels, strict=True)]),
        ~np.isnan(np.concatenate(parts)),
    )
    delivery = heard.any(axis=1).mean(axis=0, dtype=np.float32)
    return Vacant(levels, _fade(mesh, overall), _noise(changes, heard), delivery)


def readings(mesh: Mesh, recording: Recording) -> Floats:
    """(T, C, 2, P) dBm, or NaN."""
    rss = mesh.split(recording.rss)
    return np.where(rss == NOT_HEARD, np.float32(np.nan), rss)


def mean_level(values: Floats) -> Floats:
    """The mean over the first axis of what is not NaN, or NaN."""
    counts = (~np.isnan(values)).sum(axis=0)
    mean = np.nansum(values, axis=0, dtype=np.float64) / np.where(counts, counts, np.nan)
    return mean.astype(np.float32)


def frame_period(recordings: Sequence[Recording]) -> float:
    """Seconds a frame. A mean, as clocks may tick slower than frames come, but without gaps."""
    steps = np.concatenate([np.diff(recording.times) for recording in recordings])
    if not (steps > 0).any():
        return 0.2
    return float(steps[(steps >= 0) & (steps <= 5 * np.median(steps[steps > 0]))].mean())


def most_frames(recording: Recording) -> int:
    """How many frames of a trial are worth reading."""
    return max(MOST_READINGS // (len(recording.channels) * len(recording.nodes) ** 2), 200)


def latest(recording: Recording) -> Recording:
    return recording[-most_frames(recording) :]


def _fade(mesh: Mesh, level: Floats) -> Floats:
    """Each link's level against the log-distance law that fits the mesh."""
    pair_level, known = fold(level, ~np.isnan(level))
    decades = np.broadcast_to(np.log10(np.maximum(mesh.lengths, 0.3)), known.shape)
    x, y = decades - decades[known].mean(), pair_level - pair_level[known].mean()
    # A small mesh has too few lengths to give a slope, so it leans on that of a typical room.
    slope = ((x * y)[known].sum() - 25 * 0.5) / ((x * x)[known].sum() + 0.5)
    return np.where(known, y - slope * x, 0).astype(np.float32)


def _noise(changes: Floats, heard: NDArray[np.bool_]) -> Floats:
    """Half the mean square step between each link's readings, which slow drift leaves alone."""
    frames = np.arange(len(heard), dtype=np.int32)[:, None, None]
    before = np.maximum.accumulate(np.where(heard, frames, -1), axis=0)[:-1]
    stepped = heard[1:] & (before >= 0)
    steps = (changes[1:] - np.take_along_axis(changes, before, axis=0)) * stepped
    total, counts = np.minimum(steps * steps / 2, 25).sum(axis=0), stepped.sum(axis=0)
    typical = np.median((total / np.maximum(counts, 1))[counts > 0]) if counts.any() else 1.0
    noise = (total + PRIOR_FRAMES * typical) / (counts + PRIOR_FRAMES)
    return np.maximum(noise, NOISE_FLOOR).astype(np.float32)
