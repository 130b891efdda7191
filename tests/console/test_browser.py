"""The console's pages in a browser, on a site that was recorded a few minutes ago."""

import math

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE

SEED = """
from locator.alarms.arming import arm
from sites.models import Site
from sites.services import create_site
from sites.zones.services import create_zone
from tests.support.sites import Radios, make_site, member
site = make_site("yard")
Site.objects.update(units="ft", time_zone="Asia/Kolkata")
create_zone(site, actor="test", name="<i>Store</i>", polygon=[[3, 3], [6, 3], [6, 6], [3, 6]])
radios = Radios(site)
print(radios.time)
radios.play(20)
radios.play(20, [[4.5, 4.5]])
radios.time += 60
radios.play(20, [[1.8, 1.8]])
for role in ("viewer", "operator", "admin"):
    member(site, role, role)
member(create_site(actor="test", name="Barn"), "admin", "admin")
member(site, "viewer", "leaver")
"""
MOVE_A_NODE = """async () => {
    const { api } = await import("/static/js/api.js");
    const { nodes, layout } = await api("geometry/");
    nodes[0].y += 0.4;
    await api("layouts/", { body: { nodes, based_on: layout } });
}"""
HISTORY = "/sites/yard/history/"


@pytest.fixture(scope="module")
def began(server):
    """When the recording starts: 20 s empty, 20 s in the store, a gap of 60 s, 20 s elsewhere."""
    server.run("prepare")
    start = float(server.seed(SEED)[0])
    server.start(command="web")
    return start


@pytest.fixture
def visit(began, server, new_page):
    return lambda user, path, **options: server.visit(new_page(**options), user, path)


def person_on(page):
    person = page.locator("[data-target]")
    expect(person).to_have_count(1)
    return [float(person.get_attribute(name)) for name in ("data-x", "data-y")]


def scrub(page, seconds):
    page.get_by_label("Time", exact=True).fill(str(seconds))


@pytest.mark.parametrize(
    ("role", "operates", "configures"), [("viewer", 0, 0), ("operator", 1, 0), ("admin", 1, 1)]
)
def test_each_role_is_offered_what_it_may_do(visit, role, operates, configures):
    page = visit(role, "/sites/yard/")
    expect(page.locator("#arming")).to_contain_text("Disarmed")
    expect(page.get_by_role("button", name="Arm", exact=True)).to_have_count(operates)
    expect(page.get_by_role("link", name="Calibration")).to_have_count(configures)
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("Whole site")).to_be_visible()
    expect(page.get_by_text("Run this stretch again")).to_have_count(operates)
    expect(page.get_by_text("Save this stretch as a trial")).to_have_count(configures)


def test_an_offline_site_does_not_look_empty_on_a_phone(visit):
    page = visit("operator", "/", color_scheme="dark", **PHONE)

    def fits():
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    expect(page.get_by_text("Occupancy unknown")).to_be_visible()
    assert fits()
    page.get_by_role("link", name="Yard").tap()
    expect(page.get_by_text("Offline: somebody may be there")).to_be_visible()
    expect(page.locator(".map.stale [data-target]")).to_have_count(1)
    expect(page.get_by_text("Nobody")).to_have_count(0)
    expect(page.locator(".map-scale")).to_contain_text("ft")
    expect(page.locator("[data-zone]")).to_have_text("<i>Store</i>")
    assert fits()
    page.get_by_role("link", name="History").tap()
    expect(page.get_by_text("Whole site")).to_be_visible()
    assert fits()
    page.get_by_role("button", name="More").tap()
    page.get_by_role("link", name="Jobs").tap()
    expect(page.get_by_text("Slow work")).to_be_visible()


def test_the_overview_is_searched_and_follows_changes(visit):
    page = visit("admin", "/")
    names = page.locator(".site-list a")
    expect(names).to_have_text(["Yard", "Barn"])
    page.get_by_label("Search sites").fill("bar")
    expect(names).to_have_text(["Barn"])
    call = "async path => (await import('/static/js/api.js')).api(path, { body: {} })"
    page.evaluate(call, "/api/v1/sites/barn/arm/")
    expect(page.locator(".site-list li")).to_contain_text("Armed")
    page.get_by_label("Search sites").fill("shed")
    expect(page.get_by_text("No site matches")).to_be_visible()


def test_history_is_scrubbed_played_and_exported(visit, began):
    page = visit("viewer", f"{HISTORY}?start={began}&end={began + 120}")
    replay = page.locator("site-replay")
    expect(replay).to_contain_text("Nobody")
    scrub(page, 35)
    assert math.dist(person_on(page), (4.5, 4.5)) < 0.5
    scrub(page, 80)
    expect(replay).to_contain_text("No frames")
    expect(replay).not_to_contain_text("Nobody")

    page.get_by_label("Speed").select_option("64")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_label("Time", exact=True)).to_have_value("120")
    assert math.dist(person_on(page), (1.8, 1.8)) < 0.5

    page.get_by_label("Occupancy heat map").check()
    expect(replay.locator("canvas")).to_be_visible()
    in_store = page.locator(".zone-times progress").last.get_attribute("value")
    assert float(in_store) == pytest.approx(20, abs=3)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert ",occupied,1," in download.value.path().read_text()


