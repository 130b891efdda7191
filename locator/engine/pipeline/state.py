"""All that a pipeline remembers, and that as bytes."""

import math
import zipfile
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..errors import InputError
from .background import Background
from .clock import Clock
from .health import Monitor
from .mesh import Floats
from .model import VERSION, SiteModel
from .presence import Crowd
from .tracks import Track

SHORTEST_PERIOD = 0.2  # Frames that are stamped faster than the site makes them are a replay.


@dataclass(slots=True)
class State:
    """``rss`` is (C, 2, P), the latest frame. Every array in a state is float32.

    ``unreviewed`` and ``light_frames`` count the seconds and the frames since the last review.
    """

    clock: Clock
    background: Background
    crowd: Crowd
    monitor: Monitor
    rss: Floats
    unreviewed: float = 0.0
    light_frames: int = 0

    @classmethod
    def start(cls, model: SiteModel, rss: Floats) -> Self:
        background = Background.start(model, rss)
        clock = Clock(model.period, min(max(model.period, 0.01), SHORTEST_PERIOD))
        return cls(clock, background, Crowd(), Monitor.start(model, background.level), rss)

    def to_bytes(self, model: SiteModel) -> bytes:
        arrays: list[NDArray] = []
        meta = {"state": _flatten(self, arrays), "model": model.digest}
        return storage.dump(VERSION, meta, {"values": np.concatenate(arrays)})

    @classmethod
    def from_bytes(cls, model: SiteModel, data: bytes) -> Self:
        try:
            meta, arrays = storage.load(data, VERSION)
            if meta["model"] == model.digest:
                return _build(meta["state"], arrays["values"])
        except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"the pipeline's saved state cannot be read: {error}") from None
        raise InputError("the pipeline's saved state belongs to another calibration")


_PARTS = {part.__name__: part for part in (State, Clock, Background, Crowd, Monitor, Track)}


def _flatten(value: Any, arrays: list[NDArray]) -> Any:
    """A state as JSON. Its arrays go into one, as a file for each would take far longer."""
    if isinstance(value, np.ndarray):
        start = sum(map(len, arrays))
        arrays.append(value.ravel())
        return {"start": start, "shape": value.shape}
    if isinstance(value, list):
        return [_flatten(item, arrays) for item in value]
    if type(value).__name__ in _PARTS:
        names = (name for name in value.__slots__ if not name.startswith("_"))  # Not the caches.
        fields = {name: _flatten(getattr(value, name), arrays) for name in names}
        return {"part": type(value).__name__, "fields": fields}
    return value


def _build(value: Any, values: Floats) -> Any:
    if isinstance(value, list):
        return [_build(item, values) for item in value]
    if not isinstance(value, dict):
        return value
    if "part" in value:
        fields = {name: _build(field, values) for name, field in value["fields"].items()}
        return _PARTS[value["part"]](**fields)
    return values[value["start"] :][: math.prod(value["shape"])].reshape(value["shape"]).copy()
