"""``csv``: one reading a line, under the header ``time,tx,rx,rss`` with an optional ``channel``."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import add

from locator.engine.errors import InputError

from . import fields
from .lines import LineDecoder
from .scans import LinkReading, ScanAssembler
from .tables import Header, find_header

REQUIRED, OPTIONAL = ("tx", "rx", "rss"), ("time", "channel")
# A port is usually opened after its header has gone by, so these are known by their width.
HEADERLESS = {3: "tx,rx,rss", 4: "time,tx,rx,rss", 5: "time,tx,rx,rss,channel"}
MAX_CHANNEL_NUMBER = 65_535
_INCOMPLETE = re.compile(r"(-\d)?")  # A cut "-65" would otherwise pass for -6 dBm.


class UnknownReceiverError(fields.UnknownNodeError):
    """Unlike an unknown transmitter, this is no neighbour's radio."""


class CsvDecoder(LineDecoder[LinkReading]):
    assembler: ScanAssembler
    by_column = True

    def __init__(self, nodes: Sequence[str], channels: Sequence[int] | None = None) -> None:
        super().__init__(nodes)
        self.assembler = ScanAssembler(len(nodes), channels, self.stats)
        self._only_channel = channels[0] if channels else 0
        self._transmitters = fields.node_places(nodes)
        self._receivers = fields.Memo(self._row)
        self._readings = fields.Memo(fields.reading)
        self._planes = fields.Memo(self._plane)
        self._header: Header | None = None
        self._timeless = False

    def _row(self, text: str) -> int:
        try:
            return self._transmitters[text] * len(self.nodes)
        except fields.UnknownNodeError as error:
            raise UnknownReceiverError(str(error)) from None

    def _plane(self, text: str) -> int:
        text = text.strip(fields.PADDING) or str(self._only_channel)
        return self.assembler.plane(fields.whole(text, "the channel", 0, MAX_CHANNEL_NUMBER))

    def _use(self, header: Header) -> None:
        if "time" not in header.columns and self.now is None:
            self._timeless = True
            raise InputError("the header has no time column")
        self._header, self.width, self.separator = header, header.width, header.separator
        self._columns = header.columns

    def parse(self, line: str) -> LinkReading | None:
        row = line.split(self.separator)
        if self.width and len(row) == self.width and '"' not in line:
            try:
                return self._read(row)
            except fields.UnknownNodeError:
                raise
            except InputError:
                pass  # It may be a header; if not, the error comes again.
        return self._parse_carefully(line)

    def _read(self, row: list[str]) -> LinkReading:
        ends_in_use = self.unfinished and len(row) - 1 in self._columns.values()
        if ends_in_use and _INCOMPLETE.fullmatch(row[-1].strip()):
            raise InputError("its last value is incomplete")
        (reading,) = self.read_cells(row, len(row))
        return reading

    def read_cells(self, cells: list[str], width: int) -> Iterable[LinkReading]:
        column = {name: cells[at::width] for name, at in self._columns.items()}
        values = list(map(self._readings.__getitem__, column["rss"]))
        if "time" in column:
            times = _times(column["time"])
        else:
            times = list(map(self.arrival, range(len(values))))
        transmitters = map(self._transmitters.__getitem__, column["tx"])
        links = list(map(add, transmitters, map(self._receivers.__getitem__, column["rx"])))
        if "channel" in column:
            links = list(map(add, links, map(self._planes.__getitem__, column["channel"])))
        else:
            self.assembler.plane(self._only_channel)
        return zip(times, links, values, strict=True)

    def _parse_carefully(self, line: str) -> LinkReading | None:
        if header := find_header(line, REQUIRED, OPTIONAL):
            self._use(header)
            return None
        if self._header is None:
            if self.now is None:
                raise InputError("no header with the columns time, tx, rx, rss comes before it")
            return self._parse_headerless(line)
        row = fields.split(line, self.separator)
        if len(row) <= max(self._header.columns.values()) or any(row[self.width :]):
            raise InputError(f"{len(row)} columns where the header has {self.width}")
        return self._read(row)

    def _parse_headerless(self, line: str) -> LinkReading:
        """The width is believed once the first, perhaps partial, line is past."""
        row = line.split(",")
        header = find_header(HEADERLESS.get(len(row), ""), REQUIRED, OPTIONAL)
        if header is None:
            raise InputError(f"{len(row)} columns and no header; expected tx,rx,rss")
        self._use(header)
        self._header, self.width = None, 0
        reading = self._read(row)
        if self.started:
            self._use(header)
        return reading

    def assemble(self, records: Iterable[LinkReading]) -> None:
        self.assembler.add(records)

    def is_remark(self, line: str) -> bool:
        title = self._header is None and not self._timeless and super().is_remark(line)
        return title or line.startswith(fields.COMMENTS)

    def reject(self, place: str, cause: object) -> None:
        if isinstance(cause, UnknownReceiverError):
            self.stats.count_stranger(place, cause)
        if isinstance(cause, fields.UnknownNodeError):  # A scan lists the neighbours' radios too.
            self.stats.pass_over(place, cause)
        else:
            super().reject(place, cause)


def _times(stamps: list[str]) -> list[float]:
    """Times that repeat are looked up; plain numbers that do not are converted all at once."""
    if stamps[:1] != stamps[1:2]:
        with suppress(ValueError):
            times = list(map(float, stamps))
            if math.hypot(*times) < fields.LATEST_TIME:  # Which neither NaN nor infinity is.
                return times
    return list(map(fields.Memo(fields.seconds).__getitem__, stamps))
