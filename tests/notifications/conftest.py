import pytest

from locator.notifications import attempts, courier, services
from tests.support.receivers import Receiver
from tests.support.sites import make_site


@pytest.fixture
def site(transactional_db, settings):
    """Committed, since couriers have connections of their own; it may reach loopback."""
    settings.ALLOW_PRIVATE_DESTINATIONS = ["127.0.0.0/8"]
    return make_site(calibrated=False)


@pytest.fixture
def start_courier(site, monkeypatch):
    monkeypatch.setattr(courier, "IDLE_PERIOD", 0.1)
    monkeypatch.setattr(courier, "BUSY_PERIOD", 0.1)
    monkeypatch.setattr(attempts, "FIRST_WAIT", 0.1)
    started = []

    def start():
        started.append(courier.Courier())
        started[-1].nudge()
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def receiver(start_courier):
    with Receiver() as running:
        yield running


@pytest.fixture
def add_channel(site):
    def add(url, kind="webhook", **fields):
        fields = {"name": "Guard", "topics": ["intrusion", "arming"], **fields}
        return services.create_channel(site, actor="ann", kind=kind, url=url, **fields)

    return add
