from dataclasses import replace

import numpy as np
import pytest

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, to_dbm
from locator.engine.simulator import (
    PRESETS,
    Scene,
    Simulator,
    Visitor,
    along,
    crowd,
    preset,
    route,
    survey,
    sweep,
    wander,
)


def steady(name):
    return preset(name).changed(drift_db=0, link_loss=0, packet_loss=0, sensitivity_dbm=-120)


def level(simulator, people=(), start=0.0):
    """(C, N, N) mean readings, with NaN on the diagonal."""
    return to_dbm(simulator.record(60, people, start).rss).mean(axis=0)


def rms(values):
    return np.sqrt(np.nanmean(values**2))


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_gives_plausible_frames_and_cells_inside_it(name):
    scene = preset(name)
    rss = Simulator(scene).record(20, [scene.cells[0]]).rss
    assert (np.diagonal(rss, axis1=2, axis2=3) == NOT_HEARD).all()
    assert -80 < np.nanmedian(to_dbm(rss)) < -35
    assert ((scene.bounds[0] < scene.cells) & (scene.cells < scene.bounds[1])).all()


def test_the_seed_fixes_the_noise_and_the_scene_fixes_the_place():
    scene = steady("room")
    first, again, other = (Simulator(scene, seed).record(5).rss for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert rms(level(Simulator(scene, 1)) - level(Simulator(scene, 2))) < 0.4
    assert rms(level(Simulator(scene)) - level(Simulator(replace(scene, seed=1)))) > 4


def test_two_people_each_shadow_their_own_links():
    scene = steady("outdoor")
    simulator = Simulator(scene)
    vacant = level(simulator)
    left, right = (level(simulator, [place]) - vacant for place in ((1.8, 1.8), (4.5, 3.6)))
    both = level(simulator, [(1.8, 1.8), (4.5, 3.6)]) - vacant
    assert (left < -4).sum() > 10 and (right < -4).sum() > 10
    assert both[left < -4].mean() < -4 and both[right < -4].mean() < -4


def test_loss_takes_whole_rows_and_single_readings():
    rows = Simulator(steady("outdoor").changed(packet_loss=0.2)).record(100).rss == NOT_HEARD
    assert rows.all(axis=3).mean() == pytest.approx(0.2, abs=0.03)
    single = Simulator(steady("outdoor").changed(link_loss=0.2)).record(100).rss == NOT_HEARD
    assert single.mean() == pytest.approx(0.2 + 0.8 / 28, abs=0.01)
    assert not single.all(axis=3).any()


def test_drift_starts_at_the_first_frame_and_stays_bounded():
    simulator = Simulator(steady("outdoor").changed(drift_db=2))
    start = level(simulator, start=1.8e9)
    assert rms(start - level(Simulator(steady("outdoor")))) < 0.3
    assert 1.5 < rms(level(simulator, start=1.8e9 + 3600) - start) < 4
    assert rms(level(simulator, start=1.9e9) - start) < 5


def test_a_failed_node_neither_sends_nor_hears_until_revived():
    simulator = Simulator(steady("room"))
    simulator.fail("3")
    heard = simulator.frame(0).rss != NOT_HEARD
    assert not heard[:, 2].any() and not heard[:, :, 2].any() and heard[:, 0, 1].all()
    simulator.revive("3")
    assert (simulator.frame(1).rss[:, 2, 0] != NOT_HEARD).all()


@pytest.mark.parametrize(
    "disturb", [lambda s: s.move_node("3", (3.0, 0.5)), lambda s: s.shift("3", -5)]
)
def test_a_disturbed_node_changes_its_own_links_alone(disturb):
    simulator = Simulator(steady("room"))
    before = level(simulator)
    disturb(simulator)
    change = level(simulator) - before
    assert rms(change[:, 2]) > 3 and rms(change[:, :, 2]) > 3
    assert rms(np.delete(np.delete(change, 2, 1), 2, 2)) < 0.4


def test_moved_furniture_changes_near_links_most():
    simulator = Simulator(steady("room"))
    before = level(simulator)
    simulator.move_furniture((1, 0.3))
    change = level(simulator) - before
    assert rms(change[:, :3, :3]) > 2 * rms(change[:, 6:10, 6:10])


def test_a_survey_has_each_kind_of_trial_on_one_clock():
    scene = preset("corridor")
    made = survey(scene, frames=10, walks=[sweep(scene, lanes=2)])
    assert [len(made.of_kind(kind)) for kind in ("vacant", "standing", "walk")] == [1, 5, 1]
    np.testing.assert_array_equal(made.cells, scene.cells)
    assert (np.diff(np.concatenate([trial.recording.times for trial in made.trials])) > 0).all()
    walk = made.trials[-1]
    assert walk.path[0, 0] <= walk.recording.times[0] < walk.recording.times[-1] <= walk.path[-1, 0]


def test_people_are_present_only_on_their_paths():
    scene = preset("room")
    both = crowd(along(route([(0, 0), (2, 0)], speed=1)), along(wander(scene, 10, start=1)))
    assert [len(both(time)) for time in (-1, 0.5, 1.5, 5, 12)] == [0, 1, 2, 1, 0]
    np.testing.assert_allclose(both(0.5), [(0.5, 0)])


@pytest.mark.parametrize("name", ["room", "corridor"])
def test_the_visitor_enters_wanders_stands_and_leaves(name):
    scene = preset(name)
    visitor = Visitor(scene, stay=120, away=10)
    places = np.concatenate([visitor(time) for time in np.arange(0, 120.1, 0.25)])
    speeds = np.hypot(*np.diff(places, axis=0).T) / 0.25
    assert len(places) == 481 and len(visitor(125)) == 0
    np.testing.assert_allclose(places[[0, -1]], [visitor.door] * 2)
    assert speeds.max() < 0.8 and (speeds == 0).any() and speeds[0] > 0.5
    assert ((scene.bounds[0] <= places) & (places <= scene.bounds[1])).all()
    assert not np.allclose(visitor(160), visitor(30))
    np.testing.assert_allclose(visitor(30), places[120:121])


def test_an_awkward_layout_still_gives_frames():
    scene = Scene(("a", "b", "c"), [(0, 0), (0, 0), (500, 0)])
    rss = Simulator(scene).record(30, Visitor(scene)).rss
    assert (rss[:, 0, 0, 1] < 0).any() and (rss[:, 0, 0, 2] == NOT_HEARD).all()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: preset("attic"), "no scene 'attic'"),
        (lambda: Scene(("a",), [(0, 0)]), "2 to 128 nodes"),
        (lambda: Scene(("a", "b"), [(0, 0), (np.nan, 1)]), "an x and a y"),
        (lambda: replace(preset("room"), rate=0), "rate"),
        (lambda: Simulator(preset("room")).fail("99"), "no node '99'"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
