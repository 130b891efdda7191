"""What calibration learns of a site."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..errors import InputError
from ..frames import NOT_HEARD
from ..survey import Survey

VERSION = 0


@dataclass(frozen=True)
class SiteModel:
    nodes: tuple[str, ...]
    positions: NDArray[np.float64]
    channels: tuple[int, ...]
    method: str
    vacant: NDArray[np.float32]

    def to_bytes(self) -> bytes:
        meta = {"nodes": self.nodes, "channels": self.channels, "method": self.method}
        return storage.dump(VERSION, meta, {"positions": self.positions, "vacant": self.vacant})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        meta, arrays = storage.load(data, VERSION)
        nodes, channels = tuple(meta["nodes"]), tuple(meta["channels"])
        return cls(nodes, arrays["positions"], channels, meta["method"], arrays["vacant"])


def calibrate(
    survey: Survey,
    method: str = "auto",
    options: Mapping[str, Any] | None = None,
    progress: Callable[[float, str], None] | None = None,
) -> SiteModel:
    trials = survey.of_kind("vacant")
    if not trials:
        raise InputError("the site has no vacant trial: record the area with nobody in it")
    if progress:
        progress(0.0, "Measuring the vacant area")
    rss = np.concatenate([trial.recording.rss for trial in trials])
    heard = rss != NOT_HEARD
    counts = heard.sum(axis=0)
    vacant = np.where(counts, (rss * heard).sum(axis=0) / np.maximum(counts, 1), np.nan)
    return SiteModel(
        survey.nodes, survey.positions, survey.channels, method, vacant.astype(np.float32)
    )
