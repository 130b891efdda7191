"""All of a user's sites at a glance, in two queries."""

from typing import Any

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from locator.live.state import Status, describe_site
from locator.models import Dictionary
from locator.models.alarms import Incident, Panel
from sites.models import Site, User

ALARM_STATES = [Panel.State.PENDING.value, Panel.State.TRIGGERED.value]


class Concern(models.TextChoices):
    """How much a site needs somebody, the worst first."""

    ALARM = "alarm", "An alarm is ringing or about to"
    BLIND = "blind", "It cannot see"
    ATTENTION = "attention", "An unresolved incident, an ailing node or a stale dictionary"
    SETUP = "setup", "Not yet set up"
    NONE = "none"


def overview(user: User, search: str = "", in_alarm: bool = False) -> dict[str, Any]:
    """The sites whose name or slug holds every word of ``search``, worst first."""
    visible = Site.objects.visible_to(user)
    for word in search.split():
        visible = visible.filter(Q(name__icontains=word) | Q(slug__icontains=word))
    if in_alarm:  # Every open page asks this, so the calm sites are not even read.
        visible = visible.filter(
            Q(live__alarm__state__in=ALARM_STATES)
            | Q(live__alarm__incident__status=Incident.Status.OPEN.value)
        )
    sites = visible.select_related("live").defer("live__rules")
    stale = _with_stale_dictionaries(visible)
    rows = [_row(site, site.pk in stale) for site in sites]
    if in_alarm:
        rows = [row for row in rows if row["concern"] == Concern.ALARM]
    order = Concern.values
    rows.sort(key=lambda row: (order.index(row["concern"]), not _is_guarding(row["state"])))
    return {"count": len(rows), "results": rows}


def _row(site: Site, stale: bool) -> dict[str, Any]:
    state = describe_site(site)
    return {
        "slug": site.slug,
        "name": site.name,
        "page": reverse("live", args=[site.slug]),
        "concern": _concern(state, stale).value,
        "stale_dictionary": stale,
        "state": state,
    }


def _is_guarding(state: dict[str, Any]) -> bool:
    return state["alarm"]["state"] in Panel.GUARDING


def _concern(state: dict[str, Any], stale: bool) -> Concern:
    alarm, status = state["alarm"], state["status"]
    incident = alarm["incident"]
    unanswered = incident and incident["status"] == Incident.Status.OPEN
    if alarm["state"] in ALARM_STATES or (unanswered and incident["kind"] != Incident.Kind.FAULT):
        return Concern.ALARM
    unfinished = status in (Status.WAITING, Status.UNCALIBRATED) and not _is_guarding(state)
    if status != Status.LIVE and not unfinished:
        return Concern.BLIND
    if incident or stale or any(state["health"].values()):
        return Concern.ATTENTION
    return Concern.SETUP if unfinished else Concern.NONE


def _with_stale_dictionaries(sites: models.QuerySet[Site]) -> set[int]:
    on_older_layouts = (
        Dictionary.objects.filter(pk__in=sites.values("live__dictionary"))
        .exclude(layout=F("site__layout"))
        .select_related("layout", "site__layout")
        .only("layout__nodes", "site__layout__nodes")
    )
    return {found.site_id for found in on_older_layouts if found.is_stale(found.site.layout)}
