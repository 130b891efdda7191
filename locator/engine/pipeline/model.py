"""Calibration: from a survey to everything that the pipeline knows before its first frame."""

import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..errors import InputError
from ..methods import METHODS, Method, Progress, check_options, create_method
from ..methods.base import no_progress
from ..methods.rti import Rti
from ..survey import Survey
from .body import Body, Effect
from .evidence import Evidence
from .fingerprints import (
    Fingerprints,
    Sample,
    background_of,
    fingerprints_of,
    standing_sample,
    walk_sample,
)
from .grid import Grid, grid_for
from .mesh import Floats, Mesh
from .vacant import Vacant, frame_period, measure_vacant, readings

VERSION = 1
MOST_MARGIN = 3.0  # Metres.
# Metres. No RSS mesh is smaller or larger; the unit is probably degrees or millimetres.
SHORTEST_SIDE, LONGEST_SIDE = 0.3, 2000.0


@dataclass(frozen=True, eq=False)
class SiteModel:
    """A calibrated site. It never changes, so pipelines can share it.

    ``bounds`` is (2, 2), the corners of the watched area, and ``period`` is the seconds between
    frames. ``trained`` is the method that gives positions, or None for ``auto``.
    """

    nodes: tuple[str, ...]
    positions: NDArray[np.float64]
    channels: tuple[int, ...]
    method: str
    options: dict[str, Any]
    bounds: NDArray[np.float64]
    period: float
    vacant: Vacant
    prints: Fingerprints
    trained: Method | None

    @cached_property
    def grid(self) -> Grid:
        return grid_for(self.positions, self.bounds)

    @cached_property
    def body(self) -> Body:
        return Body(self.vacant.fade, self.grid.mesh.lengths)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.grid, self.body, self.prints)

    @cached_property
    def digest(self) -> int:
        """Equal for models whose pipelines can take over each other's state."""
        parts = (self.positions, self.bounds, self.vacant.levels)
        return zlib.crc32(b"".join(part.tobytes() for part in parts))

    def effect_at(self, place: list[float]) -> Effect:
        return self.body.effect(self.grid.mesh.excess(np.array(place)))

    def to_bytes(self) -> bytes:
        names = ("nodes", "channels", "method", "options", "period")
        meta = {name: getattr(self, name) for name in names}
        meta["cells"] = self.trained and np.asarray(self.trained.cells).tolist()
        parts = {
            "site": {"positions": self.positions, "bounds": self.bounds},
            "vacant": asdict(self.vacant),
            "prints": asdict(self.prints),
            "method": self.trained.to_arrays() if self.trained else {},
        }
        return storage.dump(VERSION, meta, _named(parts))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        meta, arrays = storage.load(data, VERSION)
        site, method, options = _part(arrays, "site"), meta["method"], meta["options"]
        trained = None
        if method != "auto":
            trained = _untrained(method, site["positions"], meta["cells"] or (), options)
            trained.load_arrays(_part(arrays, "method"))
        return cls(
            nodes=tuple(meta["nodes"]),
            channels=tuple(meta["channels"]),
            method=method,
            options=options,
            period=meta["period"],
            vacant=Vacant(**_part(arrays, "vacant")),
            prints=Fingerprints(**_part(arrays, "prints")),
            trained=trained,
            **site,
        )


def _named(parts: Mapping[str, Mapping[str, NDArray]]) -> dict[str, NDArray]:
    return {f"{part}/{name}": array for part in parts for name, array in parts[part].items()}


