"""The pipeline's promises, on the public recordings."""

from dataclasses import replace
from itertools import compress, permutations

import numpy as np
import pytest

from locator.engine.frames import NOT_HEARD, Recording, concatenate, to_dbm
from locator.engine.pipeline import calibrate
from locator.engine.pipeline.scoring import score_walk
from locator.engine.pipeline.vacant import mean_level
from locator.engine.survey import positions_along
from tests.support.walks import (
    FOOT,
    counts,
    everybody_found,
    people_in,
    recording,
    run,
    score,
    site,
    vacant_trial,
    walks,
    with_trials,
)


@pytest.mark.parametrize(
    ("name", "classic", "target"),
    [("basement", 1.67, 0.83), ("rooftop", 0.28, 0.20), ("rooftop-shifted", 1.23, 0.40)],
)
def test_walks_without_a_survey(datasets, name, classic, target):
    folder = datasets / name
    ours = score(calibrate(site(folder)), walks(folder))
    assert ours.rmse <= target
    assert ours.reported >= 0.98
    assert ours.extra == 0
    rti = score(calibrate(site(folder), "rti"), walks(folder))
    assert rti.rmse == pytest.approx(classic, rel=0.05)


def test_a_vacant_recording_from_another_day_will_do(datasets):
    model = calibrate(site(datasets / "rooftop"))
    result = score(model, walks(datasets / "rooftop-shifted"))
    assert result.rmse <= 0.2
    assert result.reported >= 0.98
    assert result.extra == 0


def test_a_walk_sharpens_the_route(datasets):
    folder = datasets / "basement"
    (walk,) = walks(folder)
    even, odd = (replace(walk, recording=walk.recording[first::2]) for first in (0, 1))
    result = score(with_trials(folder, [*site(folder).trials, even]), [odd])
    assert result.rmse <= 0.25
    assert result.reported >= 0.98


def test_a_walk_does_not_pull_people_off_the_next_lane(datasets):
    folder = datasets / "basement"
    (walk,) = walks(folder)
    x = positions_along(walk.path, walk.recording.times)[:, 0]
    learnt = replace(walk, recording=walk.recording[x < 6.3])
    results = run(with_trials(folder, [*site(folder).trials, learnt]), walk.recording)
    assert score_walk(list(compress(results, x > 6.9)), walk.path).rmse < 0.6


def test_somebody_already_inside_is_found(datasets):
    folder = datasets / "basement"
    (walk,) = walks(folder)
    results = run(calibrate(site(folder)), walk.recording[260:340])
    assert (counts(results)[5:] == 1).all()
    assert score_walk(results, walk.path).rmse < 1


@pytest.mark.parametrize("pattern", ["rooftop*/empty-*", "xandem/empty-*"])
def test_vacant_recordings_show_nobody(datasets, pattern):
    files = sorted(datasets.glob(pattern))
    assert len(files) >= 2
    for calibration, played in permutations(files, 2):
        model = with_trials(calibration.parent, [vacant_trial(calibration)])
        assert not counts(run(model, recording(played))).any(), (calibration, played)


def test_turned_nodes_are_nobody(datasets):
    """Between these frames and the vacant trial, several nodes changed by 5 to 10 dB."""
    folder = datasets / "rooftop-shifted"
    results = run(calibrate(site(folder)), recording(folder / "walk-2.csv")[20:68])
    assert not counts(results).any()
    assert results[-1].health.shifted


def test_a_dead_node_is_silent(datasets):
    folder = datasets / "xandem"
    results = run(calibrate(site(folder)), recording(folder / "empty-2.log"))
    healths = {result.health for result in results[40:]}
    assert [(h.silent, h.shifted, h.tamper, h.deaf) for h in healths] == [
        (("3",), (), False, False)
    ]


def test_drift_as_large_as_a_person_is_nobody(datasets):
    folder = datasets / "outdoor"
    empty, standing = recording(folder / "empty.csv"), site(folder).of_kind("standing")
    later = np.ma.median(
        np.ma.masked_invalid([mean_level(to_dbm(trial.recording.rss)) for trial in standing]),
        axis=0,
    )
    drift = np.nan_to_num(later.filled(np.nan) - mean_level(to_dbm(empty.rss)))
    assert np.sqrt(np.mean(drift**2)) > 2
    rss = np.where(empty.rss == NOT_HEARD, NOT_HEARD, np.rint(empty.rss + drift)).astype(np.int8)
    drifted = Recording(empty.times, rss, empty.nodes, empty.channels)
    assert not counts(run(with_trials(folder, site(folder).of_kind("vacant")), drifted)).any()


def test_standing_people_left_out_of_the_survey(datasets):
    folder = datasets / "outdoor"
    standing = site(folder).of_kind("standing")
    model = with_trials(folder, site(folder).of_kind("vacant") + standing[::2])
    found = [
        everybody_found(result, [trial.position])
        for trial in standing[1::2]
        for result in run(model, trial.recording)
    ]
    assert np.mean(found) >= 0.95


@pytest.fixture(scope="module", params=["auto", "iscpo"])
def outdoor(datasets, request):
    return calibrate(site(datasets / "outdoor"), request.param)


def test_two_people(datasets, outdoor):
    found = [
        everybody_found(result, people_in(file))
        for file in datasets.glob("outdoor/one-*")
        for result in run(outdoor, recording(file))
    ]
    assert np.mean(found) >= 0.95


def test_one_person_at_a_cell(datasets, outdoor):
    results = run(outdoor, recording(datasets / "outdoor/s-12-9.csv"))
    assert all(everybody_found(result, [(3.66, 2.74)], 0.3) for result in results[1:])
    assert not results[0].targets  # A scrap of a round, left over from the cell before.


def test_the_walk_round_the_rectangle(datasets, outdoor):
    results = run(outdoor, recording(datasets / "outdoor/m-1.csv"))[1:]
    assert {tuple(target.id for target in result.targets) for result in results} == {(1,)}
    places = np.array([(result.targets[0].x, result.targets[0].y) for result in results]) / FOOT
    off_the_edge = np.abs((np.abs(places - 10.5) - (7.5, 4.5)).max(axis=1))
    assert np.mean(off_the_edge < 1.5) > 0.9
    turned = np.unwrap(np.arctan2(*(places - 10.5).T))
    assert abs(turned[-1] - turned[0]) / (2 * np.pi) == pytest.approx(2, abs=0.2)


def test_the_surveyed_area_when_empty(datasets, outdoor):
    assert not counts(run(outdoor, recording(datasets / "outdoor/empty.csv"))).any()


def test_recordings_played_back_to_back(datasets):
    """People vanish and the background jumps, with no gap in time to warn of it."""
    folder = datasets / "outdoor"
    names = ["empty", "s-12-9", "one-3-15-two-18-15", "s-3-3", "empty"]
    parts = [recording(folder / f"{name}.csv") for name in names]
    played = concatenate(parts)
    seen = counts(run(calibrate(site(folder)), replace(played, times=np.arange(len(played)) / 2.6)))
    settled = [set(part[12:]) for part in np.split(seen, np.cumsum([*map(len, parts)])[:-1])]
    assert settled == [{0}, {1}, {2}, {1}, {0}]
