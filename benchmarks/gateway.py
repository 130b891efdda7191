"""The gateway agent's memory, processor share, delay and drain rate.

    python -m benchmarks.gateway [--seconds 20] [--frames 20000] [--formats rows,tinyos]

A real agent reads a pseudo-terminal. It posts to a server that only acknowledges, so the figures
are the agent's own; the backlog also drains into a real ``dflweb web``, which locates every
frame. The peer is the usual research script: pyserial's ``readline`` and a split, with no frame
assembly, spool or network.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from ingest.agent.clocks import ticks
from ingest.agent.recorder import Recorder
from ingest.agent.spool import Spool
from ingest.formats.encoders import encode
from locator.engine.simulator import OUTDOOR, Scene, Simulator, Visitor
from locator.engine.simulator.scenes import perimeter
from tests.agent.installation import Installation
from tests.agent.stand_in import TOKEN, StandIn
from tests.support.radios import Agent, Terminal
from tests.support.waiting import wait_until

RATE = 5
PEER = """
import serial, sys
port = serial.Serial(sys.argv[1], 115200)
while True:
    values = [int(word) for word in port.readline().split(b",")]
"""


def scene_of(count):
    nodes = tuple(str(number + 1) for number in range(count))
    return Scene(nodes, perimeter(6.3, 6.3, count), environment=OUTDOOR)


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def play(terminal, process, format, recording):
    """Write as a base station does, a report at a time: the core's share, and each frame's end."""
    frames = [encode(format, recording[k : k + 1]) for k in range(len(recording))]
    watched, pieces, ends = psutil.Process(process.pid), len(recording.nodes), []
    started, used = time.monotonic(), sum(watched.cpu_times()[:2])
    for number, data in enumerate(frames):
        for piece in range(pieces):
            time.sleep(max(started + (number + piece / pieces) / RATE - time.monotonic(), 0))
            terminal.write(data[len(data) * piece // pieces : len(data) * (piece + 1) // pieces])
        ends.append(time.monotonic())
    return 100 * (sum(watched.cpu_times()[:2]) - used) / (time.monotonic() - started), ends


def steady(folder, scene, format, seconds):
    recording = Simulator(scene).record(seconds * RATE, Visitor(scene), start=round(time.time()))
    server, terminal, arrivals = StandIn(), Terminal(folder / "port"), []
    server.nodes = scene.nodes
    server.answer = lambda batch: arrivals.extend([time.monotonic()] * len(batch.recording))
    options = ["--format", format, "--spool", folder / format]
    with Agent(terminal.path, *options, server=server.url, token=TOKEN, quiet=True) as agent:
        agent.wait_for(" nodes")
        share, ends = play(terminal, agent.process, format, recording)
        wait_until(lambda: len(arrivals) >= len(ends))
        memory = peak_megabytes(agent.process)
    terminal.unplug()
    server.close()
    median, slow = 1000 * np.percentile(np.subtract(arrivals[: len(ends)], ends), [50, 95])
    print(
        f"{len(scene.nodes):3} nodes  {format:10}{memory:6.1f} MB{share:6.1f} % of a core"
        f"   port to server {median:.0f} ms (95 %: {slow:.0f} ms)"
    )


def peer(folder, scene, seconds):
    terminal = Terminal(folder / "port")
    with subprocess.Popen([sys.executable, "-c", PEER, terminal.path]) as script:
        time.sleep(1)
        share, _ = play(terminal, script, "rows", Simulator(scene).record(seconds * RATE))
        memory = peak_megabytes(script)
        script.kill()
    terminal.unplug()
    print(f"{len(scene.nodes):3} nodes  {'peer':10}{memory:6.1f} MB{share:6.1f} % of a core")


def fill(folder, recording):
    """A spool as an outage leaves it: a row for each frame, the newest from just now."""
    recorder, now = Recorder(Spool(folder)), ticks()
    recorder.spool._db.execute("PRAGMA synchronous = OFF")  # Only to prepare it sooner.
    for k in range(len(recording)):
        recorder.add(recording[k : k + 1], now - (len(recording) - k) / RATE)
    recorder.spool.close()
    return (folder / "spool.sqlite3").stat().st_size / len(recording)


def drain(folder, recording, name, url, token, count):
    size, terminal = fill(folder, recording), Terminal(folder / "port")
    options = ["--format", "rows", "--spool", folder]
    with Agent(terminal.path, *options, server=url, token=token, quiet=True) as agent:
        agent.wait_for(" nodes")
        started = time.monotonic()
        while count() < len(recording):
            time.sleep(0.1)
        rate, memory = len(recording) / (time.monotonic() - started), peak_megabytes(agent.process)
    terminal.unplug()
    print(
        f"{len(recording.nodes):3} nodes  backlog into {name}: {rate:,.0f} frames/s,"
        f" {memory:.1f} MB; {size:.0f} bytes a frame on disk"
    )


def backlogs(folder, scene, frames):
    recording = Simulator(scene).record(frames, Visitor(scene))
    sink = StandIn()
    sink.nodes = scene.nodes

    def received():
        return sum(len(batch.recording) for batch in sink.batches)

    drain(folder / "sink", recording, "a sink", sink.url, TOKEN, received)
    sink.close()
    with Installation(folder / "server", scene) as server:
        token = server.gateway("benchmark")
        drain(folder / "real", recording, "dflweb", server.url, token, server.frames)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--frames", type=int, default=20_000)
    parser.add_argument("--formats", default="rows,csv,xandem,tinyos,multispin")
    parser.add_argument("--nodes", default="28,8,64")
    arguments = parser.parse_args()
    for count in map(int, arguments.nodes.split(",")):
        scene = scene_of(count)
        with tempfile.TemporaryDirectory() as name:
            for format in arguments.formats.split(",") if count == 28 else ["rows"]:
                steady(Path(name), scene, format, arguments.seconds)
            peer(Path(name), scene, arguments.seconds)
            if arguments.frames:
                backlogs(Path(name), scene, arguments.frames)


if __name__ == "__main__":
    main()
