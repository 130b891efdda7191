"""Which nodes and gateways are being heard. It needs no calibration."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Max

from ingest.models import Gateway
from locator.calibration.checks import faltering, heard_shares
from locator.engine.frames import NOT_HEARD
from locator.history.blocks import frames_between
from locator.live.state import OFFLINE_AFTER, OFFLINE_INTERVALS, live_state
from sites.models import Site

WINDOW = 5.0  # Seconds.
HEARTBEAT_OVERDUE = 20.0
PORT_ADVICE = {
    "silent": "is open, but nothing arrives. Is the base station on?",
    "unplugged": "is not plugged in.",
    "denied": "may not be read by the agent. Add its user to the dialout group.",
    "busy": "is held by another program.",
    "ended": "has ended.",
}


@dataclass(frozen=True, slots=True)
class NodeActivity:
    """``heard`` is a share of the frames; ``rss`` is the median dBm of the node's links."""

    id: str
    state: str = "silent"
    heard: float = 0.0
    rss: float | None = None


@dataclass(frozen=True, slots=True)
class Activity:
    seconds: float
    frames: int
    nodes: list[NodeActivity]

    @property
    def alive(self) -> int:
        return sum(node.state != "silent" for node in self.nodes)


def node_activity(site: Site) -> Activity:
    ids = site.layout.node_ids if site.layout else ()
    seconds, now = max(WINDOW, OFFLINE_INTERVALS * live_state(site).interval), time.time()
    stretch = frames_between(site.pk, now - seconds, now + seconds)
    if stretch is None or not ids:
        return Activity(seconds, 0, [NodeActivity(node) for node in ids])
    recording = stretch.recording.aligned(ids, stretch.recording.channels)
    shares = heard_shares(recording)
    states = np.where(shares == 0, "silent", np.where(faltering(shares), "weak", "alive")).tolist()
    nodes = []
    for index, node in enumerate(ids):
        links = np.append(recording.rss[..., index], recording.rss[..., index, :])
        links = links[links != NOT_HEARD]
        rss = float(np.median(links)) if len(links) else None
        nodes.append(NodeActivity(node, states[index], float(shares[index]), rss))
    return Activity(seconds, len(recording), nodes)


@dataclass(frozen=True, slots=True)
class GatewayStatus:
    gateway: Gateway
    last_batch: float | None
    heartbeat: dict[str, Any]  # Empty once it is overdue: its figures no longer hold.
    tone: str
    label: str
    problems: list[str]


def gateway_statuses(site: Site) -> list[GatewayStatus]:
    patience = max(OFFLINE_AFTER, OFFLINE_INTERVALS * live_state(site).interval)
    gateways = site.gateways.annotate(last_batch=Max("streams__updated")).order_by("name", "id")
    return [_status(gateway, gateway.last_batch, patience) for gateway in gateways]


def _status(gateway: Gateway, last_batch: float | None, patience: float) -> GatewayStatus:
    now, beat = time.time(), gateway.heartbeat_at
    beating = beat is not None and now - beat.timestamp() < HEARTBEAT_OVERDUE
    if last_batch and now - last_batch < patience:
        look = "ok", "Sending frames"
    elif beating:
        look = "warn", "Connected, no frames"
    elif last_batch or beat:
        look = "danger", "Offline"
    else:
        look = "neutral", "Waiting for its command"
    heartbeat = (gateway.heartbeat or {}) if beating else {}
    return GatewayStatus(gateway, last_batch, heartbeat, *look, _problems(heartbeat))


def _problems(heartbeat: dict) -> list[str]:
    problems = [
        f"{port['name']} {PORT_ADVICE[port['state']]}"
        for port in heartbeat.get("ports", [])
        if port["state"] in PORT_ADVICE
    ]
    is_garbled = heartbeat.get("bytes_per_second") and heartbeat.get("bad_packets")
    if is_garbled and not heartbeat.get("frames_per_second"):
        problems.append(
            "Bytes arrive but make no frames. Check the format and the number of nodes; "
            "dfl-gateway --probe says what the port speaks."
        )
    if dropped := heartbeat.get("dropped"):
        problems.append(f"{dropped:,} frames were lost because the gateway's spool was full.")
    if rejected := heartbeat.get("rejected"):
        problems.append(f"The server refused {rejected:,} frames; the gateway's log says why.")
    return problems
