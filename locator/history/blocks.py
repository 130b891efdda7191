"""Making blocks, and reading a site's history back from them. Times are Unix seconds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from locator.engine import codec
from locator.engine.errors import InputError
from locator.engine.frames import Recording, concatenate
from locator.models import Block
from sites.models import Site

from .detections import Detections

MAX_READINGS = 200_000_000


@dataclass(frozen=True, slots=True)
class Stretch:
    """Frames stamped with the server's time, and the ``clock`` that the pipeline ran them on.

    The two differ only for frames that came faster than they were recorded.
    """

    recording: Recording
    clock: NDArray[np.float64]
    simulated: bool

    def __getitem__(self, frames: slice | NDArray) -> "Stretch":
        return Stretch(self.recording[frames], self.clock[frames], self.simulated)

    def __len__(self) -> int:
        return len(self.clock)

    def paced(self) -> Recording:
        """The frames at the pace at which they happened."""
        return replace(self.recording, times=self.clock)


def make_block(stretch: Stretch, detections: Detections, **fields: Any) -> Block:
    """An unsaved block of frames that span at most ``Block.MAX_SPAN``."""
    times, people = stretch.recording.times, detections.frames["people"]
    own_clock = stretch.clock is not times and not np.array_equal(stretch.clock, times)
    return Block(
        start=float(times.min()),
        end=float(times.max()),
        count=len(times),
        simulated=stretch.simulated,
        seeing=int(np.count_nonzero(detections.frames["seeing"])),
        occupied=int(np.count_nonzero(people)),
        peak=int(people.max()),
        detections=detections.to_bytes(),
        clock=stretch.clock.astype("<f8").tobytes() if own_clock else None,
        frames=codec.pack(stretch.recording),
        **fields,
    )


def stretch_of(block: Block) -> Stretch:
    assert block.frames is not None
    recording = codec.unpack(bytes(block.frames))
    clock = recording.times if block.clock is None else np.frombuffer(block.clock, "<f8")
    return Stretch(recording, clock, block.simulated)


def join(parts: list[Stretch]) -> Stretch:
    recording = concatenate([part.recording for part in parts])
    clock = np.concatenate([part.clock for part in parts])
    return Stretch(recording, clock, any(part.simulated for part in parts))


def overlapping(site_id: int, start: float, end: float) -> QuerySet[Block]:
    """The site's blocks that hold a frame from ``start`` up to ``end``, oldest first."""
    blocks = Block.objects.filter(
        site_id=site_id, start__gte=start - Block.MAX_SPAN, start__lt=end, end__gte=start
    )
    return blocks.order_by("start", "number")


def within(times: NDArray[np.float64], start: float, end: float) -> NDArray[np.intp]:
    """The places of the times from ``start`` up to ``end``, in order of time."""
    places = np.flatnonzero((times >= start) & (times < end))
    return places[np.argsort(times[places], kind="stable")]


def stretches_between(site_id: int, start: float, end: float) -> Iterator[Stretch]:
    """The stored frames a block at a time, for spans too long to hold at once."""
    blocks = overlapping(site_id, start, end).exclude(frames=None).defer("detections", "dwell")
    for block in blocks.iterator(chunk_size=200):
        stretch = stretch_of(block)
        if len(places := within(stretch.recording.times, start, end)):
            yield stretch[places]


def frames_between(site_id: int, start: float, end: float) -> Stretch | None:
    """The stored frames in order of time, or None if there are none."""
    parts, readings = [], 0
    for part in stretches_between(site_id, start, end):
        parts.append(part)
        readings += part.recording.rss.size
        if readings > MAX_READINGS:
            raise InputError(f"that is more than {MAX_READINGS:,} readings; take a shorter time")
    if not parts:
        return None
    whole = join(parts)
    return whole[within(whole.recording.times, start, end)]


def detections_between(site_id: int, start: float, end: float) -> Detections:
    packed = overlapping(site_id, start, end).values_list("detections", flat=True)
    whole = Detections.join([Detections.from_bytes(data) for data in packed])
    return whole.take(within(whole.frames["time"], start, end))


def is_simulated(site: Site, start: float, end: float) -> bool:
    return site.simulated or overlapping(site.pk, start, end).filter(simulated=True).exists()


def page_end(site_id: int, start: float, end: float, frames: int) -> float:
    """Where to cut a span so that it holds about so many frames."""
    total = 0
    later = overlapping(site_id, start, end).filter(start__gt=start)
    for first, count in later.values_list("start", "count")[:frames]:
        total += count
        if total >= frames:
            return first
    return end
