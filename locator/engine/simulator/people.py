"""Where simulated people are. A path is (K, 3) rows of time, x and y, as in a walked trial."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..survey import positions_along
from .scenes import Scene

Whereabouts = Callable[[float], NDArray[np.float64]]  # Seconds to (k, 2) metres.

WALKING_SPEED = 0.7  # Metres a second: a stroll indoors.
WALL_MARGIN = 0.12  # The share of the area's width and depth that people keep clear of each side.


def route(points: ArrayLike, speed: float = WALKING_SPEED, start: float = 0.0) -> NDArray:
    """The path through (K, 2) points at a steady speed."""
    places = np.asarray(points, np.float64)
    legs = np.hypot(*np.diff(places, axis=0).T)
    return np.column_stack([start + np.cumsum([0, *legs]) / speed, places])


def sweep(scene: Scene, lanes: int = 5, start: float = 0.0) -> NDArray:
    """A path up and down the area in lanes, as an installer would walk it."""
    (left, near), (right, far) = _floor(scene)
    points = []
    for lane, y in enumerate(np.linspace(near, far, lanes)):
        points += [(left, y), (right, y)][:: -1 if lane % 2 else 1]
    return route(points, start=start)


def wander(
    scene: Scene, seconds: float, seed: int = 0, start: float = 0.0, pause: float = 0.0
) -> NDArray:
    """A path between random places, with stops of up to ``pause`` seconds at some of them."""
    random = np.random.default_rng([seed, 3])
    low, high = _floor(scene)
    rows = [(start, *random.uniform(low, high))]
    while rows[-1][0] < start + seconds:
        time, *here = rows[-1]
        there = random.uniform(low, high)
        rows.append((time + max(np.hypot(*(there - here)) / WALKING_SPEED, 0.5), *there))
        if pause and random.random() < 0.4:
            rows.append((rows[-1][0] + random.uniform(0.4, 1) * pause, *there))
    path = np.array(rows)
    path[-1] = [start + seconds, *positions_along(path, np.array([start + seconds]))[0]]
    return path


def along(path: NDArray) -> Whereabouts:
    """One person on a path, who is absent before its first time and after its last."""

    def at(time: float) -> NDArray[np.float64]:
        place = positions_along(path, np.array([time]))
        return place[:0] if np.isnan(place[0, 0]) else place

    return at


def crowd(*people: Whereabouts) -> Whereabouts:
    """Several people at once."""
    return lambda time: np.concatenate([np.empty((0, 2)), *(person(time) for person in people)])


class Visitor:
    """Somebody who comes in, wanders, stands, leaves by the same door, and does so for ever.

    A visit starts at time 0, lasts ``stay`` seconds and is followed by ``away`` seconds of
    absence. Each visit takes another path, and any time may be asked for in any order.
    """

    def __init__(self, scene: Scene, seed: int = 0, stay: float = 75.0, away: float = 10.0) -> None:
        self.scene, self.seed, self.stay, self.away = scene, seed, stay, away
        low, high = scene.bounds
        self.door = np.array([0.7 * low[0] + 0.3 * high[0], low[1]])
        self.path = lru_cache(maxsize=1)(self._path)

    def __call__(self, time: float) -> NDArray[np.float64]:
        visit, since = divmod(time, self.stay + self.away)
        return along(self.path(int(visit)))(since)

    def _path(self, visit: int) -> NDArray:
        inside = wander(self.scene, self.stay, abs(self.seed * 2**32 + visit), pause=6.0)
        from_door = np.hypot(*(inside[:, 1:] - self.door).T) / WALKING_SPEED
        inside[:, 0] += from_door[0]
        # The last stop is the last from which the door can be reached in time.
        kept = inside[inside[:, 0] + from_door < self.stay]
        return np.vstack([[0, *self.door], kept, [self.stay, *self.door]])


def _floor(scene: Scene) -> NDArray[np.float64]:
    low, high = scene.bounds
    margin = WALL_MARGIN * (high - low)
    return np.array([low + margin, high - margin])
