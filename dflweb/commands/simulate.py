"""``dflweb simulate``: a base station without radios, on a pseudo-terminal or into a file."""

import argparse
import itertools
import os
import select
import shlex
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ingest.agent.arguments import channel_list, positive_integer
from ingest.formats.encoders import encode
from ingest.formats.folder import read_nodes, write_folder
from ingest.formats.mark import SIMULATED_MARK
from ingest.formats.streams import FORMATS
from ingest.formats.tables import write_table
from locator.engine import simulator
from locator.engine.errors import InputError
from locator.engine.frames import Recording
from locator.engine.simulator.people import Whereabouts

from . import Parser

ONE_CHANNEL = ("rows", "tinyos", "espcsi")
MOST_PEOPLE = 20
RECORDED_SECONDS = 85  # One visit, and the empty room after it.


def main(argv: list[str]) -> None:
    arguments = _parser().parse_args(argv)
    if not (0 <= arguments.people <= MOST_PEOPLE and 0 <= arguments.seed < 2**31):
        raise InputError(f"--people runs from 0 to {MOST_PEOPLE}, and --seed from 0 to 2^31")
    scene = _scene(arguments)
    radios = simulator.Simulator(scene, arguments.seed + 1)
    for node in arguments.fail:
        radios.fail(node)
    seeds = range(arguments.seed, arguments.seed + arguments.people)
    people = simulator.crowd(*(simulator.Visitor(scene, seed) for seed in seeds))
    if arguments.site_folder:
        _write_site(arguments.site_folder, scene, arguments.seed)
    if arguments.record:
        seconds = arguments.seconds or RECORDED_SECONDS
        _record(arguments.record, arguments.format, radios, people, seconds)
    else:
        _play(arguments, radios, people)


def _parser() -> argparse.ArgumentParser:
    parser = Parser("dflweb simulate", description=__doc__.partition(": ")[2])
    add = parser.add_argument
    scenes = ", ".join(simulator.PRESETS)
    add("scene", nargs="?", default="outdoor", help=f"{scenes}, or a nodes.csv or its folder")
    add("--format", type=str.lower, choices=FORMATS, default="rows", help="default: rows")
    add("--site-folder", type=Path, metavar="DIR", help="first write the matching site folder")
    add("--record", type=Path, metavar="FILE", help="write a recording instead of playing")
    add("--seconds", type=positive_integer, metavar="N", help="stop after so long")
    add("--people", type=int, default=1, metavar="N", help="who come, wander and go (default: 1)")
    add("--rate", type=float, default=5.0, metavar="N", help="frames a second (default: 5)")
    add("--channels", type=channel_list, metavar="15,20,26", help="in place of the scene's")
    add("--outdoors", action="store_true", help="put your own layout in the open, not in a room")
    add("--fail", action="append", default=[], metavar="NODE", help="a node that is dead")
    add("--seed", type=int, default=0, help="another building, other walks")
    add("--server", default="http://127.0.0.1:8000", metavar="URL", help="for the printed command")
    return parser


def _scene(arguments: argparse.Namespace) -> simulator.Scene:
    path = Path(arguments.scene)
    if arguments.scene in simulator.PRESETS or not path.exists():
        scene = simulator.preset(arguments.scene)
    else:
        scene = simulator.Scene(*read_nodes(path / "nodes.csv" if path.is_dir() else path))
    single = (0,) if arguments.format in ONE_CHANNEL else None
    if single and len(arguments.channels or ()) > 1:
        raise InputError(f"{arguments.format} carries one channel; multispin carries several")
    return replace(
        scene,
        channels=arguments.channels or single or scene.channels,
        environment=simulator.OUTDOOR if arguments.outdoors else scene.environment,
        rate=arguments.rate,
        seed=arguments.seed,
    )


def _write_site(folder: Path, scene: simulator.Scene, seed: int) -> None:
    _refuse_to_overwrite(folder / "vacant.txt" if (folder / "vacant.txt").exists() else folder)
    write_folder(folder, simulator.survey(scene, seed=seed), simulated=True)
    command = shlex.join(["dflweb", "import_site", str(folder), "--site", "simulated"])
    _tell(f"Wrote the site folder. Import it with:\n\n    {command}\n")


