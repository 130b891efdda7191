import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from locator.alarms.arming import arm
from locator.models import LiveState
from sites.layouts.services import save_layout
from sites.services import create_site
from tests.support.sites import api_as, member

URL = "/api/v1/overview/"
pytestmark = pytest.mark.django_db


def add_site(name, status=None, age=0, alarm=None, silent=()):
    site = create_site(actor="test", name=name)
    health = {"silent": list(silent), "shifted": [], "tamper": False, "deaf": status == "deaf"}
    if status:
        # A long interval keeps the site from going offline while a slow machine runs the test.
        live = {"time": time.time() - age, "interval": 100, "alarm": alarm or {}}
        live["latest"] = {"status": status, "health": health}
        LiveState.objects.update_or_create(site=site, defaults=live)
    return site


def client_of(*sites):
    for site in sites:
        user = member(site, "viewer", "ann")
    return api_as(user)


def concerns(response):
    return [(row["name"], row["concern"]) for row in response.json()["results"]]


def test_the_worst_come_first():
    armed_but_new = add_site("G")
    arm(armed_but_new, actor="test")
    client = client_of(
        add_site("A", "live"),
        add_site("B"),
        add_site("C", "live", silent=["3"]),
        add_site("D", "live", age=3600),
        add_site("E", "deaf"),
        add_site("F", "live", alarm={"state": "triggered"}),
        armed_but_new,
    )
    response = client.get(URL)
    assert concerns(response) == [
        ("F", "alarm"),
        ("G", "blind"),
        ("D", "blind"),
        ("E", "blind"),
        ("C", "attention"),
        ("B", "setup"),
        ("A", "none"),
    ]
    assert [row["state"]["count"] for row in response.json()["results"][1:4]] == [None] * 3
    assert concerns(client.get(URL, {"in_alarm": True})) == [("F", "alarm")]


def test_search_takes_words_in_any_case_and_finds_only_the_callers_sites():
    add_site("North gate")
    client = client_of(add_site("North yard"), add_site("South yard"))
    assert client.get(URL).json()["count"] == 2
    assert concerns(client.get(URL, {"search": "YARD nor"})) == [("North yard", "setup")]
    assert concerns(client.get(URL, {"search": "gate"})) == []
    assert client.get(URL, {"search": "x" * 101}).status_code == 400


def test_only_a_moved_node_makes_the_dictionary_stale(site, api):
    client, nodes = api("viewer"), site.layout.nodes
    save_layout(site, nodes=nodes, cells=[], actor="test")
    assert not client.get(URL).json()["results"][0]["stale_dictionary"]
    save_layout(site, nodes=[nodes[0] | {"x": -1.0}, *nodes[1:]], cells=[], actor="test")
    (row,) = client.get(URL).json()["results"]
    assert (row["stale_dictionary"], row["concern"]) == (True, "attention")


def test_more_sites_take_no_more_queries(signed_in):
    client = signed_in("viewer")

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert client.get("/").status_code == client.get(URL).status_code == 200
        return len(made)

    few = queries()
    for number in range(20):
        member(add_site(f"Site {number}", "live" if number % 2 else None), "viewer", "yard-viewer")
    assert queries() == few
