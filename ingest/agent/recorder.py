"""Numbers frames and puts them on the server's clock.

Until the server has answered, the time is a guess: a Raspberry Pi that boots during an outage has
no idea of it. Such frames are spooled under the guess, and their stream gets a ``shift`` once the
truth is known, which is added as they are sent.
"""

import time
from dataclasses import asdict, dataclass, replace
from uuid import UUID, uuid4

import numpy as np
from numpy.typing import NDArray

from ingest.formats.batch import Batch
from locator.engine.frames import Recording

from .clocks import boot_id, ticks
from .spool import END, Spool, frames_at_once

ROW_FRAMES = 200
APART_SECONDS = 1e-6  # Between frames that came together, so that time alone gives their order.
# If the server's clock falls back by less, ours runs at half speed until they meet.
STEP_SECONDS = 30.0


@dataclass(slots=True)
class Stream:
    """A run of numbered frames. Its times are as spooled, that is, before ``shift``."""

    id: str
    boot: str
    offset: float  # The time less the ticks of that boot, when last used.
    guessed: bool
    first_time: float
    last_time: float
    replay: str | None = None  # What tells the replayed file from others.
    frames: int = 0
    last_serial: int = -1
    shift: float = 0.0


class Recorder:
    """The spool's writer. Each run has streams of its own, but for a replay that it resumes.

    So neither a power cut nor a copied memory card can give two frames the same number.
    """

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self._boot = boot_id()
        self._earlier = [Stream(**fields) for fields in spool.recall("earlier", [])]
        if latest := spool.recall("stream"):
            self._earlier.append(Stream(**latest))
        self._stream: Stream | None = None
        self._guessed = True
        self.offset = self._guess_offset()
        self._last_arrival = ticks()
        oldest = spool.peek(0, END, 1)
        needed = oldest[0] if oldest else END
        older, latest = self._earlier[:-1], self._earlier[-1:]  # The latest tells the time.
        self._earlier = [old for old in older if old.last_serial >= needed or old.replay] + latest
        self._save()

    def begin_replay(self, key: str) -> int:
        """Take up the replay called ``key``, and say how many of its frames are spooled."""
        with self.spool.changed:
            unfinished = next((old for old in self._earlier if old.replay == key), None)
            if unfinished:
                self._earlier.remove(unfinished)
            self._stream = unfinished or self._new_stream(ticks(), key)
            self._save()
            return self._stream.frames

    def end_stream(self) -> None:
        """Later frames start a new stream. A replay that ends here is not resumed."""
        with self.spool.changed:
            if self._stream:
                self._earlier.append(replace(self._stream, replay=None))
            self._stream = None
            self._save()

    def add(
        self,
        recording: Recording,
        arrival: float,
        clock: NDArray[np.float64] | None = None,
        simulated: bool = False,
    ) -> None:
        """Spool frames that came at ``arrival`` ticks. The recording's own times are not used.

        ``clock`` is in ticks too, except in a replay, where it is the file's.
        """
        size = min(ROW_FRAMES, frames_at_once(recording.rss[0].size))
        for start in range(0, len(recording), size):
            part = recording[start : start + size]
            with self.spool.changed:
                stream = self._stream = self._stream or self._new_stream(arrival)
                times = self._stamp(stream, arrival, len(part))
                origin = 0.0 if stream.replay else times[0] - arrival
                batch = Batch(
                    UUID(stream.id),
                    stream.frames,
                    replace(part, times=times),
                    None if clock is None else clock[start : start + size] + origin,
                    simulated,
                )
                stream.frames += len(part)
                stream.last_serial = self.spool.counts.spooled + len(part) - 1
                self.spool.append(batch, stream=asdict(stream))

    def corrected(self, serial: int, batch: Batch) -> Batch:
        """A spooled batch with its times as they are now known to have been."""
        with self.spool.changed:
            stream = next((s for s in self._streams() if s.id == batch.stream.hex), None)
        # Past a stream's last serial lie only frames that were corrected, refused and put back.
        if not stream or not stream.shift or serial > stream.last_serial:
            return batch
        recording = replace(batch.recording, times=batch.recording.times + stream.shift)
        clock = batch.clock if batch.clock is None or stream.replay else batch.clock + stream.shift
        return replace(batch, recording=recording, clock=clock)

    def learn(self, server_time: float, asked: float, answered: float) -> bool:
        """Take in the server's time at some moment between two ticks. True if times moved."""
        least, most = server_time - answered, server_time - asked
        with self.spool.changed:
            if not self._guessed and most > self.offset - STEP_SECONDS:
                self.offset = min(max(self.offset, least), most)
                return False
            self.offset = least
            self._shift_streams(ceiling=ticks() + least)
            if not self._guessed and self._stream and not self._stream.replay:
                self.end_stream()  # Within a stream, time never goes back.
            self._guessed = False
            self._save()
            return True

    def _shift_streams(self, ceiling: float) -> None:
        """Correct the guesses of this boot, and keep every stream before the one that follows.

        How long the power was off cannot be known, so a boot that never reached the server keeps
        its guess unless that overlaps what came later.
        """
        for stream in reversed(self._streams()):
            if stream.boot == self._boot and (stream.guessed or not self._guessed):
                stream.shift = self.offset - stream.offset
            elif (ahead := stream.last_time + stream.shift - ceiling) > 0 and (
                stream.guessed or ahead > STEP_SECONDS
            ):
                stream.shift -= ahead
            stream.guessed = False
            ceiling = stream.first_time + stream.shift

    def _stamp(self, stream: Stream, arrival: float, frames: int) -> NDArray[np.float64]:
        stream.boot, stream.offset = self._boot, self.offset - stream.shift
        at_half_speed = stream.last_time + max(arrival - self._last_arrival, 0) / 2
        start = max(arrival + stream.offset, at_half_speed if stream.frames else 0)
        times = start + APART_SECONDS * np.arange(1, frames + 1)
        stream.last_time, self._last_arrival = float(times[-1]), arrival
        return times

    def _new_stream(self, arrival: float, replay: str | None = None) -> Stream:
        start = arrival + self.offset
        return Stream(uuid4().hex, self._boot, self.offset, self._guessed, start, start, replay)

    def _guess_offset(self) -> float:
        if not self._earlier:
            return time.time() - ticks()
        latest = self._earlier[-1]
        if latest.boot == self._boot:
            return latest.offset + latest.shift
        return max(time.time(), latest.last_time + latest.shift) - ticks()

    def _streams(self) -> list[Stream]:
        return [*self._earlier, self._stream] if self._stream else self._earlier

    def _save(self) -> None:
        earlier = [asdict(stream) for stream in self._earlier]
        self.spool.remember(earlier=earlier, stream=self._stream and asdict(self._stream))
