"""The weekly schedule: periods such as ``{"days": [0, 1], "arm": "18:00", "disarm": "07:00"}``.

A period begins on each of its days (0 is Monday) and ends at the next ``disarm`` time, by the
site's wall clock. A time that summer time skips comes as the clocks change; one that it repeats
counts the first time. Times passed in and out are Unix seconds.
"""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

Schedule = Sequence[dict[str, Any]]
DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)


class Edge(NamedTuple):
    time: float
    arms: bool


def covers(schedule: Schedule, zone: ZoneInfo, when: float) -> bool:
    return any(start <= when < end for start, end in _spans(schedule, zone, when))


def next_edge(schedule: Schedule, zone: ZoneInfo, after: float) -> Edge | None:
    """Every period's start arms. Its end disarms, unless another period goes on."""
    spans = _spans(schedule, zone, after)
    starts = [Edge(start, True) for start, _ in spans]
    ends = [Edge(end, False) for _, end in spans if not any(a <= end < b for a, b in spans)]
    return min((edge for edge in starts + ends if edge.time > after), default=None)


def _spans(schedule: Schedule, zone: ZoneInfo, near: float) -> list[tuple[float, float]]:
    """The periods that begin from yesterday to two weeks on: a week's may be skipped whole."""

    def at(day: date, clock: str) -> float:
        wall = datetime.combine(day, time.fromisoformat(clock), zone)
        while wall.timestamp() > wall.replace(fold=1).timestamp():  # Only if it is skipped.
            wall += MINUTE
        return wall.timestamp()

    today = datetime.fromtimestamp(near, zone).date()
    spans = [
        (at(day, period["arm"]), at(day + DAY * _overnight(period), period["disarm"]))
        for day in (today + offset * DAY for offset in range(-1, 15))
        for period in schedule
        if day.weekday() in period["days"]
    ]
    return [(start, end) for start, end in spans if start < end]


def _overnight(period: dict[str, Any]) -> bool:
    return bool(period["disarm"] <= period["arm"])
