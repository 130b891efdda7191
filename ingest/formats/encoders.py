"""Frames as the bytes of each format: for exports, the simulator and tests.

Each frame is encoded on its own, so the pieces of a recording can be encoded one after another.
"""

import struct
from binascii import crc_hqx
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, Recording

from . import espcsi, fields, links, multispin, tinyos
from .decoder import shift_channels
from .rows import DAY

_TEXT = [str(byte - 256 * (byte > 127)) for byte in range(256)]
_ROWS_TEXT = [*_TEXT[:NOT_HEARD], "0", *_TEXT[NOT_HEARD + 1 :]]
_HOP_LIST = (14, 18, 22, 26, 11, 15, 19, 23, 12, 16, 20, 24, 13, 17, 21, 25)
_VECTOR_TYPE = 0x89


def encode(format: str, recording: Recording, **options: Any) -> bytes:
    return b"".join(pieces(format, recording, **options))


def pieces(format: str, recording: Recording, **options: Any) -> Iterator[bytes]:
    """As ``encode``, a little at a time."""
    if format not in _ENCODERS:
        raise InputError(f"unknown format {format!r}; the formats are {', '.join(_ENCODERS)}")
    if format in ("rows", "tinyos", "espcsi") and len(recording.channels) > 1:
        raise InputError(f"{format} carries one channel, not {len(recording.channels)}")
    return _ENCODERS[format](recording, **options)


def _reports(recording: Recording, silent: bool = False) -> Iterator[tuple[float, int, int, bytes]]:
    """Time, channel place, receiver and readings. A deaf node reports only if ``silent``."""
    blank = bytes([NOT_HEARD]) * len(recording.nodes)
    for frame in recording:
        for channel, matrix in enumerate(shift_channels(frame.rss, 1)):
            for receiver, row in enumerate(matrix):
                if (readings := row.tobytes()) != blank or silent:
                    yield frame.time, channel, receiver, readings


def _quoted(node: str) -> str:
    text = fields.guarded(node)
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;|"#') else text


def _rows(recording: Recording) -> Iterator[bytes]:
    for time, _, receiver, readings in _reports(recording):
        seconds, millisecond = divmod(round(time * 1000) % (DAY * 1000), 1000)
        clock = f"{seconds // 3600},{seconds // 60 % 60},{seconds % 60},{millisecond}"
        values = ",".join(map(_ROWS_TEXT.__getitem__, readings))
        yield f"{_quoted(recording.nodes[receiver])},{values},{clock}\n".encode()


def _links(recording: Recording, header: bool = True) -> Iterator[bytes]:
    """The one format that gives back exactly the frames, times and channels that went in."""
    in_seconds = bool(len(recording)) and recording.times[0] >= links.UNIX_SECONDS[0]
    if header:
        channels = " ".join(map(str, recording.channels))
        unit = "seconds" if in_seconds else "milliseconds"
        yield (links.HEADER.format(channels=channels, unit=unit) + "\n").encode()
    transmitters, receivers = np.nonzero(~np.eye(len(recording.nodes), dtype=bool))
    for frame in recording:
        readings = frame.rss[:, receivers, transmitters].tobytes()
        time = Decimal(repr(frame.time)).scaleb(0 if in_seconds else 3)
        yield f"{' '.join(map(_TEXT.__getitem__, readings))} {time:f}\n".encode()


def _xandem(recording: Recording, layout: str = "old") -> Iterator[bytes]:
    count = len(recording.nodes)
    for time, channel, receiver, readings in _reports(recording, silent=True):
        values = ", ".join(map(_TEXT.__getitem__, readings))
        if layout == "old":
            status = "z_score:  0, trigger count: 0, reset: 0, alarm: 0"
            head = f"{status}, 1, {count}, {channel}, {receiver + 1}, {receiver}, 1, 1"
        else:
            head = f"1, {count}, {channel}, 0, {receiver + 1}, {receiver}, 1"
        yield f"{head}, {values}, 3.0, {time!r}\n".encode()


