import asyncio
import json
import time

import pytest
from django.db import OperationalError
from django.db.backends.utils import CursorWrapper

from locator.live import relay
from locator.live.hub import Hub, Update, Watcher
from locator.live.state import describe, live_state
from tests.support.sites import Radios, make_site


@pytest.mark.parametrize(("later", "status", "people"), [(5, "live", 0), (15, "offline", None)])
def test_a_socket_goes_offline_without_the_database(
    transactional_db, monkeypatch, later, status, people
):
    def fail(*_):
        raise OperationalError("no connection")

    site = make_site()
    radios = Radios(site, start=time.time() - 1)
    radios.play(1)
    watcher, hub = Watcher(site.pk, 1, 1, None, wants_view=False), Hub()
    hub.watchers[site.pk].add(watcher)
    with monkeypatch.context() as outage:
        outage.setattr(relay, "hub", hub)
        outage.setattr(time, "time", lambda: radios.time)
        watcher.offer_state(Update.of(site.pk, describe(live_state(site))))
        outage.setattr(time, "time", lambda: radios.time + later)
        outage.setattr(CursorWrapper, "execute", fail)
        with pytest.raises(OperationalError):
            asyncio.run(relay.Relay()())
    state = json.loads(watcher.unsent["state"])
    assert (state["status"], state["count"], state["alarm"]["people"]) == (status, people, people)
