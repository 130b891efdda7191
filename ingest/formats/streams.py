"""Chunks of bytes to frames, for a live port and for a file alike."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from locator.engine.codec import check_names
from locator.engine.errors import InputError
from locator.engine.frames import Frame, Recording

from .clock import SteadyClock
from .decoder import Decoder, RawFrame
from .espcsi import EspCsiDecoder
from .links import LinksDecoder
from .multispin import MultispinDecoder
from .readings import CsvDecoder
from .rounds import RoundAssembler
from .rows import RowsDecoder
from .tinyos import TinyosDecoder
from .xandem import XandemDecoder

DECODERS: dict[str, Callable[..., Decoder]] = {
    "rows": RowsDecoder,
    "links": LinksDecoder,
    "xandem": XandemDecoder,
    "csv": CsvDecoder,
    "tinyos": TinyosDecoder,
    "multispin": MultispinDecoder,
    "espcsi": EspCsiDecoder,
}
FORMATS = tuple(DECODERS)
BAUD_RATES = dict.fromkeys(FORMATS, 115_200) | {"multispin": 38_400, "espcsi": 921_600}

IDLE_SECONDS = 2.0  # Of silence, at least, before a frame in progress is given out as it is.
LONGEST_IDLE = 30.0
SETTLED_SECONDS = 0.05
_GAP_DECAY = 0.95


class FrameStream:
    """Give ``now``, the time at which a chunk arrived, for a live source and not for a file.

    A frame has the time of its last record: the record's own or, if it has none, ``now``. Only a
    file's times are kept from falling. Frames are on ``channels`` as it stands when they are
    returned, which changes if a source turns out to use more.
    """

    def __init__(self, decoder: Decoder, period: float | None = None) -> None:
        self.decoder = decoder
        self.nodes, self.stats = decoder.nodes, decoder.stats
        self._period = period
        self.clock = SteadyClock(self.stats)
        self._ready: list[RawFrame] = []
        self._heard: float | None = None  # When the last good record arrived.
        self._gap = 0.0  # The longest recent wait for one, so that slow sources are waited for.

    @property
    def channels(self) -> tuple[int, ...]:
        return self.decoder.assembler.channels

    def feed(self, data: bytes, now: float | None = None, port: int = 0) -> list[Frame]:
        if now is not None and isinstance(self.decoder.assembler, RoundAssembler):
            self.decoder.assembler.reconsider()
        self.push(data, now, port)
        return self._frames()

    def flush(self, now: float) -> list[Frame]:
        """Call this while a port is silent: it gives out a frame that will get no more."""
        settled = self.decoder.assembler.complete
        self._end_if_silent(now, SETTLED_SECONDS if settled else self._patience())
        return self._frames()

    def close(self) -> list[Frame]:
        self.end()
        return self._frames()

    def push(self, data: bytes, now: float | None = None, port: int = 0) -> None:
        """As ``feed``, but the frames stay until ``take``."""
        decoder, good = self.decoder, self.stats.good
        if now is not None:
            self._end_if_silent(now, self._patience())
        self.stats.bytes += len(data)
        decoder.now = now
        decoder.feed(data, port)
        if now is not None and self.stats.good != good:
            if self._heard is not None:
                self._gap = max(now - self._heard, self._gap * _GAP_DECAY)
            self._heard = now
        if decoder.assembler.frames:
            self._collect()

    def end(self) -> None:
        """As ``close``, but the frames stay until ``take``."""
        self.decoder.finish()
        self.decoder.assembler.flush()
        self._collect()
        self._add(self.clock.settle())

    def take(self) -> Recording:
        frames, self._ready = self._ready, []
        times = np.array([time for time, _ in frames], np.float64)
        return Recording(times, self.decoder.assembler.readings(frames), self.nodes, self.channels)

    def _frames(self) -> list[Frame]:
        return list(self.take()) if self._ready else []

    def _patience(self) -> float:
        return min(max(IDLE_SECONDS, 3 * self._gap), LONGEST_IDLE)

    def _end_if_silent(self, now: float, patience: float) -> None:
        if self._heard is not None and now - self._heard > patience:
            self.decoder.assembler.flush()
            self._collect()

    def _collect(self) -> None:
        assembler = self.decoder.assembler
        frames, assembler.frames = assembler.frames, []
        if self.decoder.now is not None:
            self._add(frames)
        elif self.decoder.period is not None:
            period = self._period or self.decoder.period
            self.stats.note(f"the format has no clock; frames are taken to be {period:.3f} s apart")
            numbered = enumerate(frames, self.stats.frames)
            self._add([(number * period, readings) for number, (_, readings) in numbered])
        else:
            self._add(self.clock.steady(frames))

    def _add(self, frames: list[RawFrame]) -> None:
        self._ready += frames
        self.stats.frames += len(frames)


def open_stream(
    format: str,
    nodes: Sequence[str],
    channels: Sequence[int] | None = None,
    *,
    period: float | None = None,
    **options: Any,
) -> FrameStream:
    """``channels`` is the hop list, learnt if left out; ``options`` are the decoder's own.

    ``period`` is the seconds between frames in a file whose format has no clock.
    """
    if format not in DECODERS:
        raise InputError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")
    check_names(list(nodes), list(channels or [0]))
    if len(nodes) < 2:
        raise InputError("a link needs two nodes, and the site has one")
    known = list(inspect.signature(DECODERS[format]).parameters)[2:]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(
            f"{format} has no option {unknown[0]}; it has {', '.join(known) or 'none'}"
        )
    if period is not None and not 0 < period <= 3600:
        raise InputError("the period is in seconds, above 0 and up to 3600")
    return FrameStream(DECODERS[format](nodes, channels, **options), period)
