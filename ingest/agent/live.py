"""From the bytes of ports to spooled frames."""

import logging
import queue
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ingest.formats.checks import check_records
from ingest.formats.mark import MarkFilter
from ingest.formats.streams import FrameStream, open_stream
from locator.engine.frames import Frame, Recording

from .clocks import Pacer, ticks
from .ports import Chunk, Port, Reader
from .recorder import Recorder
from .status import Status

log = logging.getLogger(__name__)

QUEUED_CHUNKS = 512  # Twelve seconds of a stalled disk; after that the system's buffer takes over.
IDLE_SECONDS = 0.05
CAPTURE_BYTES = 100 * 10**6
FIRST_COMPLAINT, COMPLAINT_SECONDS = 5.0, 60.0


@dataclass(frozen=True, slots=True)
class Decoding:
    """How to read the source. ``options`` are the format's own."""

    format: str | None
    channels: tuple[int, ...] | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def open(self, nodes: Sequence[str]) -> FrameStream:
        return open_stream(self.format or "", nodes, self.channels, **self.options)


class Capture:
    """The first ``CAPTURE_BYTES`` of each port, exactly as they came."""

    def __init__(self, path: Path, ports: int) -> None:
        numbered = [path.with_name(f"{path.name}.{port + 1}") for port in range(ports)]
        self._files = [name.open("ab", 0) for name in ([path] if ports == 1 else numbered)]

    def write(self, chunk: Chunk) -> None:
        file = self._files[chunk.port]
        try:
            if not file.closed and file.tell() < CAPTURE_BYTES:
                file.write(chunk.data)
        except OSError as error:  # The frames matter more than the capture.
            log.warning("The capture ends here: %s", error)
            file.close()


class Listener:
    """Reads the ports from the moment it is made; ``run`` decodes and spools what they give."""

    def __init__(
        self,
        ports: Sequence[Port],
        decoding: Decoding,
        recorder: Recorder,
        status: Status,
        capture: Capture | None = None,
    ) -> None:
        self._decoding, self._recorder, self._status = decoding, recorder, status
        self._capture = capture
        self._chunks: queue.Queue[Chunk] = queue.Queue(QUEUED_CHUNKS)
        self._marks = [MarkFilter() for _ in ports]
        self._pacer = Pacer()
        self._next_complaint, self._bad_before = ticks() + FIRST_COMPLAINT, 0
        self._complained_of = (0, 0)
        self._readers = [
            Reader(index, port, status, self._deliver) for index, port in enumerate(ports)
        ]
        for reader in self._readers:
            reader.start()

    def run(self) -> None:
        """Until standard input ends or the agent is stopped. Needs the layout."""
        self._stream = self._decoding.open(self._nodes())
        while not self._status.stopping.is_set() and self._take():
            if ticks() >= self._next_complaint:
                self._complain()
        for reader in self._readers:
            reader.join(IDLE_SECONDS)
        for _ in range(self._chunks.qsize()):
            self._take()
        self._keep(self._stream.close(), ticks())
        if self._status.bytes and not (self._status.frames or self._status.stopping.is_set()):
            check_records(self._stream, "standard input")
        self._complain()

    def _nodes(self) -> tuple[str, ...]:
        return self._status.layout.nodes if self._status.layout else ()

    def _deliver(self, chunk: Chunk) -> None:
        if self._capture:
            self._capture.write(chunk)
        self._chunks.put(chunk)

    def _take(self) -> bool:
        """Decode one chunk, or notice that there is none. False at the end of the input."""
        try:
            port, data, arrival = self._chunks.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            self._keep(self._stream.flush(ticks()), ticks())
            return True
        if (nodes := self._nodes()) and nodes != self._stream.nodes:
            self._keep(self._stream.close(), arrival)
            self._recorder.end_stream()
            self._bad_before += self._stream.stats.bad
            self._stream = self._decoding.open(nodes)
        frames = self._stream.feed(self._marks[port].feed(data), arrival, port)
        self._status.bytes += len(data)
        self._status.bad_packets = self._bad_before + self._stream.stats.bad
        self._keep(frames, arrival)
        return bool(data)

    def _keep(self, frames: list[Frame], arrival: float) -> None:
        if not frames:
            return
        recording = Recording.of(frames, self._stream.nodes, self._stream.channels)
        clock = self._pacer.pace(recording.times.tolist(), arrival)
        simulated = any(marks.seen for marks in self._marks)
        self._recorder.add(recording, arrival, clock, simulated)
        if not self._status.frames:
            kind = "simulated frames" if simulated else "frames"
            log.info("Receiving %s on %d channel(s)", kind, len(recording.channels))
        self._status.frames += len(frames)

    def _complain(self) -> None:
        """Say what is being skipped, but not so often as to fill the log."""
        self._next_complaint = ticks() + COMPLAINT_SECONDS
        stats, (bad, foreign) = self._stream.stats, self._complained_of
        if stats.bad > bad:
            log.warning("Skipped %d damaged records so far; %s", stats.bad, stats.last_problem)
        if stats.foreign and not foreign:
            log.warning("Skipping records that are not this site's; %s", stats.first_foreign)
        if stats.bytes and not stats.good:
            log.warning("Nothing reads as %s; try dfl-gateway --probe", self._decoding.format)
        self._complained_of = (stats.bad, stats.foreign)
