import csv
import io
import time
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from asgiref.sync import async_to_sync

from ingest.intake.recorder import Recorder
from locator.history import reading
from locator.history.blocks import detections_between, frames_between
from locator.history.compaction import compact_all
from sites.models import Zone
from sites.services import update_site
from tests.support.sites import SCENE, Radios, make_site, run_jobs

PLACE = (2.2, 3.9)
URL = "/api/v1/sites/yard/"


@pytest.fixture
def visit(site):
    """40 s empty, 60 s with a person, 40 s empty, a second a batch. Gives the span and radios."""
    start = time.time() // 60 * 60 - 600
    radios = Radios(site, start)
    for second in range(140):
        radios.play(1, [PLACE] if 40 <= second < 100 else [])
    return {"start": start, "end": start + 140}, radios


def csv_rows(client, span):
    response = client.get(URL + "detections.csv", span)

    async def content():
        return b"".join([chunk async for chunk in response.streaming_content])

    return list(csv.DictReader(io.StringIO(async_to_sync(content)().decode())))


def test_compaction_changes_no_answer_and_the_pipeline_goes_on(site, api, visit):
    span, radios = visit
    Zone.objects.create(site=site, name="West", polygon=[[0, 0], [3, 0], [3, 6], [0, 6]])
    client = api("viewer")

    def answers():
        return [client.get(URL + name, span).json() for name in ("timeline/", "detections/")]

    before, frames, loose = answers(), frames_between(site.pk, **span), site.blocks.count()
    occupancy = client.get(URL + "occupancy/", span).json()
    compact_all(30)
    assert site.blocks.count() < loose - 55
    assert answers() == before
    assert np.array_equal(frames_between(site.pk, **span).recording.rss, frames.recording.rss)
    after = client.get(URL + "occupancy/", span).json()
    assert after["seconds"] == pytest.approx(occupancy["seconds"], abs=0.5)
    assert after["zones"][0]["seconds"] == pytest.approx(60, abs=5)
    compacted = site.blocks.filter(compacted=True)[0]
    assert len(compacted.frames) / (compacted.count * 28 * 27) < 0.6

    radios.recorder, began = Recorder(), radios.time
    radios.play(4, [PLACE])
    assert detections_between(site.pk, began, radios.time).frames["people"][-1] == 1


def test_the_timeline_tells_no_data_from_empty_from_occupied(api, visit):
    span, _ = visit
    wider = {"start": span["start"] - 20, "end": span["end"], "bins": 8}
    line = api("viewer").get(URL + "timeline/", wider).json()
    assert line["frames"] == pytest.approx([0] + [100] * 7, abs=1)
    assert [line["peak"][k] for k in (1, 4, 7)] == [0, 1, 0]
    week = api("viewer").get(URL + "timeline/", {"start": time.time() - 604800}).json()
    assert (sum(week["frames"]), max(week["peak"])) == (700, 1)


def test_pages_and_csv_give_every_frame_once(api, visit, monkeypatch):
    span, client, times = dict(visit[0]), api("viewer"), []
    monkeypatch.setattr(reading, "PAGE", 90)
    rows = csv_rows(client, span)
    assert len({row["unix_time"] for row in rows}) == 700
    assert {row["status"] for row in rows} == {"empty", "occupied"}
    while span["start"]:
        page = client.get(URL + "detections/", span).json()
        times += [frame["time"] for frame in page["results"]]
        span["start"] = page["next"]
    assert len(times) == 700 and times == sorted(set(times))


def test_the_csv_agrees_with_rest_on_both_sides_of_a_change_of_the_clocks(site, api):
    update_site(site, actor="ann", time_zone="Europe/Oslo")
    change = datetime.fromisoformat("2024-10-27T01:00Z").timestamp()
    Radios(site, change - 3.0004).play(6, [PLACE])
    client, span = api("viewer"), {"start": change - 1.1, "end": change + 3}
    rows, page = csv_rows(client, span), client.get(URL + "detections/", span).json()
    assert [row["time"] for row in rows[4:6]] == [
        "2024-10-27T02:59:59.800+02:00",
        "2024-10-27T02:00:00.000+01:00",
    ]
    for row, frame in zip(rows, page["results"], strict=True):
        [target] = frame["targets"]
        assert {name: float(row[name]) for name in target} == target
        assert float(row["unix_time"]) == round(frame["time"], 3)


def test_the_csv_labels_just_the_simulated_frames(site, api):
    radios = Radios(site)
    for simulated in (False, True, False):
        radios.send(replace(radios.make(1), simulated=simulated))
    labels = [row["simulated"] for row in csv_rows(api("viewer"), {})]
    assert labels == ["false"] * 5 + ["true"] * 5 + ["false"] * 5


def test_a_time_without_sight_is_not_one_without_people(site, api):
    Zone.objects.create(site=site, name="West", polygon=[[0, 0], [3, 0], [3, 6], [0, 6]])
    radios, client = Radios(site), api("viewer")
    seeing = {"start": radios.time, "end": radios.time + 5}
    radios.play(5)
    for node in SCENE.nodes:
        radios.simulator.fail(node)
    radios.play(20)
    deaf, offline = ({"start": radios.time + k, "end": radios.time + k + 5} for k in (-5, 5))
    for span, seconds in [(seeing, 0), (deaf, None), (offline, None)]:
        found = client.get(URL + "occupancy/", span).json()
        assert (found["seconds"], found["zones"][0]["seconds"]) == (seconds, seconds)
    assert {(row["status"], row["people"]) for row in csv_rows(client, deaf)} == {("blind", "")}


def test_stored_frames_can_be_posted_back_to_be_located(api, visit):
    start, client = visit[0]["start"] + 50, api("viewer")
    page = client.get(URL + "frames/", {"start": start, "end": start + 4}).json()
    located = client.post(URL + "locate/", {"frames": page["results"], "nodes": page["nodes"]})
    [target] = located.json()["results"][-1]["targets"]
    assert (target["x"], target["y"]) == pytest.approx(PLACE, abs=0.5)


@pytest.mark.parametrize("how", [{}, {"method": "rti"}])
def test_a_stretch_runs_again(api, visit, how):
    client = api("operator")
    job = client.post(URL + "reruns/", visit[0] | how).json()
    assert client.get(URL + "detections/", {"rerun": job["id"]}).status_code == 409
    run_jobs()
    result = client.get(f"{URL}jobs/{job['id']}/").json()["result"]
    assert (result["frames"], result["method"]) == (700, how.get("method", "auto"))
    frames = client.get(URL + "detections/", {"rerun": job["id"]}).json()["results"]
    assert [len(frames[k]["targets"]) for k in (100, 350)] == [0, 1]


def test_a_stretch_becomes_a_trial(api, visit):
    start = visit[0]["start"] + 49.9
    asked = {"start": start, "end": start + 10, "name": "Desk", "kind": "standing", "x": 2.2}
    assert api().post(URL + "stretches/", asked).json()["detail"].startswith("y: ")
    trial = api().post(URL + "stretches/", asked | {"y": 3.9}).json()
    assert (trial["kind"], trial["frame_count"]) == ("standing", 50)


def test_refusals_name_their_cause(api):
    client, foreign = api(), make_site("other").dictionaries.get()
    assert "no frames" in client.post(URL + "reruns/", {}).json()["detail"]
    assert client.post(URL + "reruns/", {"dictionary": foreign.pk}).status_code == 400
    assert "ISO 8601" in client.get(URL + "timeline/?start=soon").json()["detail"]
    assert "after" in client.get(URL + "timeline/?start=2027-01-02&end=5").json()["detail"]
