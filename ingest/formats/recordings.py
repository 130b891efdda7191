"""Reading a whole recording, through the same decoders as a live port."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, Recording

from .checks import check_recording, check_records
from .decoder import Stats
from .detect import detect_format
from .links import LinksDecoder
from .mark import MarkFilter
from .rows import RowsDecoder
from .streams import FORMATS, FrameStream, open_stream
from .tables import Source, located, opened

MAX_READINGS = 250_000_000  # A byte each: 17 hours of 28 nodes at 5 frames/s.
MAX_FRAMES = 10_000_000
_CHUNK_BYTES = 1 << 18
_HOPELESS = 10_000  # Bad records after which a mostly bad file is not read to its end.


@dataclass(frozen=True, slots=True)
class Reading:
    """``damaged`` counts the records that were skipped; ``warnings`` says where and why."""

    recording: Recording
    format: str
    damaged: int
    warnings: list[str]
    simulated: bool = False


def read_recording(
    source: Source,
    nodes: Sequence[str],
    channels: Sequence[int] | None = None,
    format: str | None = None,
    name: str | None = None,
    **options: Any,
) -> Reading:
    """Read a recording of ``nodes``, and put it on the site's ``channels`` if they are given."""
    with opened(source, name) as (file, name):
        marks = MarkFilter()
        chunks = _chunks(file, marks)
        head = next(chunks)
        with located(name):
            format = format or _detect(head, len(nodes))
            stream = open_stream(format, nodes, **options)
        recording = _gather(_parts(stream, chain([head], chunks), name), stream, name)
    check_recording(recording, format, stream, name)
    with located(name):
        recording = recording.aligned(nodes, channels or recording.channels)
    return Reading(recording, format, stream.stats.bad, _warnings(stream.stats, name), marks.seen)


def _detect(head: bytes, nodes: int) -> str:
    if not head.strip():
        raise InputError("the file is empty")
    if format := detect_format(head, nodes):
        return format
    raise InputError(
        f"from line 1 on, it is in none of the formats {', '.join(FORMATS)} (text must be UTF-8)"
    )


def _chunks(file: BinaryIO, marks: MarkFilter) -> Iterator[bytes]:
    while data := file.read(_CHUNK_BYTES):
        yield marks.feed(data)
    yield b""


def _parts(stream: FrameStream, chunks: Iterator[bytes], name: str) -> Iterator[Recording]:
    # A few bytes can make a whole frame, so a large mesh is fed less at a time.
    step, stats = 2**28 // (MAX_CHANNELS * len(stream.nodes) ** 2), stream.stats
    if isinstance(stream.decoder, LinksDecoder | RowsDecoder):
        step = _CHUNK_BYTES
    for data in chunks:
        for start in range(0, len(data), step):
            stream.push(data[start : start + step])
            yield stream.take()
        if stats.remarks > _HOPELESS + 10 * stats.good:
            raise InputError(
                f"{name}: {stats.remarks:,} lines hold no readings; is it a recording?"
            )
        if stats.bad > _HOPELESS + stats.good:
            check_records(stream, name)
    stream.end()
    yield stream.take()


def _gather(parts: Iterator[Recording], stream: FrameStream, name: str) -> Recording:
    """Join the parts in a buffer that grows in place, so the readings are in memory once."""
    times, readings, channels = bytearray(), bytearray(), stream.channels

    def so_far() -> Recording:
        shape = len(times) // 8, len(channels), len(stream.nodes), len(stream.nodes)
        rss = np.frombuffer(readings, np.int8).reshape(shape)
        return Recording(np.frombuffer(times), rss, stream.nodes, channels)

    for part in filter(len, parts):
        frames = stream.stats.frames
        if frames > MAX_FRAMES or frames * part.rss[0].size > MAX_READINGS:
            raise InputError(
                f"{name}: more than the limit of {MAX_FRAMES:,} frames or {MAX_READINGS:,} "
                "readings; split it"
            )
        if part.channels != channels:
            if readings:
                readings = bytearray(so_far().aligned(part.nodes, part.channels).rss.data)
            channels = part.channels
        times += part.times.tobytes()
        readings += part.rss.tobytes()
    return so_far()


def _warnings(stats: Stats, name: str) -> list[str]:
    warnings = [f"{name}: {note}" for note in stats.notes]
    if stats.bad:
        records = "record" if stats.bad == 1 else "records"
        warnings += [f"{name}, {problem}" for problem in stats.problems]
        warnings.append(f"{name}: skipped {stats.bad:,} damaged {records}")
    if stats.foreign:
        warnings.append(f"{name}, {stats.first_foreign}; skipped {stats.foreign:,} such records")
    return warnings
