"""What the radios of a scene hear.

Each link on each channel is a direct wave plus the sum of all reflected ones. A body dims the
direct wave and swaps part of the reflected sum for another that depends on where it stands. So a
link whose waves happened to cancel gets louder, and one whose waves added up gets quieter.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..frames import NOT_HEARD, Frame, Recording
from .scenes import Scene

People = ArrayLike | Callable[[float], ArrayLike]

DRIFT_PERIODS = np.array([0.4, 1.1, 2.9, 7.0, 24.0]) * 3600
RADIO_SPREAD_DB = 0.6  # Between the transmitters, and the receivers, of different boards.
SWAY_METRES = 0.015
# A body's effect on the reflections repeats over about these distances, in metres.
SCATTER_SCALES = np.array([3.0, 1.5, 0.5])
SCATTER_WEIGHTS = np.sqrt([0.5, 0.35, 0.15])


class Simulator:
    """Frames of a scene. ``seed`` fixes noise and loss; the scene's own seed fixes the place."""

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self.scene = scene
        self.positions = scene.positions.copy()
        self._random = np.random.default_rng([seed, 1])
        self._place = np.random.default_rng([scene.seed, 2])
        count = len(scene.nodes)
        self._ends = np.triu_indices(count, 1)
        links = len(self._ends[0])
        self._link_of = np.zeros((count, count), np.intp)
        self._link_of[self._ends] = self._link_of.T[self._ends] = np.arange(links)
        self._silent = np.eye(count, dtype=bool)
        self._failed: set[int] = set()
        self._first_time: float | None = None

        environment = scene.environment
        self._shape = (len(scene.channels), links)
        self._shadowing = self._place.normal(0, environment.shadowing_db, links)
        self._reflected = self._reflections()
        sending, receiving = self._place.normal(0, RADIO_SPREAD_DB, (2, count))
        self._radio_db = receiving[:, None] + sending
        waves = (len(SCATTER_SCALES), *self._shape)
        heading = self._place.uniform(0, 2 * np.pi, waves)
        wavenumber = 2 * np.pi / SCATTER_SCALES[:, None, None]
        phase = self._place.uniform(0, 2 * np.pi, waves)
        self._waves = np.array(
            [wavenumber * np.cos(heading), wavenumber * np.sin(heading), phase], np.float32
        ).reshape(3, -1)
        self._drift = self._drift_terms()
        self._measure()

    def frame(self, time: float, people: ArrayLike = ()) -> Frame:
        """The round at ``time`` seconds, with a person at each of the (k, 2) places."""
        environment, random = self.scene.environment, self._random
        direct = np.sqrt(environment.direct_share)
        reflected = self._reflected
        for place in np.asarray(people, np.float64).reshape(-1, 2):
            dimming, reflected = self._obstruct(place + random.normal(0, SWAY_METRES, 2), reflected)
            direct = direct * dimming
        wave = reflected + random.normal(0, environment.flutter / np.sqrt(2), reflected.shape)
        power = (wave[0] + direct) ** 2 + wave[1] ** 2
        link_db = 10 * np.log10(power + 1e-6) + self._mean_db + self._drift_at(time)
        dbm = link_db[:, self._link_of] + self._radio_db
        dbm += random.normal(0, environment.noise_db, dbm.shape)

        lost = (dbm < environment.sensitivity_dbm) | self._silent
        lost |= random.random(dbm.shape) < environment.link_loss
        lost |= random.random((*dbm.shape[:2], 1)) < environment.packet_loss
        return Frame(time, np.where(lost, NOT_HEARD, np.rint(np.minimum(dbm, -1))).astype(np.int8))

    def record(self, frames: int, people: People = (), start: float = 0.0) -> Recording:
        """``frames`` rounds from ``start`` on. ``people`` is (k, 2), or a function of the time."""
        times = (start + np.arange(frames) / self.scene.rate).tolist()
        rounds = [self.frame(time, people(time) if callable(people) else people) for time in times]
        return Recording.of(rounds, self.scene.nodes, self.scene.channels)

    def fail(self, node: str) -> None:
        """The node neither sends nor hears from now on."""
        self._failed.add(self._index(node))
        self._silence()

    def revive(self, node: str) -> None:
        self._failed.discard(self._index(node))
        self._silence()

    def shift(self, node: str, db: float) -> None:
        """Every link of the node changes by ``db``, as when its antenna is bent or gets wet."""
        index = self._index(node)
        self._radio_db[index] += db
        self._radio_db[:, index] += db

    def move_node(self, node: str, to: ArrayLike) -> None:
        """The node stands elsewhere, among other reflections. The scene's layout is not told."""
        index = self._index(node)
        self.positions[index] = to
        own = (self._ends[0] == index) | (self._ends[1] == index)
        self._reflected = np.where(own, self._reflections(), self._reflected)
        self._measure()

    def move_furniture(self, at: ArrayLike, size: float = 0.5) -> None:
        """The reflections near ``at`` change for good; ``size`` 1 changes as much as a body."""
        share = np.minimum(size * self._scatter_share(self._excess(np.asarray(at))), 1)
        kept = np.sqrt(1 - share) * self._reflected
        self._reflected = kept + np.sqrt(share) * self._reflections()

    def _obstruct(self, place: NDArray, reflected: NDArray) -> tuple[NDArray, NDArray]:
        """A body's factor on the direct waves (links,), and the reflections that it leaves."""
        environment = self.scene.environment
        excess = self._excess(place)
        loss_db = environment.body_db * np.exp(excess / -environment.body_width)
        share = self._scatter_share(excess)
        phases = np.array([*place, 1], np.float32) @ self._waves
        parts = np.array([np.cos(phases), np.sin(phases)]).reshape(2, len(SCATTER_SCALES), -1)
        scattered = (SCATTER_WEIGHTS @ parts).reshape(reflected.shape)
        strength = np.sqrt(share * (1 - environment.direct_share))
        return np.exp(loss_db * (np.log(10) / -20)), (
            np.sqrt(1 - share) * reflected + strength * scattered
        )

    def _excess(self, place: NDArray) -> NDArray:
        """(links,): how much longer each link's way is by ``place``, in metres."""
        reach = np.hypot(*(self.positions - place).T)
        return np.maximum(reach[self._ends[0]] + reach[self._ends[1]] - self._lengths, 0)

    def _scatter_share(self, excess: NDArray) -> NDArray:
        environment = self.scene.environment
        return environment.scatter_share / (1 + excess / environment.scatter_width) ** 3

    def _reflections(self) -> NDArray:
        """(2, channels, links): the two parts of each sum of reflected waves (Rice fading)."""
        spread = np.sqrt((1 - self.scene.environment.direct_share) / 2)
        return self._place.normal(0, spread, (2, *self._shape))

    def _drift_terms(self) -> NDArray:
        """(terms, links): half of the drift is a link's own and half comes from its two nodes."""
        terms = 2 * len(DRIFT_PERIODS)
        own = self._place.normal(0, np.sqrt(0.5), (terms, self._shape[1]))
        nodes = self._place.normal(0, 0.5, (terms, len(self.positions)))
        unit = own + nodes[:, self._ends[0]] + nodes[:, self._ends[1]]
        return unit * self.scene.environment.drift_db / np.sqrt(len(DRIFT_PERIODS))

    def _drift_at(self, time: float) -> NDArray:
        """(links,) dB; none at this simulator's first frame."""
        if self._first_time is None:
            self._first_time = time
        angles = 2 * np.pi * (time - self._first_time) / DRIFT_PERIODS
        return np.concatenate([np.sin(angles), np.cos(angles) - 1]) @ self._drift

    def _measure(self) -> None:
        environment = self.scene.environment
        self._lengths = np.hypot(*(self.positions[self._ends[0]] - self.positions[self._ends[1]]).T)
        path_loss = 10 * environment.path_loss_exponent * np.log10(np.maximum(self._lengths, 0.1))
        self._mean_db = environment.dbm_at_one_metre - path_loss + self._shadowing

    def _silence(self) -> None:
        self._silent = np.eye(len(self.positions), dtype=bool)
        self._silent[list(self._failed)] = self._silent[:, list(self._failed)] = True

    def _index(self, node: str) -> int:
        if node not in self.scene.nodes:
            raise InputError(f"the scene has no node {node!r}")
        return self.scene.nodes.index(node)
