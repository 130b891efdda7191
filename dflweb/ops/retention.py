"""Deleting what has outlived its retention, in steps too short to hold up a frame."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import accumulate

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import QuerySet

from ingest.models import Stream
from locator.models import Block, Job
from locator.models.alarms import ArmingChange, Incident
from locator.models.calibration import Capture
from locator.models.notifications import Delivery
from sites.models import AuditEntry, Invitation, SignInLink, Site

DAY = 86_400
STEP_ROWS = 50  # As merged blocks of 28 nodes, about 6 MB.
KEEP_ACCOUNT_LOG_DAYS = 365
KEEP_STREAM_DAYS = 30  # A gateway that is away for longer may have its last batch stored twice.

Steps = Iterator[int]  # Each step is a transaction of its own, and yields the rows that it changed.


def expire(now: float, seconds: float) -> int:
    """Work for about so many seconds at most. Returns how many rows were changed."""
    deadline, changed, began = time.monotonic() + seconds, 0, time.monotonic()
    for rows in steps(now):
        changed += rows
        if time.monotonic() > deadline:
            break
        if rows:  # Leave the database to the frames for as long as we had it.
            time.sleep(min(time.monotonic() - began, 0.2))
        began = time.monotonic()
    return changed


def steps(now: float) -> Steps:
    moment = _days_before(now, 0)
    for rows in (
        Session.objects.filter(expire_date__lt=moment),
        SignInLink.objects.filter(expires__lt=moment),
        Invitation.objects.filter(expires__lt=moment),
        AccessAttempt.objects.filter(attempt_time__lt=moment - settings.AXES_COOLOFF_TIME),
        AuditEntry.objects.filter(site=None, time__lt=_days_before(now, KEEP_ACCOUNT_LOG_DAYS)),
        Stream.objects.filter(updated__lt=now - KEEP_STREAM_DAYS * DAY),
    ):
        yield from _delete_all(rows)
    # In any order, so that one site's backlog does not use up every run.
    for site in Site.objects.order_by("?"):
        yield from _expire_blocks(site, now)
        yield from _expire_logs(site, now)


def _days_before(now: float, days: int) -> datetime:
    return datetime.fromtimestamp(now - days * DAY, UTC)


def _expire_logs(site: Site, now: float) -> Steps:
    before = _days_before(now, site.keep_logs_days)
    detections_before = _days_before(now, site.keep_detections_days)
    changes = ArmingChange.objects.filter(site=site, time__lt=before.timestamp())
    in_force = changes.values_list("pk", flat=True).first()  # It says how the kept time began.
    for rows in (
        AuditEntry.objects.filter(site=site, time__lt=before),
        Delivery.objects.filter(site=site, created__lt=before).exclude(
            state=Delivery.State.PENDING
        ),
        # A benchmark's job is its only record of the results.
        Job.objects.filter(site=site, parent=None, finished__lt=before).exclude(kind="benchmark"),
        # A rerun's job holds detections.
        Job.objects.filter(site=site, kind="locate", finished__lt=detections_before),
        Capture.objects.filter(site=site, created__lt=before).exclude(state=Capture.State.RUNNING),
        changes.exclude(pk=in_force or 0),
    ):
        yield from _delete_all(rows)


def _delete_all(rows: QuerySet) -> Steps:
    while keys := list(rows.order_by().values_list("pk", flat=True)[:STEP_ROWS]):
        yield _delete(rows.filter(pk__in=keys))


def _delete(rows: QuerySet) -> int:
    return rows.only("pk").delete()[0]


def _clear_frames(blocks: QuerySet[Block]) -> int:
    return blocks.update(frames=None, clock=None)


def _expire_blocks(site: Site, now: float) -> Steps:
    frames_before = now - site.keep_frames_days * DAY
    # Frames live in the same row as their detections, which therefore stay at least as long.
    all_before = min(frames_before, now - site.keep_detections_days * DAY)
    incidents = Incident.objects.filter(site=site, start__lt=frames_before + Incident.MARGIN)
    kept = Spans([incident.kept_span(now) for incident in incidents.only("kind", "start", "end")])
    blocks = Block.objects.filter(site=site)
    yield from _sweep(blocks, all_before, kept, _delete)
    for compacted in (True, False):  # Each kind has an index of its own.
        with_frames = blocks.filter(compacted=compacted, frames__isnull=False)
        yield from _sweep(with_frames, frames_before, kept, _clear_frames)


class Spans:
    """Stretches of time, which may overlap one another."""

    def __init__(self, spans: list[tuple[float, float]]) -> None:
        spans = sorted(spans)
        self._starts = [start for start, _ in spans]
        self._reach = list(accumulate((end for _, end in spans), max))

    def touch(self, start: float, end: float) -> bool:
        begun = bisect_right(self._starts, end)
        return begun > 0 and self._reach[begun - 1] >= start


def _sweep(
    blocks: QuerySet[Block], before: float, kept: Spans, act: Callable[[QuerySet[Block]], int]
) -> Steps:
    """Act on the blocks that ended before a time, oldest first, except those to be kept."""
    old = blocks.filter(start__lt=before, end__lt=before).order_by("start", "pk")
    rest = old
    while page := list(rest.values_list("pk", "start", "end")[:STEP_ROWS]):
        due = [pk for pk, start, end in page if not kept.touch(start, end)]
        yield act(Block.objects.filter(pk__in=due)) if due else 0
        last, start, _ = page[-1]
        rest = old.filter(start__gte=start).exclude(start=start, pk__lte=last)
