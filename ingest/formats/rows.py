"""``rows``: a receiver's id, its N readings, and the time of day."""

import math
from collections.abc import Iterable, Sequence
from itertools import repeat

from locator.engine.errors import InputError

from . import fields
from .lines import LineDecoder
from .rounds import Report, RoundAssembler

DAY = 86_400
_LEAP = 10_000  # Milliseconds.


class RowsDecoder(LineDecoder[Report]):
    assembler: RoundAssembler
    by_column = True

    def __init__(self, nodes: Sequence[str], channels: Sequence[int] | None = None) -> None:
        super().__init__(nodes)
        self.assembler = RoundAssembler(len(nodes), (0,), self.stats)
        self._clock_at = len(nodes) + 1
        self._places = fields.node_places(nodes)
        self._reading = fields.Memo(fields.reading_or_zero).__getitem__
        self._units: list[fields.Memo[float]] = [  # Each gives milliseconds.
            fields.Memo(lambda text: 3_600_000 * fields.whole(text, "the hour", 0, 24)),
            fields.Memo(lambda text: 60_000 * fields.whole(text, "the minute", 0, 59)),
            fields.Memo(lambda text: round(1000 * _second(text))),
            fields.Memo(lambda text: fields.whole(text, "the millisecond", 0, 999)),
        ]
        self._latest = 0.0
        self._before_leap = -math.inf

    def parse(self, line: str) -> Report:
        line = line.rstrip(fields.LINE_END)
        row = line.split(self.separator)
        if len(row) != self.width:
            row = self._split_anew(line)
        (report,) = self.read_cells(row[:], len(row))
        self.width = len(row)
        return report

    def read_cells(self, cells: list[str], width: int) -> Iterable[Report]:
        count = len(self.nodes)
        ids = cells[::width]
        clock = [cells[column::width] for column in range(count + 1, width)]
        for left in range(width, count + 1, -1):
            del cells[left - 1 :: left]
        del cells[:: count + 1]
        data = bytes(map(self._reading, cells))
        receivers = list(map(self._places.__getitem__, ids))
        try:
            times = self._read_clock(*clock) if clock else repeat(self.now or 0.0)
        except InputError as error:
            # With a node more or less, a line with milliseconds is as wide as one without.
            doubt = "" if self.width else f", if there are {count} nodes as the site says"
            raise InputError(f"{error}{doubt}") from None
        vectors = [data[start : start + count] for start in range(0, len(data), count)]
        return zip(times, repeat(0), receivers, vectors)

    def _split_anew(self, line: str) -> list[str]:
        separator = fields.separator_of(line)
        row = fields.split(line, separator)
        widths = [self._clock_at + 3, self._clock_at + 4]
        if self.now is not None:  # A live source needs no clock.
            widths.append(self._clock_at)
        if len(row) not in widths or (len(row) < self.width and not self.persists(len(row))):
            expected = self.width or f"{widths[0]} or {widths[1]}"
            raise InputError(
                f"{len(row)} columns where {len(self.nodes)} nodes need {expected} "
                "(id, a reading for each node, time of day)"
            )
        self.separator = separator
        return row

    def _read_clock(self, *columns: list[str]) -> list[float]:
        """Seconds since the first line's midnight."""
        parts = [
            map(unit.__getitem__, texts) for unit, texts in zip(self._units, columns, strict=False)
        ]
        totals: list[float] = list(map(sum, zip(*parts, strict=True)))
        before, times = self._latest, []
        for milliseconds in totals:
            if before - milliseconds > DAY * 500:
                milliseconds += DAY * 1000 * round((before - milliseconds) / (DAY * 1000))
            if milliseconds - before > _LEAP and before:
                # Coming back from one garbled hour, the clock only seems to pass midnight.
                if 0 <= milliseconds - DAY * 1000 - self._before_leap < _LEAP:
                    milliseconds -= DAY * 1000
                self._before_leap = before
            before = milliseconds
            times.append(milliseconds / 1000)
        self._latest = before
        return times

    def assemble(self, records: Iterable[Report]) -> None:
        self.assembler.add(records)

    def reject(self, place: str, cause: object) -> None:
        super().reject(place, cause)
        if isinstance(cause, fields.UnknownNodeError):
            self.stats.count_stranger(place, cause)


def _second(text: str) -> float:
    value = fields.number(text, "the second")
    if not 0 <= value < 61:
        raise InputError(f"the second is {fields.shown(text)}, not from 0 to 60")
    return value
