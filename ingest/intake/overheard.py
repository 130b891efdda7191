"""Frames that another of the site's gateways has already delivered.

Two base stations that overhear one mesh get the same packets, so their frames agree reading for
reading. Gateways that hear different links share too few readings to match, and both are kept.
"""

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, Recording
from locator.history.blocks import overlapping, stretch_of

WINDOW = 3.0  # Seconds by which two gateways' stamps on one frame may differ.
MIN_SHARED = 0.5  # Of a frame's readings, that the other must have too.
MIN_EQUAL = 0.95  # Of the shared readings.
MAX_CANDIDATES = 400


def overheard(site_id: int, gateway_id: int, recording: Recording) -> NDArray[np.bool_]:
    """For each frame, whether the site has it from another gateway."""
    found = np.zeros(len(recording), bool)
    blocks = overlapping(site_id, recording.times.min() - WINDOW, recording.times.max() + WINDOW)
    others = []
    for block in blocks.exclude(source=gateway_id).exclude(frames=None).defer("detections"):
        try:
            others.append(stretch_of(block).recording.aligned(recording.nodes, recording.channels))
        except InputError:  # No channel in common.
            continue
    if not others:
        return found
    times = np.concatenate([other.times for other in others])
    theirs = np.concatenate([other.rss for other in others]).reshape(len(times), -1)
    for place, frame in enumerate(recording):
        distance = np.abs(times - frame.time)
        nearest = np.argsort(distance)[:MAX_CANDIDATES]
        ours = frame.rss.ravel()
        heard = np.flatnonzero(ours != NOT_HEARD)
        candidates = theirs[nearest[distance[nearest] <= WINDOW]][:, heard]
        shared = np.count_nonzero(candidates != NOT_HEARD, axis=1)
        equal = np.count_nonzero(candidates == ours[heard], axis=1)
        found[place] = ((shared >= MIN_SHARED * len(heard)) & (equal >= MIN_EQUAL * shared)).any()
    return found
