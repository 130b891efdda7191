"""Dates as spreadsheets and loggers spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from locator.engine.errors import InputError

_SPELT = re.compile(
    r"(?P<day>.{6,30}?),? +(?P<hour>\d\d?)(?P<rest>:\d\d:\d\d(?:[.,]\d+)?) *(?P<half>[AP]M)?"
    r" *(?P<zone>Z|UTC|[+-][\d:]{2,5})?",
    re.IGNORECASE,
)
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
)


def unix_seconds(text: str) -> float | None:
    """None if this is no date and time. Without a zone it is UTC, so every machine agrees."""
    moment = None
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
    if moment is None and (spelt := _SPELT.fullmatch(text)) and (day := _iso_day(spelt["day"])):
        hour = int(spelt["hour"])
        if spelt["half"]:
            hour = hour % 12 + 12 * (spelt["half"].upper() == "PM")
        zone = (spelt["zone"] or "").upper().replace("UTC", "Z")
        with suppress(ValueError):
            moment = datetime.fromisoformat(f"{day}T{hour:02}{spelt['rest']}{zone}")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


@lru_cache(maxsize=64)
def _iso_day(text: str) -> str | None:
    days = set()
    for spelling in _DAYS:
        with suppress(ValueError):
            days.add(datetime.strptime(text, spelling).replace(tzinfo=UTC).date().isoformat())
    if len(days) > 1:
        raise InputError(f"the date {text} may be {' or '.join(sorted(days))}; write it that way")
    return days.pop() if days else None
