"""Starting and steering captures. ``settling`` ends them."""

import math
import time
from collections.abc import Sequence

from django.db import transaction

from locator.engine.errors import InputError
from locator.engine.simulator import route
from locator.live.state import Status, live_state, status_of
from locator.models import Dictionary, LiveState
from locator.models.calibration import Capture
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.layouts.services import current_layout
from sites.models import Site, Trial

COUNTDOWN = {"vacant": 20, "standing": 5, "walk": 5}  # Seconds.
DURATION = {"vacant": 30, "standing": 10}
TAP_TIMEOUT = 120.0
FASTEST = 4.0  # Metres a second. A tap that implies more is a slip of the thumb.
SIMULATED_COUNTDOWN = 5  # For the simulated visitor to hear of it, and its track to follow.
FEWEST_NODES = 3


@transaction.atomic
def start_capture(
    site: Site,
    *,
    actor: Actor,
    kind: str,
    points: Sequence[Sequence[float]] = (),
    countdown: float | None = None,
    duration: float | None = None,
) -> Capture:
    """``points`` is the place to stand, or a walk's waypoints; a walk lasts until its last tap."""
    _check_points(kind, points)
    site.lock()
    if obstacle := obstacle_to(site, kind):
        raise Conflict(obstacle)
    if running := running_capture(site):
        raise Conflict(f"{running.created_by} has a capture running; wait for it or cancel it")
    wait = COUNTDOWN[kind] if countdown is None else countdown
    start = time.time() + (max(wait, SIMULATED_COUNTDOWN) if site.simulated else wait)
    capture = Capture(
        site=site,
        layout=current_layout(site),
        kind=kind,
        points=[list(point) for point in points],
        start=start,
        created_by=str(actor),
    )
    if kind != Trial.Kind.WALK:
        capture.end = start + (duration or DURATION[kind])
    elif site.simulated:  # The simulated visitor keeps its own time.
        capture.taps = route(points, start=start)[:, 0].tolist()
        capture.end = capture.taps[-1]
    else:
        capture.start = time.time()
        capture.end = capture.start + TAP_TIMEOUT
    capture.save()
    audit.record(site, actor, "capture.started", capture)
    return capture


def _check_points(kind: str, points: Sequence[Sequence[float]]) -> None:
    if kind == Trial.Kind.VACANT and points:
        raise InputError("a vacant capture has no points")
    if kind == Trial.Kind.STANDING and len(points) != 1:
        raise InputError("a standing capture needs one point, the place to stand")
    if kind == Trial.Kind.WALK and len({tuple(point) for point in points}) < 2:
        raise InputError("a walk needs at least two different waypoints")


def obstacle_to(site: Site, kind: str) -> str:
    """Why such a capture cannot start now, or nothing."""
    if site.layout is None or len(site.layout.nodes) < FEWEST_NODES:
        return f"locating takes at least {FEWEST_NODES} nodes; place them first"
    live = live_state(site)
    if status_of(live, time.time()) in (Status.WAITING, Status.OFFLINE):
        return "no frames are arriving; start the gateway first"
    if kind != Trial.Kind.VACANT and not (is_calibrated(live) and newest_vacant(site)):
        return "record the empty area first"
    return ""


def active_of(live: LiveState) -> Dictionary | None:
    """The active dictionary, without its model."""
    found = Dictionary.objects.filter(pk=live.dictionary_id or 0)
    return found.select_related("layout").defer("model").first()


def is_calibrated(live: LiveState) -> bool:
    """Whether the active dictionary was made for the nodes as they now are."""
    active = active_of(live)
    return active is not None and not active.is_stale(live.site.layout)


def newest_vacant(site: Site) -> Trial | None:
    return site.trials.filter(kind=Trial.Kind.VACANT, enabled=True).defer("frames").last()


def running_capture(site: Site) -> Capture | None:
    return site.captures.filter(state=Capture.State.RUNNING).first()


def _lock_running(capture: Capture) -> None:
    capture.site.lock()
    capture.refresh_from_db()
    if not capture.is_running:
        raise Conflict("the capture has ended")


def tap(capture: Capture, waypoint: int) -> None:
    """Note that the walker is at a waypoint, counted from 0. Repeating a tap changes nothing."""
    now = time.time()  # Before the lock, which may take a while.
    with transaction.atomic():
        _lock_running(capture)
        if waypoint < len(capture.taps):
            return
        if not capture.awaits_tap or now >= capture.end:
            raise Conflict("the capture takes no more taps")
        if waypoint != len(capture.taps):
            raise Conflict(f"waypoint {len(capture.taps)} is next")
        if waypoint:
            leg = math.dist(capture.points[waypoint - 1], capture.points[waypoint])
            if leg > FASTEST * (now - capture.taps[-1]):
                raise Conflict("that was too soon; tap again when you get there")
        capture.taps.append(now)
        capture.start = capture.taps[0]
        capture.end = now + TAP_TIMEOUT if capture.awaits_tap else now
        capture.save()


@transaction.atomic
def finish_walk(capture: Capture) -> None:
    """End a walk at the last waypoint that was reached."""
    _lock_running(capture)
    if not capture.awaits_tap or len(capture.taps) < 2:
        raise Conflict("only a walk that has reached two of its waypoints can end early")
    capture.points, capture.end = capture.points[: len(capture.taps)], capture.taps[-1]
    capture.save()


@transaction.atomic
def cancel_capture(capture: Capture, *, actor: Actor) -> None:
    _lock_running(capture)
    capture.state = Capture.State.CANCELLED
    capture.save()
    audit.record(capture.site, actor, "capture.cancelled", capture)
