"""The sender and the port reader in this process, with their patience shortened."""

import itertools
import time

import pytest

from ingest.agent import ports, sender
from ingest.agent.client import Client
from ingest.agent.clocks import ticks
from ingest.agent.recorder import Recorder
from ingest.agent.spool import Spool
from ingest.agent.status import Status
from tests.agent.stand_in import TOKEN, numbered, numbers_in
from tests.support.radios import Terminal
from tests.support.waiting import wait_until


def send_backlog(stand_in, folder, age, in_order=False):
    """The order in which 3,000 frames from the last ``age`` seconds reach the server."""
    recorder = Recorder(Spool(folder))
    for start in range(0, 3000, 20):
        recorder.add(numbered(start, start + 20), ticks() - age * (1 - start / 3000))
    thread = sender.Sender(Client(stand_in.url, TOKEN), recorder, Status(), in_order)
    thread.start()
    wait_until(lambda: not recorder.spool.counts.waiting)
    thread.finish()
    return stand_in.numbers()


def test_after_a_long_outage_the_newest_frames_go_first(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "PATIENCE_SECONDS", 0.01)
    stand_in.answer = lambda batch: time.sleep(0.01)
    numbers = send_backlog(stand_in, tmp_path, age=600)
    assert numbers == [*range(100), *range(2960, 3000), *range(100, 2960)]


@pytest.mark.parametrize(
    ("patience", "age", "in_order"),
    [(600, 600, False), (0.01, 0, False), (0.01, 600, True)],
    ids=["quick to send", "a burst", "a replay"],
)
def test_other_backlogs_go_in_order(stand_in, tmp_path, monkeypatch, patience, age, in_order):
    monkeypatch.setattr(sender, "PATIENCE_SECONDS", patience)
    assert send_backlog(stand_in, tmp_path, age, in_order) == list(range(3000))
    assert len(stand_in.batches) < 40


def test_frames_that_crash_the_server_are_set_aside_but_a_broken_server_costs_none(
    stand_in, tmp_path, monkeypatch
):
    monkeypatch.setattr(sender, "LONGEST_BACK_OFF", 0.001)
    requests = itertools.count()

    def crash(batch):
        broken = next(requests) < 40
        return (broken or 150 in numbers_in(batch.recording)) and (500, "Server Error", {})

    stand_in.answer = crash
    numbers = send_backlog(stand_in, tmp_path, age=0)
    assert sorted(numbers) == [number for number in range(3000) if number != 150]


def test_a_silent_port_is_reopened_and_a_busy_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(ports, "FIRST_SILENCE", 0.3)
    terminal, chunks, first, second = Terminal(tmp_path / "port"), [], Status(), Status()
    port = ports.Port(str(terminal.path), 115_200)
    with port.open():
        ports.Reader(0, port, second, chunks.append).start()
        wait_until(lambda: second.ports == {port.name: "busy"})
        second.stopping.set()
    ports.Reader(0, port, first, chunks.append).start()
    wait_until(lambda: first.ports == {port.name: "silent"})
    terminal.write(b"awake")
    wait_until(lambda: chunks)
    first.stopping.set()
    assert chunks[0].data == b"awake"
    terminal.unplug()
