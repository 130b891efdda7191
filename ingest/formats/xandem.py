"""``xandem``: the lines that a Xandem gateway's ``gateway -l`` prints, in either layout."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS

from . import fields
from .lines import LineDecoder
from .rounds import Report, RoundAssembler


class Layout(NamedTuple):
    """Columns, from 0. The time is last."""

    channel: int
    receiver: int
    readings: int


OLD = Layout(channel=6, receiver=7, readings=11)
NEW = Layout(channel=2, receiver=4, readings=7)
OLD_MARK = "z_score"
_OLD_OTHER_COLUMNS = 13
_MOST_COMMAS_IN_LOG_TEXT = 8


class XandemDecoder(LineDecoder[Report]):
    assembler: RoundAssembler

    def __init__(self, nodes: Sequence[str], channels: Sequence[int] | None = None) -> None:
        super().__init__(nodes)
        self.assembler = RoundAssembler(len(nodes), channels, self.stats)
        # Lines give a channel's place in the hop list, and a receiver's place counted from 1.
        labels = tuple(channels or range(MAX_CHANNELS))
        self._channels = fields.Memo(
            lambda text: labels[fields.whole(text, "the channel index", 0, len(labels) - 1)]
        )
        self._receivers = fields.Memo(
            lambda text: fields.whole(text, "the receiver's node number", 1, len(nodes)) - 1
        )
        self._reading = fields.Memo(fields.reading).__getitem__
        self._layout = OLD

    def parse(self, line: str) -> Report:
        line = line.rstrip(fields.LINE_END)
        row = line.split(self.separator)
        if len(row) != self.width:
            row = self._split_anew(line)
        channel, receiver, first = self._layout
        readings = bytes(map(self._reading, row[first : first + len(self.nodes)]))
        time = fields.seconds(row[-1])
        report = time, self._channels[row[channel]], self._receivers[row[receiver]], readings
        self.width = len(row)
        return report

    def _split_anew(self, line: str) -> list[str]:
        separator = fields.separator_of(line)
        row, count = line.split(separator), len(self.nodes)
        old = any("alarm" in field.lower() for field in row[:4])
        needed = _OLD_OTHER_COLUMNS + count if old else NEW.readings + count + 1
        if len(row) < needed or (old and len(row) != needed):
            raise InputError(f"{len(row)} columns where {count} nodes need {self.width or needed}")
        if self.width and not old and not self.persists(len(row)):
            raise InputError(f"{len(row)} columns where the other lines have {self.width}")
        self.separator, self._layout = separator, OLD if old else NEW
        return row

    def assemble(self, records: Iterable[Report]) -> None:
        self.assembler.add(records)

    def is_remark(self, line: str) -> bool:
        """The gateway's own log shares the output."""
        is_log = line.count(",") <= _MOST_COMMAS_IN_LOG_TEXT and OLD_MARK not in line
        return is_log and "\ufffd" not in line and (not self.started or line[:10].count("-") == 2)
