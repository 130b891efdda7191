"""What is known of a site before anybody is located: where its radios are, and its trials."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .frames import Recording

TrialKind = Literal["vacant", "standing", "walk"]


@dataclass(frozen=True, slots=True)
class Trial:
    """A calibration recording.

    One person stood at ``position``, or walked ``path``: (K, 3) rows of time, x and y on the
    recording's clock. With neither, the area was vacant.
    """

    name: str
    recording: Recording
    position: tuple[float, float] | None = None
    path: NDArray[np.float64] | None = None

    @property
    def kind(self) -> TrialKind:
        if self.path is not None:
            return "walk"
        return "vacant" if self.position is None else "standing"


@dataclass(frozen=True, slots=True)
class Survey:
    """Node ids, their (N, 2) positions in metres, and trials that all lie on these axes."""

    nodes: tuple[str, ...]
    positions: NDArray[np.float64]
    channels: tuple[int, ...]
    trials: tuple[Trial, ...]

    def of_kind(self, kind: TrialKind) -> list[Trial]:
        return [trial for trial in self.trials if trial.kind == kind]

    @property
    def cells(self) -> NDArray[np.float64]:
        """(K, 2): each place where somebody stood, in the order of the trials."""
        places = dict.fromkeys(trial.position for trial in self.of_kind("standing"))
        return np.array(list(places), np.float64).reshape(-1, 2)


def positions_along(path: NDArray[np.float64], times: NDArray[np.float64]) -> NDArray[np.float64]:
    """(T, 2): where a walker was at each time, or NaN outside the path's span."""
    axes = [np.interp(times, path[:, 0], path[:, k], left=np.nan, right=np.nan) for k in (1, 2)]
    return np.column_stack(axes)
