"""``links``: a whole round on each line, then its time."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, MAX_NODES, NOT_HEARD

from . import fields
from .decoder import RawFrame, shift_channels
from .lines import LineDecoder
from .reciprocity import DECISIVE, LEAST_PAIRS, asymmetry, is_misread

UNIX_SECONDS = (1e9, 1e11)  # From the year 2001; a time outside this is in milliseconds.
# What our own files start with. Their readings are under their true channels already.
HEADER = "# channels {channels} / time in {unit}"
_HEADER = re.compile(r'"?# channels ((?:[0-9]{1,5} ){1,32})/ time in (seconds|milliseconds)')


class WholeRounds:
    """The assembler of a format whose records are frames already."""

    complete = False

    def __init__(self, nodes: int) -> None:
        self.frames: list[RawFrame] = []
        self.channels: tuple[int, ...] = ()
        self.as_reported = False  # Whether the previous-channel rule is still to be applied.
        # Held until a second line is as wide: cut off at a channel's end, it would pass for whole.
        self.first: list[RawFrame] = []
        self._nodes = nodes

    def flush(self) -> None:
        self.frames.extend(self.first)
        self.first = []

    def readings(self, frames: Sequence[RawFrame]) -> NDArray[np.int8]:
        columns = np.frombuffer(b"".join([readings for _, readings in frames]), np.int8)
        matrices = _matrices(columns, (len(frames), len(self.channels)), self._nodes)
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
        self._in_seconds = self._is_ours = False

    def parse(self, line: str) -> RawFrame | None:
        line = line.rstrip(fields.LINE_END)
        if not self.width:
            return self._parse_first(line)
        row = line.split(self.separator)
        if len(row) > self.width and self.assembler.first:
            return self._parse_first(line)
        if len(row) != self.width:
            raise InputError(f"{len(row)} columns where the other lines have {self.width}")
        frame = self._time(row.pop()), bytes(map(self._reading, row))
        if self.assembler.first:
            self.assembler.flush()
        return frame

    def _parse_first(self, line: str) -> RawFrame | None:
        """The first whole line settles the separator, the channels and the clock's unit."""
        if not self.width and (header := _HEADER.match(line)):
            self._named = tuple(dict.fromkeys(map(int, header[1].split())))
            self._in_seconds, self._is_ours = header[2] == "seconds", True
            return None
        separator = fields.separator_of(line.rpartition(" ")[0] or line)
        row = line.split(separator)
        count, spare = divmod(len(row) - 1, self._links)
        if spare or not 0 < count <= MAX_CHANNELS or count != (len(self._named) or count):
            raise InputError(
                f"{len(row)} columns where {len(self.nodes)} nodes need {self._links} "
                "for each channel, and a time"
            )
        readings, rounds = bytes(map(self._reading, row[:-1])), self.assembler
        if not self._is_ours:
            _check_node_count(np.frombuffer(readings, np.int8), len(self.nodes))
            stamp = fields.number(row[-1], "the time")
            self._in_seconds = UNIX_SECONDS[0] <= stamp < UNIX_SECONDS[1]
        frame = self._time(row[-1]), readings
        if rounds.first:
            self.stats.good -= 1
            self.stats.reject("the first line", "it is cut off")
        self.separator, self.width = separator, len(row)
        rounds.channels, rounds.as_reported = self._named or tuple(range(count)), False
        if not self._is_ours:
            rounds.as_reported = _needs_rule(rounds.readings([frame])[0], not self._in_seconds)
        rounds.first, self.started = [frame], True
        self.stats.good += 1
        return None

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
        for frame in records:
            self.assembler.frames.append(frame)


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text.replace(",", "."))
    except ArithmeticError:
        raise InputError(f"the time is {fields.shown(text)}, not a number") from None


def _matrices(columns: NDArray[np.int8], shape: tuple[int, ...], nodes: int) -> NDArray[np.int8]:
    """Columns run by transmitter, then receiver, and leave out a node's own entry."""
    by_transmitter = np.full((*shape, nodes, nodes), NOT_HEARD, np.int8)
    by_transmitter[..., ~np.eye(nodes, dtype=bool)] = columns.reshape(*shape, nodes * (nodes - 1))
    return np.ascontiguousarray(by_transmitter.swapaxes(-1, -2))


def _check_node_count(columns: NDArray[np.int8], nodes: int) -> None:
    """A width may fit several meshes: 10 nodes on 8 channels are as wide as 9 nodes on 10."""
    if np.count_nonzero(columns != NOT_HEARD) < 8 * LEAST_PAIRS:
        return
    gaps = {}
    for count in range(nodes // 2 + 1, MAX_NODES + 1):
        channels, spare = divmod(len(columns), count * (count - 1))
        if not spare and channels <= MAX_CHANNELS:
            rss = _matrices(columns, (channels,), count)
            gaps[count] = min(asymmetry(rss), asymmetry(shift_channels(rss, -1)))
    best = min(gaps, key=gaps.__getitem__)
    if is_misread(gaps[nodes], gaps[best]):
        raise InputError(f"the columns are those of {best} nodes, but the site has {nodes}")


def _needs_rule(rss: NDArray[np.int8], expected: bool) -> bool:
    """Whether a (C, N, N) frame files readings under the channel on which they were reported.

    Of the two known writers, the one that counts milliseconds does and the other does not, which
    gives ``expected``. Only clear evidence overturns that, so all of a site's files are treated
    alike.
    """
    as_written, moved = asymmetry(rss), asymmetry(shift_channels(rss, -1))
    return moved <= DECISIVE * as_written if expected else DECISIVE * moved < as_written
