"""One person's place over time: a Bayes filter on the grid."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np

from .clock import Tick
from .grid import Grid
from .mesh import Floats

SPEEDS = (0.35, 1.0)  # Metres a second along each axis, of lingering and of walking.
SWITCH_SECONDS = 10.0
JUMP = 1e-5  # The chance in a frame that the person is somewhere else altogether.
VELOCITY_SECONDS = 0.6
FASTEST = 2.0  # Metres a second; a track that moves faster has only corrected itself.
LATENCY = 0.7  # A frame's readings are about this share of a round old.
MOST_LATENCY = 0.15
STRIDE = 0.7  # Metres that count as having gone somewhere.
LEAP = 0.5  # Metres beyond what FASTEST allows.
WALKING_SECONDS = 5.0
MODEL_ERROR = 0.1  # Metres.


@dataclass(slots=True)
class Track:
    """``belief`` is (speeds, rows, columns) and sums to 1. Places are (x, y) in metres.

    ``place`` is the belief's mean, ``rested`` the seconds spent near ``anchor``, and ``unbroken``
    the seconds since the track last leapt. ``score`` and the fields from ``striding`` on are kept
    by the rules of presence.
    """

    id: int
    belief: Floats
    score: float
    place: list[float] = field(default_factory=list)
    anchor: list[float] = field(default_factory=list)
    velocity: list[float] = field(default_factory=lambda: [0.0, 0.0])
    sigma: float = 0.0
    rested: float = WALKING_SECONDS
    unbroken: float = 1e6
    striding: bool = False
    walking_fit: float = 0.0
    halted: bool = False
    liveliness: float = 0.0
    lifeless: float = 0.0

    @classmethod
    def start(cls, id: int, grid: Grid, evidence: Floats, score: float) -> Self:
        """At the highest peak of the evidence, as another peak may be another person."""
        distances = np.hypot(*(grid.places - grid.places[evidence.argmax()]).T).reshape(grid.shape)
        evidence = np.where(distances < max(STRIDE, 2 * grid.pixel), evidence, -np.inf)
        track = cls(id, np.ones((len(SPEEDS), *grid.shape), np.float32), score)
        track._weigh(grid, evidence)
        track.anchor = track.place
        return track

    @property
    def confidence(self) -> float:
        return 0.51 + 0.48 * max(self.score, 0)

    @property
    def walking(self) -> bool:
        return self.rested < WALKING_SECONDS

    def advance(self, grid: Grid, evidence: Floats, tick: Tick) -> None:
        seconds = tick.seconds + tick.gap
        # Rounded to steps of a fifth, so that the kernels can be reused.
        along_y, along_x, switch = _kernels(grid.shape, grid.pixel, round(5 * math.log(seconds)))
        belief = along_y @ self.belief @ along_x
        self.belief = (switch @ belief.reshape(len(SPEEDS), -1)).reshape(belief.shape)
        self.belief += JUMP / belief.size
        before = self.place
        self._weigh(grid, evidence)

        rate = min(seconds / VELOCITY_SECONDS, 1)
        self.velocity = [
            speed + rate * (min(max((now - then) / seconds, -FASTEST), FASTEST) - speed)
            for speed, now, then in zip(self.velocity, self.place, before, strict=True)
        ]
        self.rested += tick.seconds
        self.unbroken += tick.seconds
        if math.dist(self.place, before) > LEAP + FASTEST * tick.seconds:
            self.unbroken = 0.0
        if math.dist(self.place, self.anchor) > STRIDE:
            self.anchor = self.place
            # Drift can move the estimate of a person who has not moved at all.
            self.rested = 0.0 if self.striding else self.rested

    def position(self, grid: Grid, tick: Tick) -> list[float]:
        """Where the person is by the end of the frame."""
        lead = min(LATENCY * tick.seconds, MOST_LATENCY)
        axes = zip(self.place, self.velocity, grid.low, grid.high, strict=True)
        return [min(max(at + lead * speed, low), high) for at, speed, low, high in axes]

    def _weigh(self, grid: Grid, evidence: Floats) -> None:
        self.belief *= np.exp(np.maximum(evidence - evidence.max(), -40))
        mass, self.place, variance = grid.moments(self.belief)
        self.belief *= 1 / mass
        self.sigma = math.sqrt(variance + grid.pixel**2 / 6 + MODEL_ERROR**2)


@lru_cache(maxsize=512)
def _kernels(shape: tuple[int, int], pixel: float, log_seconds: int) -> tuple[Floats, ...]:
    """The matrices that diffuse a belief along y, along x, and between the speeds."""
    seconds = math.exp(log_seconds / 5)
    widths = np.maximum(np.array(SPEEDS) * seconds / pixel, 0.35)

    def diffusion(size: int) -> Floats:
        distances = np.abs(np.arange(size)[:, None] - np.arange(size)) / widths[:, None, None]
        kernel = np.exp(-0.5 * distances**2) * (distances < 5.5)
        return (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)

    share = min(seconds / SWITCH_SECONDS, 0.5)
    switch = np.array([[1 - share, share], [share, 1 - share]], np.float32)
    return diffusion(shape[0]), diffusion(shape[1]).transpose(0, 2, 1).copy(), switch
