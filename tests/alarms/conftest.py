import time

import pytest
from django.db import transaction

from locator.alarms import deadlines
from locator.alarms.watch import Watch, tick
from locator.engine.results import Health, Result, Target
from locator.live.moments import Moment
from locator.live.state import describe, live_state
from locator.models import LiveState
from sites.zones.services import create_zone
from tests.support.sites import make_site

STEP = 0.2


class Clock:
    def __init__(self):
        self.now = float(int(time.time()))

    def wait(self, seconds):
        self.now += seconds
        tick(self.now)


@pytest.fixture
def clock(monkeypatch):
    """The wall clock, which stands still unless the test moves it."""
    clock = Clock()
    monkeypatch.setattr(time, "time", lambda: clock.now)
    monkeypatch.setattr(deadlines, "_listening_since", 0)
    return clock


class Script:
    """Shows the rules results of the test's choosing, each call as a new process would."""

    def __init__(self, site, clock):
        self.site, self.clock = site, clock
        LiveState.objects.get_or_create(site=site)

    def zone(self, name, left, right, **fields):
        polygon = [[left, 0], [right, 0], [right, 4], [left, 4]]
        return create_zone(self.site, actor="test", name=name, polygon=polygon, **fields)

    def see(self, seconds, *xs, first_id=1, at=None, late=False, simulated=False, **health):
        """People stand at ``xs`` from now on or, in old frames, from ``at``."""
        start = self.clock.now if at is None else at
        times = [start + STEP * (step + 1) for step in range(round(seconds / STEP))]
        targets = tuple(Target(first_id + n, x, 2, 0.2, 1) for n, x in enumerate(xs))
        if at is None:
            self.clock.now = times[-1]
        self.observe(
            [Moment(t, Result(t, targets, 1, Health(**health)), simulated) for t in times], late
        )

    @transaction.atomic
    def observe(self, moments, late=False):
        live = LiveState.objects.get(site=self.site)
        if not late:
            live.time, live.latest = moments[-1].time, {"status": "live", "simulated": False}
        Watch(live.site).observe(live, moments, late)
        live.save()

    @property
    def alarm(self):
        return describe(live_state(self.site))["alarm"]

    @property
    def people(self):
        return {zone["name"]: zone["people"] for zone in self.alarm["zones"]}

    def incidents(self, kind="intrusion"):
        return list(self.site.incidents.filter(kind=kind).order_by("pk"))


@pytest.fixture
def script(db, clock):
    return Script(make_site(calibrated=False), clock)
