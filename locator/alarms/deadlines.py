"""What happens because time passes. It needs only the database."""

import logging
import time
from contextlib import suppress

from django.db import InterfaceError, OperationalError
from django.db.models import F, Q

from locator.live.state import OFFLINE_AFTER, OFFLINE_INTERVALS, offline_at
from locator.models.alarms import Incident, Panel, as_datetime
from sites.models import Site

from .control import Control, controlling
from .incidents import change_status
from .ledger import FAULT_GAP, Finding
from .visits import OFFLINE

logger = logging.getLogger(__name__)

OFFLINE_GRACE = 10.0  # Seconds for which a site shows as offline before that is a fault.
RECONNECT_GRACE = 30.0  # For gateways to come back after the server's own outage.
SYSTEM = "system"

_listening_since = time.time()


def tick(now: float) -> None:
    """Act on the deadlines that have passed. Every web process calls this each second."""
    global _listening_since
    try:
        patient = now - _listening_since < RECONNECT_GRACE
        due = _with_due_panel(now) | _with_cleared_faults(now)
        for site_id in due if patient else due | _gone_quiet(now):
            _attend(site_id, now, patient)
    except (OperationalError, InterfaceError):
        _listening_since = now
        raise


def _attend(site_id: int, now: float, patient: bool) -> None:
    """Another process may have got there first, so everything is checked again under the lock."""
    try:
        with suppress(Site.DoesNotExist), controlling(Site(pk=site_id), now) as control:
            if not patient:
                _note_offline(control)
            for fault in control.site.incidents.filter(_cleared(now)):
                change_status(control, fault, Incident.Status.RESOLVED, SYSTEM)
    except (OperationalError, InterfaceError):
        raise
    except Exception:  # One site's trouble must not stop the others' deadlines.
        logger.exception("the deadlines of site %s failed", site_id)


def _with_due_panel(now: float) -> set[int]:
    moved = Q(next_edge__isnull=False) & ~Q(time_zone=F("site__time_zone"))
    due = Panel.objects.filter(Q(deadline__lte=now) | Q(next_edge__lte=now) | moved)
    return set(due.values_list("pk", flat=True))


def _cleared(now: float) -> Q:
    """Faults that have stayed away, and have been on show, for long enough."""
    return Q(
        status__in=Incident.UNRESOLVED,
        kind=Incident.Kind.FAULT,
        end__lt=now - FAULT_GAP,
        created__lt=as_datetime(now - FAULT_GAP),
    )


def _with_cleared_faults(now: float) -> set[int]:
    return set(Incident.objects.filter(_cleared(now)).order_by().values_list("site", flat=True))


def _gone_quiet(now: float) -> set[int]:
    """The sites that ought to send frames, do not, and have no fault for it yet."""
    before = now - OFFLINE_GRACE
    armed = Q(panel__state__in=Panel.GUARDING)
    stopped = Q(live__time__lt=before - OFFLINE_AFTER) & Q(
        live__time__lt=before - OFFLINE_INTERVALS * F("live__interval")
    )
    never_began = Q(live__time=None, panel__since__lt=before - OFFLINE_AFTER)
    quiet = Site.objects.filter(
        (stopped & (armed | Q(live__dictionary__isnull=False))) | (never_began & armed)
    )
    unreported = quiet.exclude(live__rules__has_key=OFFLINE)
    return set(unreported.order_by().values_list("pk", flat=True))


def _note_offline(control: Control) -> None:
    live, panel = control.live, control.panel
    if OFFLINE in live.rules or not (panel.guarding or (live.dictionary_id and live.time)):
        return
    start = live.time or panel.since or 0
    if control.now > (offline_at(live) or start + OFFLINE_AFTER) + OFFLINE_GRACE:
        simulated = control.site.simulated or live.latest.get("simulated", False)
        finding = Finding(Incident.Cause.OFFLINE.value, start, simulated=simulated)
        live.rules[OFFLINE] = control.ledger.report(finding).pk
