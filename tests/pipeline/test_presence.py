"""Who is counted and who is not, on simulated radios."""

from dataclasses import replace

import numpy as np
import pytest

from locator.engine.frames import concatenate
from locator.engine.pipeline import calibrate
from locator.engine.simulator import OUTDOOR, Scene, Simulator, along, crowd, preset, route, survey
from locator.engine.simulator.scenes import perimeter
from tests.support.walks import counts, everybody_found, run, unsurveyed

SCENES = ["outdoor", "room", "living-room", "corridor"]


@pytest.mark.parametrize("name", SCENES)
def test_a_visitor_comes_and_goes(name):
    scene = preset(name)
    path = route([scene.cells[0], scene.cells[-1], scene.cells[1]], speed=0.6, start=4)
    left = int(path[-1, 0] * scene.rate)
    results = run(unsurveyed(scene), Simulator(scene).record(left + 25, along(path)))
    seen = counts(results)
    assert not seen[:20].any()
    assert (seen[30:left] == 1).all()
    assert not seen[left + 13 :].any()
    assert len({target.id for result in results for target in result.targets}) == 1
    assert all((result.presence > 0.5) == bool(result.targets) for result in results)


@pytest.mark.parametrize("name", ["outdoor", "room"])
def test_standing_for_an_hour_is_not_absorbed(name):
    scene = replace(preset(name), rate=0.2)
    spot = scene.cells[14]
    path = np.array([(20, *scene.cells[0]), (60, *spot), (3660, *spot), (3700, *scene.cells[0])])
    results = run(unsurveyed(scene), Simulator(scene).record(770, along(path)))
    assert all(everybody_found(result, [spot], 1.0) for result in results[13:732])
    assert not counts(results[748:]).any()


@pytest.mark.parametrize("name", SCENES)
def test_hours_of_drift_loss_and_a_failure_are_nobody(name):
    scene = replace(preset(name).changed(packet_loss=0.1), rate=0.1)
    radios = Simulator(scene)
    before = radios.record(400)
    radios.fail("2")
    during = radios.record(200, start=4000)
    radios.revive("2")
    frames = concatenate([before, during, radios.record(200, start=6000)])
    assert not counts(run(unsurveyed(scene), frames)).any()


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("change", ["furniture", "node", "rain", "a day"])
def test_a_changed_site_is_nobody_and_is_learnt(name, change):
    scene = preset(name)
    radios = Simulator(scene)
    before, start = radios.record(10), 2
    if change == "furniture":
        radios.move_furniture(scene.cells[2])
    elif change == "node":
        radios.move_node("2", scene.positions[1] + 0.3)
    elif change == "rain":
        for node in scene.nodes:
            radios.shift(node, -2)
    else:
        start = 86400
    path = route([scene.cells[0], scene.cells[-1]] * 3, speed=0.6, start=start + 20)
    after = radios.record(125, along(path), start=start)
    seen = counts(run(unsurveyed(scene), concatenate([before, after])))
    assert not seen[:110].any()
    assert seen[-1] == 1


def test_furniture_that_a_visitor_moved_is_given_up():
    scene = replace(preset("room", seed=1), rate=1)
    door, spot = scene.cells[0], scene.cells[17]
    visit = along(route([door, spot, door], speed=0.4, start=5))
    radios = Simulator(scene)
    before = radios.record(14, visit)
    radios.move_furniture(spot, size=0.5)
    seen = counts(run(unsurveyed(scene), concatenate([before, radios.record(400, visit, 14)])))
    assert seen[10:100].all()  # At first it cannot be told from the visitor keeping still.
    assert not seen[-50:].any()


def test_two_walkers_keep_their_ids():
    scene = preset("outdoor")
    lower, upper = route([(1, 2.4), (5.3, 2.4)]), route([(5.3, 3.9), (1, 3.9)])
    frames = Simulator(scene).record(30, crowd(along(lower), along(upper)))
    results = run(unsurveyed(scene), frames)[3:]
    assert (counts(results) == 2).all()
    assert len({(target.id, target.y > 3.15) for r in results for target in r.targets}) == 2


def test_two_walkers_indoors_are_still_two_as_they_pass():
    scene = preset("room")
    lower, upper = [(1, 1.5), (4, 2.6), (7, 1.5)], [(7, 4.5), (4, 3.4), (1, 4.5)]
    walkers = crowd(*(along(route(way, speed=0.6)) for way in (lower, upper)))
    seen = counts(run(unsurveyed(scene), Simulator(scene).record(110, walkers)))
    assert (seen[15:53] == 2).all()
    assert not seen[-10:].any()


def test_three_people_standing():
    scene, people = preset("outdoor"), [(1.5, 1.5), (4.8, 2.4), (3, 5)]
    results = run(unsurveyed(scene), Simulator(scene).record(20, people))
    assert all(everybody_found(result, people) for result in results[2:])


@pytest.mark.parametrize("name", ["room", "living-room"])
def test_a_survey_finds_somebody_who_never_moves(name):
    scene = preset(name)
    model = calibrate(survey(scene, seed=9, frames=10))
    for cell in scene.cells[:4]:
        results = run(model, Simulator(scene).record(15, [cell]))
        assert all(everybody_found(result, [cell], 0.4) for result in results[4:])


def test_sigma_is_about_the_error():
    scene = preset("outdoor")
    path = route([(1, 1), (5, 2), (2, 5), (1, 1)])
    results = run(unsurveyed(scene), Simulator(scene).record(80, along(path)))[2:]
    errors = [
        np.hypot(*(along(path)(r.time)[0] - (r.targets[0].x, r.targets[0].y))) for r in results
    ]
    sigma = np.mean([result.targets[0].sigma for result in results])
    assert 0.4 < np.sqrt(np.mean(np.square(errors))) / sigma < 2


@pytest.mark.parametrize("stayed", [True, False])
def test_the_first_frame_after_an_outage_decides(stayed):
    scene, spot = preset("outdoor"), [(3, 2)]
    radios = Simulator(scene)
    frames = concatenate([radios.record(20, spot), radios.record(5, spot * stayed, start=300)])
    ids = [[target.id for target in result.targets] for result in run(unsurveyed(scene), frames)]
    assert ids[19:] == [[1]] + [[1] * stayed] * 5


@pytest.mark.parametrize("spot", [(1.4, 1.6), (3, 2.5), (2, 4)])
def test_a_sparse_mesh_in_the_open_air(spot):
    """Few links cross the person, and there are no walls to scatter from."""
    scene = Scene(tuple("abcdefghijkl"), perimeter(6, 5, 12), environment=OUTDOOR, rate=3)
    path = np.vstack([route([(0.2, 2.7), (3.5, 3.2), spot], start=1), (99, *spot)])
    seen = counts(run(unsurveyed(scene), Simulator(scene, 1).record(90, along(path))))
    assert (seen[15:] == 1).all()
