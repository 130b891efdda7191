"""A site's state, as REST, the socket and the pages give it."""

import time
from typing import Any

from django.db import models

from locator.alarms.summary import AT_REST
from locator.models import LiveState
from sites.models import Site

OFFLINE_AFTER = 10.0  # Seconds; longer for a source that is slower than that suggests.
OFFLINE_INTERVALS = 3
NO_HEALTH = {"silent": [], "shifted": [], "tamper": False, "deaf": False}


class Status(models.TextChoices):
    """Only a live site says anything about who is there now."""

    LIVE = "live"
    WAITING = "waiting", "No frames yet"
    OFFLINE = "offline"
    UNCALIBRATED = "uncalibrated", "Not calibrated"
    DEAF = "deaf", "Too few links heard"
    ERROR = "error", "Dictionary fails"


def live_state(site: Site) -> LiveState:
    """The site's row as it is now; unsaved if it has none yet."""
    live = LiveState.objects.filter(site=site).first() or LiveState()
    live.site = site
    return live


def locked_state(site: Site) -> LiveState:
    """Lock the site until the transaction ends, and return its row for changing."""
    site.lock()
    return live_state(site)


def patience(interval: float) -> float:
    """Seconds to wait for a frame from a source that has lately taken ``interval`` for one."""
    return max(OFFLINE_AFTER, OFFLINE_INTERVALS * interval)


def offline_at(live: LiveState) -> float | None:
    """When the site counts as offline, unless another frame comes first."""
    return None if live.time is None else live.time + patience(live.interval)


def status_of(live: LiveState, now: float) -> Status:
    deadline = offline_at(live)
    if deadline is None:
        return Status.WAITING
    if now > deadline:
        return Status.OFFLINE
    return Status(live.latest["status"])


def describe(live: LiveState) -> dict[str, Any]:
    """The state. While offline, ``targets`` are the last seen and ``count`` is null."""
    now, site, latest = time.time(), live.site, live.latest
    status = status_of(live, now)
    targets = latest.get("targets", [])
    state = {
        "type": "state",
        "site": site.slug,
        "revision": site.revision,
        "status": status.value,
        "simulated": site.simulated or latest.get("simulated", False),
        "frames": live.frames,
        "time": live.time,
        "now": now,
        "count": len(targets),
        "presence": latest.get("presence"),
        "targets": targets,
        "health": latest.get("health", NO_HEALTH),
        "dictionary": live.dictionary_id,
        "method": latest.get("method"),
        "alarm": AT_REST | live.alarm,
    }
    return state if status == Status.LIVE else without_sight(state)


def without_sight(state: dict[str, Any]) -> dict[str, Any]:
    """The state with every count of people unknown."""
    zones = [zone | {"people": None} for zone in state["alarm"]["zones"]]
    alarm = state["alarm"] | {"people": None, "zones": zones}
    return state | {"count": None, "presence": None, "alarm": alarm}


def describe_site(site: Site) -> dict[str, Any]:
    """The state of a site that was loaded with ``select_related("live")``."""
    return describe(getattr(site, "live", None) or LiveState(site=site))
