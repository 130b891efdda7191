"""``multispin``: the records of a multi-Spin listener (CC2531), and their Leiden variant."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD

from .decoder import Decoder
from .rounds import Report, RoundAssembler

SUFFIX = b"\xef\xbe"
CHANNELS = range(11, 27)
SLOT_SECONDS = 0.003584
SPARE_SLOTS = 3
VARIANTS = ("span", "leiden")
MOST_SLOTS = 255
_CONFIRMING_RECORDS = 4
_KEPT_WHILE_SEARCHING = (_CONFIRMING_RECORDS + 2) * (2 * MOST_SLOTS + 6)


class Layout(NamedTuple):
    """``slots`` is the node count compiled into the firmware, which may exceed the site's."""

    slots: int
    variant: str

    @property
    def size(self) -> int:
        return self.slots + 7 if self.variant == "span" else 2 * self.slots + 6

    def pattern(self) -> re.Pattern[bytes]:
        """Matches a run of records by all that is known of them: the suffix occurs inside too."""
        before, after = self._around_channel
        record = rb"..[\x01-\x%02x].{%d}[\x0b-\x1a].{%d}" % (self.slots, before, after)
        return re.compile(b"(?:%b%b)++" % (record, SUFFIX), re.DOTALL)

    def unpacker(self, nodes: int) -> struct.Struct:
        """Gives a record's reporter, its readings of the first ``nodes`` nodes, and its channel."""
        (before, after), kept = self._around_channel, min(nodes, self.slots)
        return struct.Struct(f"2xB{kept}s{before - kept}xB{after + len(SUFFIX)}x")

    @property
    def _around_channel(self) -> tuple[int, int]:
        """The bytes between the reporter and the channel, and between that and the suffix."""
        return (self.slots, 1) if self.variant == "span" else (2 * self.slots, 0)

    def fits(self, record: bytes) -> bool:
        channel = record[-4 if self.variant == "span" else -3]
        return (
            record.endswith(SUFFIX)
            and channel in CHANNELS
            and 1 <= record[2] <= self.slots
            and record[2 + record[2]] == NOT_HEARD
        )


def find_layout(data: bytes, variants: Sequence[str] = VARIANTS) -> Layout | None:
    """The layout of the first few records in a row that have the same one."""
    end = data.find(SUFFIX)
    while end >= 0 and (following := data.find(SUFFIX, end + 2)) >= 0:
        size, start = following - end, end + 2
        stop = start + size * _CONFIRMING_RECORDS
        for layout in Layout(size - 7, "span"), Layout((size - 6) // 2, "leiden"):
            possible = layout.variant in variants and 2 <= layout.slots <= MOST_SLOTS
            if possible and layout.size == size and stop <= len(data):
                records = (data[at : at + size] for at in range(start, stop, size))
                if all(map(layout.fits, records)):
                    return layout
        end = following
    return None


class MultispinDecoder(Decoder):
    assembler: RoundAssembler

    def __init__(
        self,
        nodes: Sequence[str],
        channels: Sequence[int] | None = None,
        *,
        variant: str | None = None,
        slots: int | None = None,
    ) -> None:
        super().__init__(nodes)
        if any(channel not in CHANNELS for channel in channels or ()):
            raise InputError(f"multispin hops over channels 11 to 26, not {list(channels or ())}")
        if variant not in (None, *VARIANTS):
            raise InputError(f"the variant is {' or '.join(VARIANTS)}, not {variant!r}")
        if slots is not None and slots not in range(2, MOST_SLOTS + 1):
            raise InputError(f"slots is from 2 to {MOST_SLOTS}, not {slots}")
        self.assembler = RoundAssembler(len(nodes), channels, self.stats)
        self._variants = VARIANTS if variant is None else (variant,)
        self._rest = b""
        self._offset = 0  # Of the rest, in the whole stream.
        self._explained = 0  # The offset up to which bytes were records or counted as garbage.
        self._layout: Layout | None = None
        if slots is not None:
            self._use(Layout(slots, self._variants[0]))

    def _use(self, layout: Layout) -> None:
        self._layout, self._pattern = layout, layout.pattern()
        self._unpack = layout.unpacker(len(self.nodes)).iter_unpack

    @property
    def period(self) -> float:  # type: ignore[override]
        slots = self._layout.slots if self._layout else len(self.nodes)
        return len(self.assembler.channels) * (slots + SPARE_SLOTS) * SLOT_SECONDS

    @property
    def buffered(self) -> int:
        return len(self._rest)

    def feed(self, data: bytes, port: int) -> None:
        self._rest += data
        if self._layout is None:
            layout = find_layout(self._rest, self._variants) if SUFFIX[1] in data else None
            if layout is None:
                self._keep(_KEPT_WHILE_SEARCHING)
                return
            self._use(layout)
        assert self._layout is not None
        if len(self._rest) >= self._layout.size:
            self.assembler.add(self._reports(self._layout))
            unexplained = self._offset + len(self._rest) - self._explained
            self._keep(min(self._layout.size - 1, unexplained))

    def _keep(self, count: int) -> None:
        dropped = max(len(self._rest) - count, 0)
        self._rest, self._offset = self._rest[dropped:], self._offset + dropped
        if self._offset - self._explained > _KEPT_WHILE_SEARCHING:
            self._count_garbage(self._offset)

    def _count_garbage(self, stop: int) -> None:
        """Each record's worth of garbage counts as one bad record."""
        size = self._layout.size if self._layout else len(self.nodes) + 7
        count = stop - self._explained
        self.stats.reject(f"byte {self._explained}", f"{count} bytes that are no record")
        self.stats.bad += (count - 1) // size
        self._explained = stop

    def _reports(self, layout: Layout) -> Iterator[Report]:
        now, count = self.now or 0.0, len(self.nodes)
        padding = bytes([NOT_HEARD]) * max(count - layout.slots, 0)
        for run in self._pattern.finditer(self._rest):
            start = self._offset + run.start()
            if start != self._explained:
                self._count_garbage(start)
            self._explained = self._offset + run.end()
            self.stats.good += len(run[0]) // layout.size
            for reporter, readings, channel in self._unpack(run[0]):
                if reporter <= count:
                    yield now, channel, reporter - 1, readings + padding
                else:
                    self.stats.good -= 1
                    self.stats.pass_over(f"from byte {start}", f"unknown node {reporter}")

    def finish(self) -> None:
        if self._layout is None:  # Too few records to tell: expect the site's own node count.
            layouts = [Layout(len(self.nodes), variant) for variant in self._variants]
            self._use(min(layouts, key=lambda layout: len(layout.pattern().sub(b"", self._rest))))
            self.feed(b"", 0)
        if (end := self._offset + len(self._rest)) > self._explained:
            self._count_garbage(end)
