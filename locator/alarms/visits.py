"""A visit: somebody in a guarded zone, from entry until they have been gone for a while."""

from typing import TypedDict

from locator.models.alarms import Incident

from .ledger import Finding

LIVE, BACKLOG = "live", "backlog"  # The keys in ``LiveState.rules`` of the two memories.
OFFLINE = "offline"  # The key there of the incident of a site that sends nothing.


class Visit(TypedDict):
    """Kept as JSON in the rules' memory. Times are Unix seconds."""

    incident: int | None  # None during the entry delay, and if the site was disarmed in time.
    period: float  # When the site was armed.
    start: float
    last: float  # When somebody was last seen.
    away: float  # Seconds since then, on the pipeline's clock.
    late: bool
    simulated: bool
    zones: list[str]
    people: int
    ids: list[int]  # Of the targets last seen.
    excused: bool  # Its incident was closed, so these targets raise no other.


def finding_of(visit: Visit, lane: str) -> Finding:
    """A backlog may stop anywhere, so what is found in one always has an end."""
    return Finding(
        Incident.Cause.PERSON.value,
        visit["start"],
        visit["last"] if lane == BACKLOG else None,
        late=visit["late"],
        simulated=visit["simulated"],
        zones=visit["zones"],
        people=visit["people"],
    )