def test_the_timeline_is_clicked_and_dragged(visit, began):
    page = visit("viewer", f"{HISTORY}?start={began}&end={began + 120}")
    expect(page.locator(".timeline .occupied")).to_be_visible()
    box = page.locator(".timeline").bounding_box()

    def at(seconds):
        return box["x"] + box["width"] * seconds / 120, box["y"] + 40

    page.mouse.click(*at(35))
    assert math.dist(person_on(page), (4.5, 4.5)) < 0.5
    page.mouse.move(*at(110))
    page.mouse.down()
    page.mouse.move(*at(90))
    page.mouse.up()
    zoomed = page.evaluate("history.state")
    assert [zoomed["start"] - began, zoomed["end"] - began] == pytest.approx([90, 110], abs=1.5)
    expect(page.locator(".zone-times progress").last).to_have_attribute("value", "0")


def test_the_stretch_is_typed_on_the_sites_clock(visit):
    page = visit("viewer", f"{HISTORY}?start=1700000000&end=1700003600", timezone_id="UTC")
    start, end = page.get_by_label("From"), page.get_by_label("To", exact=True)
    expect(start).to_have_value("2023-11-15T03:43:20")
    expect(page.get_by_text("nothing was located in this stretch")).to_be_visible()
    end.fill("2023-11-15T03:00")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_text("The end must come after the start.")).to_be_visible()
    start.fill("2023-11-15T02:00")
    page.get_by_role("button", name="Show").click()
    assert page.evaluate("location.search") == "?start=1699993800&end=1699997400"
    page.go_back()
    expect(start).to_have_value("2023-11-15T03:43:20")


def test_a_stretch_is_run_again_and_a_job_is_cancelled(visit, server, began):
    page = visit("operator", f"{HISTORY}?start={began}&end={began + 40}")
    page.get_by_text("Run this stretch again").click()
    page.get_by_label("Locate with").select_option(label="RTI")
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    jobs = visit("operator", "/sites/yard/jobs/")
    jobs.get_by_role("button", name="Cancel").click()
    expect(jobs.get_by_text("Cancelled by operator")).to_be_visible()
    expect(page.get_by_text("Cancelled by operator")).to_have_count(2)

    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    server.python("from tests.support.sites import run_jobs; run_jobs()")
    expect(page.get_by_text("The replay now shows this run")).to_be_visible()
    assert "rerun=" in page.url
    jobs.reload()
    with jobs.expect_response(lambda got: "detections/" in got.url and "rerun=" in got.url):
        jobs.get_by_role("link", name="Run again").click()
    scrub(jobs, 35)
    assert math.dist(person_on(jobs), (4.5, 4.5)) < 1


def test_a_stretch_is_saved_as_a_trial_in_the_sites_units(visit, server, began):
    page = visit("admin", f"{HISTORY}?start={began + 25}&end={began + 39}")
    page.get_by_text("Save this stretch as a trial").click()
    page.get_by_label("Name").fill("By the shelf")
    page.get_by_label("One person walked").check()
    page.get_by_role("button", name="Save the trial").click()
    expect(page.get_by_text("Mark at least two places")).to_be_visible()
    page.get_by_label("One person stood still").check()
    page.locator("[data-target] .dot").click(force=True)
    assert float(page.get_by_label("x (ft)").input_value()) == pytest.approx(14.8, abs=1.5)
    with page.expect_response("**/stretches/") as answer:
        page.get_by_role("button", name="Save the trial").click()
    trial = answer.value.json()
    assert math.dist((trial["x"], trial["y"]), person_on(page)) < 0.1
    expect(page.get_by_text("Saved “By the shelf”")).to_be_visible()


def test_an_open_map_follows_a_moved_node_and_calls_the_dictionary_stale(visit):
    page = visit("admin", "/sites/yard/")
    expect(page.get_by_text("Automatic, dictionary 1")).to_be_visible()
    expect(page.get_by_text("The dictionary is stale")).to_have_count(0)
    node = page.locator("[data-node='1']")
    before = node.get_attribute("transform")
    page.evaluate(MOVE_A_NODE)
    expect(page.get_by_text("The dictionary is stale")).to_be_visible()
    expect(node).not_to_have_attribute("transform", before)


def test_an_open_map_says_when_access_has_ended(visit, server):
    page = visit("leaver", "/sites/yard/")
    expect(page.get_by_text("Connected", exact=True)).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(server.url)
    other_tab.get_by_label("Account menu").click()
    other_tab.get_by_role("button", name="Sign out").click()
    expect(page.locator("#site-alerts")).to_contain_text("Access ended")
    page.problems[:] = [text for text in page.problems if "401" not in text]


def test_the_api_reference_makes_calls_under_the_policy(visit):
    page = visit("viewer", "/api/v1/docs/")
    page.get_by_text("overview", exact=True).click()
    page.locator(".opblock-summary-path").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"yard"')
