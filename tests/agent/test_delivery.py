"""Real agents against a stand-in server that fails in every way."""

import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from ingest.agent.service import EXIT_REVOKED
from ingest.formats.encoders import encode
from ingest.formats.mark import SIMULATED_MARK
from ingest.formats.tinyos import FORWARDER_GREETING
from tests.agent.stand_in import NODES, TOKEN, numbered, numbers_in
from tests.support.radios import Agent, Radios
from tests.support.waiting import wait_until


def rows(start, stop):
    return encode("rows", numbered(start, stop))


@pytest.fixture
def agent(stand_in, tmp_path):
    def start(*arguments, token=TOKEN, **options):
        spool = ["--spool", tmp_path / "spool"]
        return Agent(*arguments, *spool, **{"server": stand_in.url, "token": token} | options)

    return start


@pytest.fixture
def radios(stand_in, tmp_path):
    with Radios(tmp_path, stand_in.url, TOKEN) as radios:
        yield radios


@pytest.fixture
def recording_file(tmp_path):
    path = tmp_path / "walk.csv"
    path.write_bytes(rows(0, 300))
    return path


def arrive(stand_in, count):
    wait_until(lambda: len(stand_in.kept()) >= count, what=f"{count} frames")


def test_a_port_is_read_through_garbage_unplugging_and_a_new_layout(stand_in, radios):
    stand_in.clock_error = 7200
    radios.write(rows(0, 5) + b"\xfe\xff,1,2,3\n" + rows(5, 10))
    arrive(stand_in, 10)

    radios.terminal.unplug()
    wait_until(lambda: stand_in.heartbeats[-1]["ports"][0]["state"] == "unplugged")
    assert stand_in.heartbeats[-1]["bad_packets"] == 1
    assert stand_in.heartbeats[-1]["clock_offset"] == pytest.approx(7200, abs=30)
    radios.terminal.plug()
    stand_in.nodes, stand_in.layout = (*NODES, "5"), 2
    radios.write(rows(10, 11))
    radios.agent.wait_for("has 5 nodes")
    radios.write(encode("rows", numbered(11, 20, stand_in.nodes)))
    arrive(stand_in, 20)

    assert stand_in.numbers() == list(range(20))
    last = stand_in.batches[-1]
    assert last.recording.nodes == stand_in.nodes and not last.simulated
    assert last.recording.times[-1] == pytest.approx(time.time() + 7200, abs=60)
    assert radios.agent.stop() == 0
    assert TOKEN not in radios.agent.log


def test_a_burst_keeps_its_pace_and_its_last_frame_is_flushed(stand_in, radios):
    without_the_last_node = rows(0, 500).rsplit(b"\n", 2)[0] + b"\n"
    radios.write(without_the_last_node)
    arrive(stand_in, 500)
    numbers, times, clocks = zip(*stand_in.kept(), strict=True)
    assert numbers == tuple(range(500))
    assert (np.diff(times) >= 0).all() and times[-1] == pytest.approx(time.time(), abs=60)
    assert clocks[-1] - clocks[-401] == pytest.approx(80, abs=1)


def test_frames_are_spooled_when_the_agent_starts_during_an_outage(stand_in, radios):
    assert radios.agent.stop() == 0
    stand_in.down = True
    radios.agent.start()
    radios.write(rows(0, 50))
    radios.agent.wait_for("Receiving frames")
    radios.terminal.wait_until_read()
    radios.agent.stop()
    assert "50 frames wait" in radios.agent.log
    stand_in.down = False
    radios.agent.start()
    arrive(stand_in, 50)
    assert stand_in.numbers() == list(range(50))


def test_only_the_refused_frames_are_set_aside(stand_in, agent, recording_file):
    def refuse(batch):
        if len(batch.recording) > 40:
            return 413, "<h1>Too large</h1>", {}
        return {17, 200} & set(numbers_in(batch.recording)) and (400, {"detail": "cursed"}, {})

    stand_in.answer = refuse
    with agent(recording_file, "--speed", 0) as replay:
        assert replay.wait() == 1
        assert replay.log.endswith("the server refused 2 frames: cursed\n")
    assert stand_in.numbers() == [number for number in range(300) if number not in (17, 200)]
    assert stand_in.heartbeats[-1]["rejected"] == 2

    stand_in.answer = lambda batch: None
    with agent("-", "--format", "rows", "--retry-rejected") as retry:
        assert retry.wait() == 0
    assert stand_in.numbers()[-2:] == [17, 200]


def test_a_busy_server_is_left_alone_and_a_strangers_answer_loses_nothing(
    stand_in, agent, recording_file
):
    answers = [(429, {"detail": "slow down"}, {"Retry-After": 1}), (200, "<h1>Hotel Wi-Fi", {})]
    answers += [(400, "<h1>Bad host", {}), (409, {"detail": "no nodes"}, {})]
    asked = []
    stand_in.answer = lambda batch: asked.append(time.monotonic()) or (answers and answers.pop(0))
    with agent(recording_file, "--speed", 0) as replay:
        assert replay.wait() == 0
    assert asked[1] - asked[0] >= 1
    assert stand_in.numbers() == list(range(300))


