"""Growing an installation to the size of years of use, by copying rows."""

import time
from copy import copy

from ingest.gateways.services import create_gateway
from locator.engine.results import Health, Result, Target
from locator.engine.simulator import Simulator, Visitor
from locator.history.blocks import Stretch, make_block
from locator.history.detections import Detections
from locator.history.dwell import dwell_of
from locator.models import Block
from sites.models import Trial
from tests.support.sites import SCENE, make_site, member


def duplicate(row, count, **changes):
    """Store copies of a row. Each change is a function of the copy's number."""
    copies = []
    for number in range(count):
        copies.append(copy(row))
        copies[-1].pk = None
        for name, value in changes.items():
            setattr(copies[-1], name, value(number))
    type(row).objects.bulk_create(copies, batch_size=200)


def add_history(site, minutes, end):
    """Compacted minutes with a simulated visitor always about. Only the last hour keeps frames."""
    visitor, simulator = Visitor(SCENE), Simulator(SCENE)
    recording = simulator.record(300, visitor)
    people = [tuple(Target(1, x, y, 0.2, 1) for x, y in visitor(t)) for t in recording.times]
    minute = Detections.of(recording.times, [Result(0, seen, 1, Health()) for seen in people])
    dwell, blocks = dwell_of(minute, recording.times).tobytes(), []
    for age in range(minutes, 0, -1):
        recording.times[:] += end - 60 * age - recording.times[0]
        minute.frames["time"] = recording.times
        if age <= 60 or not blocks:
            stretch = Stretch(recording, recording.times, simulated=True)
            block = make_block(stretch, minute, site=site, source=0, number=0)
        else:
            block = copy(blocks[-1])
            block.start, block.end = recording.times[0], recording.times[-1]
            block.detections, block.frames = minute.to_bytes(), None
        block.compacted, block.dwell = True, dwell
        blocks.append(block)
    Block.objects.bulk_create(blocks, batch_size=200)


def grow(site, sites, incidents, minutes, rows):
    """Add sites, and to a furnished one incidents, history, and ``rows`` of every other list."""
    now, tag = time.time(), time.time_ns()
    for number in range(sites):
        create_gateway(make_site(f"s{tag}-{number}", calibrated=False), "Pi", actor="test")
    step = 60 * minutes / incidents
    duplicate(
        site.incidents.first(),
        incidents,
        start=lambda n: now - 60 - n * step,
        end=lambda n: now - 50 - n * step,
        status=lambda n: "resolved" if n % 20 else "open",
    )
    add_history(site, minutes, now - 60)
    for number in range(rows):
        member(site, "viewer", f"u{tag}-{number}")
        create_gateway(site, f"Pi {number}", actor="test")
    duplicate(site.zones.first(), rows, name=lambda n: f"Zone {tag}-{n}")
    last = site.dictionaries.first()
    duplicate(last, rows, number=lambda n: last.number + 1 + n)
    duplicate(site.invitations.first(), rows, digest=lambda n: f"{tag}-{n}")
    duplicate(site.trials.filter(kind=Trial.Kind.STANDING).first(), rows)
    for row in (site.channels, site.deliveries, site.captures, site.jobs):
        duplicate(row.first(), rows)
