"""Which places the links of a layout pass through. Geometry only: walls and range are unknown."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

WAVELENGTH = 0.125  # Metres, at 2.4 GHz.
BODY_RADIUS = 0.2
CLEARANCE = 0.6  # Of a link's first Fresnel zone; what stays outside that hardly weakens it.
LINKS_TO_LOCATE = 3  # Fewer tell that somebody is there, but hardly where.
SQUARES = 48  # Along the longer side.


@dataclass(frozen=True, slots=True)
class Coverage:
    """``links`` is (rows, columns) over ``extent`` (x0, y0, x1, y1), row 0 at y0."""

    extent: tuple[float, ...]
    links: NDArray[np.int64]

    @property
    def blind(self) -> float:
        return float(np.mean(self.links == 0))

    @property
    def good(self) -> float:
        return float(np.mean(self.links >= LINKS_TO_LOCATE))


def crossing(nodes: NDArray[np.float64], place: NDArray[np.float64]) -> NDArray[np.bool_]:
    """(N, N): the links that a body at ``place`` would obstruct."""
    to_nodes = np.linalg.norm(nodes - place, axis=1)
    return (to_nodes[:, None] + to_nodes <= _longest_detour(nodes)) & ~np.eye(
        len(nodes), dtype=bool
    )


def _longest_detour(nodes: NDArray[np.float64]) -> NDArray[np.float64]:
    """(N, N): the longest way from node to node through a place that still touches their link."""
    lengths = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    return np.hypot(lengths, 2 * BODY_RADIUS + CLEARANCE * np.sqrt(WAVELENGTH * lengths))


def coverage_of(nodes: NDArray[np.float64]) -> Coverage:
    """How many links cross each square of the box round the (N, 2) nodes."""
    low, high = nodes.min(axis=0), nodes.max(axis=0)
    margin = np.maximum(1 - (high - low), 0) / 2  # Nodes in a line have no box.
    low, high = low - margin, high + margin
    counts = np.ceil((high - low) / (high - low).max() * SQUARES).astype(int)
    x, y = (low[k] + (np.arange(n) + 0.5) * (high - low)[k] / n for k, n in enumerate(counts))
    to_nodes = np.hypot(x[None, :, None] - nodes[:, 0], y[:, None, None] - nodes[:, 1])
    links = np.zeros(to_nodes.shape[:2], np.int64)
    for node, detours in enumerate(_longest_detour(nodes)):
        links += (to_nodes[..., node, None] + to_nodes[..., :node] <= detours[:node]).sum(axis=2)
    return Coverage((*low.tolist(), *high.tolist()), links)
