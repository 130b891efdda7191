"""The ``alarm`` part of a site's state, which is kept ready in its ``LiveState`` row."""

from typing import Any

from django.db.models import Count

from locator.models.alarms import Incident, Panel

AT_REST: dict[str, Any] = {
    "state": Panel.State.DISARMED.value,
    "deadline": None,
    "since": None,
    "by": "",
    "hold": False,
    "next": None,
    "people": None,
    "zones": [],
    "ignored": [],
    "open": dict.fromkeys(Incident.Kind.values, 0),
    "incident": None,
}
HEADLINE_FIELDS = ["id", "kind", "status", "summary", "start", "late", "simulated"]


def describe_panel(panel: Panel) -> dict[str, Any]:
    edge = {"time": panel.next_edge, "action": "arm" if panel.next_arms else "disarm"}
    return {
        "state": str(panel.state),
        "deadline": panel.deadline,
        "since": panel.since,
        "by": panel.by,
        "hold": panel.hold,
        "next": edge if panel.next_edge and not panel.hold else None,
    }


def describe_incidents(site_id: int) -> dict[str, Any]:
    """How many are unresolved, and the most urgent: unacknowledged first, then by kind."""
    unresolved = Incident.objects.filter(site_id=site_id, status__in=Incident.UNRESOLVED)
    groups = list(unresolved.order_by().values_list("status", "kind").annotate(Count("pk")))
    counts = dict(AT_REST["open"])
    for _, kind, count in groups:
        counts[kind] += count
    if not groups:
        return {"open": counts, "incident": None}
    status, kind, _ = min(
        groups, key=lambda group: (group[0] != "open", Incident.Kind.values.index(group[1]))
    )
    urgent = unresolved.filter(status=status, kind=kind)[0]
    return {"open": counts, "incident": {name: getattr(urgent, name) for name in HEADLINE_FIELDS}}
