"""A real server, by REST and by socket."""

import json
import time
from uuid import uuid4

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from ingest.formats.batch import CONTENT_TYPE, Batch
from locator.engine.frames import to_dbm
from locator.engine.simulator import Simulator
from sites.rest.json import dumps
from tests.support.sites import SCENE
from tests.support.stack import Stack

PLACE = (2.2, 3.9)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("live")) as stack:
        stack.run("prepare")
        stack.tokens = json.loads(
            stack.python(
                "import json; from tests.support.sites import *\n"
                "yard, other = make_site(), make_site('other', calibrated=False)\n"
                "users = {name: member(yard, 'admin', name) for name in ('ann', 'bo', 'cy')}\n"
                "users['outsider'] = member(other, 'admin')\n"
                "tokens = {k: create_token(v, k, actor='test')[1] for k, v in users.items()}\n"
                "print(json.dumps(tokens | {'gateway': create_gateway(yard, 'pi', actor='')[1]}))"
            )
        )
        yield stack.start()


def watch(server, who, query="", slug="yard"):
    headers = {"Authorization": f"Bearer {server.tokens[who]}"} if who else {}
    return connect(server.socket_url(slug) + query, additional_headers=headers, open_timeout=60)


def until(socket, condition):
    while not condition(message := json.loads(socket.recv(60))):
        pass
    return message


def frames(seconds=4):
    return Simulator(SCENE, seed=3).record(seconds * 5, [PLACE], time.time() - seconds)


def post(server, content, content_type=CONTENT_TYPE, who="gateway"):
    with server.api(server.tokens[who]) as api:
        return api.post("gateway/frames/", content=content, headers={"Content-Type": content_type})


def test_a_batch_reaches_the_socket_with_pictures_and_repeats_change_nothing(server):
    batch = Batch(uuid4(), 0, frames()).to_bytes()
    with watch(server, "ann", "?view=1") as socket:
        before = json.loads(socket.recv(60))["frames"]
        assert post(server, batch).json()["accepted"] == 20
        pictured = until(socket, lambda state: "view" in state)
    assert pictured["view"]["nodes"] == list(SCENE.nodes)
    assert post(server, batch).json()["repeated"] == 20
    with server.api(server.tokens["ann"]) as api:
        state, view = api.get("sites/yard/state/").json(), api.get("sites/yard/view/").json()
    assert state["frames"] == before + 20
    assert [(t["x"], t["y"]) for t in state["targets"]] == [pytest.approx(PLACE, abs=0.5)]
    assert view.keys() == pictured["view"].keys()


def test_frames_can_be_posted_as_json(server):
    body = {"frames": [{"time": f.time, "rss": to_dbm(f.rss[0])} for f in frames(1)]}
    assert post(server, dumps(body), "application/json").json()["accepted"] == 5
    assert post(server, dumps(body), "application/json").json()["repeated"] == 5
    body["frames"][2]["rss"] = np.full((3, 3), -60.0)
    refusal = post(server, dumps(body), "application/json")
    assert (refusal.status_code, refusal.json()["detail"][:12]) == (400, "frames.2.rss")


def test_bad_posts_are_refused_with_the_cause(server):
    batch = Batch(uuid4(), 0, frames(1)).to_bytes()
    assert post(server, batch, who="ann").status_code == 401
    assert "cut off" in post(server, batch[:-9]).json()["detail"]
    assert "nested" in post(server, b"[" * 100_000, "application/json").json()["detail"]
    assert post(server, bytes(9 * 2**20)).status_code == 413
    assert post(server, iter([bytes(2**20)] * 9), "application/json").status_code == 413


@pytest.mark.parametrize(
    ("who", "slug"), [(None, "yard"), ("outsider", "yard"), ("gateway", "yard"), ("ann", "none")]
)
def test_only_members_can_open_the_socket(server, who, slug):
    with pytest.raises(InvalidStatus, match="403"):
        watch(server, who, slug=slug)


def test_a_cookie_opens_the_socket_from_our_own_pages_until_sign_out(server):
    with httpx.Client(base_url=server.url) as browser:
        browser.get(server.run("sign_in_link", "ann", "--url", server.url), follow_redirects=True)
        cookie = {"Cookie": f"dflweb_session={browser.cookies['dflweb_session']}"}
        url = server.socket_url("yard")
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, additional_headers=cookie, origin="http://127.0.0.1:1")
        with connect(url, additional_headers=cookie, origin=server.url) as socket:
            assert json.loads(socket.recv(60))["site"] == "yard"
            browser.post("/sign-out/", headers={"X-CSRFToken": browser.cookies["dflweb_csrf"]})
            with pytest.raises(ConnectionClosed, match="4403"):
                until(socket, lambda state: False)


@pytest.mark.parametrize(("who", "what"), [("bo", "tokens/"), ("cy", "sites/yard/members/")])
def test_revoking_a_token_or_a_membership_closes_its_socket(server, who, what):
    with watch(server, who) as socket, server.api(server.tokens[who]) as api:
        [own] = [row for row in api.get(what).json()["results"] if who in row.values()]
        assert api.delete(f"{what}{own['id']}/").status_code == 204
        with pytest.raises(ConnectionClosed, match="4403"):
            until(socket, lambda state: False)


def test_a_build_runs_in_the_worker_and_the_socket_tells_of_it(server):
    with watch(server, "ann") as socket, server.api(server.tokens["ann"]) as api:
        job = api.post("sites/yard/dictionaries/", json={"method": "iscpo"}).json()
        told = until(socket, lambda message: message["type"] == "job" and message["finished"])
    assert (told["id"], told["state"], told["progress"]) == (job["id"], "done", 1)


def test_a_silent_site_goes_offline_on_the_socket(server):
    with watch(server, "ann") as socket:
        post(server, Batch(uuid4(), 0, frames()).to_bytes())
        assert until(socket, lambda state: state.get("status") == "offline")["count"] is None
