"""What the pipeline says of a frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Target:
    """A person. ``id`` lasts as long as the track; ``sigma`` is the expected error in metres."""

    id: int
    x: float
    y: float
    sigma: float
    confidence: float


@dataclass(frozen=True, slots=True)
class Health:
    """The state of the mesh, with nodes named by their ids.

    ``silent`` nodes are no longer heard. ``shifted`` nodes have changed on most of their links,
    as a moved one does. ``tamper``: many links were lost at once. ``deaf``: too few links are
    left to see anybody, so that no targets does not mean an empty area.
    """

    silent: tuple[str, ...] = ()
    shifted: tuple[str, ...] = ()
    tamper: bool = False
    deaf: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    """The people in one frame. ``presence`` is the confidence, 0 to 1, that anybody is there."""

    time: float
    targets: tuple[Target, ...]
    presence: float
    health: Health


@dataclass(frozen=True, slots=True)
class View:
    """The pipeline's latest frame as pictures, made only when somebody watches.

    ``heat`` is (rows, columns) from 0 to 1 over ``extent`` (x0, y0, x1, y1), row 0 at y0. The
    rest are (N, N) by receiver and transmitter, with NaN where unknown: ``rss`` in dBm, ``change``
    from the background in dB, and ``delivery``, the share of recent readings that arrived.
    """

    heat: NDArray[np.float32]
    extent: tuple[float, float, float, float]
    rss: NDArray[np.float32]
    change: NDArray[np.float32]
    delivery: NDArray[np.float32]
