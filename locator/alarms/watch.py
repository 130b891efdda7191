"""The alarm rules, as the live pipeline calls them.

They run for every batch, so they ask the database only when something changes. Their memory is
``LiveState.rules``: one part for the newest frames and one for a backlog that comes after them.
"""

import math
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from locator.live.moments import Moment
from locator.live.state import Status, offline_at
from locator.models import LiveState
from locator.models.alarms import Incident, Panel
from sites.models import Site

from . import faults
from .control import Control, panel_of
from .deadlines import tick
from .ledger import VISIT_GAP, Finding
from .occupancy import Floor, Intruders, Memory
from .visits import BACKLOG, LIVE, OFFLINE, Visit, finding_of

__all__ = ["Watch", "tick"]

OLD_AFTER = 10.0  # Seconds. A frame that took longer to arrive is late.
BREAK = 60.0  # Seconds without sight, after which whoever is there is on a new visit.
SHORTEST_STEP = 0.01  # What a frame counts for while the pipeline's clock stands still.


class Period(NamedTuple):
    """A time through which the site was armed, or was not."""

    start: float
    end: float
    guarded: bool


class Watch:
    """One site's rules. Made anew, under the site's lock, whenever its revision has changed."""

    def __init__(self, site: Site) -> None:
        self._floor = Floor(site.zones.all())
        self._panel = panel_of(site)
        self._past = Period(0, 0, False)

    def observe(self, live: LiveState, moments: Sequence[Moment], late: bool) -> None:
        """Judge new frames, in the transaction that stores them."""
        control = Control(live, self._panel, time.time())
        before = self._standing()
        if self._panel.due <= control.now:
            control.catch_up()
        lane = BACKLOG if late else LIVE
        memory = live.rules.setdefault(lane, {})
        for moment in moments:
            self._judge(control, lane, memory, moment)
        if late:
            _extend_backlog(control, memory)
        else:
            self._note_present(control, memory, moments)
        if self._standing() != before:
            control.save()
            live.site.lock()  # Other processes hold the panel as it was.

    def _standing(self) -> tuple[object, ...]:
        panel = self._panel
        return panel.state, panel.since, panel.deadline, panel.next_edge

    def _judge(self, control: Control, lane: str, memory: Memory, moment: Moment) -> None:
        result = moment.result
        if lane == BACKLOG and abs(moment.time - memory.get("time", 0)) > BREAK:
            _leave_backlog(control, memory)
        memory["time"] = moment.time
        if result.targets or not result.health.deaf:  # Deafness is no sign that anybody has left.
            self._follow_people(control, lane, memory, moment)
        keys = faults.conditions(result.health, memory.get("faults", ()))
        if lane == BACKLOG:  # What is still wrong has its incident already.
            present = control.live.rules.get(LIVE, {}).get("faults", ())
            keys = [key for key in keys if key not in present]
        _review_faults(control, lane, keys, moment.time, moment.simulated)

    def _follow_people(self, control: Control, lane: str, memory: Memory, moment: Moment) -> None:
        result = moment.result
        seconds = max(result.time - memory.get("clock", result.time), SHORTEST_STEP)
        memory["clock"] = result.time
        if seconds > BREAK:
            control.end_visit(lane)
        if result.targets or memory.get("stays"):
            self._floor.step(memory, result.targets, seconds)
        if result.targets or "visit" in memory:
            self._follow_visit(control, lane, memory, moment, seconds)

    def _follow_visit(
        self, control: Control, lane: str, memory: Memory, moment: Moment, seconds: float
    ) -> None:
        period = self._period_at(control.site, moment.time)
        seen = period.guarded and moment.result.targets
        intruders = self._floor.intruders(memory) if seen else None
        if visit := memory.get("visit"):
            visit["away"] = 0 if intruders else visit["away"] + seconds
            if _is_over(visit, period, intruders, moment):
                control.end_visit(lane)
        if intruders is None:
            return
        if "visit" in memory:
            _continue(control, lane, memory["visit"], intruders, moment)
            return
        memory["visit"] = Visit(
            incident=None,
            period=period.start,
            start=moment.time,
            last=moment.time,
            away=0,
            late=_is_late(control, lane, moment.time),
            simulated=moment.simulated,
            zones=intruders.zones,
            people=len(intruders.ids),
            ids=intruders.ids,
            excused=False,
        )
        control.enter(lane, memory["visit"], period.end)

    def _period_at(self, site: Site, when: float) -> Period:
        since = self._panel.since or 0
        if when >= since:
            return Period(since, math.inf, self._panel.guarding)
        if not self._past.start <= when < self._past.end:
            before = site.arming_changes.filter(time__lte=when).first()
            after = site.arming_changes.filter(time__gt=when).last()
            guarded = before is not None and before.state == Panel.State.ARMED
            self._past = Period(
                before.time if before else 0, after.time if after else since, guarded
            )
        return self._past

    def _note_present(self, control: Control, memory: Memory, moments: Sequence[Moment]) -> None:
        live = control.live
        assert live.time is not None
        if OFFLINE in live.rules and control.now <= (offline_at(live) or 0):
            control.ledger.end(live.rules.pop(OFFLINE), live.time)
        if not moments:
            if live.latest["status"] == Status.ERROR:
                keys = [Incident.Cause.DICTIONARY.value]
            else:
                keys = [Incident.Cause.UNCALIBRATED.value] * self._panel.guarding
            _review_faults(control, LIVE, keys, live.time, live.latest["simulated"])
        seeing = bool(moments) and not moments[-1].result.health.deaf
        live.alarm.update(self._floor.describe(memory, seeing))


