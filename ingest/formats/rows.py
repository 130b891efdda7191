"""``rows``: a receiver's id, its N readings, and the time of day."""

from collections import Counter
from collections.abc import Iterable, Sequence

from locator.engine.errors import InputError

from . import fields
from .lines import LineDecoder
from .rounds import Report, RoundAssembler

DAY = 86_400
_COUNTED_STRANGERS = 256


class RowsDecoder(LineDecoder[Report]):
    assembler: RoundAssembler

    def __init__(self, nodes: Sequence[str], channels: Sequence[int] | None = None) -> None:
        super().__init__(nodes)
        self.assembler = RoundAssembler(len(nodes), (0,), self.stats)
        self.strangers: Counter[str] = Counter()
        self._clock_at = len(nodes) + 1
        self._places = fields.node_places(nodes)
        self._reading = fields.Memo(fields.reading_or_zero).__getitem__
        self._hours = fields.Memo(lambda text: 3600 * fields.whole(text, "the hour", 0, 24))
        self._minutes = fields.Memo(lambda text: 60 * fields.whole(text, "the minute", 0, 59))
        self._seconds = fields.Memo(_second)
        self._milliseconds = fields.Memo(lambda text: fields.whole(text, "the millisecond", 0, 999))
        self._width = 0  # Of the lines so far: a shorter one is cut off, though it may parse.
        self._time: float | None = None

    def parse(self, line: str) -> Report:
        line = line.rstrip(fields.LINE_END)
        row = line.split(self.separator)
        if len(row) != self._width:
            row = self._split_anew(line)
        clock_at = self._clock_at
        readings = bytes(map(self._reading, row[1:clock_at]))
        receiver = self._places[row[0]]
        time = self._read_clock(row[clock_at:]) if len(row) > clock_at else self.now or 0.0
        self._width = len(row)
        return time, 0, receiver, readings

    def _split_anew(self, line: str) -> list[str]:
        separator = fields.separator_of(line)
        row = fields.split(line, separator)
        widths = [self._clock_at + 3, self._clock_at + 4]
        if self.now is not None:  # A live source needs no clock.
            widths.append(self._clock_at)
        if len(row) < self._width or len(row) not in widths:
            expected = self._width or f"{widths[0]} or {widths[1]}"
            raise InputError(
                f"{len(row)} columns where {len(self.nodes)} nodes need {expected} "
                "(id, a reading for each node, time of day)"
            )
        self.separator = separator
        return row

    def _read_clock(self, clock: list[str]) -> float:
        time = self._hours[clock[0]] + self._minutes[clock[1]] + self._seconds[clock[2]]
        if len(clock) > 3:
            time = (time * 1000 + self._milliseconds[clock[3]]) / 1000
        if self._time is not None and self._time - time > DAY / 2:
            time += DAY * round((self._time - time) / DAY)
        self._time = time
        return time

    def assemble(self, records: Iterable[Report]) -> None:
        self.assembler.add(records)

    def reject(self, place: str, cause: object) -> None:
        super().reject(place, cause)
        if isinstance(cause, fields.UnknownNodeError) and len(self.strangers) < _COUNTED_STRANGERS:
            self.strangers[str(cause)] += 1
            self.stats.first_foreign = self.stats.first_foreign or f"{place}: {cause}"


def _second(text: str) -> float:
    value = fields.number(text, "the second")
    if not 0 <= value < 61:
        raise InputError(f"the second is {fields.shown(text)}, not from 0 to 60")
    return value
