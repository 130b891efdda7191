"""The part that text formats share: bytes to numbered lines, and what to do with a bad one."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from locator.engine.errors import InputError

from . import fields
from .decoder import Decoder

Record = TypeVar("Record")


class Lines:
    """Whole lines from chunks of one port. An endless line is cut just past ``longest``."""

    def __init__(self, longest: int) -> None:
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._decode = io.IncrementalNewlineDecoder(utf8, translate=True).decode
        self._longest = longest
        self.rest = ""
        self.count = 0

    def feed(self, data: bytes) -> list[str]:
        lines = (self.rest + self._decode(data)).split("\n")
        self.rest = lines.pop()[: self._longest + 1]
        return lines


class LineDecoder(Decoder, Generic[Record]):
    longest_line = 16_384

    def __init__(self, nodes: Sequence[str], ports: int = 1) -> None:
        super().__init__(nodes)
        self.port = 0
        self.separator: str | None = ","
        self.started = False  # Whether a line of data has come; text before that is a title.
        self._ports = [Lines(self.longest_line) for _ in range(ports)]
        self._unfinished = False

    def parse(self, line: str) -> Record | None:
        """The line's record, or None if it is sound but has no readings. Raises InputError."""
        raise NotImplementedError

    def assemble(self, records: Iterable[Record]) -> None:
        raise NotImplementedError

    @property
    def buffered(self) -> int:
        return sum(len(port.rest) for port in self._ports)

    def feed(self, data: bytes, port: int) -> None:
        lines = self._ports[port].feed(data)
        if lines:
            self.port = port
            self.assemble(self._records(lines, self._ports[port]))

    def finish(self) -> None:
        self._unfinished = True
        for port in range(len(self._ports)):
            self.feed(b"\n", port)

    def _records(self, lines: list[str], source: Lines) -> Iterator[Record]:
        parse, longest, stats = self.parse, self.longest_line, self.stats
        for number, line in enumerate(lines, source.count + 1):
            try:
                if len(line) > longest:
                    raise InputError(f"the line is longer than {longest} characters")
                record = parse(line)
            except InputError as error:
                self._skip(number, line[: longest + 1], error)
                continue
            if record is not None:
                stats.good += 1
                self.started = True
                yield record
        source.count += len(lines)

    def _skip(self, number: int, line: str, error: InputError) -> None:
        if not line.strip(fields.LINE_END + fields.PADDING + "\x1a") or self.is_remark(line):
            return
        cause = f"the line is cut off ({error})" if self._unfinished else error
        self.reject(f"line {number}", cause)

    def reject(self, place: str, cause: object) -> None:
        self.stats.reject(place, cause)

    def is_remark(self, line: str) -> bool:
        """Whether a line that holds no record is a comment, a title or a header: no damage."""
        if line.startswith("#"):
            return True
        if self.started or "\ufffd" in line or "\0" in line:
            return False
        words = line[:400].replace(";", " ").replace(",", " ").replace("|", " ").split()
        return 2 * sum(map(fields.is_number, words)) <= len(words)
