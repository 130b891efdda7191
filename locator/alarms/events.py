"""What the notification channels are told."""

from datetime import datetime

from django.conf import settings

from locator.models.alarms import Incident, Panel
from locator.models.notifications import Topic
from locator.notifications.outbox import Message, announce
from sites.models import Site

from .serializers import IncidentSerializer
from .summary import describe_panel

UPDATES = {
    "ended": "ended",
    "acknowledged": "acknowledged by {incident.acknowledged_by}",
    "resolved": "resolved by {incident.closed_by}",
    "false_alarm": "marked as a false alarm by {incident.closed_by}",
}


def announce_incident(site: Site, incident: Incident, what: str, time: float) -> None:
    """``what`` is "opened" or one of ``UPDATES``."""
    incident.site = site
    data = dict(IncidentSerializer(incident).data)
    title = f"{incident.get_kind_display()} at {site.name}"
    lines = [f"{incident.summary}.", f"Began {_local(site, incident.start)}."]
    if what in UPDATES:
        title += " " + UPDATES[what].format(incident=incident)
    if incident.late:
        lines.append("Reported late: the frames were delayed.")
    if settings.PUBLIC_URL:
        lines.append(data["page"])
    topics = (incident.kind,) if what == "opened" else (incident.kind, Topic.UPDATES)
    message = Message(f"incident.{what}", time, title, "\n".join(lines), data, incident.simulated)
    announce(site, message, topics)


def announce_arming(site: Site, panel: Panel, time: float) -> None:
    title = f"{site.name} {panel.state} by {panel.by}"
    data = {"site": site.slug, **describe_panel(panel)}
    text = f"{title}, {_local(site, time)}."
    announce(
        site,
        Message(f"site.{panel.state}", time, title, text, data, site.simulated),
        [Topic.ARMING],
    )


def _local(site: Site, time: float) -> str:
    return f"{datetime.fromtimestamp(time, site.tzinfo):%Y-%m-%d %H:%M:%S %Z}"
