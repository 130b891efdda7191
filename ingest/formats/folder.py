"""The site folder: nodes.csv, trials.csv and the recordings and paths that it names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, MAX_NODES, Recording
from locator.engine.survey import Survey, Trial

from . import fields
from .encoders import pieces
from .mark import SIMULATED_MARK
from .recordings import MAX_READINGS, read_recording
from .tables import Source, located, opened, read_table, write_table

NODES, TRIALS = "nodes.csv", "trials.csv"
MAX_TRIALS = 5_000
MAX_FOLDER_BYTES = 1_200_000_000
MAX_PATH_POINTS = 100_000
MAX_ID_LENGTH = 40
MAX_METRES = 10_000
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)


def read_nodes(
    source: Source, name: str | None = None
) -> tuple[tuple[str, ...], NDArray[np.float64]]:
    """The ids and their (N, 2) positions in metres."""
    positions: dict[str, tuple[float, float]] = {}
    with opened(source, name) as (file, name):
        for place, row in read_table(file, name, ("id", "x", "y")):
            with located(place):
                node = row["id"]
                if not 0 < len(node) <= MAX_ID_LENGTH or not node.isprintable():
                    raise InputError(f"an id is 1 to {MAX_ID_LENGTH} printable characters")
                if node.casefold() == "total":
                    raise InputError("a row of totals is not a node; remove it")
                if node in positions:
                    raise InputError(f"node {fields.shown(node)} is listed twice")
                if len(positions) == MAX_NODES:
                    raise InputError(f"a site has at most {MAX_NODES} nodes")
                positions[node] = _point(row)
    if len(positions) < 2:
        raise InputError(f"{name}: a site needs at least two nodes")
    return tuple(positions), np.array(list(positions.values()))


def read_path(source: Source, name: str | None = None) -> NDArray[np.float64]:
    """(K, 3) rows of time, x and y, in the order of time."""
    points: list[tuple[float, float, float]] = []
    with opened(source, name) as (file, name):
        for place, row in read_table(file, name, ("time", "x", "y")):
            with located(place):
                if len(points) == MAX_PATH_POINTS:
                    raise InputError(f"a path has at most {MAX_PATH_POINTS:,} points")
                points.append((fields.seconds(row["time"]), *_point(row)))
    if len(points) < 2:
        raise InputError(f"{name}: a path needs at least two points")
    return np.array(sorted(points, key=lambda point: point[0]))


def _point(row: dict[str, str]) -> tuple[float, float]:
    x, y = fields.number(row["x"], "x"), fields.number(row["y"], "y")
    if max(abs(x), abs(y)) > MAX_METRES:
        raise InputError(f"x and y are in metres, up to {MAX_METRES:,} from a point on the site")
    return x, y


def check_walk(recording: Recording, path: NDArray[np.float64]) -> None:
    """Refuse a path that is on another clock than its recording."""
    times = recording.times
    if not ((times >= path[0, 0]) & (times <= path[-1, 0])).any():
        raise InputError(
            f"the path runs from {path[0, 0]:.1f} to {path[-1, 0]:.1f} s, but the recording "
            f"from {times[0]:.1f} to {times[-1]:.1f} s"
        )


def read_folder(path: Path | str) -> tuple[Survey, list[str]]:
    """The site, and the warnings about it."""
    folder = SiteFolder(path)
    survey = folder.survey(folder.trials())
    return survey, folder.warnings


@dataclass(frozen=True, slots=True)
class ListedTrial:
    trial: Trial
    place: str  # Its row, for messages.
    simulated: bool


class SiteFolder:
    """Reads a folder within one budget. ``prefix`` goes before its files' names in messages."""

    def __init__(self, path: Path | str, prefix: str | None = None) -> None:
        self.path = Path(path)
        self.prefix = f"{self.path}/" if prefix is None else prefix
        if not self.path.is_dir():
            raise InputError(f"{self.path}: no such folder")
        self.warnings: list[str] = []
        self._bytes = self._readings = 0
        self.nodes, self.positions = read_nodes(self._table(NODES), self.prefix + NODES)

    def file(self, name: str) -> Path:
        path = inside(self.path, name)
        self._bytes += path.stat().st_size
        if self._bytes > MAX_FOLDER_BYTES:
            raise InputError(f"the files pass the limit of {MAX_FOLDER_BYTES // 10**6:,} MB")
        return path

    def _table(self, name: str) -> Path:
        with located(self.prefix.rstrip("/: ") or "the site folder"):
            return self.file(name)

    def trials(self, listing: str = TRIALS, need_vacant: bool = True) -> list[ListedTrial]:
        """The trials that a table lists, each on the channels of its own recording."""
        with opened(self._table(listing), self.prefix + listing) as (file, name):
            table = read_table(file, name, ("file",), ("x", "y", "path", "title"))
            rows = list(islice(table, MAX_TRIALS + 1))
        if len(rows) > MAX_TRIALS:
            raise InputError(f"{name}: a site has at most {MAX_TRIALS:,} trials")
        if need_vacant and all(row["x"] or row["y"] or row["path"] for _, row in rows):
            raise InputError(f"{name}: no vacant trial; add a row that has only a file")
        return [self._trial(place, row) for place, row in rows]

    def _trial(self, place: str, row: dict[str, str]) -> ListedTrial:
        with located(place):
            position = _point(row) if row["x"] or row["y"] else None
            if position and row["path"]:
                raise InputError("a trial has x and y, or a path, but not both")
            if "\0" in row["title"]:
                raise InputError("the title is not text")
            recording_file = self.file(row["file"])
            path_file = self.file(row["path"]) if row["path"] else None
        reading = read_recording(recording_file, self.nodes, name=self.prefix + row["file"])
        path = None if path_file is None else read_path(path_file, self.prefix + row["path"])
        self.warnings += reading.warnings
        with located(place):
            self._count(reading.recording.rss.size)
            if path is not None:
                check_walk(reading.recording, path)
        trial = Trial(row["title"] or recording_file.stem, reading.recording, position, path)
        return ListedTrial(trial, place, reading.simulated)

    def _count(self, readings: int) -> None:
        self._readings += readings
        if self._readings > MAX_READINGS:
            raise InputError(f"the trials pass the limit of {MAX_READINGS:,} readings")

    def survey(self, listed: Sequence[ListedTrial]) -> Survey:
        channels, trials = _site_channels([entry.trial for entry in listed]), []
        for entry in listed:
            own = entry.trial.recording
            with located(entry.place):
                self._count(len(own) * len(channels) * len(self.nodes) ** 2 - own.rss.size)
                trials.append(replace(entry.trial, recording=own.aligned(self.nodes, channels)))
        return Survey(self.nodes, self.positions, channels, tuple(trials))


