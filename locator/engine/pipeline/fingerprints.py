"""What standing trials and calibration walks add to the geometric model."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..survey import Survey, Trial, positions_along
from .body import Body
from .grid import Grid
from .mesh import Floats, Mesh, fold
from .vacant import latest, mean_level, most_frames, readings

SPACING = 0.16  # Metres between the fingerprints of a walk, and the width of what each averages.
# On the way back the body is turned, and a late tap errs the other way. So prints of opposite
# headings are kept apart, as if by twice this many metres.
HEADING = 0.12
NEIGHBOURS = 4  # The nearest prints, of which the best match speaks for a pixel.
MOST_PRINTS = 600
MOST_WALK_FRAMES = 5000
REACH = 0.2  # Metres from its place over which a fingerprint says something.
COMPRESSION = 0.5
FREEDOM = 4.0  # Times the root of the number of links.
# The log-odds, for each degree of freedom, below which a match does not draw a person to the print.
# People keep to the routes that were walked, but they seldom keep to the cells of a survey.
WEAK_ON_ROUTE, WEAK_AT_CELL = 0.01, 0.13
# No two visits are quite the same: in size, in shape, or in the noise on each link.
LEAST_SCALE, MOST_SCALE = 0.4, 2.0
UNREPEATABLE = 0.01
NOISE_ENERGY = 0.1
DRIFT_PLACES = 8  # With fewer places, drift cannot be told from the person.


@dataclass(frozen=True, slots=True)
class Fingerprints:
    """(K, 2) places and, for each, the (C * P,) compressed change that a person makes.

    ``weak`` is (K,): see ``WEAK_AT_CELL``.
    """

    places: NDArray[np.float64]
    vectors: Floats
    weak: Floats


class Sample(NamedTuple):
    """(K, 4) poses, and the mean (K, C, 2, P) readings there in dBm, or NaN.

    A pose is a place and then a heading, of the length ``HEADING`` or, for standing, 0.
    """

    poses: NDArray[np.float64]
    rss: Floats
    weak: float

    @property
    def places(self) -> NDArray[np.float64]:
        return self.poses[:, :2]


class Matcher:
    """Compares frames with a site's fingerprints."""

    def __init__(self, prints: Fingerprints, grid: Grid, body: Body) -> None:
        self._vectors, self._weak, self._body = prints.vectors, prints.weak, body
        self._energies = (prints.vectors**2).sum(axis=1) + 1e-6
        apart = cdist(prints.places, grid.places).reshape(-1, *grid.shape)
        self._nearest = apart.argsort(axis=0)[:NEIGHBOURS].copy()
        apart = np.take_along_axis(apart, self._nearest, axis=0)
        beyond = np.minimum(apart / max(REACH, grid.pixel), 10)
        self._falloff = np.exp(-0.5 * beyond**2).astype(np.float32)

    def map(self, change: Floats, pairs: float) -> Floats:
        """The evidence for each pixel in a (C, P) change that was heard on ``pairs``.

        Where there is no print, a weak best match counts as well: a place that was never surveyed
        resembles those near it, and must not lose to them for that.
        """
        odds, freedom = self._odds(change, pairs)
        elsewhere = np.minimum(self._weak * freedom, odds.max())
        best = (odds.take(self._nearest) * self._falloff).max(axis=0)
        return best - elsewhere.take(self._nearest[0]) * self._falloff[0]

    def match(self, change: Floats, pairs: float, pixel: tuple[int, int]) -> float:
        """The log-odds that the change is like the print of one pixel."""
        odds = self._odds(change, pairs)[0]
        return float((odds[self._nearest[:, *pixel]] * self._falloff[:, *pixel]).max())

    def _odds(self, change: Floats, pairs: float) -> tuple[Floats, float]:
        vector = _compressed(change, self._body)
        links = pairs * len(change)
        products = self._vectors @ vector
        scales = np.minimum(np.maximum(products / self._energies, LEAST_SCALE), MOST_SCALE)
        explained = np.maximum(scales * (2 * products - scales * self._energies), 0)
        explained /= float(vector @ vector) * (1 + UNREPEATABLE) + NOISE_ENERGY * (links + 1)
        # Links move together, so they hold far fewer independent facts than their number.
        freedom = max(min(FREEDOM * links**0.5, links - 1), 0)
        return np.log(1 - explained) * (-freedom / 2), freedom


