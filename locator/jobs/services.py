"""Starting and cancelling jobs."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from locator.models import Job
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Site

from .queue import wake

RUN_NEXT = "locator.jobs.tasks.run_next"
MAX_UNFINISHED = 20


@transaction.atomic
def start_job(site: Site, kind: str, params: dict[str, Any], *, actor: Actor) -> Job:
    """Queue a job whose kind is in ``settings.JOB_KINDS``. Check ``params`` before calling."""
    if site.jobs.filter(parent=None, state__in=Job.UNFINISHED).count() >= MAX_UNFINISHED:
        raise Conflict(f"the site has {MAX_UNFINISHED} unfinished jobs; wait or cancel one")
    job = Job.objects.create(site=site, kind=kind, params=params, created_by=str(actor))
    audit.record(site, actor, "job.started", job)
    wake(RUN_NEXT)
    return job


@transaction.atomic
def cancel_job(job: Job, *, actor: Actor) -> None:
    """A running job stops at its next report of progress, and its result is thrown away."""
    if not end_job(job.pk, Job.State.CANCELLED, f"Cancelled by {actor}."):
        raise Conflict("the job has finished already")
    audit.record(job.site, actor, "job.cancelled", job)
    job.refresh_from_db()


def end_job(job_id: int, state: Job.State, message: str) -> bool:
    """End a job and its parts without a result. False if there was nothing left to end."""
    now = timezone.now()
    family = Job.objects.filter(Q(pk=job_id) | Q(parent_id=job_id), state__in=Job.UNFINISHED)
    return family.update(state=state, message=message, updated=now, finished=now) > 0