def _refuse_to_overwrite(path: Path) -> None:
    """What the simulator wrote can be written again; a real recording cannot."""
    if path.is_file():
        with path.open("rb") as file:
            free = file.read(len(SIMULATED_MARK)) in (SIMULATED_MARK, b"")
    else:
        free = not path.is_dir() or not any(path.iterdir())
    if not free:
        raise InputError(f"{path} holds something that was not simulated; choose another name")


def _encoded(format: str, recording: Recording, header: bool = True) -> list[bytes]:
    """The bytes of each port."""
    if format == "espcsi":
        return [encode(format, recording, receiver=node) for node in recording.nodes]
    return [encode(format, recording, **({"header": header} if format in ("links", "csv") else {}))]


def _times(scene: simulator.Scene, seconds: int | None) -> Iterator[float]:
    numbers = range(max(1, round(seconds * scene.rate))) if seconds else itertools.count()
    return (round(number / scene.rate, 3) for number in numbers)


def _record(
    path: Path, format: str, radios: simulator.Simulator, people: Whereabouts, seconds: int
) -> None:
    if format == "espcsi":
        raise InputError("espcsi has a port for each node, so it cannot be recorded in one file")
    _refuse_to_overwrite(path)
    with path.open("wb") as file:
        file.write(SIMULATED_MARK)
        for moment in _times(radios.scene, seconds):
            file.writelines(_encoded(format, radios.record(1, people, moment), header=not moment))
    truth = path.with_name(f"{path.name}.truth.csv")
    places = (
        {"time": moment, "x": x, "y": y}
        for moment in _times(radios.scene, seconds)
        for x, y in people(moment).round(3).tolist()
    )
    write_table(truth, ("time", "x", "y"), places)
    _tell(f"Wrote {path}, and where the people were in {truth}.")


class Terminal:
    """A serial port that, like a real one, loses what nobody reads."""

    UNREAD_SECONDS = 2.0

    def __init__(self) -> None:
        import tty  # Not on Windows, where recordings can still be written.

        self._station, self._device = os.openpty()
        tty.setraw(self._device)
        os.set_blocking(self._station, False)
        self.name = os.ttyname(self._device)
        self._emptied = time.monotonic()

    def write(self, data: bytes, deadline: float) -> None:
        import termios

        if not select.select([self._device], [], [], 0)[0]:
            self._emptied = time.monotonic()
        elif time.monotonic() - self._emptied > self.UNREAD_SECONDS:
            termios.tcflush(self._device, termios.TCIFLUSH)
        # Marked at both ends, for an agent that starts to listen in the middle.
        data = SIMULATED_MARK + data + SIMULATED_MARK
        while (
            data and select.select([], [self._station], [], max(deadline - time.monotonic(), 0))[1]
        ):
            data = data[os.write(self._station, data) :]


def _play(arguments: argparse.Namespace, radios: simulator.Simulator, people: Whereabouts) -> None:
    if not hasattr(os, "openpty"):
        raise InputError("this system has no pseudo-terminals; use --record, and replay the file")
    scene, format = radios.scene, arguments.format
    terminals = [Terminal() for _ in (scene.nodes if format == "espcsi" else [format])]
    sources = [terminal.name for terminal in terminals]
    if format == "espcsi":
        sources = [f"{node}={name}" for node, name in zip(scene.nodes, sources, strict=True)]
    _tell(f"{len(scene.nodes)} simulated nodes speak {format} until Ctrl-C. With the gateway's")
    _tell("token in DFL_GATEWAY_TOKEN, run:\n")
    command = ["dfl-gateway", *sources, "--server", arguments.server, "--format", format]
    print(shlex.join(command), flush=True)

    started, today = time.monotonic(), round(time.time())
    for moment in _times(scene, arguments.seconds):
        time.sleep(max(started + moment - time.monotonic(), 0))
        frame = radios.frame(today + moment, people(moment))
        ports = _encoded(format, Recording.of([frame], scene.nodes, scene.channels))
        deadline = time.monotonic() + 1 / scene.rate
        for terminal, data in zip(terminals, ports, strict=True):
            terminal.write(data, deadline)
    time.sleep(1 / scene.rate)  # Closing a terminal discards what has not been read.


def _tell(text: str) -> None:
    print(text, file=sys.stderr)
