from dataclasses import replace
from itertools import groupby

import pytest

from locator.engine.frames import concatenate
from locator.engine.pipeline import calibrate
from locator.engine.results import Health
from locator.engine.simulator import Simulator, along, preset, route, survey
from locator.engine.survey import Trial
from tests.support.walks import counts, run, unsurveyed, without

ROOM = replace(preset("room"), rate=2)
WELL = Health()


def history(results):
    """Each state in turn, so that flapping shows."""
    return [health for health, _ in groupby(result.health for result in results)]


def outage(scene, places, frames=40):
    played = Simulator(scene).record(frames + 50)
    parts = [played[:10], without(played[10 : 10 + frames], places), played[10 + frames :]]
    results = run(unsurveyed(scene), concatenate(parts))
    assert not counts(results).any()
    return history(results)


@pytest.mark.parametrize("scene", [ROOM, replace(preset("living-room"), rate=2)])
def test_one_dead_node_is_a_fault_and_no_more(scene):
    assert outage(scene, [1]) == [WELL, Health(silent=("2",)), WELL]


def test_many_links_lost_at_once_is_tampering_and_then_a_fault():
    silent = ROOM.nodes[::2]
    states = outage(ROOM, slice(0, None, 2), frames=300)
    assert states == [WELL, Health(silent, tamper=True), Health(silent), WELL]


def test_hearing_nothing_is_deaf():
    assert outage(ROOM, slice(None)) == [WELL, Health(ROOM.nodes, tamper=True, deaf=True), WELL]


def test_hearing_nothing_from_the_start_is_deaf_but_no_tampering():
    results = run(unsurveyed(ROOM), without(Simulator(ROOM).record(30), slice(None)))
    assert all(result.health.deaf and not result.health.tamper for result in results)


def test_a_person_is_kept_until_the_site_is_known_to_be_deaf():
    scene = preset("outdoor")
    played = Simulator(scene).record(70, [(3, 3)])
    results = run(unsurveyed(scene), concatenate([played[:10], without(played[10:], slice(None))]))
    assert all(result.targets or result.health.deaf for result in results)
    assert not results[-1].targets


def test_a_node_that_is_heard_now_and_then_stays_silent():
    played = Simulator(ROOM).record(200)
    parts = [
        played[k : k + 1] if k % 24 == 0 else without(played[k : k + 1], [4]) for k in range(200)
    ]
    assert history(run(unsurveyed(ROOM), concatenate(parts))) == [WELL, Health(silent=("5",))]


def test_heavy_loss_and_gaps_are_no_fault():
    radios = Simulator(ROOM.changed(packet_loss=0.4))
    played = concatenate([radios.record(100), radios.record(30, start=900)])
    assert history(run(unsurveyed(ROOM), played)) == [WELL]


def test_a_shifted_node_is_named():
    radios = Simulator(ROOM)
    before = radios.record(10)
    radios.shift("3", -8)
    results = run(unsurveyed(ROOM), concatenate([before, radios.record(40, start=5)]))
    assert history(results) == [WELL, Health(shifted=("3",))]
    assert not counts(results).any()


def test_a_node_that_was_dead_at_calibration_joins_in():
    site = survey(ROOM, cells=())
    model = calibrate(replace(site, trials=(Trial("v", without(site.trials[0].recording, [0])),)))
    visit = along(route([(1, 1), (6, 4)], start=20))
    results = run(model, Simulator(ROOM, 1).record(55, visit))
    assert history(results) == [WELL]
    assert not counts(results[:40]).any()
    assert counts(results[44:]).all()
