from types import SimpleNamespace

import pytest

from locator.calibration import direction, services, settling
from tests.support.sites import Radios, make_site


class Room:
    """A site whose captures run on the clock of its simulated radios, ten minutes ago."""

    def __init__(self, site, monkeypatch):
        self.site, self.radios = site, Radios(site)
        for module in (services, settling, direction):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: self.radios.time))
        self.play(2)

    def play(self, seconds, people=()):
        self.radios.play(seconds, people)

    def wait(self, seconds):
        self.radios.time += seconds

    def start(self, kind, points=(), countdown=3, duration=6):
        return services.start_capture(
            self.site, actor="ann", kind=kind, points=points, countdown=countdown, duration=duration
        )

    def settled(self, capture):
        settling.settle_due()
        capture.refresh_from_db()
        return capture

    def capture(self, kind, points=(), people=()):
        capture = self.start(kind, points)
        self.play(10, people)
        return self.settled(capture)


@pytest.fixture
def room(site, monkeypatch):
    return Room(site, monkeypatch)


@pytest.fixture
def new_room(db, monkeypatch):
    return Room(make_site(calibrated=False), monkeypatch)
