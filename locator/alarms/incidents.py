"""What people do with incidents, and an incident's track."""

import math
import time
from contextlib import suppress
from typing import Any

import numpy as np

from locator.history.blocks import detections_between
from locator.models.alarms import Incident, as_datetime
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict

from .control import Control, controlling
from .events import announce_incident

Status = Incident.Status

EVENTS: dict[str, str] = {
    Status.ACKNOWLEDGED: "acknowledged",
    Status.RESOLVED: "resolved",
    Status.FALSE: "false_alarm",
}
LONGEST_TRACK = 3600.0  # Seconds.
MAX_TRACK_POINTS = 2000


def handle(incident: Incident, status: str, *, actor: Actor, note: str = "") -> Incident:
    """Acknowledge, resolve or mark as false. Doing the same again only adds the note."""
    with controlling(incident.site) as control:
        incident.refresh_from_db()
        if status == Status.ACKNOWLEDGED and not incident.unresolved:
            raise Conflict(f"{incident.closed_by} has closed the incident already")
        if note:
            incident.note = f"{incident.note}\n{actor}: {note}".lstrip()
            incident.save(update_fields=["note"])
            audit.record(incident.site, actor, "incident.noted", incident)
        if incident.status != status:
            change_status(control, incident, status, actor)
    return incident


def handle_all(incidents: list[Incident], status: str, *, actor: Actor) -> int:
    """Handle those that are still unresolved, and say how many those were."""
    unresolved = [incident for incident in incidents if incident.unresolved]
    for incident in unresolved:
        with suppress(Conflict):
            handle(incident, status, actor=actor)
    return len(unresolved)


def change_status(control: Control, incident: Incident, status: str, actor: Actor) -> None:
    incident.status = str(status)
    if status == Status.ACKNOWLEDGED:
        incident.acknowledged_by, incident.acknowledged_at = str(actor), as_datetime(control.now)
    else:
        incident.closed_by, incident.closed_at = str(actor), as_datetime(control.now)
        if incident.end is None and incident.kind == Incident.Kind.INTRUSION:
            seen = [v["last"] for v in control.visits().values() if v["incident"] == incident.pk]
            incident.end = max([incident.start, *seen])
    incident.save()
    audit.record(control.site, actor, f"incident.{EVENTS[status]}", incident)
    announce_incident(control.site, incident, EVENTS[status], control.now)
    control.handled(incident)


def track_of(incident: Incident) -> dict[str, Any]:
    """Where people were around the incident, from the detections that it keeps."""
    start, end = incident.kept_span(time.time())
    found = detections_between(incident.site_id, start, min(end, start + LONGEST_TRACK))
    step = max(1, math.ceil(len(found.targets) / MAX_TRACK_POINTS))
    found = found.take(np.flatnonzero(found.frames["people"])[::step])
    points = [
        {"time": frame["time"], "id": target["id"], "x": target["x"], "y": target["y"]}
        for frame in found.describe()
        for target in frame["targets"]
    ]
    return {"start": start, "end": end, "simulated": incident.simulated, "points": points}
