"""One transaction for many sites' batches.

The frames, the note that they have arrived, the pipeline's position and any incident commit
together, so a crash at any point repeats or skips nothing.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

import numpy as np
from django.db import transaction

from ingest.formats.batch import Batch
from ingest.models import Gateway, Stream
from locator.history.blocks import Stretch
from locator.live.hub import Update, hub
from locator.live.pictures import describe_view
from locator.live.runner import ADVANCED_FIELDS, Arrival, Runner
from locator.live.state import describe
from locator.models import Block, LiveState

from . import ranges, statements
from .delivery import Delivery, Receipt, Refusal, revoked
from .overheard import overheard

VIEW_EVERY = 0.08  # Seconds: no screen needs pictures more often.
STREAMS_KEPT = 200
IDLE_AFTER = 600.0  # Seconds after which a site's pipeline leaves memory.
REPLAY_OFFSET = 30 * 86400.0  # A clock this far from the stamps is a file's own.


@dataclass
class Post:
    """What this process remembers of a site between batches.

    It is as good as the database for as long as the site's frame count and revision are the same.
    """

    runner: Runner
    live: LiveState = field(default_factory=lambda: LiveState(frames=-1))
    revision: int = -1
    streams: dict[UUID, Stream] = field(default_factory=dict)
    gateways: dict[int, str] = field(default_factory=dict)
    layout: int = 0
    nodes: frozenset[str] = frozenset()
    seconds_a_frame: float = 0.001
    viewed: float = 0.0
    used: float = 0.0

    def refresh(self, frames: int, revision: int, viewed_until: float) -> None:
        self.used = time.monotonic()
        if (frames, revision) != (self.live.frames, self.revision):
            self.live = LiveState.objects.select_related("site").get(pk=self.runner.site_id)
            self.streams.clear()
        if revision != self.revision:
            site, layout = self.live.site, self.live.site.layout
            self.revision = revision
            self.gateways = dict(site.gateways.values_list("pk", "digest"))
            self.layout = layout.version if layout else 0
            self.nodes = frozenset(layout.node_ids if layout else ())
        self.live.viewed_until = viewed_until

    def stream(self, delivery: Delivery) -> Stream:
        key = delivery.stream_key
        if key not in self.streams:
            if len(self.streams) >= STREAMS_KEPT:
                self.streams.clear()
            stored = Stream.objects.filter(key=key).first()
            self.streams[key] = stored or Stream(key=key, gateway_id=delivery.sender.gateway_id)
        return self.streams[key]


class Recorder:
    def __init__(self) -> None:
        self.posts: dict[int, Post] = {}

    def seconds_a_frame(self, site_id: int) -> float:
        post = self.posts.get(site_id)
        return post.seconds_a_frame if post else Post.seconds_a_frame

    def forget_idle(self) -> None:
        recent = time.monotonic() - IDLE_AFTER
        self.posts = {site_id: post for site_id, post in self.posts.items() if post.used > recent}

    def record(self, turns: Sequence[tuple[Delivery, int]]) -> dict[Delivery, Receipt | Refusal]:
        """Store up to so many frames of each delivery; each must be for a different site.

        A delivery whose site is locked by somebody else is left out of the answer.
        """
        try:
            with transaction.atomic(), statements.cursor() as cursor:
                outcomes, advanced = self._record(cursor, turns)
        except Exception:
            for delivery, _ in turns:
                self.posts.pop(delivery.sender.site_id, None)
            raise
        hub.publish([self._update(live) for live in advanced])
        return outcomes

    def _record(
        self, cursor: Any, turns: Sequence[tuple[Delivery, int]]
    ) -> tuple[dict[Delivery, Receipt | Refusal], list[LiveState]]:
        locked = statements.lock_sites(cursor, [delivery.sender.site_id for delivery, _ in turns])
        outcomes: dict[Delivery, Receipt | Refusal] = {}
        streams, blocks, advanced = [], [], []
        for delivery, most in turns:
            site_id = delivery.sender.site_id
            if site_id not in locked:
                if not Gateway.objects.filter(pk=delivery.sender.gateway_id).exists():
                    outcomes[delivery] = revoked()
                continue
            post = self.posts.get(site_id) or self.posts.setdefault(site_id, Post(Runner(site_id)))
            post.refresh(*locked[site_id])
            if refusal := _refusal(post, delivery):
                outcomes[delivery] = refusal
                continue
            streams.append(post.stream(delivery))
            outcomes[delivery], block = _take(post, streams[-1], delivery, most)
            if block:
                blocks.append(block)
                advanced.append(post.live)
        statements.save(cursor, blocks)
        statements.save(cursor, streams, update=("received", "updated"))
        statements.save(cursor, advanced, update=ADVANCED_FIELDS)
        return outcomes, advanced

    def _update(self, live: LiveState) -> Update:
        post, now, view = self.posts[live.pk], time.time(), None
        if post.runner.pipeline and post.viewed + VIEW_EVERY < now < live.viewed_until:
            post.viewed, view = now, describe_view(post.runner.pipeline)
        return Update.of(live.pk, describe(live), view)


def _refusal(post: Post, delivery: Delivery) -> Refusal | None:
    if post.gateways.get(delivery.sender.gateway_id) != delivery.sender.digest:
        return revoked()
    if not post.nodes:
        return Refusal(409, "The site has no nodes yet.")
    if post.nodes.isdisjoint(delivery.batch.recording.nodes):
        return Refusal(400, "None of the batch's nodes is in the site's layout.")
    return None


def _take(
    post: Post, stream: Stream, delivery: Delivery, most: int
) -> tuple[Receipt, Block | None]:
    """Handle the delivery's next run of frames that the site does not have yet."""
    live, batch, receipt = post.live, delivery.batch, delivery.receipt
    next_number = batch.first + receipt.handled
    start, stop = ranges.first_missing(
        stream.received, next_number, next_number + delivery.remaining
    )
    receipt = replace(receipt, repeated=receipt.repeated + start - next_number, layout=post.layout)
    stream.updated = delivery.received
    if start == stop:
        return receipt, None
    part = _one_block(batch.part(start - batch.first, min(stop, start + most) - batch.first))
    recording, count = part.recording, len(part.recording)
    highest = stream.received[-1][1] if stream.received else 0
    stream.received = ranges.with_range(stream.received, start, start + count)

    clock = recording.times if part.clock is None else part.clock
    stretch = Stretch(recording, clock, part.simulated or live.site.simulated)
    if len(post.gateways) > 1:
        stretch = stretch[~overheard(live.pk, stream.gateway_id, recording)]
    receipt = replace(
        receipt,
        accepted=receipt.accepted + len(stretch),
        overheard=receipt.overheard + count - len(stretch),
    )
    if not len(stretch):
        return receipt, None
    arrival = Arrival(
        stretch,
        stream.gateway_id,
        behind=start < highest,
        skips=start > highest,
        replay=bool(abs(clock[0] - recording.times[0]) > REPLAY_OFFSET),
        opens=start == 0,
    )
    began = time.thread_time()
    block = post.runner.advance(live, arrival)
    cost = (time.thread_time() - began) / len(stretch)
    post.seconds_a_frame += (cost - post.seconds_a_frame) / 2
    return receipt, block


def _one_block(batch: Batch) -> Batch:
    """As many of the batch's first frames as one block may span."""
    times = batch.recording.times
    if len(times) == 1:
        return batch
    spans = np.maximum.accumulate(times) - np.minimum.accumulate(times)
    return batch.part(0, int(np.searchsorted(spans, Block.MAX_SPAN)))