def test_a_killed_replay_resumes_and_a_finished_one_starts_again(stand_in, agent, recording_file):
    stand_in.answer = lambda batch: batch.first > 0 and (503, {"detail": "down"}, {})
    with agent(recording_file, "--speed", 30) as replay:
        arrive(stand_in, 1)
        replay.kill()
        stand_in.answer = lambda batch: None
        replay.command += ["--speed", "0"]
        replay.start()
        assert replay.wait() == 0
        numbers, times, clocks = zip(*stand_in.kept(), strict=True)
        assert numbers == tuple(range(300))
        np.testing.assert_allclose(clocks, numbered(0, 300).times, rtol=0, atol=1e-3)
        assert (np.diff(times) >= 0).all() and times[0] == pytest.approx(time.time(), abs=90)

        replay.start()
        assert replay.wait() == 0
    assert stand_in.numbers() == 2 * list(range(300))


def test_a_stopped_replay_starts_from_the_beginning_at_another_site(
    stand_in, agent, recording_file
):
    with agent(recording_file, "--speed", 0.001) as replay:
        arrive(stand_in, 1)
        replay.stop()
        stand_in.site, stand_in.batches = "shed", []
        replay.command += ["--speed", "0"]
        replay.start()
        assert replay.wait() == 0
    assert stand_in.numbers() == list(range(300))


def test_standard_input_that_holds_no_frame_is_a_failure(agent, recording_file):
    with recording_file.open() as file, agent("-", "--format", "links", stdin=file) as piped:
        assert piped.wait() == 1
        assert "standard input, line 1: 9 columns where 4 nodes need 12" in piped.log


def test_a_replay_is_no_faster_than_its_speed(stand_in, agent, recording_file):
    with agent(recording_file, "--speed", 60) as replay:
        assert replay.wait() == 0
    assert stand_in.kept()[-1][1] - stand_in.batches[0].recording.times[0] > 0.2
    assert stand_in.heartbeats[-1]["format"] == "rows"


def test_standard_input_is_captured_labelled_and_delivered_before_the_exit(
    stand_in, agent, tmp_path
):
    data, capture = SIMULATED_MARK + rows(0, 100), tmp_path / "raw.bin"
    with agent("-", "--format", "rows", "--capture", capture, stdin=subprocess.PIPE) as piped:
        piped.process.communicate(data, timeout=60)
        assert piped.wait() == 0
    assert stand_in.numbers() == list(range(100)) and capture.read_bytes() == data
    assert all(batch.simulated for batch in stand_in.batches)


def test_a_serial_forwarder_is_greeted_and_called_again(stand_in, agent):
    with socket.create_server(("127.0.0.1", 0)) as forwarder:
        forwarder.settimeout(60)
        url = f"socket://127.0.0.1:{forwarder.getsockname()[1]}"
        with agent(url, "--format", "tinyos", "--option", "forwarder=yes"):
            for start in (0, 20):
                with forwarder.accept()[0] as connection:
                    assert connection.recv(2) == FORWARDER_GREETING
                    connection.sendall(
                        encode("tinyos", numbered(start, start + 20), forwarder=True)
                    )
            arrive(stand_in, 40)
    assert stand_in.numbers() == list(range(40))


def test_a_revoked_token_stops_the_agent_and_its_frames_stay_with_their_site(
    stand_in, agent, recording_file, monkeypatch
):
    stand_in.answer = lambda batch: (401, {"detail": "Invalid token."}, {})
    with agent(recording_file, "--speed", 0) as replay:
        assert replay.wait() == EXIT_REVOKED
        assert "revoked" in replay.log and "--spool" in replay.log and TOKEN not in replay.log

    monkeypatch.setattr("tests.agent.stand_in.TOKEN", "new")
    stand_in.answer, stand_in.site = lambda batch: None, "elsewhere"
    with agent("-", "--format", "rows", token="new") as other:
        assert other.wait() == 1
        assert "holds frames of the site 'lab'" in other.log and not stand_in.batches
        stand_in.site = "lab"
        other.start()
        assert other.wait() == 0
    assert stand_in.numbers()[:200] == list(range(200))


def test_the_default_spool_is_private_and_locked(stand_in, tmp_path):
    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    options = {"server": stand_in.url, "token": TOKEN, "env": home}
    with Agent(tmp_path / "port", "--format", "rows", **options) as first:
        first.wait_for("has 4 nodes")
        with Agent(tmp_path / "port", "--format", "rows", **options) as second:
            assert second.wait() == 1 and "another dfl-gateway" in second.log
    (file,) = Path(tmp_path).rglob("spool.sqlite3")
    assert file.parent.stat().st_mode & 0o077 == 0 and TOKEN not in str(file)


def test_a_wrong_address_is_an_error_at_once(stand_in, agent, recording_file):
    with agent(recording_file, server=f"{stand_in.url}/sites/lab") as lost:
        assert lost.wait() == 1
        assert lost.log.count("\n") == 1 and "does not answer as a dflweb server" in lost.log
