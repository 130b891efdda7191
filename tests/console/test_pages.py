import pytest
from django.template import Context, Template
from django.template.loader import render_to_string
from django.utils import timezone

from sites.models import Site
from sites.services import create_site
from tests.support.sites import Radios, member

BACKEND = "django.contrib.auth.backends.ModelBackend"
PAGES = ["/sites/yard/", "/sites/yard/history/", "/sites/yard/jobs/"]


def render(text, **context):
    return Template("{% load ui %}" + text).render(Context(context))


def test_an_outsider_sees_nothing_of_a_site(site, client):
    assert {client.get(path).status_code for path in ["/", *PAGES]} == {302}
    client.force_login(member(create_site(actor="test", name="Barn"), "admin"), BACKEND)
    for path in [*PAGES, "/api/v1/sites/yard/geometry/"]:
        assert client.get(path).status_code == 404
    assert "yard" not in client.get("/").text.lower()


def test_empty_pages_say_what_to_do_next(db, client):
    barn = create_site(actor="test", name="<b>Barn</b>", slug="barn")
    client.force_login(member(barn, "admin"), BACKEND)
    for path, words in [
        ("", "Continue the set-up"),
        ("history/", "Nothing is"),
        ("jobs/", "No jobs"),
    ]:
        text = client.get(f"/sites/barn/{path}").text
        assert words in text
        assert "<b>Barn" not in text
    barn.memberships.all().delete()
    assert "not a member of any site" in client.get("/").text


def test_history_opens_on_the_newest_frames_unless_the_link_says_otherwise(site, signed_in):
    radios = Radios(site, start=1_700_000_000)
    radios.play(10)
    client = signed_in("viewer")

    def opening(**query):
        response = client.get("/sites/yard/history/", query)
        found = response.context["opening"]
        return found["start"], found["end"], "cannot be used" in response.text

    assert opening() == opening(rerun="9" * 30) == (1_700_000_000, 1_700_000_010, False)
    assert opening(start=5, end=9) == (5, 9, False)
    for start in ("soon", "nan", "10"):
        assert opening(start=start, end=9) == (1_700_000_000, 1_700_000_010, True)


def test_geometry_holds_what_a_map_draws(site, api):
    geometry = api("viewer").get("/api/v1/sites/yard/geometry/").json()
    layout = site.layout
    assert geometry == {
        "layout": layout.version,
        "nodes": layout.nodes,
        "cells": layout.cells,
        "zones": [],
        "plan": None,
    }


@pytest.mark.parametrize("name", ["400", "403", "403_csrf", "404", "500"])
def test_error_pages_need_no_request_and_no_database(name):
    assert "Go to all sites" in render_to_string(f"{name}.html")


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(0.2, "0 s"), (59.6, "1 min"), (125, "2 min 5 s"), (3605, "1 h"), (90000, "1 d 1 h")],
)
def test_durations(seconds, words):
    assert render("{{ seconds|duration }}", seconds=seconds) == words


def test_lengths_and_times_are_the_sites_own():
    assert render("{{ 3.6576|length_in:site }}", site=Site(units="ft")) == "12\N{NO-BREAK SPACE}ft"
    with timezone.override("Asia/Kolkata"):
        assert ">15 Nov 2023, 03:43:20<" in render("{{ 1700000000|when }}")
    assert render("{{ none|when }} {{ none|ago }}", none=None) == "- never"
