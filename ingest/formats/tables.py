"""Tables under a header, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from locator.engine.errors import InputError

from . import fields

Source = Path | str | BinaryIO

MAX_TABLE_BYTES = 20_000_000
_TITLE_LINES = 50
_UNIT = re.compile(r"[\s_]*[(\[]?\b(m|s|dbm)[)\]]?$|_(m|s|dbm)$")
_SYNONYMS = {
    "node": "id",
    "node id": "id",
    "node_id": "id",
    "filename": "file",
    "file name": "file",
    "timestamp": "time",
    "rssi": "rss",
    "ch": "channel",
    "chan": "channel",
    "transmitter": "tx",
    "receiver": "rx",
}


@dataclass(frozen=True, slots=True)
class Header:
    separator: str | None
    columns: dict[str, int]
    width: int


def find_header(line: str, required: Sequence[str], optional: Sequence[str] = ()) -> Header | None:
    """The line as a header, if it names every required column, in any order and case."""
    folded = line.casefold()
    if required[-1] not in folded and not any(word in folded for word in _SYNONYMS):
        return None
    for separator in (*fields.SEPARATORS, None):
        names = [_column_name(name) for name in fields.split(line, separator)]
        if all(name in names for name in required):
            known = [name for name in (*required, *optional) if name in names]
            if twice := [name for name in known if names.count(name) > 1]:
                raise InputError(f"the header has two columns named {twice[0]}")
            _refuse_near_misses(names, set(optional) - set(known))
            return Header(separator, {name: names.index(name) for name in known}, len(names))
    return None


def _refuse_near_misses(names: list[str], absent: set[str]) -> None:
    """Passing over "x (ft)" or "pos_x" would turn standing trials into vacant ones."""
    for name in names:
        if meant := absent.intersection(re.split(r"[\W_]+", name)):
            column = min(meant)
            raise InputError(f"name the column {fields.shown(name)} just {column}, or remove it")


def _column_name(text: str) -> str:
    name = _UNIT.sub("", text[:100].strip(fields.PADDING + "#\ufeff").casefold())
    return _SYNONYMS.get(name, name)


@contextmanager
def opened(source: Source, name: str | None = None) -> Iterator[tuple[BinaryIO, str]]:
    """A source's bytes, and what to call it in messages."""
    if not isinstance(source, Path | str):
        yield source, name or Path(str(getattr(source, "name", None) or "the file")).name
        return
    name = name or str(source)
    try:
        file = Path(source).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    with file:
        yield file, name


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the file, or the file and line, in front of any complaint."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_table(
    file: BinaryIO, name: str, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place ("nodes.csv, line 3") and fields. A field left out is empty."""
    data = file.read(MAX_TABLE_BYTES + 1)
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_TABLE_BYTES // 10**6} MB")
    try:
        lines = enumerate(io.StringIO(data.decode("utf-8-sig"), newline=None), 1)
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line_number}: not UTF-8; save it as CSV UTF-8") from None
    header = _read_header(lines, name, required, optional)
    for line_number, line in lines:
        place = f"{name}, line {line_number}"
        with located(place):
            row = fields.split(line.rstrip("\n\x1a"), header.separator)
            if not any(row) or line.startswith(fields.COMMENTS):
                continue
            if any(row[header.width :]):
                raise InputError(f"{len(row)} columns where the header has {header.width}")
        row += [""] * header.width
        found = {column: fields.unguarded(row[at]) for column, at in header.columns.items()}
        yield place, dict.fromkeys(optional, "") | found


def _read_header(
    lines: Iterator[tuple[int, str]], name: str, required: Sequence[str], optional: Sequence[str]
) -> Header:
    for line_number, line in lines:
        with located(f"{name}, line {line_number}"):
            if header := find_header(line.rstrip("\n"), required, optional):
                return header
        if line_number == _TITLE_LINES:
            break
    raise InputError(f"{name}, line 1: no header with the columns {', '.join(required)}")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        plain = csv.writer(file, lineterminator="\n")
        quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        plain.writerow(columns)
        for row in rows:
            values = [row.get(column, "") for column in columns]
            cells = [fields.guarded(value) if isinstance(value, str) else value for value in values]
            # Unquoted, a leading # would make the row a comment.
            remark = str(cells[0]).startswith(fields.COMMENTS)
            (quoted if remark else plain).writerow(cells)
