"""``tinyos``: TinyOS 2.x serial packets, or a SerialForwarder's, that carry RSS vectors."""

import struct
from binascii import crc_hqx
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD

from .decoder import Decoder, Stats
from .fields import node_key, node_places
from .rounds import Report, RoundAssembler
from .scans import LinkReading, ScanAssembler

FLAG, ESCAPE = b"\x7e", b"\x7d"
PACKET, PACKET_WITH_ACK = 0x45, 0x44
FORWARDER_GREETING = b"U "  # Each side of a SerialForwarder connection sends this first.
# Dispatch byte, destination, source, payload length, group, AM type.
MESSAGE_HEAD = struct.Struct(">BHHBBB")
HEAD, SOURCE = MESSAGE_HEAD.size, slice(3, 5)
PRINTF_TYPE, RSSI_DEMO_TYPE = 100, 10
CC2420_OFFSET = -45
SECONDS_PER_REPORT = 0.014  # As measured on a ring of 28 TelosB.
_LONGEST_LEAD = 4  # An id and a counter. More suggests firmware built for more nodes.
_KNOWN_HEADS = 4096
_LONGEST_FRAME = 2 * 256  # On the wire, with every byte escaped.
_RAW_ABOVE = -30  # Midway between a mesh's weakest and strongest: raw is near -15, dBm near -60.

# Source address, AM type and payload.
Message = tuple[int, int, bytes]


def unescape(frame: bytes) -> bytes:
    """Drop each escape byte and flip bit 5 of the next, whatever that is."""
    body, start = b"", 0
    while (at := frame.find(ESCAPE, start)) >= 0:
        if at + 1 == len(frame):
            raise InputError("the packet ends in an escape byte")
        body += frame[start:at] + bytes([frame[at + 1] ^ 0x20])
        start = at + 2
    return body + frame[start:]


class Framing:
    """Active messages from the bytes of a serial line or of a SerialForwarder connection."""

    def __init__(self, stats: Stats, forwarder: bool = False) -> None:
        self.rest = b""
        self.count = 0
        self._stats, self._forwarder = stats, forwarder

    @property
    def place(self) -> str:
        return f"packet {self.count}"

    def packets(self, data: bytes) -> Iterator[bytes]:
        """Each starts with its dispatch byte."""
        return self._forwarded(data) if self._forwarder else self._framed(data)

    def messages(self, data: bytes) -> Iterator[Message]:
        return filter(None, map(self.message, self.packets(data)))

    def message(self, packet: bytes) -> Message | None:
        if packet[:1] > b"\0":
            self._stats.pass_over(self.place, "not an active message")
            return None
        if len(packet) >= HEAD:
            _, _, source, length, _, kind = MESSAGE_HEAD.unpack_from(packet)
            if length == len(packet) - HEAD:
                return source, kind, packet[HEAD:]
        self._stats.reject(self.place, "the payload is not as long as its header says")
        return None

    def _framed(self, data: bytes) -> Iterator[bytes]:
        frames = (self.rest + data).split(FLAG)
        self.rest = frames.pop()[: _LONGEST_FRAME + 1]
        for frame in filter(None, frames):
            self.count += 1
            try:
                if not 4 <= len(frame) <= _LONGEST_FRAME:
                    raise InputError("too short or too long for a packet")
                body = unescape(frame) if 0x7D in frame else frame
                if crc_hqx(body[:-2], 0) != body[-2] + 256 * body[-1]:
                    raise InputError("the CRC is wrong")
            except InputError as error:
                self._stats.reject(self.place, error)
                continue
            if body[0] == PACKET:
                yield body[1:-2]
            elif body[0] == PACKET_WITH_ACK:
                yield body[2:-2]
            else:
                self._stats.pass_over(self.place, f"protocol {body[0]:#x} is not TinyOS 2.x data")

    def _forwarded(self, data: bytes) -> Iterator[bytes]:
        data, at = self.rest + data, 0
        while len(data) - at >= 2:
            # It comes again after a reconnection. No active message starts with dispatch 0x20.
            if data.startswith(FORWARDER_GREETING, at):
                at += 2
                continue
            end = at + 1 + data[at]
            if end > len(data):
                break
            self.count += 1
            yield data[at + 1 : end]
            at = end
        self.rest = data[at:]


