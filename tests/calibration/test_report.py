from dataclasses import replace

import pytest

from locator.calibration.report import held_out_report, hold_out
from locator.engine.simulator import Simulator, survey, sweep
from tests.support.sites import SCENE, small_survey


def report(measured, method="auto"):
    return held_out_report(measured, method, {}, lambda share, message: None)


def times_in(measured):
    return {time for trial in measured.trials for time in trial.recording.times.tolist()}


def test_no_frame_is_both_taught_and_tested():
    measured = survey(SCENE, SCENE.cells[[7, 7, 10]], walks=[sweep(SCENE, lanes=2)])
    training, held = hold_out(measured)
    assert [trial.kind for trial in held.trials] == ["vacant", "standing", "standing", "walk"]
    assert times_in(training).isdisjoint(times_in(held))
    assert "standing-2" not in [trial.name for trial in training.trials]  # A second visit.


@pytest.mark.parametrize("method", ["auto", "iscpo"])
def test_a_good_survey_scores_well(method):
    found = report(small_survey(), method)
    assert found["accuracy"] > 0.9
    assert [cell["redo"] for cell in found["cells"]] == [False] * 4
    assert found["vacant"]["false_presence"] == 0


def test_a_cell_where_nobody_stood_is_to_be_redone():
    *trials, last = small_survey().trials
    absent = replace(last, recording=Simulator(SCENE, seed=5).record(16))
    found = report(replace(small_survey(), trials=(*trials, absent)))
    assert [cell["redo"] for cell in found["cells"]] == [False, False, False, True]
    assert found["accuracy"] <= 0.75


def test_a_walk_is_scored_in_metres():
    walk = report(survey(SCENE, (), walks=[sweep(SCENE)]))["walk"]
    assert walk["found"] > 0.9
    assert 0 < walk["error"] < 0.6


def test_nothing_is_claimed_without_frames_to_spare():
    assert report(survey(SCENE, SCENE.cells[:2], frames=4, vacant_frames=6)) == {}
