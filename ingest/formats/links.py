"""``links``: a whole round on each line, then its time."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, NOT_HEARD, to_dbm

from . import fields
from .decoder import RawFrame, shift_channels
from .lines import LineDecoder

UNIX_SECONDS = (1e9, 1e11)  # From the year 2001; a time outside this is in milliseconds.
# What our own files start with. Their readings are under their true channels already.
HEADER = "# channels {channels} / time in {unit}"
_HEADER = re.compile(r'"?# channels ((?:\d{1,5} )+)/ time in (seconds|milliseconds)')
_DECISIVE = 2.0


class WholeRounds:
    """The assembler of a format whose records are frames already."""

    complete = False

    def __init__(self, nodes: int) -> None:
        self.frames: list[RawFrame] = []
        self.channels: tuple[int, ...] = ()
        self.as_reported = False  # Whether the previous-channel rule is still to be applied.
        self._nodes = nodes
        transmitters, receivers = np.nonzero(~np.eye(nodes, dtype=bool))
        self._places = receivers * nodes + transmitters

    def flush(self) -> None:
        pass

    def readings(self, frames: Sequence[RawFrame]) -> NDArray[np.int8]:
        columns = np.frombuffer(b"".join([readings for _, readings in frames]), np.int8)
        shape = len(frames), len(self.channels)
        rss = np.full((*shape, self._nodes**2), NOT_HEARD, np.int8)
        rss[:, :, self._places] = columns.reshape(*shape, len(self._places))
        matrices = rss.reshape(*shape, self._nodes, self._nodes)
        return shift_channels(matrices, -1) if self.as_reported else matrices


class LinksDecoder(LineDecoder[RawFrame]):
    assembler: WholeRounds

    def __init__(self, nodes: Sequence[str], channels: Sequence[int] | None = None) -> None:
        self._links = len(nodes) * (len(nodes) - 1)
        self.longest_line = 1024 + 8 * MAX_CHANNELS * self._links
        super().__init__(nodes)
        self.assembler = WholeRounds(len(nodes))
        self._named = tuple(channels or ())
        self._reading = fields.Memo(fields.reading).__getitem__
        self._in_seconds: bool | None = None
        self._width = 0

    def parse(self, line: str) -> RawFrame | None:
        line = line.rstrip(fields.LINE_END)
        if not self._width:
            return self._parse_first(line)
        row = line.split(self.separator)
        if len(row) != self._width:
            raise InputError(f"{len(row)} columns where the other lines have {self._width}")
        return self._time(row.pop()), bytes(map(self._reading, row))

    def _parse_first(self, line: str) -> RawFrame | None:
        """The first whole line settles the separator, the channels and the clock's unit."""
        if header := _HEADER.match(line):
            self._named = tuple(dict.fromkeys(map(int, header[1].split())))
            self._in_seconds = header[2] == "seconds"
            return None
        separator = fields.separator_of(line.rpartition(" ")[0] or line)
        row = line.split(separator)
        count, spare = divmod(len(row) - 1, self._links)
        if spare or not 0 < count <= MAX_CHANNELS or count != (len(self._named) or count):
            raise InputError(
                f"{len(row)} columns where {len(self.nodes)} nodes need {self._links} "
                "for each channel, and a time"
            )
        readings = bytes(map(self._reading, row[:-1]))
        stamp = fields.number(row[-1], "the time")
        self.separator, self._width = separator, len(row)
        self.assembler.channels = self._named or tuple(range(count))
        if self._in_seconds is None:
            self._in_seconds = UNIX_SECONDS[0] <= stamp < UNIX_SECONDS[1]
            rss = self.assembler.readings([(0.0, readings)])[0]
            self.assembler.as_reported = _needs_rule(rss, expected=not self._in_seconds)
        return self._time(row[-1]), readings

    def _time(self, text: str) -> float:
        value = fields.number(text, "the time")
        if not self._in_seconds:
            # Moving the decimal point, unlike dividing, gives back exactly the time written.
            plain = text.strip(fields.PADDING)
            value = value / 1000 if plain.isdigit() else float(_decimal(plain).scaleb(-3))
        if abs(value) >= fields.LATEST_TIME:
            raise InputError(f"the time {fields.shown(text)} is too large")
        return value

    def assemble(self, records: Iterable[RawFrame]) -> None:
        self.assembler.frames.extend(records)


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text.replace(",", "."))
    except ArithmeticError:
        raise InputError(f"the time is {fields.shown(text)}, not a number") from None


def _needs_rule(rss: NDArray[np.int8], expected: bool) -> bool:
    """Whether a (C, N, N) frame files readings under the channel on which they were reported.

    Of the two known writers, the one that counts milliseconds does and the other does not, which
    gives ``expected``. Only clear evidence overturns that, so all of a site's files are treated
    alike: under its true channel a link reads three to six times more alike in both directions.
    """
    as_written, moved = _asymmetry(rss), _asymmetry(shift_channels(rss, -1))
    return moved <= _DECISIVE * as_written if expected else _DECISIVE * moved < as_written


def _asymmetry(rss: NDArray[np.int8]) -> float:
    dbm = to_dbm(rss)
    gaps = np.abs(dbm - dbm.swapaxes(1, 2))
    return float(np.nansum(gaps) / max(np.isfinite(gaps).sum(), 1))
