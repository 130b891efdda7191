"""Starting, finding and deleting a site's benchmarks, each of which is a job."""

from typing import Any

import orjson
from django.db import transaction
from django.db.models import QuerySet

from locator.engine.errors import InputError
from locator.engine.lab import Dataset, Plan
from locator.jobs.services import start_job
from locator.models import Job
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.layouts.services import current_layout
from sites.models import Site, Trial
from sites.trials.services import survey_of

KIND = "benchmark"


def benchmarks() -> QuerySet[Job]:
    return Job.objects.filter(kind=KIND, parent=None).defer("output")


def start_benchmark(site: Site, settings: dict[str, Any], *, actor: Actor) -> Job:
    """Queue a sweep over the site's enabled trials, or refuse it at once with the reason."""
    plan = Plan.parse(**settings)
    trials = site.trials.filter(enabled=True).exclude(kind=Trial.Kind.WALK)
    params = {
        "plan": plan.to_json(),
        "layout": current_layout(site).version,
        "trials": list(trials.values_list("pk", flat=True)),
        "simulated": trials.filter(simulated=True).exists(),
    }
    plan.check(dataset_of(site, params))
    return start_job(site, KIND, params, actor=actor)


def dataset_of(site: Site, params: dict[str, Any]) -> Dataset:
    """The frames as they were chosen at the start, whatever was enabled or moved since."""
    trials = list(site.trials.filter(pk__in=params["trials"]))
    if len(trials) < len(params["trials"]):
        raise InputError("a trial was deleted while the benchmark ran")
    survey = survey_of(site.layouts.get(version=params["layout"]), trials)
    return Dataset.from_survey(
        survey, params["plan"]["train_frames"], params["plan"]["test_frames"]
    )


def results_of(job: Job) -> dict[str, Any]:
    if job.state != Job.State.DONE:
        raise Conflict(f"the benchmark has no results: it is {job.get_state_display().lower()}")
    return orjson.loads(bytes(job.output))


@transaction.atomic
def delete_benchmark(job: Job, *, actor: Actor) -> None:
    if not job.is_finished:
        raise Conflict("the benchmark has not finished; cancel it first")
    audit.record(job.site, actor, "benchmark.deleted", job)
    job.delete()
