"""The pages for arming and for incidents."""

import json
from collections.abc import Callable
from datetime import datetime, time
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils import timezone

from locator.live.state import live_state, status_of
from locator.models.alarms import Incident
from sites import access
from sites.access import UserRequest, site_page
from sites.errors import Conflict
from sites.forms import posted
from sites.models import Role, Site, Zone

from . import arming, incidents
from .control import panel_of
from .filters import UNRESOLVED, InboxFilter
from .forms import DatesForm, DelaysForm, HandleForm, ScheduleFormSet

PAGE_SIZE = 50
RECENT_CHANGES = 10
CHANGED_MEANWHILE = (
    "Not saved: somebody else changed the delays or the schedule meanwhile. "
    "Save again to overwrite theirs, or open Arming again to see it."
)
ACTIONS: dict[str, Callable[..., object]] = {
    "arm": arming.arm,
    "arm-now": partial(arming.arm, immediate=True),
    "hold": partial(arming.arm, hold=True),
    "disarm": arming.disarm,
}
ADVICE: dict[str, str] = {
    Incident.Cause.LINKS_LOST: "The radios may be jammed, covered or without power. Have a look.",
    Incident.Cause.SILENT: "Check the node's power. Until then, positions near it are less exact.",
    Incident.Cause.SHIFTED: "Put the node back, or correct the layout and calibrate again.",
    Incident.Cause.DEAF: "Nobody can be seen. Check the nodes' power and the base station.",
    Incident.Cause.OFFLINE: "Nobody can be seen. Check the gateway's power and network.",
    Incident.Cause.DICTIONARY: "Nobody can be seen. Roll the dictionary back, or build a new one.",
    Incident.Cause.UNCALIBRATED: "Nobody can be seen until the empty site has been recorded.",
}


def inbox(request: UserRequest) -> HttpResponse:
    if request.method == "POST":
        return _handle_chosen(request, Incident.objects.visible_to(request.user, Role.OPERATOR))
    sites = list(Site.objects.visible_to(request.user).only("slug", "name"))
    context = _listing(request, Incident.objects.visible_to(request.user), UNRESOLVED)
    operated = {site.pk for site in sites if access.has_role(site, Role.OPERATOR)}
    return TemplateResponse(
        request, "alarms/inbox.html", context | {"inbox_sites": sites, "operated": operated}
    )


@site_page(write=Role.OPERATOR)
def site_incidents(request: UserRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        return _handle_chosen(request, site.incidents.all())
    operated = {site.pk} if access.has_role(site, Role.OPERATOR) else set()
    context = _listing(request, site.incidents.all(), "") | {"operated": operated}
    return TemplateResponse(request, "alarms/incidents.html", context)


def _listing(request: UserRequest, found: QuerySet[Incident], status: str) -> dict[str, Any]:
    query = {"status": status, **request.GET.dict()}
    narrowed, dates = InboxFilter(query, found), DatesForm(query)
    found = narrowed.qs
    dates.is_valid()
    for name, lookup, clock in (
        ("first", "start__gte", time.min),
        ("last", "start__lte", time.max),
    ):
        if day := dates.cleaned_data.get(name):
            bound = datetime.combine(day, clock, timezone.get_current_timezone())
            found = found.filter(**{lookup: bound.timestamp()})
    page = Paginator(found.prefetch_related("site"), PAGE_SIZE).get_page(query.get("page"))
    filtered = any(value for name, value in request.GET.items() if name != "page")
    return {"page": page, "filters": narrowed.form, "dates": dates, "filtered": filtered}


def _handle_chosen(request: UserRequest, allowed: QuerySet[Incident]) -> HttpResponse:
    form = HandleForm(request.POST)
    ids = [id_ for id_ in request.POST.getlist("chosen") if id_.isdecimal() and len(id_) < 18]
    chosen = list(allowed.filter(pk__in=ids[:PAGE_SIZE]).select_related("site"))
    if form.is_valid() and chosen:
        status = Incident.Status(form.cleaned_data["status"])
        count = incidents.handle_all(chosen, status, actor=request.user)
        messages.success(request, f"{status.label}: {count} incident{'s' * (count != 1)}.")
    else:
        messages.error(request, "Tick at least one incident first.")
    return redirect(request.get_full_path())


@site_page(write=Role.OPERATOR)
def incident_page(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    incident = get_object_or_404(site.incidents, pk=pk)
    form = HandleForm(posted(request))
    if form.is_valid():
        try:
            incidents.handle(incident, actor=request.user, **form.cleaned_data)
            return redirect("incident", site.slug, pk)
        except Conflict as error:
            form.add_error("note", f"Not acknowledged: {error}.")
    track = incidents.track_of(incident)
    context = {
        "incident": incident,
        "form": form,
        "track": track,
        "marks": {"points": track["points"], "nodes": incident.nodes, "zones": incident.zones},
        "advice": ADVICE.get(incident.cause),
    }
    return TemplateResponse(request, "alarms/incident.html", context)


@site_page(write=Role.OPERATOR)
def arming_page(request: UserRequest, site: Site) -> HttpResponse:
    if action := ACTIONS.get(request.POST.get("action", "")):
        action(site, actor=request.user)
        return redirect("arming", site.slug)
    panel, data = panel_of(site), posted(request)
    delays = DelaysForm(data, initial=vars(panel))
    periods = ScheduleFormSet(data, initial=panel.schedule)
    stored = json.dumps([panel.exit_delay, panel.entry_delay, panel.schedule])
    if data is not None:
        access.require(site, Role.ADMIN)
        if data.get("based_on", stored) != stored:
            messages.error(request, CHANGED_MEANWHILE)
        elif delays.is_valid() and periods.is_valid():
            rows = [form.cleaned_data for form in periods]
            kept = [row for row in rows if row and not row.get("DELETE")]
            arming.configure(site, actor=request.user, schedule=kept, **delays.cleaned_data)
            messages.success(request, "Delays and schedule saved.")
            return redirect("arming", site.slug)
    zones = site.zones.defer("polygon")
    context = {
        "panel": panel,
        "status": status_of(live_state(site), timezone.now().timestamp()),
        "delays": delays,
        "periods": periods,
        "based_on": stored,
        "guarded": [zone for zone in zones if zone.kind == Zone.Kind.ALARM],
        "ignored": [zone for zone in zones if zone.kind == Zone.Kind.IGNORE],
        "changes": site.arming_changes.all()[:RECENT_CHANGES],
    }
    return TemplateResponse(request, "alarms/arming.html", context)
