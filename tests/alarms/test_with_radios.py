"""The rules behind the real intake and pipeline, on simulated radios."""

import time
from dataclasses import replace

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from locator.alarms import arming
from locator.alarms.incidents import track_of
from locator.live.state import describe, live_state
from locator.models import Dictionary
from sites.zones.services import create_zone
from tests.support.sites import SCENE, Radios, make_site

PLACE = (2.2, 3.9)


@pytest.fixture
def radios(site, clock):
    clock.now -= 600  # So that no frame is ahead of the real time.
    arming.arm(site, actor="ann")
    radios = Radios(site, start=clock.now)
    send = radios.send

    def send_when_recorded(batch):
        clock.now = radios.time
        return send(batch)

    radios.send = send_when_recorded
    return radios


def test_an_entry_opens_an_incident_within_two_seconds_with_its_track(site, radios):
    create_zone(site, actor="ann", name="West", polygon=[[0, 0], [3, 0], [3, 7], [0, 7]])
    radios.play(10)
    entered = radios.time
    radios.play(5, [PLACE])
    incident = site.incidents.get()
    assert (incident.kind, incident.zones, incident.late) == ("intrusion", ["West"], False)
    assert entered <= incident.start < entered + 2
    places = [(point["x"], point["y"]) for point in track_of(incident)["points"]]
    assert len(places) > 15
    assert np.median(places, axis=0) == pytest.approx(PLACE, abs=0.5)


def test_the_rules_ask_nothing_while_nothing_changes(site, radios):
    radios.play(5, [PLACE])
    radios.play(1, [PLACE])
    with CaptureQueriesContext(connection) as queries:
        radios.play(1, [PLACE])
    asked = " ".join(query["sql"] for query in queries)
    assert site.incidents.count() == 1
    assert not any(table in asked for table in ("incident", "panel", "sites_zone", "arming"))


def test_an_intruder_in_a_gateways_backlog_is_found(site, radios):
    radios.play(5)
    entered = radios.time + 5
    backlog = [radios.make(5), radios.make(6, [PLACE]), radios.make(40)]
    radios.play(1)
    for batch in backlog:
        radios.send(batch)
    incident = site.incidents.get()
    assert incident.late
    assert entered <= incident.start < entered + 2 < incident.end < entered + 12


@pytest.mark.parametrize(("dead", "kind"), [(1, "fault"), (14, "tamper")])
def test_dead_nodes_are_no_intrusion(site, radios, dead, kind):
    radios.play(5)
    for node in SCENE.nodes[:dead]:
        radios.simulator.fail(node)
    radios.play(20)
    assert site.incidents.get().kind == kind


def test_two_visits_are_two_incidents_however_fast_they_are_replayed(site, radios, clock):
    started = clock.now
    for people, seconds in [([PLACE], 3), ([], 40), ([PLACE], 3)]:
        batch = radios.make(seconds, people)
        times = batch.recording.times
        stamped = replace(batch.recording, times=started + (times - started) / 100)
        radios.send(replace(batch, recording=stamped, clock=times))
    assert [incident.end is None for incident in site.incidents.all()] == [True, False]


def test_one_outage_does_not_hide_the_next(site, radios, clock):
    radios.play(2)
    radios.time += 55
    radios.play(0.2)
    clock.wait(35)
    assert describe(live_state(site))["status"] == "offline"


def test_a_slow_source_is_not_offline_between_its_frames(site, radios, clock):
    for _ in range(3):
        radios.time += 40
        radios.play(0.2)
    clock.wait(45)
    assert describe(live_state(site))["status"] == "live"


def test_a_failing_dictionary_is_a_fault(site):
    Dictionary.objects.update(model=b"broken")
    Radios(site, start=time.time()).play(1)
    assert site.incidents.get().cause == "dictionary"
    assert live_state(site).alarm["people"] is None


def test_armed_without_calibration_is_a_fault(db, clock):
    site = make_site(calibrated=False)
    radios = Radios(site, start=clock.now)
    radios.play(1)
    assert not site.incidents.exists()
    arming.arm(site, actor="ann")
    radios.play(1)
    assert site.incidents.get().cause == "uncalibrated"
