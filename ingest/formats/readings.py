"""``csv``: one reading a line, under the header ``time,tx,rx,rss`` with an optional ``channel``."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from locator.engine.errors import InputError

from . import fields
from .lines import LineDecoder
from .scans import LinkReading, ScanAssembler
from .tables import Header, find_header

REQUIRED, OPTIONAL = ("tx", "rx", "rss"), ("time", "channel")
# A port is usually opened after its header has gone by, so these are known by their width.
HEADERLESS = {3: "tx,rx,rss", 4: "time,tx,rx,rss", 5: "time,tx,rx,rss,channel"}
MAX_CHANNEL_NUMBER = 65_535


class CsvDecoder(LineDecoder[LinkReading]):
    assembler: ScanAssembler

    def __init__(self, nodes: Sequence[str], channels: Sequence[int] | None = None) -> None:
        super().__init__(nodes)
        self.assembler = ScanAssembler(len(nodes), channels, self.stats)
        self._only_channel = str(channels[0] if channels else 0)
        self._transmitters = places = fields.node_places(nodes)
        self._receivers = fields.Memo(lambda text: places[text] * len(nodes))
        self._readings = fields.Memo(fields.reading)
        self._planes = fields.Memo(self._plane)
        self._header: Header | None = None
        self._width = 0
        self._stamp: str | None = None
        self._time = 0.0

    def _plane(self, text: str) -> int:
        return self.assembler.plane(fields.whole(text, "the channel", 0, MAX_CHANNEL_NUMBER))

    def _use(self, header: Header) -> None:
        if "time" not in header.columns and self.now is None:
            raise InputError("the header has no time column")
        self._header, self._width, self.separator = header, header.width, header.separator
        self._pick = itemgetter(*(header.columns[name] for name in REQUIRED))
        self._time_at, self._channel_at = (header.columns.get(name, -1) for name in OPTIONAL)

    def parse(self, line: str) -> LinkReading | None:
        row = line.split(self.separator)
        if len(row) == self._width:
            try:
                return self._read(row)
            except InputError:
                pass  # It may be quoted, or a header; if not, the error comes again.
        return self._parse_carefully(line)

    def _read(self, row: list[str]) -> LinkReading:
        transmitter, receiver, reading = self._pick(row)
        if self._time_at < 0:
            self._time = self.now or 0.0
        elif row[self._time_at] != self._stamp:
            self._time = fields.seconds(row[self._time_at])
            self._stamp = row[self._time_at]
        value = self._readings[reading]
        link = self._transmitters[transmitter] + self._receivers[receiver]
        channel = row[self._channel_at] if self._channel_at >= 0 else self._only_channel
        return self._time, link + self._planes[channel], value

    def _parse_carefully(self, line: str) -> LinkReading | None:
        if header := find_header(line, REQUIRED, OPTIONAL):
            self._use(header)
            return None
        if self._header is None:
            if self.now is None:
                raise InputError("no header with the columns time, tx, rx, rss comes before it")
            return self._parse_headerless(line)
        row = fields.split(line, self.separator)
        if len(row) <= max(self._header.columns.values()) or any(row[self._width :]):
            raise InputError(f"{len(row)} columns where the header has {self._width}")
        return self._read(row)

    def _parse_headerless(self, line: str) -> LinkReading:
        """The width is believed once the first, perhaps partial, line is past."""
        row = line.split(",")
        header = find_header(HEADERLESS.get(len(row), ""), REQUIRED, OPTIONAL)
        if header is None:
            raise InputError(f"{len(row)} columns and no header; expected tx,rx,rss")
        self._use(header)
        self._header, self._width = None, 0
        reading = self._read(row)
        if self.started:
            self._use(header)
        return reading

    def assemble(self, records: Iterable[LinkReading]) -> None:
        self.assembler.add(records)

    def is_remark(self, line: str) -> bool:
        return line.startswith("#") or (self._header is None and super().is_remark(line))

    def reject(self, place: str, cause: object) -> None:
        if isinstance(cause, fields.UnknownNodeError):  # A scan lists the neighbours' radios too.
            self.stats.pass_over(place, cause)
        else:
            super().reject(place, cause)
