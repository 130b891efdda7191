"""The panel's transitions, with the site locked. Times are Unix seconds."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from django.db import transaction

from locator.live.state import locked_state
from locator.models import LiveState
from locator.models.alarms import ArmingChange, Incident, Panel
from sites import audit
from sites.audit import Actor
from sites.models import Site

from . import schedule
from .events import announce_arming
from .ledger import Ledger
from .summary import describe_panel
from .visits import BACKLOG, LIVE, OFFLINE, Visit, finding_of

State = Panel.State
SCHEDULE = "schedule"
BLINDING = (Incident.Cause.DEAF, Incident.Cause.DICTIONARY)


def panel_of(site: Site) -> Panel:
    """The site's panel as it is now; unsaved if it has none yet."""
    return Panel.objects.filter(site=site).first() or Panel(site_id=site.pk)


@contextmanager
def controlling(site: Site, now: float | None = None) -> Iterator["Control"]:
    """Lock the site, act on the deadlines that have passed, and save whatever the caller does."""
    with transaction.atomic():
        live = locked_state(site)
        control = Control(live, panel_of(site), time.time() if now is None else now)
        control.catch_up()
        yield control
        control.save()
        live.save(update_fields=None if live._state.adding else ["rules", "alarm"])


class Control:
    def __init__(self, live: LiveState, panel: Panel, now: float) -> None:
        self.live, self.site, self.panel, self.now = live, live.site, panel, now
        self.ledger = Ledger(live)

    def save(self) -> None:
        self.panel.save()
        self.live.alarm.update(describe_panel(self.panel))

    def arm(self, actor: Actor, when: float, immediate: bool = False) -> None:
        panel = self.panel
        if panel.guarding or (panel.state == State.ARMING and not immediate):
            return
        delay = 0 if immediate else panel.exit_delay
        audit.record(self.site, actor, "site.armed", f"exit delay {delay} s" if delay else "")
        panel.by, panel.since = str(actor), when
        if delay:
            panel.state, panel.deadline = State.ARMING, when + delay
        else:
            self._change(State.ARMED, when)

    def disarm(self, actor: Actor, when: float) -> None:
        if self.panel.state == State.DISARMED:
            return
        audit.record(self.site, actor, "site.disarmed", f"was {self.panel.state}")
        self.panel.by, self.panel.hold = str(actor), False
        self._change(State.DISARMED, when)
        visit = self.visits().get(LIVE)
        if visit and visit["incident"]:
            self.ledger.end(visit["incident"], min(visit["last"], when))

    def catch_up(self) -> None:
        """Act, in order and at their own times, on the deadlines and edges up to now."""
        panel = self.panel
        while (due := panel.due) <= self.now:
            if due == panel.deadline:
                self._end_delay(due)
                continue
            arms = panel.next_arms
            self._plan(due)
            if arms:
                self.arm(SCHEDULE, due)
            elif not panel.hold:
                self.disarm(SCHEDULE, due)
        if panel.time_zone != self.site.time_zone:
            self.replan(panel.schedule)

    def replan(self, periods: schedule.Schedule) -> None:
        """Follow a new schedule or time zone. One that newly covers the present arms the site."""
        panel = self.panel
        covered = schedule.covers(panel.schedule, ZoneInfo(panel.time_zone or "UTC"), self.now)
        panel.schedule = periods
        self._plan(self.now)
        if not covered and schedule.covers(periods, self.site.tzinfo, self.now):
            self.arm(SCHEDULE, self.now)

    def enter(self, lane: str, visit: Visit, disarmed: float) -> None:
        """Act on a new visit. The arming under which it began ended at ``disarmed``, if ever."""
        panel = self.panel
        deadline = visit["start"] + panel.entry_delay
        if disarmed <= deadline:
            return
        if not panel.entry_delay or deadline <= self.now or panel.state == State.TRIGGERED:
            self._raise_alarm(lane, visit)
        elif panel.guarding:
            panel.state, panel.deadline = State.PENDING, min(deadline, panel.deadline or deadline)

    def awaits(self, visit: Visit) -> bool:
        """Whether the entry delay is running for this visit."""
        pending = self.panel.state == State.PENDING
        return pending and visit["incident"] is None and visit["period"] == self.panel.since

    def end_visit(self, lane: str) -> None:
        """End the lane's visit, unless it has yet to raise its alarm."""
        visit = self.visits().get(lane)
        if visit is None or self.awaits(visit):
            return
        del self.live.rules[lane]["visit"]
        if lane == BACKLOG:
            self.extend(visit)
        elif visit["incident"] and not visit["excused"]:
            self.ledger.end(visit["incident"], visit["last"])

    def extend(self, visit: Visit) -> None:
        """Make the incident of a backlog's visit last as long, though the live rules may end it."""
        if visit["incident"]:
            self.ledger.extend(visit["incident"], visit["last"])
            present = self.visits().get(LIVE)
            if present and present["incident"] == visit["incident"]:
                present["last"] = max(present["last"], visit["last"])

    def handled(self, incident: Incident) -> None:
        """Somebody has acknowledged or closed an incident."""
        for visit in self.visits().values():
            if visit["incident"] == incident.pk and not incident.unresolved:
                visit["excused"] = True
        unanswered = self.site.incidents.filter(
            status=Incident.Status.OPEN,
            kind=Incident.Kind.INTRUSION,
            start__gte=self.panel.since or 0,
        )
        if self.panel.state == State.TRIGGERED and not unanswered.exists():
            self.panel.state = State.ARMED
        self.ledger.summarise()

    def visits(self) -> dict[str, Visit]:
        memories = {lane: self.live.rules.get(lane, {}) for lane in (LIVE, BACKLOG)}
        return {lane: memory["visit"] for lane, memory in memories.items() if "visit" in memory}

    def _plan(self, after: float) -> None:
        edge = schedule.next_edge(self.panel.schedule, self.site.tzinfo, after)
        self.panel.next_edge, self.panel.next_arms = edge or (None, False)
        self.panel.time_zone = self.site.time_zone

    def _change(self, state: Panel.State, when: float) -> None:
        panel = self.panel
        panel.state, panel.since, panel.deadline = state, when, None
        ArmingChange.objects.create(site=self.site, time=when, state=state, by=panel.by)
        announce_arming(self.site, panel, when)
        if state == State.ARMED:
            self._recall_blindness(when)

    def _recall_blindness(self, when: float) -> None:
        """Have the rules report again that the site cannot see, if somebody has closed that."""
        rules = self.live.rules
        faults = rules.get(LIVE, {}).get("faults", {})
        unresolved = self.site.incidents.filter(status__in=Incident.UNRESOLVED)
        for known, key in [(rules, OFFLINE), *((faults, cause) for cause in BLINDING)]:
            if key in known and not unresolved.filter(pk=known[key]).exists():
                self.ledger.end(known.pop(key), when)

    def _end_delay(self, when: float) -> None:
        if self.panel.state == State.ARMING:
            self._change(State.ARMED, when)
            return
        waiting = [(lane, visit) for lane, visit in self.visits().items() if self.awaits(visit)]
        self.panel.state, self.panel.deadline = State.ARMED, None
        for lane, visit in waiting:
            self._raise_alarm(lane, visit)

    def _raise_alarm(self, lane: str, visit: Visit) -> None:
        incident = self.ledger.report(finding_of(visit, lane), not_before=visit["period"])
        visit["incident"] = incident.pk
        still_armed = self.panel.guarding and self.panel.since == visit["period"]
        if still_armed and incident.status == Incident.Status.OPEN:
            others = [item for item in self.visits().items() if self.awaits(item[1])]
            self.panel.state, self.panel.deadline = State.TRIGGERED, None
            for other in others:
                self._raise_alarm(*other)
