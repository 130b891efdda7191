"""Plays a recording as if it were happening now."""

import hashlib
import logging
from pathlib import Path

import numpy as np

from ingest.formats.recordings import read_recording
from locator.engine.frames import Recording

from .clocks import ticks
from .live import Decoding
from .recorder import ROW_FRAMES, Recorder
from .status import Status

log = logging.getLogger(__name__)

AHEAD_FRAMES = 2000  # A replay can wait, so it never fills the spool.
AHEAD_SHARE = 0.25


def replay(
    path: Path, speed: float, decoding: Decoding, recorder: Recorder, status: Status
) -> None:
    """Spool the file at ``speed`` times its own pace, or flat out at 0, from where it left off."""
    assert status.layout is not None
    reading = read_recording(
        path, status.layout.nodes, decoding.channels, decoding.format, **decoding.options
    )
    for warning in reading.warnings:
        log.warning("%s", warning)
    recording, spool = reading.recording, recorder.spool
    status.format, status.bad_packets = reading.format, reading.damaged
    done = recorder.begin_replay(_identity(status.layout.site, recording))
    log.info("Replaying %d frames%s", len(recording), f", from frame {done}" if done else "")

    elapsed = recording.times - recording.times[min(done, len(recording) - 1)]
    due = ticks() + (elapsed / speed if speed else np.zeros_like(elapsed))
    ahead = max(1, min(AHEAD_FRAMES, int(AHEAD_SHARE * spool.cap / recording.rss[0].size)))
    while done < len(recording) and not status.stopping.wait(max(due[done] - ticks(), 0)):
        with spool.changed:
            if not spool.changed.wait_for(lambda: spool.counts.waiting < ahead, timeout=0.25):
                continue
        ready = int(np.searchsorted(due, ticks(), side="right"))
        part = recording[done : min(ready, done + min(ROW_FRAMES, ahead))]
        if len(part):
            recorder.add(part, ticks(), part.times, reading.simulated)
        done += len(part)
        status.frames += len(part)


def _identity(site: str, recording: Recording) -> str:
    """The same for the same frames and site, wherever the file has moved."""
    digest = hashlib.sha256(repr((site, recording.nodes, recording.channels)).encode())
    digest.update(np.ascontiguousarray(recording.times).data)
    digest.update(np.ascontiguousarray(recording.rss).data)
    return digest.hexdigest()