def _is_late(control: Control, lane: str, when: float) -> bool:
    return lane == BACKLOG or control.now - when > OLD_AFTER


def _is_over(visit: Visit, period: Period, intruders: Intruders | None, moment: Moment) -> bool:
    if visit["period"] != period.start or visit["away"] > VISIT_GAP:
        return True
    if intruders is None:
        return False
    # Neither a closed incident nor a simulated one may hide somebody else.
    newcomer = visit["excused"] and not set(intruders.ids) <= set(visit["ids"])
    return newcomer or (visit["simulated"] and not moment.simulated)


def _continue(
    control: Control, lane: str, visit: Visit, intruders: Intruders, moment: Moment
) -> None:
    visit["last"] = max(visit["last"], moment.time)
    if visit["excused"]:
        return
    visit["ids"] = intruders.ids
    visit["simulated"] &= moment.simulated
    zones = [name for name in intruders.zones if name not in visit["zones"]]
    if zones or len(intruders.ids) > visit["people"]:
        visit["zones"] += zones
        visit["people"] = max(visit["people"], len(intruders.ids))
        if visit["incident"]:
            control.ledger.grow(visit["incident"], finding_of(visit, lane))


def _review_faults(
    control: Control, lane: str, keys: Collection[str], when: float, simulated: bool
) -> None:
    known = control.live.rules[lane].setdefault("faults", {})
    if known.keys() != set(keys):
        end = when if lane == BACKLOG else None
        like = Finding("", when, end, _is_late(control, lane, when), simulated)
        faults.review(control.ledger, known, keys, like)


def _extend_backlog(control: Control, memory: Memory) -> None:
    """Bring the ends of the backlog's incidents up to its last frame."""
    if "visit" in memory:
        control.extend(memory["visit"])
    for incident_id in set(memory.get("faults", {}).values()):
        control.ledger.extend(incident_id, memory["time"])


def _leave_backlog(control: Control, memory: Memory) -> None:
    """The late frames go on from another time, of which those so far say nothing."""
    control.end_visit(BACKLOG)
    _extend_backlog(control, memory)
    memory.update(inside={}, stays={}, faults={})
