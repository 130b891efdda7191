import shlex
import time
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from ingest.agent.arguments import parse
from ingest.gateways.services import note_heartbeat
from ingest.setup.checklist import checklist
from ingest.setup.commands import commands
from locator.alarms.arming import arm
from sites.layouts.services import save_layout
from sites.models import Site
from sites.models.secret import digest_of
from tests.support.sites import Radios

API = "/api/v1/sites/yard/"
GATEWAYS = "/sites/yard/gateways/"
PAGES = "setup layout floor-plan zones gateways gateway-status calibration survey survey-walk"


def test_a_new_site_starts_its_checklist_and_every_page_copes_with_it(signed_in):
    client = signed_in()
    refused = client.post("/new/", {"name": "Hall", "time_zone": "Mars", "units": "ft"})
    assert list(refused.context["form"].errors) == ["time_zone"]
    assert 'value="Hall"' in refused.text
    created = client.post("/new/", {"name": "Hall", "time_zone": "Asia/Tokyo", "units": "ft"})
    assert Site.objects.get(slug="hall").time_zone == "Asia/Tokyo"
    steps = client.get(created.url).context["steps"]
    assert [step.key for step in steps if step.current] == ["nodes"]
    for name in [*PAGES.split(), "trials", "dictionaries"]:
        assert client.get(reverse(name, args=["hall"])).status_code == 200


def test_set_up_is_for_admins(signed_in):
    client = signed_in("operator")
    for name in PAGES.split():
        assert client.get(reverse(name, args=["yard"])).status_code == 403
    assert client.get("/new/").status_code == client.post("/new/simulated/").status_code == 403


def test_a_simulated_site_is_one_click(signed_in):
    answer = signed_in().post("/new/simulated/")
    site = Site.objects.get(simulated=True)
    assert answer.url == reverse("live", args=[site.slug])
    assert site.live.dictionary.report["accuracy"] > 0.9


def test_the_checklist_follows_the_site_forwards_and_back(site, api):
    client = api("viewer")

    def current():
        return [step["key"] for step in client.get(f"{API}setup/").data["steps"] if step["current"]]

    assert current() == ["gateway"]
    Radios(site, start=time.time() + 30).play(1)
    assert current() == ["arming"]
    arm(site, actor="ann")
    assert current() == []
    save_layout(site, actor="ann", nodes=site.layout.nodes[1:])
    assert current() == ["calibration"]


def test_a_token_is_shown_once_then_rotated_and_revoked(site, signed_in):
    client = signed_in()
    token = client.post(GATEWAYS, {"name": "Pi"}).context["token"]
    gateway = site.gateways.get(digest=digest_of(token))
    assert token not in client.get(GATEWAYS).text
    assert "stops working" in client.get(f"{GATEWAYS}{gateway.pk}/rotate/").text
    rotated = client.post(f"{GATEWAYS}{gateway.pk}/rotate/").context["token"]
    assert site.gateways.get().digest == digest_of(rotated) != gateway.digest
    client.post(f"{GATEWAYS}{gateway.pk}/rename/", {"name": "Attic"})
    assert "Revoke Attic?" in client.get(f"{GATEWAYS}{gateway.pk}/revoke/").text
    client.post(f"{GATEWAYS}{gateway.pk}/revoke/")
    assert not site.gateways.exists()


def test_the_agent_takes_every_command_whatever_the_nodes_are_called():
    for command in commands("http://[::1]:8000", "dflg_1", ("Ann's $HOME; door", "--help")):
        secret, program, *words = shlex.split(command.run)
        assert (secret, program) == ("DFL_GATEWAY_TOKEN=dflg_1", "dfl-gateway")
        assert shlex.split(command.install)[-len(words) :] == words
        parsed = parse(words)
        assert (parsed.server, parsed.format) == ("http://[::1]:8000", command.format)
        assert words[0] in ("auto", "Ann's $HOME; door=/dev/ttyUSB0")


def test_nodes_come_alive_and_fall_silent(site, api, monkeypatch):
    client, now = api("viewer"), time.time()
    monkeypatch.setattr("time.time", lambda: now)
    radios = Radios(site, start=now - 4)
    assert client.get(f"{API}nodes/").data["frames"] == 0
    radios.simulator.fail("3")
    radios.play(1)
    radios.simulator.fail("9")
    radios.play(3)
    nodes = client.get(f"{API}nodes/").data["nodes"]
    ailing = {node["id"]: node["state"] for node in nodes if node["state"] != "alive"}
    assert ailing == {"3": "silent", "9": "weak"}
    assert -100 < nodes[0]["rss"] < 0


def test_a_gateways_troubles_are_spelt_out(site, signed_in):
    ports = [{"name": "<b>ttyUSB0", "state": "denied"}]
    note_heartbeat(Radios(site).gateway, {"ports": ports, "dropped": 1200, "backlog": 34})
    page = signed_in().get(GATEWAYS).text
    for words in ("Connected, no frames", "&lt;b&gt;ttyUSB0 may not be read", "1,200 frames were"):
        assert words in page
    site.gateways.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    assert "Backlog" in page and "Backlog" not in signed_in().get(GATEWAYS).text


def test_a_channel_that_is_off_tells_nobody(site):
    site.channels.create(name="Hook", kind="webhook", enabled=False)
    assert not next(step.done for step in checklist(site) if step.key == "notifications")


def test_a_refused_upload_marks_its_field_and_keeps_the_choices(signed_in):
    typed = {"file": SimpleUploadedFile("a.csv", b"1"), "x": "1e9", "y": "2"}
    page = signed_in().post("/sites/yard/files/", typed).text
    assert 'value="1e9" aria-invalid="true"' in page
    assert page.count('name="calibrate" checked') == 1  # The other form's.


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("ID;X;Y\nA;0;0\n\nB;1,5;2\n", "'x': 1.5"),
        ("id,x,y\nA,0,0\nA,1,1\n", "listed twice"),
    ],
)
def test_a_table_of_nodes_is_read_but_not_stored(site, api, text, answer):
    file = SimpleUploadedFile("nodes.csv", text.encode())
    assert answer in str(api().post(f"{API}nodes/read/", {"file": file}, format="multipart").data)
    assert site.layouts.count() == 1
