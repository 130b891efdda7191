"""An incident's track over the site's nodes and zones, as coordinates for an SVG picture."""

from typing import Any

import numpy as np

from locator.models.alarms import Incident
from sites.models import Site

WIDTH, HEIGHT, BORDER = 600, 480, 28  # In the picture's units.


def sketch_track(
    site: Site, incident: Incident, points: list[dict[str, Any]]
) -> dict[str, Any] | None:
    nodes = site.layout.nodes if site.layout else []
    if not nodes:
        return None
    places = np.array([(item["x"], item["y"]) for item in (*nodes, *points)])
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (np.array([WIDTH, HEIGHT]) / np.maximum(high - low, 1)).min()

    def place(x: float, y: float) -> dict[str, int]:
        across, down = (x - low[0]) * scale, (high[1] - y) * scale
        return {"x": round(BORDER + across), "y": round(BORDER + down)}

    tracks: dict[int, list[dict[str, int]]] = {}
    for point in points:
        tracks.setdefault(point["id"], []).append(place(point["x"], point["y"]))
    corner = place(high[0], low[1])
    return {
        "width": corner["x"] + BORDER,
        "height": corner["y"] + BORDER,
        "tracks": [_line(track) for track in tracks.values()],
        "zones": [
            {"name": zone.name, "kind": zone.kind, **_line([place(*xy) for xy in zone.polygon])}
            for zone in site.zones.all()
        ],
        "nodes": [
            {"id": node["id"], "faulty": node["id"] in incident.nodes} | place(node["x"], node["y"])
            for node in nodes
        ],
    }


def _line(places: list[dict[str, int]]) -> dict[str, Any]:
    path = " ".join(f"{place['x']},{place['y']}" for place in places)
    return {"path": path, "first": places[0], "last": places[-1]}
