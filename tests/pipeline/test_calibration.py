from dataclasses import replace

import numpy as np
import pytest

from locator.engine.errors import InputError
from locator.engine.methods import create_method
from locator.engine.pipeline import calibrate
from locator.engine.pipeline.mesh import Mesh
from locator.engine.simulator import Simulator, along, preset, route, survey
from locator.engine.simulator.scenes import perimeter
from locator.engine.survey import Trial
from tests.support.walks import counts, everybody_found, run, score, unsurveyed, without

ROOM = preset("room")
SITE = survey(ROOM, cells=(), vacant_frames=20)
VACANT = SITE.trials[0].recording
LATE_WALK = Trial("late", VACANT, path=route([(1, 1), (2, 2)], start=1e6))


@pytest.mark.parametrize(
    ("site", "method", "message"),
    [
        (replace(SITE, trials=()), "auto", "no vacant trial"),
        (replace(SITE, trials=(Trial("v", without(VACANT, slice(None))),)), "auto", "nothing"),
        (replace(SITE, trials=(Trial("v", VACANT[:0]),)), "auto", "nothing was heard"),
        (replace(SITE, positions=SITE.positions * 1000), "auto", "in metres"),
        (replace(SITE, positions=SITE.positions * 0), "auto", "span 0 m"),
        (replace(SITE, positions=SITE.positions * 1e-5), "auto", "in metres"),
        (replace(SITE, trials=(*SITE.trials, LATE_WALK)), "auto", "late: no frame"),
        (SITE, "iscpo", "standing at known places"),
        (SITE, "magic", "unknown method"),
    ],
)
def test_what_cannot_be_calibrated_is_named(site, method, message):
    with pytest.raises(InputError, match=message):
        calibrate(site, method)


def test_progress_rises_to_one():
    shares = []
    site = survey(ROOM, cells=ROOM.cells[:4], frames=6)
    calibrate(site, "knn", progress=lambda share, _: shares.append(share))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_a_walk_sharpens_its_route_and_geometry_covers_the_rest():
    known, other = route([(1, 1), (3, 1), (3, 5), (1, 5)]), route([(5, 1), (7, 2), (6, 5)])
    plain, walked = unsurveyed(ROOM), calibrate(survey(ROOM, cells=(), walks=[known], seed=9))

    def error(model, path):
        played = Simulator(ROOM, 1).record(int(path[-1, 0] * ROOM.rate), along(path))
        return score(model, [Trial("walk", played, path=path)]).rmse

    assert error(walked, known) < 0.6 * error(plain, known)
    assert error(walked, other) < 1.2 * error(plain, other)


def test_the_closest_of_several_vacant_trials_is_used():
    scene = preset("outdoor")
    radios = Simulator(scene)
    trials = [Trial("first", radios.record(20)), Trial("later", radios.record(20, start=50_000))]
    site = replace(survey(scene, cells=()), trials=tuple(trials))
    for trial in trials:
        played = radios.record(10, [(1.2, 5)], start=trial.recording.times[-1])
        assert all(everybody_found(r, [(1.2, 5)], 0.3) for r in run(calibrate(site), played))
        assert not counts(run(calibrate(site), trial.recording)).any()


def test_a_mesh_splits_and_joins_matrices():
    mesh, matrices = Mesh(perimeter(3, 3, 5)), np.arange(50.0).reshape(2, 5, 5)
    joined = mesh.join(mesh.split(matrices))
    assert np.array_equal(joined, np.where(np.eye(5), np.nan, matrices), equal_nan=True)


@pytest.mark.parametrize("nodes", [6, 20])  # Fewer pairs than pixels, and more.
def test_rti_is_the_textbook_estimate(nodes):
    positions = perimeter(3, 2, nodes)
    random = np.random.default_rng(nodes)
    level, change = random.normal(-60, 5, (2, 4, nodes, nodes))
    rti = create_method("rti", nodes=positions).fit_vacant(level)

    pixels = rti.pixels_
    rows, losses = [], []
    for receiver, sender in zip(*np.nonzero(~np.eye(nodes, dtype=bool)), strict=True):
        ends = positions[[receiver, sender]]
        way = np.linalg.norm(pixels[:, None] - ends, axis=2).sum(axis=1)
        inside = way - np.linalg.norm(ends[0] - ends[1]) < 0.1
        rows.append(inside / max(inside.sum(), 1))
        strongest = np.argsort(level[:, receiver, sender])[-3:]
        losses.append(-(change + 60)[strongest, receiver, sender].sum())
    weights, prior = np.array(rows), 0.5 * np.exp(-np.linalg.norm(pixels[:, None] - pixels, axis=2))
    image = np.linalg.inv(weights.T @ weights + np.linalg.inv(prior)) @ weights.T @ losses

    first, second = rti.locate(change + 60, 2)
    assert first == pytest.approx(pixels[image.argmax()])
    assert np.linalg.norm(first - second) >= 1


def test_rti_names_the_cell():
    scene = preset("outdoor")
    radios = Simulator(scene)
    vacant = np.ma.masked_equal(radios.record(30).rss, 127).mean(axis=0)
    cells = scene.cells[[7, 16, 27]]
    frames = [np.ma.masked_equal(radios.frame(7, [cell]).rss, 127) - vacant for cell in cells]
    changes = np.ma.array(frames).filled(np.nan)
    rti = create_method("rti", nodes=scene.positions, cells=cells).fit(changes, [0, 1, 2])
    assert rti.predict(changes[::-1]).tolist() == [2, 1, 0]
