"""What a sample of bytes seems to speak."""

from collections import Counter
from contextlib import suppress

from locator.engine.errors import InputError

from . import espcsi, fields, multispin, readings, tinyos, xandem
from .decoder import Stats
from .links import UNIX_SECONDS
from .tables import find_header

SAMPLE_BYTES = 1 << 16
_SAMPLE_LINES = 200


def detect_format(sample: bytes, nodes: int | None = None) -> str | None:
    """The name of the format, or None. The site's node count helps, but is not needed."""
    head = sample[:SAMPLE_BYTES]
    if sum(1 for _ in tinyos.Framing(Stats()).messages(head)) > head.count(tinyos.FLAG) // 20:
        return "tinyos"
    if multispin.find_layout(head):
        return "multispin"
    lines = sample.decode("utf-8-sig", "replace").splitlines()
    lines = [line for line in lines if line.strip(fields.LINE_END)][:_SAMPLE_LINES]
    votes: Counter[str] = Counter()
    for line in lines:
        with suppress(InputError):
            if find_header(line[:1000], readings.REQUIRED, readings.OPTIONAL):
                return "csv"
        if line.startswith("# channels "):
            return "links"
        if vote := _line_format(line, nodes):
            votes[vote] += 1
    return votes.most_common(1)[0][0] if votes else None


def _line_format(line: str, nodes: int | None) -> str | None:
    if espcsi.MARK in line:
        return "espcsi"
    if xandem.OLD_MARK in line.lower():
        return "xandem"
    line = line.rstrip(fields.LINE_END)
    row = line.split(fields.separator_of(line.rpartition(" ")[0] or line))
    if len(row) < 3 or not all(map(fields.is_number, row[1:3] + row[-3:])):
        return None
    first = fields.number(row[0]) if fields.is_number(row[0]) else 0
    second, *ending = map(fields.number, row[1:2] + row[-3:])
    if first < 0 or (first == 127 and len(row) - 4 != nodes and len(row) - 5 != nodes):
        # A reading, where the others have an id.
        return "links" if second < 0 or second == 127 else None
    if len(row) <= 5 and (ending[-1] < 0 or ending[-2] < 0) and second >= 0:
        return "csv"
    if len(row) > xandem.NEW.readings + 2 and ending[-1] >= UNIX_SECONDS[0]:
        return "xandem"
    return "rows" if len(row) > 4 else None
