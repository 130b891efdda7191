import json
import time

import pytest
from django.db import OperationalError
from django.db.backends.utils import CursorWrapper

from locator.alarms import arming
from locator.dictionaries.services import build_now
from locator.live import state
from locator.notifications import courier, mqtt, services
from locator.notifications.discovery import config_topic
from sites.models import AuditEntry
from sites.trials.services import add_trial
from sites.zones.services import create_zone, delete_zone
from tests.support.mosquitto import Mosquitto
from tests.support.sites import Radios, small_survey
from tests.support.waiting import wait_until

BASE = "dflweb/yard"


@pytest.fixture
def broker(tmp_path, start_courier):
    with Mosquitto(tmp_path) as running:
        yield running


def test_a_site_is_a_home_assistant_device(site, broker, add_channel, start_courier, monkeypatch):
    monkeypatch.setattr(state, "OFFLINE_AFTER", 600)
    monkeypatch.setattr(mqtt, "BIRTH_DELAY", 0.1)
    add_trial(site, small_survey().trials[0], actor="ann")
    build_now(site, actor="ann")
    zone = create_zone(site, actor="ann", name="West", polygon=[[0, 0], [3, 0], [3, 7], [0, 7]])
    channel, listener = add_channel(broker.url, "mqtt"), broker.listen()
    start_courier()
    listener.expect(f"{BASE}/availability", "online")
    assert (listener.latest[f"{BASE}/seeing"], listener.latest[f"{BASE}/count"]) == (
        "offline",
        "None",
    )

    arming.arm(site, actor="ann")
    listener.expect(f"{BASE}/alarm", "armed_away")
    radios = Radios(site, start=time.time())
    radios.play(4, [(2.2, 3.9)])
    wait_until(lambda: len(listener.on(f"{BASE}/events")) == 2)
    listener.expect(f"{BASE}/seeing", "online")
    components = json.loads(listener.latest[config_topic(channel)])["components"]
    assert {c["name"]: listener.latest[c["state_topic"]] for c in components.values()} == {
        "Alarm": "triggered",
        "Status": "live",
        "People": "1",
        "Occupancy": "ON",
        "West": "ON",
        "Intrusion": "ON",
        "Tamper": "OFF",
        "Fault": "OFF",
    }

    announced = len(listener.on(config_topic(channel)))
    listener.publish("homeassistant/status", "online")
    wait_until(lambda: len(listener.on(config_topic(channel))) > announced)

    zone_id = zone.pk
    delete_zone(zone, actor="ann")
    listener.expect(f"{BASE}/zones/{zone_id}", "")
    dropping, final = (json.loads(c)["components"] for c in listener.on(config_topic(channel))[-2:])
    assert dropping[f"zone_{zone_id}"] == {"platform": "binary_sensor"}
    assert f"zone_{zone_id}" not in final

    services.delete_channel(channel, actor="ann")
    wait_until(
        lambda: (
            {listener.latest[t] for t in listener.latest if "dflweb" in t and "events" not in t}
            == {""}
        )
    )


def test_commands_arm_but_disarm_only_if_allowed(site, broker, add_channel, start_courier):
    listener, command = broker.listen(), f"{BASE}/alarm/set"
    channel = add_channel(broker.url, "mqtt")
    start_courier()
    listener.expect(f"{BASE}/alarm", "disarmed")
    listener.publish(command, "nonsense")
    listener.publish(command, "ARM_AWAY")
    listener.expect(f"{BASE}/alarm", "armed_away")
    listener.publish(command, "DISARM")
    wait_until(AuditEntry.objects.filter(action="site.disarm_refused").exists)
    services.update_channel(channel, actor="ann", allow_disarm=True)
    listener.publish(command, "DISARM")
    listener.expect(f"{BASE}/alarm", "disarmed")
    assert [change.by for change in site.arming_changes.all()] == ["MQTT (Guard)"] * 2


def test_a_retained_command_is_ignored(site, broker, add_channel, start_courier):
    listener = broker.listen()
    listener.publish(f"{BASE}/alarm/set", "DISARM", retain=True)
    arming.arm(site, actor="ann")
    channel = add_channel(broker.url, "mqtt", allow_disarm=True)
    start_courier()
    listener.expect(f"{BASE}/availability", "online")
    services.send_test(channel, actor="ann")  # Its confirmation comes after the retained command.
    wait_until(channel.deliveries.filter(state="delivered").exists)
    assert site.arming_changes.get().state == "armed"


def test_one_of_two_workers_reconnects_and_resends(site, broker, add_channel, start_courier):
    channel, listener = add_channel(broker.url, "mqtt"), broker.listen()
    start_courier()
    start_courier()
    listener.expect(f"{BASE}/availability", "online")
    assert listener.on(f"{BASE}/availability") == ["online"]
    broker.kill()
    wait_until(lambda: site.channels.get().problem)
    arming.arm(site, actor="ann")
    broker.start()
    wait_until(channel.deliveries.filter(state="delivered").exists)
    listener = broker.listen()
    listener.expect(f"{BASE}/alarm", "armed_away")
    wait_until(lambda: config_topic(channel) in listener.latest)
    services.update_channel(channel, actor="ann", enabled=False)
    listener.expect(f"{BASE}/availability", "offline")


def test_a_worker_without_its_database_stops_vouching_for_the_state(
    site, broker, add_channel, start_courier, monkeypatch
):
    def fail(*_):
        raise OperationalError("no connection")

    monkeypatch.setattr(courier, "LEASE", 1)
    add_channel(broker.url, "mqtt")
    listener = broker.listen()
    start_courier()
    listener.expect(f"{BASE}/availability", "online")
    with monkeypatch.context() as outage:
        outage.setattr(CursorWrapper, "execute", fail)
        listener.expect(f"{BASE}/availability", "offline")
    listener.expect(f"{BASE}/availability", "online")


def test_a_refused_login_is_explained(site, add_channel, start_courier, tmp_path):
    with Mosquitto(tmp_path, anonymous=False) as broker:
        add_channel(broker.url, "mqtt")
        start_courier()
        wait_until(lambda: "Not authorized" in site.channels.get().problem)
