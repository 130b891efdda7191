"""Opening, growing and ending a site's incidents, with the site locked."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from locator.models import LiveState
from locator.models.alarms import Incident

from .events import announce_incident
from .summary import describe_incidents

Cause, Kind = Incident.Cause, Incident.Kind

KINDS = {Cause.PERSON.value: Kind.INTRUSION, Cause.LINKS_LOST.value: Kind.TAMPER}
VISIT_GAP = 30.0  # Seconds. Somebody who is back sooner is on the same visit.
FAULT_GAP = 300.0  # A fault or tampering that is back sooner is the same one.
TOGETHER = 60.0  # Nodes that fail within this time of the first share its incident.


@dataclass(frozen=True, slots=True)
class Finding:
    """Grounds for an incident. ``end`` is None if the live rules will say when it ends."""

    cause: str
    start: float
    end: float | None = None
    late: bool = False
    simulated: bool = False
    zones: Sequence[str] = ()
    nodes: Sequence[str] = ()
    people: int = 0


class Ledger:
    def __init__(self, live: LiveState) -> None:
        self.live, self.site = live, live.site

    def report(self, finding: Finding, not_before: float = 0) -> Incident:
        """Open an incident, or go on with one of which this is only a recurrence."""
        kind = KINDS.get(finding.cause, Kind.FAULT)
        earlier = self._recurring(finding, kind, not_before)
        incident = earlier or Incident(
            site=self.site,
            kind=kind.value,
            cause=finding.cause,
            start=finding.start,
            end=finding.end,
            late=finding.late,
            simulated=finding.simulated,
        )
        self._absorb(incident, finding)
        if not earlier:
            announce_incident(self.site, incident, "opened", finding.start)
        return incident

    def grow(self, incident_id: int, finding: Finding) -> None:
        """Note more zones or people."""
        if incident := self.site.incidents.filter(pk=incident_id).first():
            self._absorb(incident, finding)

    def extend(self, incident_id: int, time: float) -> None:
        """Move on the end of an incident that has one."""
        self.site.incidents.filter(pk=incident_id, end__lt=time).update(end=time)

    def end(self, incident_id: int, time: float) -> None:
        incident = self.site.incidents.filter(pk=incident_id, end=None).first()
        if incident is None:
            self.extend(incident_id, time)
            return
        incident.end = max(time, incident.start)
        incident.save(update_fields=["end"])
        if incident.kind == Kind.INTRUSION:  # The others may yet return, and say nothing if so.
            announce_incident(self.site, incident, "ended", incident.end)

    def summarise(self) -> None:
        self.live.alarm.update(describe_incidents(self.site.pk))

    def _recurring(self, finding: Finding, kind: str, not_before: float) -> Incident | None:
        gap = VISIT_GAP if kind == Kind.INTRUSION else FAULT_GAP
        near = self.site.incidents.filter(
            Q(end=None) | Q(end__gte=finding.start - gap),
            status__in=Incident.UNRESOLVED,
            cause=finding.cause,
            simulated=finding.simulated,
            start__range=(not_before, finding.start + gap),
        )
        if kind == Kind.INTRUSION and finding.end is None:  # An announced end stands.
            near = near.filter(Q(end=None) | Q(late=True))
        for incident in near:
            together = abs(finding.start - incident.start) <= TOGETHER
            if together or set(finding.nodes) <= set(incident.nodes):
                return incident
        return None

    def _absorb(self, incident: Incident, finding: Finding) -> None:
        incident.start = min(incident.start, finding.start)
        if incident.end is not None:
            incident.end = None if finding.end is None else max(incident.end, finding.end)
        incident.zones = list(dict.fromkeys([*incident.zones, *finding.zones]))
        incident.nodes = list(dict.fromkeys([*incident.nodes, *finding.nodes]))
        incident.people = max(incident.people, finding.people)
        incident.save()
        self.summarise()
