"""Which points lie in a polygon."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def contains(polygon: ArrayLike, points: NDArray[np.float64]) -> NDArray[np.bool_]:
    """(P,) for (P, 2) points, by counting the edges that a ray to the right crosses."""
    corners = np.asarray(polygon, np.float64)
    x, y = points.T
    inside = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside
