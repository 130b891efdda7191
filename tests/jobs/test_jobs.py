from datetime import timedelta

import pytest
from django.utils import timezone

from locator.engine.errors import InputError
from locator.jobs import running
from locator.jobs.running import Done, Split
from locator.jobs.services import cancel_job, start_job
from locator.live.state import live_state
from locator.models import Job
from sites.layouts.services import save_layout
from tests.support.sites import make_site, run_jobs

URL = "/api/v1/sites/yard/"


@pytest.fixture
def handle(settings, monkeypatch):
    """Make a function the handler of the job kind "test"."""

    def use(handler):
        monkeypatch.setattr(running, "handler_under_test", handler, raising=False)
        settings.JOB_KINDS = settings.JOB_KINDS | {"test": f"{running.__name__}.handler_under_test"}

    return use


def finished(job):
    run_jobs()
    job.refresh_from_db()
    return job


def squares(job, progress):
    if job.parent_id:
        if job.params["n"] < 0:
            raise InputError("a negative number")
        return Done({"square": job.params["n"] ** 2})
    if not job.parts.exists():
        return Split([{"n": n} for n in job.params["numbers"]])
    return Done({"sum": sum(part.result["square"] for part in job.parts.all())})


def test_parts_are_run_and_merged(site, handle):
    handle(squares)
    job = finished(start_job(site, "test", {"numbers": [1, 2, 3]}, actor="test"))
    assert (job.state, job.result, job.parts.count()) == ("done", {"sum": 14}, 0)


def test_a_failed_part_fails_the_job_with_its_reason(site, handle):
    handle(squares)
    job = finished(start_job(site, "test", {"numbers": [1, -2, 3]}, actor="test"))
    assert (job.state, job.message) == ("failed", "a negative number")
    assert not Job.objects.filter(state__in=Job.UNFINISHED).exists()


def test_a_build_goes_before_the_waiting_parts_of_a_benchmark(site, api, handle):
    handle(squares)
    start_job(site, "test", {"numbers": [1, 2, 3]}, actor="test")
    running.run_next()
    build = api().post(URL + "dictionaries/", {}).json()
    running.run_next()
    assert Job.objects.get(pk=build["id"]).state == "done"


def test_a_job_cancelled_while_it_runs_commits_nothing(site, handle):
    committed = []

    def handler(job, progress):
        cancel_job(job, actor="ann")
        return Done(commit=lambda: committed.append(1) or {})

    handle(handler)
    job = finished(start_job(site, "test", {}, actor="test"))
    assert (job.state, job.message, committed) == ("cancelled", "Cancelled by ann.", [])


def test_a_job_given_to_a_second_worker_commits_once(site, handle):
    committed = []

    def handler(job, progress):
        if job.attempt == 1:
            Job.objects.update(updated=timezone.now() - timedelta(minutes=1))
            running.requeue_abandoned()
            run_jobs()
        return Done(commit=lambda: committed.append(job.attempt) or {})

    handle(handler)
    assert finished(start_job(site, "test", {}, actor="test")).state == "done"
    assert committed == [2]


def test_a_job_that_keeps_killing_its_worker_fails(site):
    job = start_job(site, "dictionary", {}, actor="test")
    Job.objects.update(state="running", attempt=5, updated=timezone.now() - timedelta(minutes=1))
    running.requeue_abandoned()
    assert finished(job).state == "failed"


def test_build_activate_roll_back_and_go_stale(site, api):
    client, first = api(), live_state(site).dictionary_id
    job = client.post(URL + "dictionaries/", {"method": "iscpo"}).json()
    run_jobs()
    second = client.get(f"{URL}jobs/{job['id']}/").json()["result"]["dictionary"]
    assert live_state(site).dictionary_id == first
    assert client.post(f"{URL}dictionaries/{second}/activate/").json()["active"]
    assert client.delete(f"{URL}dictionaries/{second}/").status_code == 409
    assert client.post(URL + "dictionaries/roll-back/").json()["id"] == first
    moved = [{**site.layout.nodes[0], "x": -1}, *site.layout.nodes[1:]]
    assert not client.get(f"{URL}dictionaries/{first}/").json()["stale"]
    save_layout(site, actor="test", nodes=moved)
    assert client.get(f"{URL}dictionaries/{first}/").json()["stale"]


def test_a_build_that_cannot_work_is_refused_at_once(site, api):
    client, (vacant, standing, *_) = api(), site.trials.all()
    foreign = make_site("other").trials.first()
    for asked, cause in [
        ({"method": "magic"}, "not a valid choice"),
        ({"method": "knn", "options": {"nonsense": 1}}, "nonsense"),
        ({"trials": [standing.pk]}, "no vacant trial"),
        ({"method": "iscpo", "trials": [vacant.pk]}, "needs standing trials"),
        ({"trials": [foreign.pk]}, "does not exist"),
    ]:
        assert cause in client.post(URL + "dictionaries/", asked).json()["detail"]
    assert not Job.objects.exists()
