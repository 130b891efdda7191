import csv

import pytest

from locator.engine.lab import Dataset, Plan, benchmark
from locator.jobs import running
from locator.lab import jobs
from locator.models import Job
from tests.support.sites import api_as, make_site, member, run_jobs, small_survey

URL = "/api/v1/sites/yard/benchmarks/"
SWEEP = {"methods": ["auto", "knn"], "snr": [None, -16], "repeats": 3, "seed": 2}


def start(client, **changes):
    answer = client.post(URL, SWEEP | changes, format="json")
    assert answer.status_code == 202, answer.json()
    return f"{URL}{answer.json()['id']}/"


def test_a_job_in_parts_gives_the_numbers_of_one_process(api, monkeypatch):
    monkeypatch.setattr(jobs, "PART_SECONDS", 0.04)
    client = api("operator")
    url = start(client)
    running.run_next()
    assert Job.objects.exclude(parent=None).count() > 2
    assert client.get(f"{url}results/").status_code == 409
    run_jobs()

    expected = benchmark(Dataset.from_survey(small_survey()), Plan.parse(**SWEEP))
    assert min(row["accuracy"] for row in expected) < 1
    job, results = client.get(url).json(), client.get(f"{url}results/").json()
    assert job["state"] == "done"
    assert [row["accuracy"] for row in job["result"]["rows"]] == [r["accuracy"] for r in expected]
    assert [row["confusion"] for row in results["rows"]] == [r["confusion"] for r in expected]
    assert (len(results["cells"]), len(results["nodes"])) == (4, 28)
    text = client.get(f"{url}csv/", headers={"Accept": "text/csv"}).content.decode()
    assert [line["snr"] for line in csv.DictReader(text.splitlines())] == ["", "-16.0"] * 2

    assert [job["state"] for job in client.get(URL).json()["results"]] == ["done"]
    assert client.delete(url).status_code == 204
    assert not Job.objects.exists()


def test_results_from_simulated_trials_say_so(site, api):
    site.trials.update(simulated=True)
    client = api("operator")
    url = start(client, methods=["knn"], snr=[None])
    run_jobs()
    text = client.get(f"{url}csv/").content.decode()
    assert next(csv.DictReader(text.splitlines()))["simulated"] == "True"


def test_bad_sweeps_are_refused_before_a_job_exists(api):
    client = api("operator")
    for body, cause in [
        ({"methods": ["magic"]}, "unknown method 'magic'"),
        ({"method": ["knn"]}, "method: No such field"),
        ({"test_frames": 20}, "too few to split"),
        ({"snr": list(range(100)), "repeats": 1000}, "the limit is 30000"),
        ({"nodes": [40]}, "a count from 2 to 28"),
        ([1], "Expected a dictionary"),
    ]:
        answer = client.post(URL, body, format="json")
        assert answer.status_code == 400 and cause in answer.json()["detail"]
    assert not Job.objects.exists()


def test_a_cancelled_benchmark_stops(api):
    client = api("operator")
    url = start(client)
    running.run_next()
    assert client.delete(url).status_code == 409
    assert client.post(f"{url.replace('benchmarks', 'jobs')}cancel/").status_code == 200
    assert not running.run_next()
    assert client.get(url).json()["state"] == "cancelled"


def test_deleting_a_trial_fails_the_benchmark_with_the_reason(site, api):
    client = api("operator")
    url = start(client)
    site.trials.last().delete()
    run_jobs()
    job = client.get(url).json()
    assert (job["state"], job["message"]) == (
        "failed",
        "a trial was deleted while the benchmark ran",
    )


@pytest.mark.parametrize("part", ["", "results/", "csv/"])
def test_viewers_only_read_and_outsiders_see_nothing(api, part):
    url = start(api("operator"), methods=["knn"], snr=[None])
    run_jobs()
    viewer, outsider = api("viewer"), api_as(member(make_site("other", False), "admin"))
    assert viewer.get(url + part).status_code == 200
    assert viewer.post(URL, {}, format="json").status_code == 403
    assert viewer.delete(url).status_code == 403
    assert outsider.get(url + part).status_code == 404
    assert outsider.get(url.replace("yard", "other") + part).status_code == 404
