"""Points and polygons, in metres."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

Polygon = Sequence[Sequence[float]]


def edges(polygon: Polygon) -> Iterator[tuple[Sequence[float], Sequence[float]]]:
    return zip(polygon, [*polygon[1:], polygon[0]], strict=True)


def contains(polygon: Polygon, x: Any, y: Any) -> Any:
    """Whether points are inside, by the even-odd rule: a bool for floats, an array for arrays."""
    inside = x > math.inf  # False, in the shape of x.
    for (x0, y0), (x1, y1) in edges(polygon):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


def distance_to_border(polygon: Polygon, x: float, y: float) -> float:
    nearest = math.inf
    for (x0, y0), (x1, y1) in edges(polygon):
        dx, dy = x1 - x0, y1 - y0
        along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy or 1)
        along = min(max(along, 0), 1)
        nearest = min(nearest, math.hypot(x - x0 - along * dx, y - y0 - along * dy))
    return nearest


def area(polygon: Polygon) -> float:
    return abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges(polygon))) / 2


def crosses_itself(polygon: Polygon) -> bool:
    def side(a: Sequence[float], b: Sequence[float], point: Sequence[float]) -> float:
        return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])

    sides = list(edges(polygon))
    return any(
        side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0
        for place, (a, b) in enumerate(sides)
        for c, d in sides[place + 2 :]
    )
