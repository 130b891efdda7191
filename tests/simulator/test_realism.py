"""The simulator against the real recordings. ``pytest -s`` prints the table in the docs."""

import numpy as np
import pytest

from ingest.formats.folder import read_folder, read_path
from ingest.formats.recordings import read_recording
from locator.engine.simulator import INDOOR, OUTDOOR
from locator.engine.survey import positions_along
from tests.simulator.radio_statistics import statistics, twin

TOLERANCES = {
    "level at 3 m, dBm": 2,
    "path loss exponent": 0.7,
    "spread about the path loss, dB": 1,
    "spread between channels, dB": 1,
    "gap between directions, dB": 1.2,
    "noise, dB": 0.15,
    "readings lost, %": 1.5,
    "mean change, body across the link, dB": 0.8,
    "RMS change, body across the link, dB": 0.8,
    "RMS change, body near, dB": 0.7,
    "RMS change, body far, dB": 0.7,
    "rises among large changes, %": 10,
    "correlation of change with fade level": 0.25,
}


def outdoor(datasets):
    """Five whole frames of each standing trial, taken as spread over the hour after the vacant."""
    survey, _ = read_folder(datasets / "outdoor")
    standing = survey.of_kind("standing")
    occupied = np.concatenate([trial.recording.rss[1:6] for trial in standing])
    places = np.repeat([trial.position for trial in standing], 5, axis=0)
    vacant = survey.of_kind("vacant")[0].recording.rss[1:-1]
    return survey.positions, vacant, occupied, places, np.linspace(60, 3600, len(places))


def basement(datasets):
    survey, _ = read_folder(datasets / "basement")
    walk = read_recording(datasets / "basement/walk-1.txt", survey.nodes).recording
    places = positions_along(read_path(datasets / "basement/walk-1.path.csv"), walk.times)
    inside = np.isfinite(places[:, 0])
    vacant = survey.of_kind("vacant")[0].recording.rss
    return survey.positions, vacant, walk.rss[inside], places[inside], walk.times[inside]


@pytest.mark.parametrize(("site", "environment"), [(outdoor, OUTDOOR), (basement, INDOOR)])
def test_simulated_radios_on_a_real_layout_have_its_statistics(datasets, site, environment):
    positions, vacant, occupied, places, times = site(datasets)
    real = statistics(positions, vacant, occupied, places)
    twins = [twin(positions, vacant, places, times, environment, seed) for seed in range(6)]
    simulated = [statistics(positions, *frames, places) for frames in twins]
    for name, tolerance in TOLERANCES.items():
        mean = np.mean([one[name] for one in simulated])
        print(f"{site.__name__} | {name} | {real[name]:.2f} | {mean:.2f}")
        assert mean == pytest.approx(real[name], abs=tolerance), name
