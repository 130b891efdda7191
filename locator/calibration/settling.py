"""Ending captures: waiting for their frames, checking them, and keeping them as trials."""

import logging
import time
from dataclasses import replace
from datetime import datetime

import numpy as np
from django.db import InterfaceError, OperationalError, transaction

from locator.dictionaries.services import start_build
from locator.engine import survey
from locator.engine.errors import InputError
from locator.engine.methods import METHODS
from locator.history.blocks import Stretch, detections_between, frames_between
from locator.live.state import live_state
from locator.models import Job, LiveState
from locator.models.calibration import Capture
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.layouts.services import current_layout
from sites.models import Site, Trial
from sites.trials.services import add_trial

from . import checks
from .checks import Fault, Problem
from .services import active_of, is_calibrated, newest_vacant

logger = logging.getLogger(__name__)

PATIENCE = 60.0  # Seconds for a gateway to reconnect and send what it holds.
USUAL_GAP = 3.0  # Seconds between frames, or this many of the median step, that are no outage.


def settle_due() -> None:
    due = Capture.objects.filter(state=Capture.State.RUNNING, end__lte=time.time())
    for capture in due.select_related("site__layout", "layout"):
        try:
            settle(capture)
        except (OperationalError, InterfaceError):
            raise
        except InputError as error:
            _fail(capture, Fault(Problem.UNUSABLE, f"The frames cannot be used: {error}."))
        except Exception:  # One site's capture must not run for ever, nor hold up the others.
            logger.exception("%s could not be checked", capture)
            _fail(capture, Fault(Problem.UNUSABLE, "The check failed; the worker's log says why."))


def settle(capture: Capture) -> None:
    """End a capture whose time is up, unless some of its frames may yet arrive."""
    if capture.awaits_tap and len(capture.taps) < 2:
        return _fail(
            capture, Fault(Problem.NO_TAPS, "Fewer than two waypoints were tapped in time.")
        )
    if _nodes_changed(capture):
        return _fail(capture, Fault(Problem.NODES_CHANGED, "The nodes were edited meanwhile."))
    live = live_state(capture.site)  # Read first: a batch may arrive between the two.
    stretch = frames_between(capture.site_id, *_window(capture))
    if not _is_complete(capture, stretch, live) and _may_wait(capture):
        return None
    if fault := checks.check_length(capture.kind, len(stretch or ())):
        return _fail(capture, fault)
    assert stretch is not None
    trial = _trial_of(capture, stretch)
    if fault := _fault_in(capture, trial, live):
        return _fail(capture, fault)
    with transaction.atomic():
        if _claim(capture, Capture.State.DONE):
            _store(capture, trial, stretch.simulated, capture.created_by)
    return None


def keep_anyway(capture: Capture, *, actor: Actor) -> None:
    """Overrule a check that the person on the spot knows to be mistaken."""
    stretch = frames_between(capture.site_id, *_window(capture))
    with transaction.atomic():
        capture.site.lock()
        if _nodes_changed(capture):
            raise Conflict("the nodes have changed since; record it again")
        if not capture.can_be_kept or stretch is None or not _claim(capture, Capture.State.DONE):
            raise Conflict("this capture cannot be kept; record it again")
        _store(capture, _trial_of(capture, stretch), stretch.simulated, actor)
        audit.record(capture.site, actor, "capture.kept", f"{capture}, despite {capture.problem}")


def _nodes_changed(capture: Capture) -> bool:
    return capture.layout.nodes != current_layout(capture.site).nodes


def _window(capture: Capture) -> tuple[float, float]:
    return capture.start, capture.taps[-1] if capture.taps else capture.end


def _is_complete(capture: Capture, stretch: Stretch | None, live: LiveState) -> bool:
    """Whether later frames have come, and no outage has left a hole for a backlog to fill."""
    start, end = _window(capture)
    if live.time is None or live.time < end:
        return False
    times = stretch.recording.times if stretch else np.empty(0)
    step = np.median(np.diff(times)) if len(times) > 1 else 0
    return bool(np.diff([start, *times, end]).max() <= USUAL_GAP * max(step, 1))


