"""A real installation: an intruder, a receiver that is down, and a worker killed as it sends."""

import json
import time
from uuid import uuid4

from standardwebhooks import Webhook

from ingest.formats.batch import CONTENT_TYPE, Batch
from locator.engine.simulator import Simulator
from tests.support.mosquitto import Mosquitto
from tests.support.receivers import Receiver
from tests.support.sites import SCENE
from tests.support.stack import Stack
from tests.support.waiting import wait_until

SET_UP = """
from tests.support.sites import Radios, create_token, make_site, member
site = make_site()
print(create_token(member(site, "admin"), "test", actor="test")[1], Radios(site).token)
"""


def test_an_intrusion_reaches_a_webhook_and_mosquitto_through_faults(tmp_path):
    with (
        Stack(tmp_path / "stack", ALLOW_PRIVATE_DESTINATIONS="127.0.0.1") as stack,
        Mosquitto(tmp_path) as broker,
        Receiver() as receiver,
    ):
        stack.start()
        api, gateway = map(stack.api, stack.python(SET_UP).split())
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
        frames = Simulator(SCENE, seed=1).record(10, [(2.2, 3.9)], time.time())
        body, headers = Batch(uuid4(), 0, frames).to_bytes(), {"Content-Type": CONTENT_TYPE}
        gateway.post("gateway/frames/", content=body, headers=headers).raise_for_status()
        [incident] = api.get("sites/yard/incidents/?kind=intrusion").json()["results"]

        event = json.loads(wait_until(lambda: listener.on("dflweb/yard/events"), 120)[0])
        assert event["data"]["id"] == incident["id"]
        assert listener.on("dflweb/yard/availability") == ["online", "offline", "online"]
        listener.expect("dflweb/yard/alarm", "triggered")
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
