"""Real recordings, through a serial port and a gateway, onto the map in a browser."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.radios import Radios
from tests.support.waiting import wait_until

FOOT = 0.3048
NODES = 28
SEED = """
from ingest.gateways.services import create_gateway
from sites.models import Site
from tests.support.sites import member
site = Site.objects.get()
member(site, "operator", "operator")
member(site, "admin", "admin")
print(create_gateway(site, "Pi", actor="test")[1])
"""
NOTE_PLACES = """() => {
    window.places = [];
    new MutationObserver(() => {
        const people = [...document.querySelectorAll("[data-target]")];
        places.push(people.map(({ dataset }) => [Number(dataset.x), Number(dataset.y)]));
    }).observe(document.body, { subtree: true, attributeFilter: ["data-x"] });
}"""


@pytest.fixture(scope="module")
def outdoor(server, datasets):
    server.run("import_site", datasets / "outdoor", "--site", "outdoor")
    token = server.seed(SEED)[0]
    server.start(command="web")
    with Radios(server.folder, server.url, token) as radios:
        yield radios


@pytest.fixture
def live_map(outdoor, server, page):
    server.visit(page, "operator", "/sites/outdoor/")
    expect(page.get_by_text("Connected", exact=True)).to_be_visible()
    return page


def rounds(datasets, name):
    lines = (datasets / "outdoor" / name).read_bytes().splitlines(keepends=True)
    return [b"".join(lines[start : start + NODES]) for start in range(0, len(lines), NODES)]


def places_on(page):
    return page.locator("[data-target]").evaluate_all(
        "people => people.map(({ dataset }) => [Number(dataset.x), Number(dataset.y)])"
    )


def shows_only(page, place):
    places = places_on(page)
    return len(places) == 1 and math.dist(places[0], place) < 0.3


def centre(element):
    box = element.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_calibration_opens_by_itself_once_frames_arrive(outdoor, server, page, datasets):
    server.visit(page, "admin", "/sites/outdoor/calibration/")
    expect(page.get_by_text("No frames are arriving")).to_be_visible()
    expect(page.locator("#site-status")).to_have_text("No frames yet")
    outdoor.write(b"".join(rounds(datasets, "empty.csv")[:8]))
    expect(page.get_by_role("button", name="Start")).to_be_visible()


def test_a_walk_goes_round_the_rectangle(live_map, outdoor, datasets):
    live_map.evaluate(NOTE_PLACES)
    walk = rounds(datasets, "m-1.csv")
    outdoor.write(b"".join(walk[:4]))
    expect(live_map.locator("[data-target]")).to_have_count(1)
    for start in range(4, len(walk) - 2, 2):
        shown = places_on(live_map)
        outdoor.write(b"".join(walk[start : start + 2]))
        wait_until(lambda shown=shown: places_on(live_map) != shown, what="the next step")

    seen = live_map.evaluate("places")
    assert {len(people) for people in seen} == {1}
    from_middle = np.array(seen)[:, 0] / FOOT - 10.5
    off_the_edge = np.abs((np.abs(from_middle) - (7.5, 4.5)).max(axis=1))
    assert np.mean(off_the_edge < 1.5) > 0.8
    turned = np.unwrap(np.arctan2(*from_middle.T))
    assert abs(turned[-1] - turned[0]) / (2 * np.pi) == pytest.approx(2, abs=0.4)
    assert live_map.locator(".map-trails polyline").first.get_attribute("points")


def test_a_standing_person_is_drawn_in_the_right_place(live_map, outdoor, datasets):
    outdoor.write(b"".join(rounds(datasets, "s-12-9.csv")))
    wait_until(lambda: shows_only(live_map, (3.66, 2.74)), what="the person")

    # In pixels too: the nodes at (0, 0) and (21, 21) feet give the scale.
    low, high = (centre(live_map.locator(f"[data-node='{node}'] rect")) for node in (0, 14))
    drawn = (centre(live_map.locator("[data-target] .dot")) - low) / (high - low) * 21 * FOOT
    assert math.dist(drawn, (3.66, 2.74)) < 0.3
    assert high[1] < low[1]
    expect(live_map.locator(".map > canvas")).to_be_visible()
    expect(live_map.locator(".map-links line")).not_to_have_count(0)
    expect(live_map.get_by_text("Automatic, dictionary 1")).to_be_visible()
    live_map.get_by_role("img", name="Raw signal strength").hover(position={"x": 8, "y": 40})
    expect(live_map.get_by_text("Node 1 to node")).to_be_visible()


def test_an_alarm_shows_on_every_page_until_it_is_acknowledged(live_map, outdoor, datasets):
    live_map.get_by_role("button", name="Arm", exact=True).click()
    expect(live_map.get_by_role("button", name="Disarm")).to_be_visible()
    live_map.get_by_role("link", name="Jobs").click()
    banner = live_map.locator("#site-alerts")

    def rings():
        outdoor.write(b"".join(rounds(datasets, "s-12-9.csv")))
        live_map.wait_for_timeout(500)
        return "Intrusion" in banner.inner_text()

    wait_until(rings)
    assert "ALARM" in live_map.title()
    live_map.get_by_role("link", name="Live map").click()
    banner.get_by_role("button", name="Acknowledge").click()
    expect(banner).not_to_contain_text("Intrusion")
    assert "ALARM" not in live_map.title()
    live_map.get_by_role("button", name="Disarm").click()
    expect(live_map.locator("#arming")).to_contain_text("Disarmed")


def test_the_map_polls_where_sockets_are_blocked(outdoor, server, page, datasets):
    page.route_web_socket("**/ws/**", lambda socket: None)  # As a proxy that never answers.
    server.visit(page, "operator", "/sites/outdoor/")
    expect(page.get_by_text("Polling", exact=True)).to_be_visible()
    outdoor.write(b"".join(rounds(datasets, "s-18-18.csv")))
    wait_until(lambda: shows_only(page, (18 * FOOT, 18 * FOOT)), what="the person")


def test_an_open_map_outlives_a_restart_of_the_server(live_map, outdoor, server, datasets):
    live_map.evaluate("window.neverReloaded = true")
    server.kill()
    expect(live_map.get_by_text("This map is out of date")).to_be_visible()
    expect(live_map.locator("#site-alerts")).to_contain_text("No connection")
    expect(live_map.locator(".map.stale")).to_be_visible()
    expect(live_map.get_by_text("Occupancy unknown")).to_be_visible()

    outdoor.write(b"".join(rounds(datasets, "s-3-3.csv")))
    server.start(command="web")
    expect(live_map.get_by_text("Connected", exact=True)).to_be_visible()
    wait_until(lambda: shows_only(live_map, (3 * FOOT, 3 * FOOT)), what="the missed frames")
    expect(live_map.locator("#site-alerts")).not_to_contain_text("No connection")
    assert live_map.evaluate("neverReloaded")
    live_map.problems[:] = [text for text in live_map.problems if "ERR_" not in text]
