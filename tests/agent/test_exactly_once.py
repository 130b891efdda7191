"""Real agents and a real server."""

import json
import threading

import httpx
import numpy as np
import pytest

from ingest.agent.service import EXIT_REVOKED
from ingest.formats.batch import CONTENT_TYPE
from ingest.formats.encoders import encode
from locator.engine.frames import NOT_HEARD
from locator.engine.simulator import Simulator, Visitor, preset
from tests.agent.installation import Installation
from tests.agent.stand_in import StandIn, numbered, numbers_in
from tests.support.radios import Radios
from tests.support.waiting import wait_until

SCENE = preset("living-room")


class Relay(StandIn):
    """Passes requests on to the real server, and runs ``before`` and ``after`` round frames."""

    def __init__(self, server):
        super().__init__()
        self._server = httpx.Client(base_url=server.url, timeout=60)
        self.before = self.after = lambda: None
        self.repeated = self.lost = 0

    def respond(self, path, authorization, body):
        of_frames = path.endswith("frames/")
        kind = CONTENT_TYPE if of_frames else "application/json"
        headers = {"Authorization": authorization, "Content-Type": kind}
        self.before() if of_frames else self.heartbeats.append(json.loads(body))
        try:
            answer = self._server.post(path, content=body, headers=headers)
        except httpx.TransportError:
            return None
        if of_frames and answer.is_success:
            self.repeated += answer.json()["repeated"]
            if self.after() == "lose":
                self.lost += 1
                return None
        waits = {name: value for name, value in answer.headers.items() if name == "retry-after"}
        return answer.status_code, answer.text, waits


@pytest.fixture
def server(tmp_path):
    with Installation(tmp_path, SCENE) as server:
        yield server


def test_ten_thousand_frames_arrive_once_and_in_order_through_every_failure(server, tmp_path):
    relay = Relay(server)
    with Radios(tmp_path, relay.url, server.gateway("hall")) as radios:

        def write(start, stop):
            for first in range(start, stop, 100):
                radios.write(encode("rows", numbered(first, first + 100)))
                radios.terminal.wait_until_read()

        def stored(count):
            wait_until(lambda: server.frames() >= count, what=f"{count} frames")

        # Every third acknowledgement is lost.
        fates = iter(["lose", "keep", "keep"] * 100)
        relay.after = lambda: next(fates)
        write(0, 2000)
        stored(2000)
        relay.after = lambda: None

        # The port is unplugged, and comes back as another device.
        radios.terminal.unplug()
        radios.agent.wait_for("unplugged")
        radios.terminal.plug()
        write(2000, 4000)
        stored(4000)

        # The server is killed with a batch in hand.
        killing = threading.Timer(0.01, server.kill)
        relay.before = lambda: killing.ident or killing.start()
        write(4000, 6000)
        wait_until(lambda: killing.finished.is_set())
        server.start()
        stored(6000)

        # The agent is killed with a backlog, and again as the server stores a batch of it.
        wait_until(lambda: relay.heartbeats[-1]["backlog"] == 0)
        server.kill()
        write(6000, 9000)
        wait_until(lambda: relay.heartbeats[-1]["backlog"] == 3000)
        radios.agent.kill()
        server.start()
        relay.after = lambda: radios.agent.process.kill() or "lose"
        radios.agent.start()
        assert radios.agent.wait() == -9
        relay.after = lambda: None
        radios.agent.start()
        write(9000, 10_000)
        stored(10_000)
        assert radios.agent.stop() == 0
        overtaken = "newest frames first" in radios.agent.log
    relay.close()

    assert relay.lost > 1 and relay.repeated > 100
    assert server.frames() == 10_000
    frames, late = server.stored()
    assert numbers_in(frames[np.argsort(frames.times)]) == list(range(10_000))
    # Only on a machine so slow that the backlog grew stale may the newest frames overtake it.
    if not overtaken:
        assert numbers_in(frames) == list(range(10_000)) and not late


def test_two_gateways_on_one_mesh_count_once_until_one_is_revoked(server, tmp_path):
    mesh = Simulator(SCENE.changed(packet_loss=0, link_loss=0)).record(60, Visitor(SCENE))
    farther = mesh[np.arange(60)]
    farther.rss[::3, 0, 1] = NOT_HEARD
    near = Radios(tmp_path, server.url, server.gateway("near"), "multispin")
    with near, Radios(tmp_path, server.url, server.gateway("far"), "tinyos") as far:
        for start in range(0, 60, 10):
            near.play(mesh[start : start + 10])
            far.play(farther[start : start + 10])
            wait_until(lambda start=start: server.frames() >= start + 10)
        assert near.agent.stop() == 0

        gateways = {one["name"]: one for one in server.site.get("gateways/").json()["results"]}
        assert gateways["near"]["heartbeat"]["format"] == "multispin"
        assert far.agent.stop() == 0 and server.frames() == 60
        far.agent.start()
        far.agent.wait_for(" nodes", times=2)
        server.site.delete(f"gateways/{gateways['far']['id']}/").raise_for_status()
        far.play(mesh[:5])
        assert far.agent.wait() == EXIT_REVOKED and "revoked" in far.agent.log
    assert server.frames() == 60
