"""Who is in which zone, with dwell and hysteresis.

The memory is JSON: ``inside`` has the zones of each target, and ``stays`` has for each zone that
holds or has just held somebody ``[seconds inside, seconds empty, people]``.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from locator.engine.results import Target
from locator.models.live import describe_zone
from sites.models import Zone
from sites.zones import geometry

Memory = dict[str, Any]

MARGIN = 0.3  # Metres beyond its border to which a zone keeps somebody who was inside.
HOLD = 2.0  # Seconds for which a zone stays occupied without anybody in it.
LONGEST_STEP = 10.0  # Seconds of dwell that one frame can stand for.
SITE = "site"  # The whole site, as a zone.
SITE_DWELL = 0.3


class Shape(NamedTuple):
    key: str
    polygon: geometry.Polygon
    box: tuple[float, float, float, float]

    @classmethod
    def of(cls, zone: Zone) -> "Shape":
        xs, ys = zip(*zone.polygon, strict=True)
        box = min(xs) - MARGIN, min(ys) - MARGIN, max(xs) + MARGIN, max(ys) + MARGIN
        return cls(str(zone.pk), zone.polygon, box)

    def holds(self, x: float, y: float, held: bool) -> bool:
        left, bottom, right, top = self.box
        if not (left <= x <= right and bottom <= y <= top):
            return False
        if geometry.contains(self.polygon, x, y):
            return True
        return held and geometry.distance_to_border(self.polygon, x, y) <= MARGIN


class Intruders(NamedTuple):
    ids: list[int]
    zones: list[str]


class Floor:
    """A site's zones."""

    def __init__(self, zones: Iterable[Zone]) -> None:
        self.zones = {str(zone.pk): zone for zone in zones}
        self._shapes = [Shape.of(zone) for zone in self.zones.values()]
        self._ignored = self._of_kind(Zone.Kind.IGNORE)
        self._guarded = self._of_kind(Zone.Kind.ALARM) or {SITE}
        self._dwell = {key: zone.dwell for key, zone in self.zones.items()} | {SITE: SITE_DWELL}

    def step(self, memory: Memory, targets: Sequence[Target], seconds: float) -> None:
        """Take in a frame that came ``seconds`` after the one before."""
        before, stays = memory.get("inside", {}), memory.setdefault("stays", {})
        inside = memory["inside"] = {
            str(target.id): self._zones_of(target, before.get(str(target.id), ()))
            for target in targets
        }
        counts: dict[str, int] = {}
        for keys in inside.values():
            for key in keys:
                counts[key] = counts.get(key, 0) + 1
        for key in stays.keys() - counts.keys():
            stays[key][1] += seconds
            if stays[key][1] > HOLD:
                del stays[key]
        for key, count in counts.items():
            stayed = stays[key][0] + min(seconds, LONGEST_STEP) if key in stays else 0
            # Rounded, so that ten tenths of a second make one.
            stays[key] = [stayed, 0, count if round(stayed, 3) >= self._dwell[key] else 0]

    def intruders(self, memory: Memory) -> Intruders | None:
        """Who is in a guarded zone now, once its dwell time has passed."""
        entered = [
            key
            for key, (_, empty, people) in memory["stays"].items()
            if people and not empty and key in self._guarded
        ]
        if not entered:
            return None
        ids = [int(id_) for id_, keys in memory["inside"].items() if set(keys) & set(entered)]
        return Intruders(ids, [self.zones[key].name for key in entered if key != SITE])

    def describe(self, memory: Memory, seeing: bool) -> dict[str, Any]:
        stays = memory.get("stays", {})

        def people(key: str) -> int | None:
            return (stays[key][2] if key in stays else 0) if seeing else None

        return {
            "people": people(SITE),
            "zones": [describe_zone(zone, people(key)) for key, zone in self.zones.items()],
            "ignored": [
                int(id_) for id_, keys in memory.get("inside", {}).items() if SITE not in keys
            ],
        }

    def _zones_of(self, target: Target, before: Sequence[str]) -> list[str]:
        x, y = float(target.x), float(target.y)
        keys = [shape.key for shape in self._shapes if shape.holds(x, y, shape.key in before)]
        return [key for key in keys if key in self._ignored] or [*keys, SITE]

    def _of_kind(self, kind: str) -> set[str]:
        return {key for key, zone in self.zones.items() if zone.kind == kind}
