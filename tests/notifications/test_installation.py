"""A real installation: an intruder, a receiver that is down, a killed worker, a browser."""

import json
import time
from uuid import uuid4

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from ingest.formats.batch import CONTENT_TYPE, Batch
from locator.engine.simulator import Simulator
from tests.support.mosquitto import Mosquitto
from tests.support.receivers import Receiver
from tests.support.sites import SCENE
from tests.support.stack import Stack
from tests.support.waiting import wait_until

SET_UP = """
from django.test import Client
from tests.support.sites import Radios, create_token, make_site, member
for slug in ("yard", "shed"):
    site, browser = make_site(slug), Client()
    admin = member(site, "admin")
    browser.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    token = create_token(admin, "test", actor="test")[1]
    print(slug, token, Radios(site).token, browser.cookies["dflweb_session"].value)
"""


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """The stack, and for each site an admin's token, a gateway's, and a session."""
    with Stack(tmp_path_factory.mktemp("stack"), ALLOW_PRIVATE_DESTINATIONS="127.0.0.1") as stack:
        lines = map(str.split, stack.start().python(SET_UP).splitlines())
        yield stack, {slug: keys for slug, *keys in lines}


def intrude(gateway):
    frames = Simulator(SCENE, seed=1).record(10, [(2.2, 3.9)], time.time())
    body, headers = Batch(uuid4(), 0, frames).to_bytes(), {"Content-Type": CONTENT_TYPE}
    gateway.post("gateway/frames/", content=body, headers=headers).raise_for_status()


def test_an_admin_sets_it_all_up_and_handles_an_intrusion_by_clicks(installation, page):
    stack, keys = installation
    _, gateway, session = keys["shed"]
    page.context.add_cookies([{"name": "dflweb_session", "value": session, "url": stack.url}])
    main = page.locator("main")

    with Receiver() as receiver:
        page.goto(f"{stack.url}/sites/shed/notifications/")
        main.get_by_role("link", name="Add a channel").click()
        main.get_by_label("Name").fill("Guard")
        main.get_by_label("URL").fill(receiver.url)
        main.get_by_role("button", name="Add channel").click()
        expect(main).to_contain_text("whsec_")
        main.get_by_role("button", name="Send a test").click()
        expect(main).to_contain_text("HTTP 204")
        assert receiver.events[0]["type"] == "test"
        main.get_by_role("link", name="Edit Guard").click()
        main.get_by_role("link", name="Delete").click()
        main.get_by_role("button", name="Delete").click()
        expect(main).to_contain_text("Nobody is told yet")

    page.goto(f"{stack.url}/sites/shed/arming/")
    main.get_by_label("Exit delay").fill("2")
    main.get_by_role("button", name="Add a period").click()
    in_three_days = time.strftime("%a", time.gmtime(time.time() + 3 * 86400))
    main.get_by_label(in_three_days).check()
    main.get_by_label("Arm at", exact=True).fill("18:00")
    main.get_by_label("Disarm at").fill("07:00")
    main.get_by_role("button", name="Save").click()
    expect(main).to_contain_text("The schedule arms it on")
    main.get_by_role("button", name="Arm", exact=True).click()
    expect(main.get_by_role("heading", name="Armed")).to_be_visible()

    page.goto(f"{stack.url}/incidents/")
    intrude(stack.api(gateway))
    main.get_by_role("link", name="Intrusion at Shed").click()
    expect(main.locator(".track").first).to_be_attached()
    main.get_by_role("button", name="Resolve").click()
    expect(main.locator("#incident-facts")).to_contain_text("by shed-admin")


def test_an_intrusion_reaches_a_webhook_and_mosquitto_through_faults(installation, tmp_path):
    stack, keys = installation
    api, gateway = map(stack.api, keys["yard"][:2])
    with Mosquitto(tmp_path) as broker, Receiver() as receiver:
        channels = "sites/yard/channels/"
        hook = api.post(channels, json={"name": "Hook", "kind": "webhook", "url": receiver.url})
        api.post(channels, json={"name": "Broker", "kind": "mqtt", "url": broker.url})
        listener = broker.listen()
        listener.expect("dflweb/yard/availability", "online")
        api.post("sites/yard/arm/").raise_for_status()

        def deliveries(**query):
            return api.get("sites/yard/deliveries/", params=query).json()["results"]

        receiver.stop()
        stack.child("worker", "quick").kill()
        intrude(gateway)
        [incident] = api.get("sites/yard/incidents/?kind=intrusion").json()["results"]

        event = json.loads(wait_until(lambda: listener.on("dflweb/yard/events"), 120)[0])
        assert event["data"]["id"] == incident["id"]
        listener.expect("dflweb/yard/alarm", "triggered")
        listener.expect("dflweb/yard/availability", "online")
        assert listener.on("dflweb/yard/availability") == ["online", "offline", "online"]
        wait_until(lambda: deliveries(channel=hook.json()["id"])[-1]["attempts"])

        receiver.answering.clear()
        receiver.start()
        wait_until(lambda: receiver.requests, 120)
        stack.child("worker", "quick").kill()
        receiver.answering.set()
        wait_until(lambda: not deliveries(state="pending"), 120)

        sent = [(h, body) for h, body in receiver.requests if b'"intrusion"' in body]
        assert len({headers["webhook-id"] for headers, _ in sent}) == 1
        event = Webhook(hook.json()["secret"]).verify(sent[-1][1], sent[-1][0])
        assert event["data"]["id"] == incident["id"]
        assert len(receiver.requests) >= 2
        assert "s3cret" not in stack.log.read_text()
