"""The part that text formats share: bytes to numbered lines, and what to do with a bad one."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Generic, TypeVar

from locator.engine.errors import InputError

from . import fields
from .decoder import Decoder

Record = TypeVar("Record")
_BLOCK_LINES = 256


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
    by_column = False  # Whether ``read_cells`` is implemented.

    def __init__(self, nodes: Sequence[str], ports: int = 1) -> None:
        super().__init__(nodes)
        self.port = 0
        self.separator: str | None = ","
        self.width = (
            0  # Columns on the lines so far: a shorter line is cut off, though it may parse.
        )
        self.started = False  # Whether a line of data has come; text before that is a title.
        self._ports = [Lines(self.longest_line) for _ in range(ports)]
        self.unfinished = False  # Whether the line in hand ended the input without a newline.
        self._odd = 0, 0

    def parse(self, line: str) -> Record | None:
        """The line's record, or None if it is sound but has no readings. Raises InputError."""
        raise NotImplementedError

    def read_cells(self, cells: list[str], width: int) -> Iterable[Record]:
        """The records of lines whose fields are laid end to end; InputError if any is bad."""
        raise NotImplementedError

    def assemble(self, records: Iterable[Record]) -> None:
        raise NotImplementedError

    @property
    def buffered(self) -> int:
        return sum(len(port.rest) for port in self._ports)

    def feed(self, data: bytes, port: int) -> None:
        source = self._ports[port]
        lines = source.feed(data)
        self.port = port
        for start in range(0, len(lines), _BLOCK_LINES):
            block = lines[start : start + _BLOCK_LINES]
            self.assemble(self._in_bulk(block) or self._one_by_one(block, source.count + 1))
            source.count += len(block)

    def finish(self) -> None:
        self.unfinished = True
        for port in range(len(self._ports)):
            self.feed(b"\n", port)

    def _in_bulk(self, lines: list[str]) -> Iterable[Record] | None:
        """The records of lines that are all sound. Short lines go far faster by the column."""
        lines = list(filter(None, lines))
        if len(lines) < 8 or not (self.by_column and self.width and self.separator):
            return None
        separators = set(map(str.count, lines, repeat(self.separator)))
        width = max(separators) + 1
        if len(separators) > 1 or width < self.width or max(map(len, lines)) > self.longest_line:
            return None
        cells = self.separator.join(lines).split(self.separator)
        for spare in range(width, self.width, -1):
            if "".join(cells[spare - 1 :: spare]).strip():
                return None
            del cells[spare - 1 :: spare]
        try:
            records = self.read_cells(cells, self.width)
        except InputError:
            return None
        self.stats.good += len(lines)
        self.started = True
        return records

    def _one_by_one(self, lines: list[str], first_number: int) -> Iterator[Record]:
        parse, longest, stats = self.parse, self.longest_line, self.stats
        for number, line in enumerate(lines, first_number):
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

    def _skip(self, number: int, line: str, error: InputError) -> None:
        blank = not line.strip(fields.LINE_END + fields.PADDING + "\x1a")
        if blank or (len(line) <= self.longest_line and self.is_remark(line)):
            self.stats.remarks += 1
            return
        cause = f"the line is cut off ({error})" if self.unfinished else error
        self.reject(f"line {number}", cause)

    def persists(self, width: int) -> bool:
        """Whether the last line had this odd width too: then it was ``width`` that was wrong."""
        before, self._odd = self._odd, (width, self.stats.good)
        return before == self._odd

    def reject(self, place: str, cause: object) -> None:
        self.stats.reject(place, cause)

    def is_remark(self, line: str) -> bool:
        """Whether a line that holds no record is a comment, a title or a header: no damage."""
        if line.startswith(fields.COMMENTS):
            return True
        if self.started or "\ufffd" in line or "\0" in line:
            return False
        words = line[:400].replace(";", " ").replace(",", " ").replace("|", " ").split()
        return 2 * sum(map(fields.is_number, words)) <= len(words)
