"""Every page in a browser, on a site whose names are long and look like markup."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE

SEED = """
from django.test import Client
from sites.accounts.services import create_token
from sites.models import Site, User
from sites.services import create_site
from tests.support.furnished import furnished_site
from tests.support.sites import member
from tests.support.urls import URLS, url_of
from locator.alarms.control import controlling
site, _, ids = furnished_site("yard")
name = "<img src=x>" + "W" * 89
for rows in (Site.objects, site.zones, site.gateways, site.trials, site.channels):
    rows.update(name=name)
site.invitations.update(email="w" * 60 + "@example.org")
member(site, "viewer", "W" * 100)
member(site, "operator", "operator")
member(create_site(actor="test", name="Barn"), "operator", "operator")
owner = User.objects.create_user("owner", is_superuser=True)
create_token(owner, name, actor="test")
with controlling(site) as control:
    control.ledger.summarise()
client = Client(headers={"host": "localhost"})
client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
for page in [url_of(name, "yard", ids) for name in URLS if not name.startswith("api:")]:
    if b'class="topbar"' in getattr(client.get(page), "content", b""):
        print("page", page)
"""
# Text that runs out of the window, or out of a card that would cut it off.
SPILT = """() => [...document.querySelectorAll("html, .card, .table-wrap")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1 && !box.querySelector(".lab-rows"))
    .map((box) => box.textContent.trim().slice(0, 40))"""
OVERLAPPED = """() => {
    const boxes = (selector) => [...document.querySelectorAll(selector)].map(
        (element) => element.getBoundingClientRect());
    return boxes(".map-node text").filter((a) => boxes(".map-scale, .map-controls").some(
        (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom));
}"""
COUNT_TONES = """window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function () { tones++; start.call(this); };"""


@pytest.fixture(scope="module")
def pages(server):
    server.run("prepare")
    lines = server.seed(SEED)
    server.start(command="web")
    return [line.removeprefix("page ") for line in lines if line.startswith("page ")]


def test_every_page_fits_a_phone_and_keeps_names_as_text(pages, server, new_page):
    page = new_page(**PHONE)
    assert len(pages) > 35
    for path in pages:
        server.visit(page, "owner", path)
        expect(page.locator(".ringing")).to_be_visible()
        assert page.evaluate(SPILT) == [], path
        assert page.locator("img[src=x]").count() == 0, path


@pytest.mark.parametrize("path", ["/sites/yard/", "/sites/yard/gateways/"])
def test_nothing_covers_a_nodes_name(pages, server, new_page, path):
    page = server.visit(new_page(viewport={"width": 1360, "height": 850}), "owner", path)
    expect(page.locator(".map-node")).to_have_count(28)
    assert page.evaluate(OVERLAPPED) == []


@pytest.mark.parametrize("path", ["/", "/incidents/", "/sites/barn/"])
def test_an_alarm_is_heard_on_pages_that_are_not_its_sites(pages, server, page, path):
    page.add_init_script(COUNT_TONES)
    server.visit(page, "operator", path)
    expect(page.locator(".ringing")).to_contain_text("<img src=x>")
    page.get_by_role("heading", level=1).click()
    page.wait_for_function("() => tones > 0")
    page.get_by_role("button", name="Mute").click()
    page.get_by_role("link", name="Open its map").click()
    expect(page.get_by_role("button", name="Acknowledge")).to_be_visible()
    assert "ALARM" in page.title()
    assert page.get_by_role("button", name="Mute").count() == page.evaluate("tones") == 0


def test_the_inbox_says_when_it_is_cut_off(pages, server, page):
    server.visit(page, "operator", "/incidents/")
    page.context.set_offline(True)
    expect(page.get_by_text("An alarm would not show here")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("An alarm would not show here")).to_have_count(0)
    page.problems[:] = [text for text in page.problems if "ERR_" not in text]


def test_arrow_keys_change_nobodys_role(pages, server, page):
    server.visit(page, "owner", "/sites/yard/members/")
    role = page.get_by_role("combobox", name="Role of yard-bystander")
    role.press("ArrowDown")
    role.press("ArrowDown")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("yard-bystander now has the admin role.")).to_be_visible()
    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_text("yard-bystander (admin)")).to_be_visible()
    expect(page.get_by_text("yard-bystander (operator)")).to_have_count(0)


def test_an_incidents_buttons_follow_its_status(pages, server, page):
    server.visit(page, "operator", "/sites/yard/incidents/1/")
    page.get_by_label("Add a note").fill("A fox")
    page.locator(".alarm-banner").get_by_role("button", name="Acknowledge").click()
    expect(page.locator("main").get_by_role("button", name="Acknowledge")).to_have_count(0)
    page.get_by_role("button", name="Save the note").click()
    expect(page.locator(".note")).to_contain_text("A fox")


def test_saving_settings_keeps_a_colleagues_change(pages, server, new_page):
    mine, theirs = (server.visit(new_page(), "owner", "/sites/barn/settings/") for _ in range(2))
    theirs.get_by_label("Days to keep frames").fill("90")
    mine.get_by_label("Time zone").select_option("Europe/Oslo")
    for page in (theirs, mine):
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Settings saved.")).to_be_visible()
    expect(mine.get_by_label("Days to keep frames")).to_have_value("90")
    expect(mine.get_by_label("Time zone")).to_have_value("Europe/Oslo")


def test_a_colleagues_delay_is_not_overwritten_unasked(pages, server, new_page):
    mine, theirs = (server.visit(new_page(), "owner", "/sites/barn/arming/") for _ in range(2))
    theirs.get_by_label("Exit delay").fill("45")
    mine.get_by_label("Entry delay").fill("20")
    for page, answer in ((theirs, "schedule saved"), (mine, "Not saved"), (mine, "schedule saved")):
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text(answer)).to_be_visible()
    expect(mine.get_by_label("Entry delay")).to_have_value("20")
