"""Fields of text as people save them: separators, numbers, times and node ids."""

import csv
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar
from unicodedata import normalize

from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD

from .dates import unix_seconds

Value = TypeVar("Value")

SEPARATORS = (";", "\t", "|", ",")
PADDING = ' \t\xa0"'
LINE_END = ' \t,;|"'  # What may follow a line's last number.
COMMENTS = ("#", "```")
LATEST_TIME = 1e11
_SPELT_NUMBER = re.compile(r"\+?\d{1,15}([.,]\d*)?(e\+\d\d)?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_MEMO_SIZE = 20_000
_MEMO_KEY_LENGTH = 80


class UnknownNodeError(InputError):
    """A record names a radio that the site does not have."""


class Memo(dict[str, Value]):
    """Remembers what each spelling of a field means.

    A recording repeats a few hundred spellings millions of times, so looking them up both checks
    and converts them several times faster than parsing would.
    """

    def __init__(self, convert: Callable[[str], Value]) -> None:
        self._convert = convert

    def __missing__(self, text: str) -> Value:
        value = self._convert(text)
        if len(self) < _MEMO_SIZE and len(text) < _MEMO_KEY_LENGTH:
            self[text] = value
        return value


def shown(text: str) -> str:
    """Untrusted text, short and quoted, for a one-line message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


def separator_of(line: str) -> str | None:
    """The line's separator; None stands for runs of spaces.

    A comma comes last because it may be a decimal comma between other separators.
    """
    return next((mark for mark in SEPARATORS if mark in line.strip()), None)


def split(line: str, separator: str | None) -> list[str]:
    """A line's fields, unquoted and trimmed."""
    if separator is None:
        return line.split()
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"the line cannot be split into fields: {error}") from None
    return [field.strip() for field in fields]


def number(text: str, what: str = "the value") -> float:
    """A finite number, with a decimal point or comma."""
    plain = normalize("NFKC", text).strip(PADDING).replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in plain:
        raise InputError(f"{what} is {shown(text) if plain else 'empty'}, not a number")
    return value


def whole(text: str, what: str, lowest: int, highest: int) -> int:
    value = number(text, what)
    if value != int(value) or not lowest <= value <= highest:
        raise InputError(f"{what} is {shown(text)}, not a whole number from {lowest} to {highest}")
    return int(value)


def reading(text: str) -> int:
    """A reading in dBm as the byte that holds it. Above 127 it is that byte already."""
    value = round(number(text, "a reading"))
    if not -128 <= value <= 255:
        raise InputError(f"a reading is {shown(text)}, outside -128 to 255")
    return value & 0xFF


def reading_or_zero(text: str) -> int:
    """As ``reading``, for formats in which 0 means that nothing was heard."""
    return reading(text) or NOT_HEARD


def seconds(text: str) -> float:
    """A time in seconds, or a date and time."""
    if ":" in text or "T" in text:
        moment = unix_seconds(text.strip(PADDING))
        if moment is None:
            raise InputError(f"the time {shown(text)} is neither seconds nor ISO 8601")
        return moment
    value = number(text, "the time")
    if abs(value) >= LATEST_TIME:
        raise InputError(f"the time {shown(text)} is too large to be in seconds")
    return value


def is_number(text: str) -> bool:
    try:
        number(text)
    except InputError:
        return False
    return True


def guarded(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def node_key(text: str) -> str:
    """What stays of an id when a spreadsheet or firmware respells it: 07, 7.0; AA:01, aa:01."""
    key = text.strip(PADDING).casefold()
    if _SPELT_NUMBER.fullmatch(key):
        with suppress(InputError):
            return str(whole(key, "an id", 0, 10**15))
    return key


def node_places(nodes: Sequence[str]) -> Memo[int]:
    """Maps a node's id, however it is spelt, to its place in ``nodes``."""
    exact = {node: place for place, node in enumerate(nodes)}
    loose = {node_key(node): place for node, place in exact.items()}

    def find(text: str) -> int:
        place = exact.get(unguarded(text.strip()), loose.get(node_key(text)))
        if place is None:
            raise UnknownNodeError(f"unknown node {shown(text)}")
        return place

    return Memo(find)