def _part(arrays: Mapping[str, NDArray], part: str) -> dict[str, NDArray]:
    prefix = f"{part}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def calibrate(
    survey: Survey,
    method: str = "auto",
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> SiteModel:
    """Learn a site from its trials. Only a vacant one is needed, unless ``method`` needs cells."""
    progress = progress or no_progress
    options = check_options(method, options or {})
    _check(survey, method)
    progress(0.0, "Measuring the vacant area")
    mesh = Mesh(np.asarray(survey.positions, np.float64))
    empty = [trial.recording for trial in survey.of_kind("vacant")]
    vacant = measure_vacant(mesh, empty)
    body = Body(vacant.fade, mesh.lengths)

    progress(0.05, "Taking fingerprints")
    samples = _samples(survey, mesh)
    levels = [background_of(sample, vacant.levels, mesh, body) for sample in samples]
    changes = [s._replace(rss=s.rss - level) for s, level in zip(samples, levels, strict=True)]
    prints = fingerprints_of(changes, body)
    vacant = replace(vacant, levels=np.array([*vacant.levels, *levels], np.float32))

    trained = None
    if method != "auto":
        trained = _untrained(method, mesh.positions, survey.cells, options)
        if isinstance(trained, Rti):
            trained.fit_vacant(mesh.join(vacant.levels[0]))
        else:
            frames, labels = _standing_frames(survey, mesh, levels[0])
            trained.fit(frames, labels, lambda share, doing: progress(0.1 + 0.9 * share, doing))
    progress(1.0, "Calibrated")
    return SiteModel(
        nodes=tuple(survey.nodes),
        positions=mesh.positions,
        channels=tuple(survey.channels),
        method=method,
        options=options,
        bounds=_bounds(mesh.positions, prints.places),
        period=frame_period(empty),
        vacant=vacant,
        prints=prints,
        trained=trained,
    )


def _check(survey: Survey, method: str) -> None:
    if not survey.of_kind("vacant"):
        raise InputError("the site has no vacant trial: record the area with nobody in it")
    if len(survey.nodes) < 3:
        raise InputError(f"locating needs at least 3 nodes; the site has {len(survey.nodes)}")
    side = np.ptp(survey.positions, axis=0).max()
    if not SHORTEST_SIDE <= side <= LONGEST_SIDE:
        raise InputError(
            f"the nodes span {side:.3g} m; give their positions in metres, "
            f"spanning {SHORTEST_SIDE:g} to {LONGEST_SIDE:g} m"
        )
    if method != "auto" and METHODS[method].needs_cells and not survey.of_kind("standing"):
        raise InputError(
            f"{method} needs trials of a person standing at known places, and the site has none; "
            "auto and rti need no survey"
        )


def _samples(survey: Survey, mesh: Mesh) -> list[Sample]:
    """All standing trials as one sample, then one for each walk."""
    samples = [standing_sample(survey, mesh)] if survey.of_kind("standing") else []
    for trial in survey.of_kind("walk"):
        samples.append(walk_sample(trial, mesh))
        if not len(samples[-1].places):
            raise InputError(f"{trial.name}: no frame lies within the times of the walk's path")
    return samples


def _bounds(nodes: NDArray, surveyed: NDArray) -> NDArray[np.float64]:
    """The box round the nodes, widened for places that were surveyed just outside it."""
    low, high = nodes.min(axis=0) - MOST_MARGIN, nodes.max(axis=0) + MOST_MARGIN
    corners = np.concatenate([nodes, np.clip(surveyed, low, high)])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _untrained(method: str, positions: NDArray, cells: Any, options: Mapping[str, Any]) -> Method:
    places = np.asarray(cells, np.float64) if METHODS[method].needs_cells else None
    return create_method(method, nodes=positions, cells=places, **options)


def _standing_frames(survey: Survey, mesh: Mesh, level: Floats) -> tuple[Floats, NDArray]:
    """(n, C, N, N) changes from ``level`` and their cells, without the badly partial frames."""
    cells: dict[object, int] = {tuple(at): cell for cell, at in enumerate(survey.cells.tolist())}
    frames, labels = [], []
    for trial in survey.of_kind("standing"):
        change = readings(mesh, trial.recording) - level
        heard = (~np.isnan(change)).sum(axis=(1, 2, 3))
        frames.append(mesh.join(change[heard >= 0.5 * heard.max(initial=1)]))
        labels += [cells[trial.position]] * len(frames[-1])
    return np.concatenate(frames), np.array(labels)