def _may_wait(capture: Capture) -> bool:
    """Patience counts from the first look, as the server may have been down until then."""
    if capture.deadline is None:
        capture.deadline = time.time() + PATIENCE
        Capture.objects.filter(pk=capture.pk).update(deadline=capture.deadline)
    return time.time() < capture.deadline


def _trial_of(capture: Capture, stretch: Stretch) -> survey.Trial:
    began = datetime.fromtimestamp(capture.start, capture.site.tzinfo)
    # Taps are on the server's clock.
    recording = stretch.recording if capture.taps else stretch.paced()
    trial = survey.Trial(
        f"{capture.kind} {began:%Y-%m-%d %H.%M.%S}",
        recording.aligned(capture.layout.node_ids, recording.channels),
    )
    if capture.kind == Trial.Kind.STANDING:
        return replace(trial, position=tuple(capture.points[0]))
    return replace(trial, path=np.array(capture.path)) if capture.taps else trial


def _fault_in(capture: Capture, trial: survey.Trial, live: LiveState) -> Fault | None:
    layout, recording = capture.layout, trial.recording
    frames = detections_between(capture.site_id, *_window(capture)).frames
    people = frames["people"][frames["seeing"].astype(bool) & is_calibrated(live)]
    if capture.kind == Trial.Kind.VACANT:
        return checks.check_nodes(recording) or checks.check_vacant(
            recording, layout.positions, people
        )
    empty = newest_vacant(capture.site)
    if empty is None:
        raise InputError("the site no longer has a vacant trial")
    vacant = empty.recording()
    vacant = vacant.aligned(layout.node_ids, vacant.channels)
    return checks.check_nodes(recording, checks.silent_nodes(vacant)) or checks.check_occupied(
        trial, vacant, layout.positions, people
    )


def _claim(capture: Capture, state: Capture.State, **fields: str) -> bool:
    """Move on from the state that was read, unless a tap, a person or a worker came between."""
    capture.site.lock()
    same = Capture.objects.filter(pk=capture.pk, state=capture.state, end=capture.end)
    claimed = same.update(state=state, **fields)
    capture.refresh_from_db()
    return bool(claimed)


@transaction.atomic
def _fail(capture: Capture, fault: Fault) -> None:
    capture.state = Capture.State.RUNNING  # A claim may have been rolled back.
    if _claim(capture, Capture.State.FAILED, problem=fault.problem, reason=fault.reason):
        audit.record(capture.site, capture.created_by, "capture.failed", fault.reason)


def _store(capture: Capture, trial: survey.Trial, simulated: bool, actor: Actor) -> None:
    site = capture.site
    _retire_replaced(site, trial)
    capture.trial = add_trial(site, trial, actor=actor, simulated=simulated)
    if capture.kind == Trial.Kind.VACANT:
        capture.job = _rebuild(site, actor)
    capture.save()


def _retire_replaced(site: Site, trial: survey.Trial) -> None:
    """Switch off the trials that a new one is meant to replace. They can be switched on again."""
    enabled = site.trials.filter(enabled=True)
    if trial.position:
        enabled.filter(x=trial.position[0], y=trial.position[1]).update(enabled=False)
    elif trial.kind == Trial.Kind.VACANT:
        nodes = current_layout(site).nodes
        elsewhere = [layout.pk for layout in site.layouts.defer("cells") if layout.nodes != nodes]
        enabled.filter(layout__in=elsewhere).update(enabled=False)
        # A vacant trial from before a survey is that survey's background.
        surveyed = enabled.exclude(kind=Trial.Kind.VACANT).values_list("pk", flat=True).last()
        enabled.filter(kind=Trial.Kind.VACANT, pk__gt=surveyed or 0).update(enabled=False)


def _rebuild(site: Site, actor: Actor) -> Job:
    """Build and activate with the method in use, if the trials still allow it."""
    active = active_of(live_state(site))
    surveyed = site.trials.filter(enabled=True, kind=Trial.Kind.STANDING).exists()
    if active and (surveyed or not METHODS[active.method].needs_cells):
        return start_build(
            site, actor=actor, method=active.method, options=active.options, activate=True
        )
    return start_build(site, actor=actor, activate=True)
