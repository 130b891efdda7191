"""Determinism, saved state, and frames as they come in the field."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, Frame
from locator.engine.pipeline import Pipeline, SiteModel, calibrate
from locator.engine.pipeline.scoring import score_walk
from locator.engine.simulator import (
    INDOOR,
    OUTDOOR,
    Scene,
    Simulator,
    along,
    crowd,
    preset,
    route,
    survey,
    wander,
)
from locator.engine.simulator.scenes import perimeter
from locator.engine.survey import Survey, Trial
from tests.support.walks import counts, everybody_found, run, unsurveyed, without

ROOM = preset("room")


def scene_of(positions, channels=1, environment=INDOOR, rate=5):
    nodes = tuple(map(str, range(len(positions))))
    return Scene(nodes, np.array(positions, float), tuple(range(channels)), environment, rate)


@pytest.mark.parametrize("method", ["auto", "rti", "iscpo"])
def test_saving_and_restoring_changes_nothing(method):
    scene = preset("outdoor")
    model = calibrate(survey(scene, cells=scene.cells[::4], frames=8), method)
    people = crowd(along(route([(1, 1), (5, 3)], start=1)), along(route([(5, 5), (3, 5)], start=3)))
    played = without(Simulator(scene).record(50, people), [3])
    expected = run(model, played)
    assert counts(expected).max() == 2
    loaded = SiteModel.from_bytes(model.to_bytes())
    state = Pipeline(model).save()
    for frame, result in zip(played, expected, strict=True):
        pipeline = Pipeline(loaded, state)
        assert pipeline.step(frame) == result
        pipeline.view()
        state = pipeline.save()
    assert len(state) < 40_000


def test_a_state_of_another_model_or_a_damaged_one_is_refused():
    model, other = unsurveyed(ROOM), unsurveyed(preset("room", seed=1))
    state = Pipeline(model).save()
    with pytest.raises(InputError, match="another calibration"):
        Pipeline(other, state)
    with pytest.raises(InputError, match="cannot be read"):
        Pipeline(model, state[:200])


def test_a_frame_that_does_not_fit_is_refused_and_harmless():
    pipeline, frame = Pipeline(unsurveyed(ROOM)), Simulator(ROOM).frame(0)
    with pytest.raises(InputError, match="shape"):
        pipeline.step(Frame(0, frame.rss[:1]))
    with pytest.raises(InputError, match="time"):
        pipeline.step(Frame(float("nan"), frame.rss))
    assert pipeline.step(frame).targets == ()


def test_the_view_shows_the_person_and_the_links():
    scene = preset("outdoor")
    pipeline = Pipeline(unsurveyed(scene))
    assert not pipeline.view().heat.any()
    for frame in without(Simulator(scene).record(60, [(1.8, 4.5)]), [5]):
        pipeline.step(frame)
    view = pipeline.view()
    row, column = np.unravel_index(view.heat.argmax(), view.heat.shape)
    assert view.extent == pytest.approx((0, 0, 6.3, 6.3))
    assert np.array([column, row]) / view.heat.shape[::-1] * 6.3 == pytest.approx(
        [1.8, 4.5], abs=0.3
    )
    assert 0.9 < view.heat.max() <= 1
    heard = frame.rss[0] != NOT_HEARD
    assert np.array_equal(np.isfinite(view.rss), heard)
    assert np.array_equal(view.rss[heard], frame.rss[0][heard])
    assert np.nanmin(view.change) < -6
    assert np.nanmax(view.delivery[5]) < 0.2 < 0.8 < np.nanmedian(view.delivery)


@pytest.mark.parametrize(
    "stamp",
    [
        np.floor,
        np.zeros_like,
        lambda times: times / 1000,
        lambda times: -times,
        lambda times: times + 1e9 * (times > 8) - 2e9 * (times > 12),
    ],
    ids=["whole seconds", "stopped", "burst", "backwards", "jumps"],
)
def test_poor_time_stamps(stamp):
    scene = preset("outdoor")
    visit = along(route([(1, 1), (5, 2), (3, 5), (1, 1)], start=4))
    played = Simulator(scene).record(80, visit)
    results = run(unsurveyed(scene), replace(played, times=stamp(played.times)))
    assert not counts(results[:20]).any()
    assert all(map(everybody_found, results[24:], map(visit, played.times[24:])))


def only_receivers(recording, chosen):
    """Frame ``k`` keeps the rows for which ``chosen(k, row)``."""
    frames, rows = np.ogrid[: len(recording), : len(recording.nodes)]
    kept = (chosen(frames, rows) & (frames >= 0))[:, None, :, None]
    return replace(recording, rss=np.where(kept, recording.rss, np.int8(NOT_HEARD)))


@pytest.mark.parametrize(
    ("scene", "chosen", "error"),
    [
        (scene_of([(0, 0), (3, 0), (1.5, 3)], 4), None, 0.9),
        (scene_of(perimeter(7, 7, 16), 16), None, 0.4),
        (scene_of(perimeter(20, 15, 64), 1, OUTDOOR), None, 0.3),
        (scene_of(perimeter(50, 50, 40), 1, replace(OUTDOOR, dbm_at_one_metre=-35)), None, 0.8),
        (scene_of(np.add(perimeter(6, 5, 16), (5e5, 4e6)), 1, OUTDOOR), None, 0.3),
        (scene_of(perimeter(6, 5, 8), rate=0.25), None, 1.1),
        (scene_of(perimeter(5, 5, 8), 4), lambda frame, row: row == 0, 1.2),
        (scene_of(perimeter(6, 5, 8), rate=2), lambda frame, row: row == frame % 8, 1.5),
        (ROOM, lambda frame, row: row % 2 == frame % 2, 0.7),
    ],
    ids=[
        "3 nodes",
        "16 channels",
        "64 nodes",
        "50 m",
        "map coordinates",
        "slow",
        "star",
        "scans",
        "halves",
    ],
)
def test_other_meshes(scene, chosen, error):
    path = wander(scene, 80 / scene.rate, seed=1, start=40 / scene.rate)
    vacant, played = Simulator(scene, 9).record(40), Simulator(scene, 1).record(120, along(path))
    if chosen:
        vacant, played = only_receivers(vacant, chosen), only_receivers(played, chosen)
    model = calibrate(Survey(scene.nodes, scene.positions, scene.channels, (Trial("v", vacant),)))
    results = run(model, played)
    assert not counts(results[:40]).any()
    assert (counts(results[55:]) == 1).all()
    assert score_walk(results, path).rmse < error
    assert not any(result.health.silent or result.health.deaf for result in results)


@pytest.mark.parametrize("seed", range(4))
def test_any_readings_give_finite_results(seed):
    random = np.random.default_rng(seed)
    scene = preset(["room", "corridor"][seed % 2])
    pipeline = Pipeline(calibrate(survey(scene, cells=scene.cells[:3], frames=3, vacant_frames=2)))
    shape = (len(scene.channels), len(scene.nodes), len(scene.nodes))
    for time in np.cumsum(random.choice([0, 0.2, 0.2, 30, -5], 80)).tolist():
        rss = random.integers(-128, 128, shape, np.int8)
        rss[random.random(shape) < random.choice([0, 0.5, 0.99, 1])] = NOT_HEARD
        result = pipeline.step(Frame(time, rss))
        assert 0 <= result.presence <= 1
        assert np.isfinite([(t.x, t.y, t.sigma, t.confidence) for t in result.targets]).all()
        assert np.isfinite(pipeline.view().heat).all()


def test_memory_is_flat():
    frames = list(Simulator(ROOM).record(100, along(route([(1, 1), (6, 4)], start=4))))
    pipeline, used = Pipeline(unsurveyed(ROOM)), []
    tracemalloc.start()
    try:
        for lap in range(6):
            for frame in frames:
                pipeline.step(Frame(frame.time + 20 * lap, frame.rss))
            used.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert used[-1] - used[2] < 20_000
