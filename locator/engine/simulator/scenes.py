"""Where the radios stand and what surrounds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..frames import MAX_CHANNELS, MAX_NODES


@dataclass(frozen=True, slots=True)
class Environment:
    """How a place treats radio waves. A width is an excess path length, in metres."""

    dbm_at_one_metre: float
    path_loss_exponent: float
    shadowing_db: float  # Spread between links of one length: walls, antennas.
    direct_share: float  # The share of the power that takes the straight path.
    body_db: float  # Loss on the straight path with a body across it.
    body_width: float
    scatter_share: float  # The share of the other paths that a body on the line rearranges.
    scatter_width: float
    flutter: float  # Amplitude, relative to the mean, that wind and fans change each frame.
    noise_db: float
    packet_loss: float  # Broadcasts that the base station misses: a whole row.
    link_loss: float  # Single readings missed.
    drift_db: float  # Spread of a link's slow wandering, over hours.
    sensitivity_dbm: float = -94.0


# Both were fitted to real deployments; docs/simulator.md compares them.
OUTDOOR = Environment(
    dbm_at_one_metre=-50.0,
    path_loss_exponent=1.7,
    shadowing_db=4.5,
    direct_share=0.75,
    body_db=9.0,
    body_width=0.04,
    scatter_share=0.4,
    scatter_width=0.4,
    flutter=0.06,
    noise_db=0.5,
    packet_loss=0.015,
    link_loss=0.002,
    drift_db=1.9,
)
INDOOR = Environment(
    dbm_at_one_metre=-44.0,
    path_loss_exponent=3.2,
    shadowing_db=5.0,
    direct_share=0.45,
    body_db=5.0,
    body_width=0.08,
    scatter_share=0.3,
    scatter_width=1.6,
    flutter=0.02,
    noise_db=0.4,
    packet_loss=0.01,
    link_loss=0.035,
    drift_db=0.7,
)


@dataclass(frozen=True, slots=True)
class Scene:
    """Radios at (N, 2) ``positions``, in metres, that make ``rate`` frames a second.

    ``seed`` fixes the walls and reflections, so every simulator of a scene is in the same place.
    ``cells`` is (K, 2): where a survey has somebody stand; a grid unless given.
    """

    nodes: tuple[str, ...]
    positions: NDArray[np.float64]
    channels: tuple[int, ...] = (0,)
    environment: Environment = INDOOR
    rate: float = 5.0
    seed: int = 0
    cells: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))

    def __post_init__(self) -> None:
        positions = np.asarray(self.positions, np.float64)
        if not 2 <= len(set(self.nodes)) == len(self.nodes) <= MAX_NODES:
            raise InputError(f"a simulated site needs 2 to {MAX_NODES} nodes with different ids")
        if positions.shape != (len(self.nodes), 2) or not np.isfinite(positions).all():
            raise InputError("every simulated node needs an x and a y")
        if not 0 < len(set(self.channels)) == len(self.channels) <= MAX_CHANNELS:
            raise InputError(f"a simulated site needs 1 to {MAX_CHANNELS} different channels")
        if not 0 < self.rate <= 1000:
            raise InputError("the rate must be above 0 and at most 1000 frames a second")
        object.__setattr__(self, "nodes", tuple(self.nodes))
        object.__setattr__(self, "channels", tuple(self.channels))
        object.__setattr__(self, "positions", positions)
        cells = np.asarray(self.cells, np.float64).reshape(-1, 2)
        object.__setattr__(self, "cells", cells if len(cells) else self.grid(5, 5))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """(2, 2): the lowest and the highest corner of the box round the nodes."""
        return np.array([self.positions.min(axis=0), self.positions.max(axis=0)])

    def grid(self, columns: int, rows: int) -> NDArray[np.float64]:
        """(columns * rows, 2) places spread evenly inside the bounds, row by row."""
        low, high = self.bounds
        xs = np.linspace(low[0], high[0], columns + 2)[1:-1]
        ys = np.linspace(low[1], high[1], rows + 2)[1:-1]
        return np.unique(np.dstack(np.meshgrid(ys, xs)).reshape(-1, 2).round(3), axis=0)[:, ::-1]

    def changed(self, **environment: float) -> "Scene":
        """The same scene with other values in its environment, such as ``drift_db=0``."""
        return replace(self, environment=replace(self.environment, **environment))


def perimeter(width: float, depth: float, count: int) -> NDArray[np.float64]:
    """(count, 2) places at even steps round a rectangle, anticlockwise from the origin."""
    corners = np.array([(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)])
    reached = np.cumsum([0, width, depth, width, depth])
    steps = np.linspace(0, reached[-1], count, endpoint=False)
    return np.column_stack([np.interp(steps, reached, axis) for axis in corners.T]).round(3)


def _numbered(
    positions: ArrayLike, channels: Sequence[int], environment: Environment, cells: ArrayLike
) -> Scene:
    places = np.asarray(positions, np.float64)
    nodes = tuple(str(number + 1) for number in range(len(places)))
    return Scene(nodes, places, tuple(channels), environment, cells=np.asarray(cells, np.float64))


def _outdoor() -> Scene:
    cells = [(0.9 * column, 0.9 * row) for row in range(1, 7) for column in range(1, 7)]
    return _numbered(perimeter(6.3, 6.3, 28), [0], OUTDOOR, np.round(cells, 3))


def _room() -> Scene:
    cells = [(x, y) for y in range(1, 6) for x in range(1, 8)]
    return _numbered(perimeter(8, 6, 14), [15, 20, 25, 26], INDOOR, cells)


def _living_room() -> Scene:
    # The paper gives four cells but not their places: these lie where two links are close.
    cells = [(0.85, 0.85), (1.65, 0.85), (0.85, 1.65), (1.65, 1.65)]
    return _numbered(perimeter(2, 2, 4) + 0.25, [0], INDOOR, cells)


def _corridor() -> Scene:
    # The paper does not count its cells; five divides both of its sample sizes.
    cells = [(0.4, y) for y in (0.35, 1.05, 1.75, 2.45, 3.15)]
    return _numbered([(0, 0), (0.8, 0), (0.8, 3.5), (0, 3.5)], [0], INDOOR, cells)


PRESETS: dict[str, Callable[[], Scene]] = {
    "outdoor": _outdoor,
    "room": _room,
    "living-room": _living_room,
    "corridor": _corridor,
}


def preset(name: str, seed: int = 0) -> Scene:
    """A ready-made scene. Another ``seed`` gives the same layout in another building."""
    if name not in PRESETS:
        raise InputError(f"there is no scene {name!r}; choose from {', '.join(PRESETS)}")
    return replace(PRESETS[name](), seed=seed)