def _csv(recording: Recording, header: bool = True) -> Iterator[bytes]:
    named = recording.channels != (0,)
    if header:
        yield b"time,tx,rx,rss,channel\n" if named else b"time,tx,rx,rss\n"
    ends = [f",{channel}\n" if named else "\n" for channel in recording.channels]
    nodes = list(map(_quoted, recording.nodes))
    for frame in recording:
        heard, time = frame.rss != NOT_HEARD, repr(frame.time)
        found = zip(np.argwhere(heard).tolist(), frame.rss[heard].tolist(), strict=True)
        lines = (f"{time},{nodes[tx]},{nodes[rx]},{rss}{ends[k]}" for (k, rx, tx), rss in found)
        yield "".join(lines).encode()


def tinyos_frame(body: bytes) -> bytes:
    """A packet's body with its CRC, escaped and between flags."""
    checked = body + crc_hqx(body, 0).to_bytes(2, "little")
    escaped = checked.replace(tinyos.ESCAPE, b"\x7d\x5d").replace(tinyos.FLAG, b"\x7d\x5e")
    return tinyos.FLAG + escaped + tinyos.FLAG


def _tinyos(
    recording: Recording, offset: int = tinyos.CC2420_OFFSET, forwarder: bool = False
) -> Iterator[bytes]:
    to_raw = bytes(byte if byte == NOT_HEARD else (byte - offset) & 0xFF for byte in range(256))
    motes = tinyos.mote_ids(recording.nodes)
    if forwarder:
        yield tinyos.FORWARDER_GREETING
    for _, _, receiver, readings in _reports(recording):
        mote = motes[receiver]
        payload = mote.to_bytes(1 + (max(motes) > 255)) + readings.translate(to_raw)
        head = tinyos.MESSAGE_HEAD.pack(0, 0xFFFF, mote, len(payload), 0x22, _VECTOR_TYPE)
        if forwarder:
            yield bytes([len(head + payload)]) + head + payload
        else:
            yield tinyos_frame(bytes([tinyos.PACKET]) + head + payload)


def hop_list(channels: Sequence[int]) -> tuple[int, ...]:
    """The channels that ``multispin`` is encoded on: these if they are real, else stand-ins."""
    if all(channel in multispin.CHANNELS for channel in channels):
        return tuple(channels)
    if len(channels) > len(_HOP_LIST):
        raise InputError(f"multispin carries up to {len(_HOP_LIST)} channels")
    return tuple(sorted(_HOP_LIST[: len(channels)]))


def _multispin(recording: Recording, variant: str = "span", counter: int = 0) -> Iterator[bytes]:
    hops = hop_list(recording.channels)
    correlations = b"" if variant == "span" else bytes([108]) * len(recording.nodes)
    ending = (b"\0" if variant == "span" else b"") + multispin.SUFFIX
    for count, (_, channel, receiver, readings) in enumerate(_reports(recording), counter):
        head = struct.pack("<HB", count & 0xFFFF, receiver + 1)
        yield head + readings + correlations + bytes([hops[channel]]) + ending


def _espcsi(recording: Recording, receiver: str, samples: int = 128) -> Iterator[bytes]:
    """One port's lines. Senders have ``espcsi.default_mac``; the CSI itself is all zero."""
    place, csi = recording.nodes.index(receiver), ",".join("0" * samples)
    for count, frame in enumerate(recording):
        clock = (round(frame.time * 1e6) + 2**31) % 2**32 - 2**31
        for sender, rssi in enumerate(frame.rss[0, place].tolist()):
            if rssi != NOT_HEARD:
                yield (
                    f"{espcsi.MARK},{count},{espcsi.default_mac(sender)},{rssi},11,1,6,1,0,1,0,1,"
                    f'0,0,-93,0,11,2,{clock},0,67,0,{samples},1,"[{csi}]"\n'
                ).encode()


_ENCODERS: dict[str, Callable[..., Iterator[bytes]]] = {
    "rows": _rows,
    "links": _links,
    "xandem": _xandem,
    "csv": _csv,
    "tinyos": _tinyos,
    "multispin": _multispin,
    "espcsi": _espcsi,
}