def standing_sample(survey: Survey, mesh: Mesh) -> Sample:
    """The mean readings at each of the survey's cells."""
    means = defaultdict(list)
    for trial in survey.of_kind("standing"):
        means[trial.position].append(mean_level(readings(mesh, latest(trial.recording))))
    rss = np.array([mean_level(np.array(at_cell)) for at_cell in means.values()])
    return Sample(np.pad(survey.cells, ((0, 0), (0, 2))), rss, WEAK_AT_CELL)


def walk_sample(trial: Trial, mesh: Mesh) -> Sample:
    """The readings of a walk, averaged round places along its path."""
    assert trial.path is not None
    visited = positions_along(trial.path, trial.recording.times)
    on_path = np.flatnonzero(~np.isnan(visited[:, 0]))
    on_path = on_path[:: len(on_path) // min(most_frames(trial.recording), MOST_WALK_FRAMES) + 1]
    visited, rss = visited[on_path], readings(mesh, trial.recording[on_path])
    steps = np.diff(visited, axis=0, prepend=visited[:1])
    visited = np.hstack([visited, HEADING * steps / (np.hypot(*steps.T)[:, None] + 1e-9)])
    poses, spacing = _thin(visited)
    weights = np.exp(-0.5 * np.minimum(cdist(poses, visited) / spacing, 8) ** 2, dtype="f")
    heard = np.tensordot(weights, ~np.isnan(rss), 1)
    totals = np.tensordot(weights, np.nan_to_num(rss), 1)
    means = totals / np.where(heard > 0.01, heard, np.nan)
    return Sample(poses, means.astype(np.float32), WEAK_ON_ROUTE)


def background_of(sample: Sample, levels: Floats, mesh: Mesh, body: Body) -> Floats:
    """(C, 2, P): the vacant level at the time of a sample, which may have drifted since.

    Each link is judged by the places that are far from it, starting from the closest of ``levels``.
    """
    level = min(levels, key=lambda level: np.nansum(np.abs(sample.rss - level)))
    apart = np.unique(np.round(sample.places), axis=0, return_index=True)[1]
    if len(apart) < DRIFT_PLACES:
        return level
    effect = body.effect(mesh.excess(sample.places)[:, None])
    change, heard = fold(sample.rss - level, ~np.isnan(sample.rss - level))
    weights = heard / (effect.variance + 0.5 * body.sensitivity) * (len(apart) / len(change))
    precision = weights.sum(axis=0) + 1e-6
    drift = (weights * (change - effect.mean)).sum(axis=0) / precision
    spread = max(float(np.mean(drift**2 * precision - 1) / np.mean(precision)), 0)
    return level + (drift * spread * precision / (1 + spread * precision))[:, None]


def fingerprints_of(changes: list[Sample], body: Body) -> Fingerprints:
    """From samples whose background has been taken off."""
    if not changes:
        none = np.empty((0, body.sensitivity.size), np.float32)
        return Fingerprints(np.empty((0, 2)), none, none[:, 0])
    visited = np.concatenate([sample.poses for sample in changes])
    directed = np.concatenate([sample.rss for sample in changes])
    vectors = _compressed(fold(directed, ~np.isnan(directed))[0], body)
    # Trials that pass the same place share one print.
    poses, _ = _thin(visited)
    places, nearest = poses[:, :2], cdist(visited, poses).argmin(axis=1)
    merged = np.zeros((len(places), vectors.shape[1]), np.float32)
    np.add.at(merged, nearest, vectors)
    weak = np.full(len(places), np.inf, np.float32)
    np.minimum.at(weak, nearest, [sample.weak for sample in changes for _ in sample.places])
    return Fingerprints(places, merged / np.bincount(nearest).astype(np.float32)[:, None], weak)


def _thin(visited: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """One of the poses in each cube, and the side of the cubes."""
    spacing = SPACING
    while len(kept := np.unique(visited // spacing, axis=0, return_index=True)[1]) > MOST_PRINTS:
        spacing *= 1.2
    return visited[np.sort(kept)], spacing


def _compressed(change: Floats, body: Body) -> Floats:
    """(..., C, P) changes as vectors in which no single link dominates."""
    compressed = np.copysign((change * change / body.sensitivity) ** (COMPRESSION / 2), change)
    return compressed.reshape(*change.shape[:-2], -1)
