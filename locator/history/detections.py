"""What the pipeline saw in a run of frames, as two arrays and as bytes."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from locator.engine.results import Result, Target

FRAME = np.dtype([("time", "<f8"), ("presence", "<f2"), ("seeing", "?"), ("people", "u1")])
TARGET = np.dtype(
    [("id", "<u4"), ("x", "<f4"), ("y", "<f4"), ("sigma", "<f2"), ("confidence", "<f2")]
)
DECIMALS = {"id": None, "x": 3, "y": 3, "sigma": 2, "confidence": 2}  # None: a whole number.


def describe_target(target: Target) -> dict[str, Any]:
    return {name: round(float(getattr(target, name)), places) for name, places in DECIMALS.items()}


@dataclass(frozen=True, slots=True)
class Detections:
    """``frames`` has a row a frame; ``targets`` has each frame's ``people`` rows in turn.

    A frame that is not ``seeing`` says nothing of the area: the site was deaf or uncalibrated.
    """

    frames: NDArray[np.void]
    targets: NDArray[np.void]

    @classmethod
    def of(cls, times: Sequence[float], results: Sequence[Result | None]) -> Self:
        frames = [
            (time, result.presence, not result.health.deaf, len(result.targets))
            if result
            else (time, 0, False, 0)
            for time, result in zip(times, results, strict=True)
        ]
        targets = [
            (target.id, target.x, target.y, target.sigma, target.confidence)
            for result in results
            if result
            for target in result.targets
        ]
        return cls(np.array(frames, FRAME), np.array(targets, TARGET))

    @classmethod
    def join(cls, parts: Sequence["Detections"]) -> Self:
        """One after the other. Joining bytes spares NumPy a comparison of every pair's fields."""
        frames = b"".join(part.frames.tobytes() for part in parts)
        targets = b"".join(part.targets.tobytes() for part in parts)
        return cls(np.frombuffer(frames, FRAME), np.frombuffer(targets, TARGET))

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, places: NDArray[np.intp]) -> "Detections":
        """The frames at these places, in this order."""
        people = self.frames["people"].astype(np.intp)
        starts, counts = (np.cumsum(people) - people)[places], people[places]
        rows = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        return Detections(self.frames[places], self.targets[rows])

    def describe(self) -> Iterator[dict[str, Any]]:
        targets = (dict(zip(DECIMALS, row, strict=True)) for row in self.rounded_targets())
        for time, presence, seeing, people in self.frames.tolist():
            yield {
                "time": time,
                "seeing": seeing,
                "presence": round(presence, 2),
                "targets": list(islice(targets, people)),
            }

    def rounded_targets(self) -> Iterator[tuple[Any, ...]]:
        """The values that ``describe_target`` gives, at a fraction of its cost."""
        columns = (
            (self.targets[name].astype(float).round(places) if places else self.targets[name])
            for name, places in DECIMALS.items()
        )
        return zip(*(column.tolist() for column in columns), strict=True)

    def to_bytes(self) -> bytes:
        count = len(self).to_bytes(4, "little")
        return zlib.compress(count + self.frames.tobytes() + self.targets.tobytes(), 1)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        raw = zlib.decompress(data)
        frames = np.frombuffer(raw, FRAME, int.from_bytes(raw[:4], "little"), 4)
        return cls(frames, np.frombuffer(raw, TARGET, offset=4 + frames.nbytes))
