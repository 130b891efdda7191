"""How far a site's installation has come."""

import time
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from locator.calibration.services import FEWEST_NODES, active_of
from locator.live.state import Status, live_state, status_of
from locator.models import LiveState
from sites.layouts.plans import plan_of
from sites.models import Site, Trial


@dataclass(slots=True)
class Step:
    """``page`` is the name of the URL where it is done, and ``action`` the words of the link."""

    key: str
    title: str
    done: bool
    detail: str
    page: str
    action: str
    optional: bool = False
    current: bool = False


def checklist(site: Site) -> list[Step]:
    """The steps in order. The first that is needed and not done is the ``current`` one."""
    live = live_state(site)
    steps = [
        _floor_plan(site),
        _nodes(site),
        _gateway(site, live),
        _calibration(site, live),
        _survey(site),
        _zones(site),
        _notifications(site),
        _arming(live),
    ]
    if waiting := [step for step in steps if not step.done and not step.optional]:
        waiting[0].current = True
    return steps


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{pluralize(count)}"


def _floor_plan(site: Site) -> Step:
    done = plan_of(site) is not None
    detail = "It lies under every map." if done else "A picture makes the nodes easier to place."
    action = "Edit floor plan" if done else "Upload floor plan"
    return Step("floor_plan", "Add a floor plan", done, detail, "floor-plan", action, optional=True)


def _nodes(site: Site) -> Step:
    count = len(site.layout.nodes) if site.layout else 0
    done = count >= FEWEST_NODES
    detail = (
        f"{_counted(count, 'node')}, {_counted(count * (count - 1) // 2, 'link')}."
        if done
        else f"Say where each radio is. It takes at least {FEWEST_NODES}."
    )
    action = "Edit nodes" if done else "Place nodes"
    return Step("nodes", "Place the nodes", done, detail, "layout", action)


def _gateway(site: Site, live: LiveState) -> Step:
    status = status_of(live, time.time())
    done = status not in (Status.WAITING, Status.OFFLINE)
    detail, action = "Frames are arriving.", "See gateways"
    if not site.gateways.exists():
        done, action = False, "Add a gateway"
        detail = "One command, on the computer that the base station is plugged into."
    elif status == Status.WAITING:
        detail = "No frames yet. Run the gateway's command."
    elif status == Status.OFFLINE:
        detail = "Frames have stopped arriving."
    return Step("gateway", "Connect a gateway", done, detail, "gateways", action)


def _calibration(site: Site, live: LiveState) -> Step:
    active = active_of(live)
    done = active is not None and not active.is_stale(site.layout)
    if active is None:
        detail = "Leave the area for under a minute. After that the site locates."
    elif done:
        detail = f"Dictionary {active.number} is in use."
    else:
        detail = "The nodes have changed since it was recorded. Record it again."
    action = "Record again" if done else "Calibrate"
    return Step("calibration", "Record the empty area", done, detail, "calibration", action)


def _survey(site: Site) -> Step:
    count = site.trials.filter(enabled=True).exclude(kind=Trial.Kind.VACANT).count()
    detail = "Stand on some cells or walk a route, for more exact positions."
    detail = f"{_counted(count, 'trial')} with a person." if count else detail
    return Step("survey", "Survey the area", count > 0, detail, "survey", "Survey", optional=True)


def _zones(site: Site) -> Step:
    count = site.zones.count()
    detail = f"{_counted(count, 'zone')}." if count else "Without any, the whole area is guarded."
    action = "Edit zones" if count else "Draw zones"
    return Step("zones", "Draw zones", count > 0, detail, "zones", action, optional=True)


def _notifications(site: Site) -> Step:
    count = site.channels.filter(enabled=True).count()
    detail = f"{_counted(count, 'channel')}." if count else "Until then, alarms show only here."
    title, action = "Choose who is told", "Edit channels" if count else "Add a channel"
    return Step("notifications", title, count > 0, detail, "channels", action, optional=True)


def _arming(live: LiveState) -> Step:
    state = live.alarm.get("state", "disarmed")
    done = state != "disarmed" or any(live.alarm.get(key) for key in ("since", "next"))
    detail = f"The site is {'disarmed' if state == 'disarmed' else 'armed'} now."
    detail = detail if done else "Arm it from the live map, or on a schedule."
    return Step("arming", "Arm the site", done, detail, "live", "Open the live map")
