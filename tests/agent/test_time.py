"""Times on a machine with no clock, and the pace of frames that come in bursts."""

from types import SimpleNamespace

import numpy as np
import pytest

from ingest.agent import recorder as recorder_module
from ingest.agent.clocks import Pacer
from ingest.agent.recorder import Recorder
from ingest.agent.spool import END, Spool
from tests.agent.stand_in import numbered

NOW = 1_800_000_000.0


class Machine:
    """A gateway in a world whose true time is ``now``."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.now, self.boots, self.recorder = folder, NOW, 0, None
        self.truth = []
        monkeypatch.setattr(recorder_module, "ticks", self.ticks)
        monkeypatch.setattr(recorder_module, "boot_id", lambda: str(self.boots))
        wall = SimpleNamespace(time=lambda: self.wall_at_boot + self.ticks())
        monkeypatch.setattr(recorder_module, "time", wall)

    def ticks(self):
        return self.now - self.booted

    def boot(self, off=0, wall=0.0):
        self.now += off
        self.boots, self.booted, self.wall_at_boot = self.boots + 1, self.now, wall
        self.restart()

    def restart(self):
        if self.recorder:
            self.recorder.spool.close()
        self.recorder = Recorder(Spool(self.folder))

    def hear(self, frames):
        for _ in range(frames):
            self.now += 1
            self.truth.append(self.now)
            self.recorder.add(numbered(0, 1), self.ticks())

    def connect(self, server_error=0):
        self.recorder.learn(self.now + server_error, self.ticks(), self.ticks())

    def sent(self):
        batches, spool = [], self.recorder.spool
        while found := spool.peek(0, END, 1000):
            batches.append(self.recorder.corrected(*found))
            spool.remove(found[0], len(found[1].recording))
        return batches

    def sent_times(self):
        return np.concatenate([batch.recording.times for batch in self.sent()])


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


@pytest.mark.parametrize("wall", [0.0, NOW - 86400, NOW + 86400])
def test_frames_from_before_the_first_answer_get_their_true_times(machine, wall):
    machine.boot(wall=wall)
    machine.hear(3)
    machine.restart()
    machine.hear(3)
    machine.connect()
    machine.hear(3)
    machine.restart()
    machine.connect()
    np.testing.assert_allclose(machine.sent_times(), machine.truth, rtol=0, atol=1e-3)


@pytest.mark.parametrize("wall", [0.0, NOW + 86400])
def test_a_boot_that_never_reached_the_server_keeps_its_place(machine, wall):
    machine.boot()
    machine.connect()
    machine.hear(3)
    machine.boot(off=500, wall=wall)
    machine.hear(3)
    machine.boot(off=500, wall=wall)
    machine.hear(3)
    machine.connect()
    times, known = machine.sent_times(), [0, 1, 2, 6, 7, 8]
    np.testing.assert_allclose(times[known], np.array(machine.truth)[known], rtol=0, atol=1e-3)
    assert (np.diff(times) >= 0).all()
    np.testing.assert_allclose(np.diff(times[3:6]), 1, atol=1e-3)


def test_a_good_clock_dates_a_boot_that_never_reached_the_server(machine):
    machine.boot(wall=NOW)
    machine.hear(3)
    machine.boot(off=500, wall=machine.now + 500)
    machine.connect()
    np.testing.assert_allclose(machine.sent_times(), machine.truth, rtol=0, atol=1e-3)


def test_a_small_step_back_of_the_server_is_caught_up_without_going_back(machine):
    machine.boot()
    machine.connect()
    machine.hear(3)
    machine.connect(server_error=-5)
    machine.hear(20)
    (batch,) = machine.sent()
    assert np.diff(batch.recording.times).min() == pytest.approx(0.5, abs=1e-3)
    assert batch.recording.times[-1] == pytest.approx(machine.now - 5, abs=1e-3)


def test_a_large_step_back_starts_a_new_stream_and_leaves_nothing_in_the_future(machine):
    machine.boot()
    machine.connect()
    machine.hear(3)
    machine.connect(server_error=-3600)
    machine.hear(3)
    before, after = machine.sent()
    assert before.stream != after.stream and after.first == 0
    times = np.concatenate([before.recording.times, after.recording.times])
    np.testing.assert_allclose(times, np.array(machine.truth) - 3600, rtol=0, atol=1e-3)


def test_a_slow_answer_does_not_move_a_good_clock(machine):
    machine.boot()
    machine.connect()
    offset = machine.recorder.offset
    machine.recorder.learn(machine.now, machine.ticks() - 4, machine.ticks() + 9)
    assert machine.recorder.offset == offset


def seen_by_the_pipeline(own, arrivals):
    pacer = Pacer()
    clocks = [pacer.pace([time], arrival) for time, arrival in zip(own, arrivals, strict=True)]
    seen = np.array([a if c is None else c[0] for a, c in zip(arrivals, clocks, strict=True)])
    assert (np.diff(seen) >= 0).all()
    return seen, sum(clock is not None for clock in clocks)


@pytest.mark.parametrize(
    "station_clock",
    [
        lambda t: t * 1.001,
        lambda t: np.floor(t * 0.999),
        lambda t: (t + 80_000) % 86_400,
        lambda t: t % 1000,
        lambda t: t + 3600 * (t > 5000),
    ],
    ids=["fast", "slow in whole seconds", "midnight", "resets", "summer time"],
)
def test_a_station_at_its_own_pace_needs_no_clock(station_clock):
    true = np.arange(0, 10_000, 0.7)
    arrivals = true + np.random.default_rng(0).uniform(0, 0.1, len(true))
    assert seen_by_the_pipeline(station_clock(true), arrivals)[1] == 0


def test_a_recording_in_a_burst_keeps_its_pace():
    own = 500 + np.arange(1000) * 0.4
    seen, _ = seen_by_the_pipeline(own, 70 + np.arange(1000) * 0.001)
    np.testing.assert_allclose(np.diff(seen[5:]), 0.4, atol=1e-3)


def test_frames_held_up_in_a_buffer_are_spread_out_again():
    own = np.arange(200) * 0.2
    seen, clocked = seen_by_the_pipeline(own, np.where((own > 10) & (own < 16), 16, own))
    assert np.abs(seen - own).max() < 2 and 0 < clocked < 30


def test_a_second_recording_follows_the_first():
    own = np.concatenate([5000 + np.arange(100), 200 + np.arange(100)])
    seen, _ = seen_by_the_pipeline(own, np.arange(200) * 0.001)
    assert seen[-1] - seen[0] == pytest.approx(198, abs=0.1)
