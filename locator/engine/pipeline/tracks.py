"""One person's place over time: a Bayes filter on the grid."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np

from .body import Effect
from .clock import Tick
from .grid import Grid
from .mesh import Floats
from .model import SiteModel

# The belief spreads at this many metres a second, plus a share of the track's recent speed.
LEAST_SPEED = 0.3
SPEED_SHARE = 0.9
COURSE_SECONDS = 1.5
NARROWEST = 0.35  # Pixels.
WIDTH_STEPS = 5
JUMP = 1e-5  # The chance in a frame that the person is somewhere else altogether.
VELOCITY_SECONDS, VELOCITY_FRAMES = 0.6, 3  # Velocity is averaged over the longer of these.
FASTEST = 2.0  # Metres a second; a track that moves faster has only corrected itself.
LATENCY = 0.7  # A frame's readings are about this share of a round old.
MOST_LATENCY = 0.15
STRIDE = 0.7  # Metres that count as having gone somewhere.
LEAP = 0.5  # Metres beyond what FASTEST allows.
WALKING_SECONDS = 5.0
MODEL_ERROR = 0.1  # Metres.


@dataclass(slots=True)
class Track:
    """``belief`` is (rows, columns) and sums to 1. Places are (x, y) in metres.

    ``place`` is the belief's mean; ``velocity`` and ``course`` are its movement over a short and a
    longer time. ``rested`` is the seconds spent near ``anchor``, and ``unbroken`` the seconds since
    the track last leapt. ``score`` and the fields from ``striding`` on are kept by the rules of
    presence.
    """

    id: int
    belief: Floats
    score: float
    place: list[float] = field(default_factory=list)
    anchor: list[float] = field(default_factory=list)
    velocity: list[float] = field(default_factory=lambda: [0.0, 0.0])
    course: list[float] = field(default_factory=lambda: [0.0, 0.0])
    sigma: float = 0.0
    rested: float = WALKING_SECONDS
    unbroken: float = 1e6
    striding: bool = False
    walking_fit: float = 0.0
    halted: bool = False
    liveliness: float = 0.0
    lifeless: float = 0.0
    _effect: Effect | None = None

    @classmethod
    def start(cls, id: int, grid: Grid, evidence: Floats, score: float) -> Self:
        """At the highest peak of the evidence, as another peak may be another person."""
        distances = np.hypot(*(grid.places - grid.places[evidence.argmax()]).T).reshape(grid.shape)
        evidence = np.where(distances < max(STRIDE, 2 * grid.pixel), evidence, -np.inf)
        track = cls(id, np.ones(grid.shape, np.float32), score)
        track._weigh(grid, evidence)
        track.anchor = track.place
        return track

    @property
    def confidence(self) -> float:
        return 0.51 + 0.48 * max(self.score, 0)

    @property
    def walking(self) -> bool:
        return self.rested < WALKING_SECONDS

    def effect(self, model: SiteModel) -> Effect:
        """What this person does to the links, worked out once for each place."""
        if self._effect is None:
            self._effect = model.effect_at(self.place)
        return self._effect

    def advance(self, grid: Grid, evidence: Floats, tick: Tick) -> None:
        seconds = tick.seconds + tick.gap
        speed = LEAST_SPEED + SPEED_SHARE * math.hypot(*self.course)
        log_width = round(WIDTH_STEPS * math.log(max(speed * seconds / grid.pixel, NARROWEST)))
        along_y, along_x = (_diffusion(size, log_width) for size in grid.shape)
        self.belief = along_y.dot(self.belief).dot(along_x.T)
        self.belief += JUMP / self.belief.size
        before = self.place
        self._weigh(grid, evidence)

        steps = zip(self.place, before, strict=True)
        moving = [min(max((now - then) / seconds, -FASTEST), FASTEST) for now, then in steps]
        share = min(seconds / VELOCITY_SECONDS, 1 / VELOCITY_FRAMES)
        self.velocity = _towards(self.velocity, moving, share)
        self.course = _towards(self.course, moving, seconds / COURSE_SECONDS)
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
        self._effect = None
        self.sigma = math.sqrt(variance + grid.pixel**2 / 6 + MODEL_ERROR**2)


def _towards(mean: list[float], latest: list[float], rate: float) -> list[float]:
    return [old + min(rate, 1) * (new - old) for old, new in zip(mean, latest, strict=True)]


@lru_cache(maxsize=256)
def _diffusion(size: int, log_width: int) -> Floats:
    """The matrix that blurs along an axis. Its width is in steps, so that it can be reused."""
    width = math.exp(log_width / WIDTH_STEPS)
    distances = np.abs(np.arange(size)[:, None] - np.arange(size)) / width
    kernel = np.exp(-0.5 * distances**2) * (distances < 5.5)
    return (kernel / kernel.sum(axis=0)).astype(np.float32)
