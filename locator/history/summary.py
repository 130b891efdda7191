"""A long history in a few numbers, read from the blocks' own sums where those are fine enough."""

from typing import Any

import numpy as np
from django.db.models import Q
from numpy.typing import NDArray

from locator.models import Block
from sites.models import Site
from sites.zones.geometry import contains

from .blocks import detections_between, is_simulated, overlapping, within
from .detections import Detections
from .dwell import CELL, DWELL, centres, dwell_of, summed


def timeline(site: Site, start: float, end: float, bins: int) -> dict[str, Any]:
    """For each of ``bins`` equal steps: frames, those seeing, those occupied, the most people."""
    step = (end - start) / bins
    if step < 2 * Block.MAX_SPAN:
        frames = detections_between(site.pk, start, end).frames
        people = frames["people"]
        times, counts = frames["time"], [np.ones(len(frames)), frames["seeing"], people > 0]
    else:
        columns = "start", "count", "seeing", "occupied", "peak"
        rows = overlapping(site.pk, start, end).order_by().values_list(*columns)
        times, *counts, people = np.array(list(rows), np.float64).reshape(-1, 5).T
    places = ((times - start) / step).astype(np.intp).clip(0, bins - 1)
    sums = [np.bincount(places, count, bins).astype(int).tolist() for count in counts]
    peak = np.zeros(bins, int)
    np.maximum.at(peak, places, people.astype(int))
    by_time = site.blocks.order_by("start")
    return {
        "start": start,
        "end": end,
        "step": step,
        "first": by_time.values_list("start", flat=True).first(),
        "last": by_time.values_list("end", flat=True).last(),
        "simulated": is_simulated(site, start, end),
        **dict(zip(("frames", "seeing", "occupied"), sums, strict=True)),
        "peak": peak.tolist(),
    }


def occupancy(site: Site, start: float, end: float) -> dict[str, Any]:
    """Person-seconds by square of the floor and by zone; None if the site could never see."""
    dwell, could_see = _dwell_between(site, start, end)
    points, seconds = centres(dwell), dwell["seconds"].astype(np.float64)

    def total(part: NDArray[np.float64]) -> float | None:
        return round(part.sum(), 1) if could_see or len(dwell) else None

    return {
        "cell": CELL,
        "seconds": total(seconds),
        "simulated": is_simulated(site, start, end),
        "places": np.column_stack([points, seconds]).round(2).tolist(),
        "zones": [
            {
                "id": zone.pk,
                "name": zone.name,
                "seconds": total(seconds[contains(zone.polygon, *points.T)]),
            }
            for zone in site.zones.all()
        ],
    }


def _dwell_between(site: Site, start: float, end: float) -> tuple[NDArray[np.void], bool]:
    """The dwell, and whether a person could be seen in any frame."""
    blocks = overlapping(site.pk, start, end)
    summed_up = Q(compacted=True, start__gte=start, end__lt=end)
    whole = blocks.filter(summed_up, occupied__gt=0).order_by().values_list("dwell", flat=True)
    parts, clocks = [], [np.empty(0)]
    for packed, clock in blocks.exclude(summed_up).values_list("detections", "clock"):
        parts.append(Detections.from_bytes(packed))
        clocks.append(parts[-1].frames["time"] if clock is None else np.frombuffer(clock, "<f8"))
    rest = Detections.join(parts)
    places = within(rest.frames["time"], start, end)
    partial = dwell_of(rest.take(places), np.concatenate(clocks)[places])
    dwell = np.frombuffer(b"".join([*filter(None, whole), partial.tobytes()]), DWELL)
    seen_whole = blocks.filter(summed_up, seeing__gt=0).exists()
    return summed(dwell), seen_whole or bool(rest.frames["seeing"][places].any())