@dataclass(frozen=True, slots=True)
class Payload:
    """Where the reporter's id and the vector are. None: inferred from the payload's length."""

    id_at: int | None = None  # -1: the id is the message's source address.
    id_bytes: int | None = None
    vector_at: int | None = None

    def resolve(self, size: int, nodes: int) -> tuple[slice, slice]:
        """Their places in the packet. By default the vector ends it, after any 1- or 2-byte id."""
        start = size - nodes if self.vector_at is None else self.vector_at
        if start < 0 or start + nodes > size:
            raise InputError(f"a payload of {size} bytes cannot hold the readings of {nodes} nodes")
        if self.vector_at is None and start > _LONGEST_LEAD:
            raise InputError(
                f"{size} bytes are too many to guess where {nodes} readings lie; set vector_at"
            )
        id_at = self.id_at if self.id_at is not None else 0 if start in (1, 2) else -1
        width = self.id_bytes or (2 if start - id_at == 2 else 1)
        reporter = SOURCE if id_at < 0 else slice(HEAD + id_at, HEAD + id_at + width)
        return reporter, slice(HEAD + start, HEAD + start + nodes)


class TinyosDecoder(Decoder):
    assembler: RoundAssembler | ScanAssembler

    def __init__(
        self,
        nodes: Sequence[str],
        channels: Sequence[int] | None = None,
        *,
        am_type: int | None = None,
        id_at: int | None = None,
        id_bytes: int | None = None,
        vector_at: int | None = None,
        first_id: int | None = None,
        missing: int = NOT_HEARD,
        offset: int | None = None,
        receiver: str | None = None,
        forwarder: bool = False,
    ) -> None:
        super().__init__(nodes)
        _check_range(0, 255, am_type=am_type, vector_at=vector_at)
        _check_range(-1, 255, id_at=id_at)
        _check_range(1, 4, id_bytes=id_bytes)
        _check_range(0, 65_535, first_id=first_id)
        _check_range(-128, 255, missing=missing, offset=offset)
        self.period = SECONDS_PER_REPORT * len(nodes)
        self._framing = Framing(self.stats, forwarder)
        self._payload = Payload(id_at, id_bytes, vector_at)
        self._type, self._missing = am_type, missing & 0xFF
        self._places = {mote: place for place, mote in enumerate(mote_ids(nodes, first_id))}
        self._layouts: dict[bytes, tuple[int, slice, slice]] = {}
        self._to_dbm = None if offset is None else _conversion(offset, self._missing)
        self._waiting: list[Report] = []  # Until their unit is known.
        self._offset = CC2420_OFFSET if offset is None else offset
        self._base = None if receiver is None else node_places(nodes)[receiver]
        kind = RoundAssembler if receiver is None else ScanAssembler
        self.assembler = kind(len(nodes), (0,), self.stats)

    @property
    def buffered(self) -> int:
        return len(self._framing.rest) + len(self._waiting) * len(self.nodes)

    def feed(self, data: bytes, port: int) -> None:
        if isinstance(self.assembler, ScanAssembler):
            self.assembler.add(self._demo_readings(self._framing.messages(data)))
            return
        reports = self._reports(self._framing.packets(data))
        if self._to_dbm is None:
            for report in reports:
                self._waiting.append(report)
                if len(self._waiting) == len(self.nodes):
                    self._settle_unit()
                    break
        self.assembler.add(reports)

    def finish(self) -> None:
        if self._framing.rest:
            self.stats.reject(f"packet {self._framing.count + 1}", "the packet is cut off")
        self._settle_unit()

    def _settle_unit(self) -> None:
        """Raw CC2420 values lie 45 dB above dBm, far enough for one round to tell them apart."""
        if not self._waiting or not isinstance(self.assembler, RoundAssembler):
            return
        heard = [
            _signed(byte)
            for _, _, receiver, readings in self._waiting
            for place, byte in enumerate(readings)
            if byte != self._missing and place != receiver
        ]
        waiting, self._waiting = self._waiting, []
        if heard:
            raw = (min(heard) + max(heard)) / 2 > _RAW_ABOVE
            self._to_dbm = _conversion(CC2420_OFFSET if raw else 0, self._missing)
        table = self._to_dbm or bytes([NOT_HEARD]) * 256
        self.assembler.add((*report[:3], report[3].translate(table)) for report in waiting)

    def _reports(self, packets: Iterable[bytes]) -> Iterator[Report]:
        now, stats, layouts, places = self.now or 0.0, self.stats, self._layouts, self._places
        from_bytes = int.from_bytes  # Looked up once: this loop sets the pace of an import.
        for packet in packets:
            layout = layouts.get(packet[:HEAD])
            if layout is None or layout[0] != len(packet):
                layout = self._examine(packet)
                if layout is None:
                    continue
            _, id_at, vector_at = layout
            mote = from_bytes(packet[id_at])
            if mote in places:
                stats.good += 1
                yield now, 0, places[mote], packet[vector_at].translate(self._to_dbm)
            else:
                stats.reject(self._framing.place, f"unknown node {mote}")

    def _examine(self, packet: bytes) -> tuple[int, slice, slice] | None:
        """A packet's size and the places of its id and vector, kept for others with its header."""
        if (message := self._framing.message(packet)) is None:
            return None
        _, kind, payload = message
        if kind != self._type and (self._type is not None or kind == PRINTF_TYPE):
            self.stats.pass_over(self._framing.place, f"AM type {kind} holds no readings")
            return None
        try:
            layout = len(packet), *self._payload.resolve(len(payload), len(self.nodes))
        except InputError as error:
            self.stats.reject(self._framing.place, error)
            return None
        if len(self._layouts) < _KNOWN_HEADS:
            self._layouts[packet[:HEAD]] = layout
        return layout

    def _demo_readings(self, messages: Iterable[Message]) -> Iterator[LinkReading]:
        """RssiDemo: the base station says how strongly it heard each sender."""
        row = (self._base or 0) * len(self.nodes)
        for source, kind, payload in messages:
            dbm = int.from_bytes(payload, signed=True) + self._offset
            if kind != (self._type or RSSI_DEMO_TYPE) or source not in self._places:
                self.stats.pass_over(self._framing.place, f"AM type {kind} from node {source}")
            elif len(payload) != 2 or not -128 <= dbm < NOT_HEARD:
                self.stats.reject(self._framing.place, "the payload is not one 16-bit reading")
            else:
                self.stats.good += 1
                yield self.arrival(), row + self._places[source], dbm & 0xFF


def mote_ids(nodes: Sequence[str], first_id: int | None = None) -> list[int]:
    """Each node's number on the air: its id if all ids are numbers, or else its place from 1."""
    keys = [node_key(node) for node in nodes]
    if first_id is None and all(key.isdecimal() and len(key) < 6 for key in keys):
        return [int(key) for key in keys]
    first = 1 if first_id is None else first_id
    return list(range(first, first + len(nodes)))


def _check_range(lowest: int, highest: int, **options: int | None) -> None:
    for name, value in options.items():
        if value is not None and value not in range(lowest, highest + 1):
            raise InputError(f"{name} is a whole number from {lowest} to {highest}, not {value!r}")


def _signed(byte: int) -> int:
    return byte - 256 * (byte > 127)


def _conversion(offset: int, missing: int) -> bytes:
    """A table for ``bytes.translate`` from the payload's bytes to ours."""
    dbm = [min(max(_signed(byte) + offset, -128), NOT_HEARD - 1) for byte in range(256)]
    dbm[missing] = NOT_HEARD
    return bytes(value & 0xFF for value in dbm)
