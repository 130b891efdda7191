"""How well results follow a known path."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..results import Result
from ..survey import positions_along


@dataclass(frozen=True, slots=True)
class Score:
    """Of the ``frames`` on a path: the error, in metres, in each that had a target, and how many
    had more than one. The oldest target is the one scored, so a second guess earns nothing."""

    errors: tuple[float, ...] = ()
    frames: int = 0
    extra: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.errors + other.errors, self.frames + other.frames, self.extra + other.extra
        )

    @property
    def rmse(self) -> float:
        return math.sqrt(np.mean(np.square(self.errors))) if self.errors else math.nan

    @property
    def reported(self) -> float:
        """The share of frames with a target."""
        return len(self.errors) / self.frames if self.frames else math.nan


def score_walk(results: Sequence[Result], path: NDArray[np.float64]) -> Score:
    """``path`` is (K, 3) rows of time, x and y."""
    truth = positions_along(path, np.array([result.time for result in results])).tolist()
    on_path = [
        (r.targets, at) for r, at in zip(results, truth, strict=True) if not math.isnan(at[0])
    ]
    errors = (math.dist((targets[0].x, targets[0].y), at) for targets, at in on_path if targets)
    return Score(tuple(errors), len(on_path), sum(len(targets) > 1 for targets, _ in on_path))
