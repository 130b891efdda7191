"""The pages that guide a capture. Their script starts and follows it by REST."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from locator.live.state import live_state
from locator.models.calibration import Capture
from sites.access import UserRequest, site_page
from sites.models import Role, Site, Trial

from . import guide, services
from .api import CaptureSerializer

RECENT = timedelta(minutes=30)  # For which a capture's outcome stays on the page.
COUNTDOWNS = {"vacant": (5, 10, 20, 30, 60, 120), "standing": (3, 5, 10, 20)}
DURATIONS = {"vacant": (10, 20, 30, 60, 120), "standing": (5, 10, 20, 30)}


@require_safe
@site_page(Role.ADMIN)
def capture_page(request: UserRequest, site: Site, kind: str) -> HttpResponse:
    live, running = live_state(site), services.running_capture(site)
    active = services.active_of(live)
    recent = site.captures.filter(kind=kind, created__gte=timezone.now() - RECENT)
    last = recent.select_related("job").defer("job__output").first()
    context = {
        "kind": kind,
        "obstacle": services.obstacle_to(site, kind),
        "running": running,
        "last": last,
        "active": active,
        "stale": active is not None and active.is_stale(site.layout),
        "unused": unused_trials(site),
        "armed": live.alarm.get("state", "disarmed") != "disarmed",
        "countdowns": COUNTDOWNS.get(kind),
        "durations": DURATIONS.get(kind),
        "countdown": services.COUNTDOWN[kind],
        "duration": services.DURATION.get(kind),
        "guide": _guide(site, last) | {"kind": kind, "running": _described(running)},
    }
    return render(request, f"calibration/{kind}.html", context)


def unused_trials(site: Site) -> int:
    """How many enabled trials with a person are newer than every dictionary."""
    trials = site.trials.filter(enabled=True).exclude(kind=Trial.Kind.VACANT)
    built = site.dictionaries.values_list("created", flat=True).first()
    return trials.filter(created__gt=built).count() if built else 0


def _described(capture: Capture | None) -> dict[str, Any] | None:
    return CaptureSerializer(capture).data if capture else None


def _guide(site: Site, last: Capture | None) -> dict[str, Any]:
    cells = guide.survey_cells(site, site.dictionaries.defer("model").first())
    following = guide.next_cell(cells, last.points[0] if last and last.points else None)
    return {
        "cells": [asdict(cell) for cell in cells],
        "done": sum(cell.state == "done" for cell in cells),
        "next": following and following.number,
        "route": guide.suggested_route(site.layout) if site.layout else [],
        # The route of a walk that went wrong may have been edited, so it is offered again.
        "retry": last.points if last and last.state != Capture.State.DONE else None,
    }
