"""Merging the blocks of single batches into one a minute.

A frame on its own barely compresses. A minute of them costs little more than the radios' noise.
"""

import time
from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction

from locator.models import Block, LiveState

from .blocks import Stretch, join, make_block, stretch_of
from .detections import Detections
from .dwell import dwell_of

BLOCKS_A_STEP = 900
MAX_READINGS = 8_000_000

Loose = tuple[Block, Stretch]


def compact_all(seconds: float) -> None:
    """Compact for about so long, taking the sites in turn."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        this_minute = time.time() // Block.MAX_SPAN * Block.MAX_SPAN
        merged = 0
        for site_id, checkpointed in LiveState.objects.order_by("?").values_list(
            "pk", "checkpointed"
        ):
            if time.monotonic() < deadline:
                merged = max(merged, compact_site(site_id, checkpointed, this_minute))
        if merged < BLOCKS_A_STEP // 2:
            return


def compact_site(site_id: int, checkpointed: int, before: float) -> int:
    """Merge some blocks that start ``before`` a time, and return how many.

    Blocks after the pipeline's checkpoint stay as they are: a process may yet run them again.
    """
    loose = Block.objects.filter(site_id=site_id, compacted=False).exclude(frames=None)
    blocks = list(loose.order_by("number")[:BLOCKS_A_STEP])
    in_order = [block.start for block in blocks if not block.late and block.number >= checkpointed]
    unsettled = min(in_order, default=before) // Block.MAX_SPAN * Block.MAX_SPAN
    alike: defaultdict[tuple, list[Loose]] = defaultdict(list)
    for block in blocks:
        # Waiting for the whole minute gives fewer and smaller blocks, unless a step is full.
        whole_minute = block.start < min(before, unsettled) or len(blocks) == BLOCKS_A_STEP
        if block.late or (block.number < checkpointed and whole_minute):
            stretch = stretch_of(block)
            axes = stretch.recording.nodes, stretch.recording.channels
            minute = block.start // Block.MAX_SPAN
            alike[minute, block.source, block.late, block.simulated, axes].append((block, stretch))
    return sum(_merge(group) for parts in alike.values() for group in _groups(parts))


def _groups(parts: list[Loose]) -> Iterator[list[Loose]]:
    group: list[Loose] = []
    start = end = readings = 0.0
    for block, stretch in parts:
        span = max(end, block.end) - min(start, block.start)
        if group and (span > Block.MAX_SPAN or readings > MAX_READINGS):
            yield group
            group = []
        if not group:
            start, end, readings = block.start, block.end, 0
        start, end = min(start, block.start), max(end, block.end)
        readings += stretch.recording.rss.size
        group.append((block, stretch))
    yield group


def _merge(group: list[Loose]) -> int:
    first = group[0][0]
    stretch = join([stretch for _, stretch in group])
    detections = Detections.join([Detections.from_bytes(block.detections) for block, _ in group])
    merged = make_block(
        stretch,
        detections,
        site_id=first.site_id,
        source=first.source,
        number=first.number,
        late=first.late,
        compacted=True,
        dwell=dwell_of(detections, stretch.clock).tobytes(),
    )
    with transaction.atomic():
        deleted, _ = Block.objects.filter(pk__in=[block.pk for block, _ in group]).delete()
        if deleted != len(group):  # Another worker, or retention, got to some of them first.
            transaction.set_rollback(True)
            return 0
        merged.save()
    return len(group)
