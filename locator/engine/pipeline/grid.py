"""The pixels of the watched area, and the sum over links that turns evidence into a map."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from .mesh import Floats, Mesh

# Evidence is tabulated at these excess path lengths, in metres. A shadow is looked up by bin, on
# every pixel. Scatter varies slowly, so it is interpolated, and on fewer pixels.
SHADOW_EDGES = np.array([0, 0.008, 0.022, 0.045, 0.08, 0.14], np.float32)
SHADOW_KNOTS = (SHADOW_EDGES[:-1] + SHADOW_EDGES[1:]) / 2
SCATTER_KNOTS = np.array([0, 0.5, 1.2, 2.2, 4, 8], np.float32)

FINEST_PIXEL = 0.1
PIXELS = 1400
LARGE_AREA_PIXEL = 0.3  # Past this size, an area gets more pixels, up to MOST_PIXELS.
MOST_PIXELS = 4096
LONGEST_ROW = 160
SCATTER_TERMS = 16_000  # Pixels times pairs.
NARROWEST_AREA = 0.8


class Grid:
    """Maps are (rows, columns) with row 0 at the lowest y; ``xs`` and ``ys`` are pixel centres."""

    def __init__(self, mesh: Mesh, bounds: NDArray[np.float64]) -> None:
        self.mesh = mesh
        sides = np.maximum(bounds[1] - bounds[0], NARROWEST_AREA)
        low, high = bounds.mean(axis=0) - sides / 2, bounds.mean(axis=0) + sides / 2
        self.low: list[float] = low.tolist()
        self.high: list[float] = high.tolist()
        pixels = np.clip(sides.prod() / LARGE_AREA_PIXEL**2, PIXELS, MOST_PIXELS)
        self.pixel = max(float(np.sqrt(sides.prod() / pixels)), FINEST_PIXEL)
        self.pixel = max(self.pixel, float(sides.max()) / LONGEST_ROW)
        counts = np.ceil(sides / self.pixel).astype(int)
        edges = [np.linspace(*span) for span in zip(low, high, counts + 1, strict=True)]
        self.xs, self.ys = ((edge[:-1] + edge[1:]) / 2 for edge in edges)
        self.shape = (len(self.ys), len(self.xs))
        self.places = _places(self.xs, self.ys)
        offsets = (self.places - low).T
        powers = [np.ones(len(self.places)), *offsets, (offsets**2).sum(axis=0)]
        self._powers = np.array(powers, np.float32)

        thinning = np.sqrt(len(self.places) * len(mesh) / SCATTER_TERMS)
        few_xs, self._spread_x = _thinned(self.xs, thinning)
        few_ys, self._spread_y = _thinned(self.ys, thinning)
        self._shadow = vstack([self._bins(row) for row in np.split(self.places, len(self.ys))])
        weights = _hats(mesh.excess(_places(few_xs, few_ys)), SCATTER_KNOTS)
        self._scatter = weights.transpose(0, 2, 1).reshape(len(weights), -1)

    def pixel_at(self, place: list[float]) -> tuple[int, int]:
        return int(np.abs(self.ys - place[1]).argmin()), int(np.abs(self.xs - place[0]).argmin())

    def moments(self, belief: Floats) -> tuple[float, list[float], float]:
        """The sum of a map, its mean place, and its mean square distance from that."""
        mass, x, y, square = (self._powers @ belief.ravel()).tolist()
        x, y = x / mass, y / mass
        return mass, [self.low[0] + x, self.low[1] + y], max(square / mass - x * x - y * y, 0.0)

    def shadow_map(self, table: Floats) -> Floats:
        """At each pixel, the sum over pairs of a (SHADOW_KNOTS, P) table; 0 past the last bin."""
        return (self._shadow @ table.ravel()).reshape(self.shape)

    def scatter_map(self, table: Floats) -> Floats:
        """The same for a (SCATTER_KNOTS, P) table."""
        few = (self._scatter @ table.ravel()).reshape(self._spread_y.shape[1], -1)
        return self._spread_y @ few @ self._spread_x.T

    def _bins(self, places: NDArray) -> csr_array:
        """(places, SHADOW_KNOTS * P): a 1 for the bin of each pair that passes close."""
        excess, pairs = self.mesh.excess(places), len(self.mesh)
        pixel, pair = np.nonzero(excess < SHADOW_EDGES[-1])
        column = np.searchsorted(SHADOW_EDGES[1:], excess[pixel, pair]) * pairs + pair
        entries = np.ones(len(pair), np.float32), (pixel.astype(np.int32), column.astype(np.int32))
        return csr_array(entries, shape=(len(places), len(SHADOW_KNOTS) * pairs))


def grid_for(positions: NDArray[np.float64], bounds: NDArray[np.float64]) -> Grid:
    """The grid of a layout. Models of equal layouts share one."""
    return _cached_grid(np.concatenate([bounds, positions], dtype=np.float64).tobytes())


@lru_cache(maxsize=8)
def _cached_grid(layout: bytes) -> Grid:
    points = np.frombuffer(layout).reshape(-1, 2)
    return Grid(Mesh(points[2:]), points[:2])


def _places(xs: NDArray, ys: NDArray) -> NDArray[np.float64]:
    return np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2).astype(np.float64)


def _hats(values: NDArray, knots: NDArray) -> Floats:
    """(..., knots): the weights that interpolate linearly at ``values``."""
    place = np.interp(values, knots, np.arange(len(knots)))
    return np.maximum(1 - np.abs(place[..., None] - np.arange(len(knots))), 0).astype(np.float32)


def _thinned(axis: NDArray, factor: float) -> tuple[NDArray, Floats]:
    """Fewer points along an axis, and the matrix that spreads their values back over it."""
    count = min(max(round(len(axis) / factor), 6), len(axis))
    few = np.linspace(axis[0], axis[-1], count)
    return few, _hats(axis, few)
