"""Running jobs: claiming one, reporting progress, and surviving a killed worker.

A handler is ``handler(job, progress) -> Done | Split``. It may run more than once, so it changes
nothing but through ``Done.commit``. After a ``Split`` each part runs as a job of the same kind
(``job.parent`` is set), and then the handler is called again, to merge ``job.parts``.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.module_loading import import_string

from locator.engine.errors import InputError
from locator.models import Job

from .queue import wake
from .services import RUN_NEXT, end_job

logger = logging.getLogger(__name__)
Progress = Callable[[float, str], None]

HEARTBEAT = 3.0
ABANDONED_AFTER = timedelta(seconds=15)
REPORT_EVERY = 0.25
MAX_ATTEMPTS = 5
MAX_WAKES = 16


@dataclass(frozen=True)
class Done:
    """``commit`` runs once, in the transaction that ends the job; it adds to the result."""

    result: dict[str, Any] = field(default_factory=dict)
    output: bytes = b""
    commit: Callable[[], dict[str, Any]] = dict


@dataclass(frozen=True)
class Split:
    """The parameters of each part."""

    parts: list[dict[str, Any]]


class Stopped(Exception):
    """The job was cancelled, or given to another worker."""


def run_next() -> bool:
    """Run the job that has the best claim to go next. False if none is queued."""
    job = _claim()
    if job is not None:
        _run(job)
    return job is not None


def requeue_abandoned() -> None:
    """Queue again the jobs whose worker has stopped answering."""
    silent = Job.objects.filter(
        state=Job.State.RUNNING, updated__lt=timezone.now() - ABANDONED_AFTER
    )
    for job in silent.only("attempt", "parent_id"):
        if job.attempt >= MAX_ATTEMPTS:
            reason = f"The worker died {job.attempt} times in this job. Is it short of memory?"
            end_job(job.parent_id or job.pk, Job.State.FAILED, reason)
        else:
            silent.filter(pk=job.pk).update(state=Job.State.QUEUED, updated=timezone.now())


def _claim() -> Job | None:
    """Whole jobs go before parts, and a site with nothing running before a busy one."""
    running = Job.objects.filter(site=OuterRef("site"), state=Job.State.RUNNING).order_by()
    busy = Coalesce(Subquery(running.values("site").annotate(n=Count("pk")).values("n")), 0)
    queued = Job.objects.filter(state=Job.State.QUEUED)
    in_turn = (
        queued.alias(is_part=Q(parent__isnull=False))
        .order_by("is_part", busy, "pk")
        .values_list("pk", flat=True)
    )
    while (pk := in_turn.first()) is not None:
        claim = {"state": Job.State.RUNNING, "attempt": F("attempt") + 1, "updated": timezone.now()}
        if queued.filter(pk=pk).update(**claim):
            return Job.objects.select_related("site", "parent").filter(pk=pk).first()
    return None


def _ours(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempt=job.attempt)


def _run(job: Job) -> None:
    try:
        with _heartbeat(job):
            outcome = import_string(settings.JOB_KINDS[job.kind])(job, _reporter(job))
            _finish(job, outcome)
    except Stopped:
        pass
    except (OperationalError, InterfaceError) as error:
        logger.warning("%s lost the database and will run again: %s", job, error)
    except InputError as error:
        _fail(job, str(error))
    except Exception as error:
        logger.exception("%s failed", job)
        _fail(job, f"An unexpected {type(error).__name__}; the worker's log has the details.")


def _fail(job: Job, reason: str) -> None:
    if _ours(job).exists():
        end_job(job.parent_id or job.pk, Job.State.FAILED, reason)


def _reporter(job: Job) -> Progress:
    reported = 0.0

    def report(share: float, message: str) -> None:
        nonlocal reported
        if time.monotonic() - reported >= REPORT_EVERY:
            reported = time.monotonic()
            share = max(float(share), job.progress)
            if not _ours(job).update(progress=share, message=message, updated=timezone.now()):
                raise Stopped

    return report


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT):
            with suppress(DatabaseError):
                _ours(job).update(updated=timezone.now())
            connection.close()

    threading.Thread(target=beat, name="job-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        over.set()


@transaction.atomic
def _finish(job: Job, outcome: Done | Split) -> None:
    now = timezone.now()
    # Parts that end together take turns on their parent's row, so that the last one knows it is.
    parent = Job.objects.filter(pk=job.parent_id or 0, state=Job.State.WAITING)
    parent.update(updated=now)
    if not _ours(job).update(updated=now):
        raise Stopped
    if isinstance(outcome, Split):
        Job.objects.bulk_create(
            Job(site=job.site, kind=job.kind, parent=job, params=params, created_by=job.created_by)
            for params in outcome.parts
        )
        _ours(job).update(state=Job.State.WAITING, message=f"0 of {len(outcome.parts)} parts")
        wake(RUN_NEXT, min(len(outcome.parts), MAX_WAKES))
        return
    result = outcome.result | outcome.commit()
    _ours(job).update(
        state=Job.State.DONE,
        progress=1,
        message="",
        result=result,
        output=outcome.output,
        finished=now,
    )
    job.parts.all().delete()
    if job.parent_id:
        parts = Job.objects.filter(parent_id=job.parent_id)
        done, total = parts.filter(state=Job.State.DONE).count(), parts.count()
        parent.update(
            progress=done / (total + 1),
            message=f"{done} of {total} parts",
            state=Job.State.QUEUED if done == total else Job.State.WAITING,
        )
