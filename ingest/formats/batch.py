"""What a gateway posts: numbered frames of one stream.

Layout, little-endian: ``DFLB``, flags (1 byte), stream (16), number of the first frame (8), count
(4), the replay clock if flagged (float64 a frame), then the frames as ``locator.engine.codec``
packs them.
"""

import struct
from dataclasses import dataclass, replace
from typing import Self
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from locator.engine import codec
from locator.engine.errors import InputError
from locator.engine.frames import Recording

CONTENT_TYPE = "application/vnd.dflweb.batch"
MAX_FRAMES = 1000
MAX_READINGS = 4_000_000
MAX_NUMBER = 2**53

_HEAD = struct.Struct("<4sB16sQI")
_MAGIC = b"DFLB"
_REPLAY, _SIMULATED = 1, 2


@dataclass(frozen=True, slots=True)
class Batch:
    """Frames ``first``, ``first + 1``, ... of ``stream``; the server keeps each number once.

    The recording's times are Unix seconds on the server's clock. A replayed file is a stream of
    its own, numbered from 0, and gives the file's times as ``clock``: the pipeline then moves at
    the recorded pace however fast the frames arrive.
    """

    stream: UUID
    first: int
    recording: Recording
    clock: NDArray[np.float64] | None = None
    simulated: bool = False

    def __post_init__(self) -> None:
        count = len(self.recording)
        if not 0 < count <= MAX_FRAMES:
            raise InputError(f"a batch holds 1 to {MAX_FRAMES} frames, not {count}")
        if not 0 <= self.first < MAX_NUMBER:
            raise InputError(f"frame numbers run from 0 to {MAX_NUMBER}")
        for times in (self.recording.times, self.clock):
            if times is not None and (len(times) != count or not (np.abs(times) < 1e11).all()):
                raise InputError("every frame needs a time in seconds")

    def part(self, start: int, stop: int) -> Self:
        """The frames from place ``start`` up to ``stop``, with their numbers."""
        if (start, stop) == (0, len(self.recording)):
            return self
        clock = None if self.clock is None else self.clock[start:stop]
        recording = self.recording[start:stop]
        return replace(self, first=self.first + start, recording=recording, clock=clock)

    def to_bytes(self) -> bytes:
        flags = _REPLAY * (self.clock is not None) | _SIMULATED * self.simulated
        head = _HEAD.pack(_MAGIC, flags, self.stream.bytes, self.first, len(self.recording))
        clock = b"" if self.clock is None else self.clock.astype("<f8").tobytes()
        return head + clock + codec.pack(self.recording)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) < _HEAD.size or not data.startswith(_MAGIC):
            raise InputError("this is not a batch of frames")
        _, flags, stream, first, count = _HEAD.unpack_from(data)
        start = _HEAD.size + (8 * count if flags & _REPLAY else 0)
        recording = codec.unpack(data[start:], MAX_READINGS)
        clock = np.frombuffer(data, "<f8", count, _HEAD.size) if flags & _REPLAY else None
        return cls(UUID(bytes=stream), first, recording, clock, bool(flags & _SIMULATED))