def _site_channels(trials: Sequence[Trial]) -> tuple[int, ...]:
    """The vacant trials' channels: without a background, another one is of no use."""
    lists = [trial.recording.channels for trial in trials if trial.kind == "vacant"]
    named = [channels for channels in lists if channels != tuple(range(len(channels)))]
    return tuple(dict.fromkeys(sum(named or lists, ())))[:MAX_CHANNELS]


def inside(folder: Path, name: str) -> Path:
    """The file that a site folder's table names, which may not lead out of the folder."""
    if not name or not name.isprintable() or len(name) > 250:
        raise InputError(f"{fields.shown(name)} is not a file name")
    relative = PurePosixPath(name.replace("\\", "/"))
    try:
        path = folder / relative
        if not path.exists() and path.parent.is_dir():  # As on Windows and macOS, in any case.
            alike = [other for other in path.parent.iterdir() if _same_name(other, path)]
            path = alike[0] if len(alike) == 1 else path
        if relative.is_absolute() or not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{fields.shown(name)} is outside the site folder")
        if path.is_file():
            return path
    except (OSError, RuntimeError):
        pass
    raise InputError(f"there is no file {fields.shown(name)}")


def _same_name(one: Path, other: Path) -> bool:
    return one.name.casefold() == other.name.casefold()


def write_folder(path: Path | str, survey: Survey, simulated: bool = False) -> None:
    """Write a folder that ``read_folder`` gives back exactly."""
    folder = Path(path)
    folder.mkdir(parents=True, exist_ok=True)
    write_nodes(folder, survey.nodes, survey.positions)
    write_trials(folder / TRIALS, ((trial, simulated) for trial in survey.trials), set())


def write_nodes(folder: Path, nodes: Sequence[str], positions: NDArray[np.float64]) -> None:
    places = zip(nodes, positions.tolist(), strict=True)
    rows = ({"id": node, "x": x, "y": y} for node, (x, y) in places)
    write_table(folder / NODES, ("id", "x", "y"), rows)


def write_trials(listing: Path, trials: Iterable[tuple[Trial, bool]], taken: set[str]) -> None:
    """Write trials, each with whether it is simulated, beside the table that lists them."""
    rows = [
        _write_trial(listing.parent, trial, simulated, file_stem(trial.name, taken))
        for trial, simulated in trials
    ]
    titled = any("title" in row for row in rows)
    write_table(listing, ["file", "x", "y", "path"] + ["title"] * titled, rows)


def _write_trial(folder: Path, trial: Trial, simulated: bool, stem: str) -> dict[str, object]:
    row: dict[str, object] = {"file": f"{stem}.txt"}
    with (folder / f"{stem}.txt").open("wb") as file:
        file.write(SIMULATED_MARK * simulated)
        file.writelines(pieces("links", trial.recording))
    if trial.name != stem:
        row["title"] = " ".join(trial.name.splitlines())
    if trial.position is not None:
        row["x"], row["y"] = map(float, trial.position)
    if trial.path is not None:
        row["path"] = f"{stem}.path.csv"
        write_path(folder / f"{stem}.path.csv", trial.path)
    return row


def write_path(file: Path, path: NDArray[np.float64]) -> None:
    points = ({"time": time, "x": x, "y": y} for time, x, y in path.tolist())
    write_table(file, ("time", "x", "y"), points)


def file_stem(name: str, taken: set[str] | None = None) -> str:
    """A name as one that every file system takes; it differs from, and joins, those ``taken``."""
    base = re.sub(r"[^A-Za-z0-9_-]+", "-", name)[:80].strip("-") or "trial"
    if _WINDOWS_DEVICES.match(base):
        base += "-trial"
    stem, copy = base, 1
    while taken is not None and stem.casefold() in taken:
        copy += 1
        stem = f"{base}-{copy}"
    if taken is not None:
        taken.add(stem.casefold())
    return stem
