"""The editors and the phone's walk, in a browser."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.stack import Stack
from tests.support.waiting import wait_until

# The yard has the server's simulated radios, but takes taps as a real site does.
PREPARE = """
from ingest.demo.services import create_simulated_site
from sites.accounts.services import create_token, user_named
from sites.models import Site
ann = user_named("ann")
ann.is_superuser = True
ann.set_password("a long walk")
ann.save()
create_simulated_site(actor=ann, slug="yard")
Site.objects.update(simulated=False)
print(create_token(ann, "test", actor="test")[1])
"""
TRIANGLE = [{"id": "a", "x": 0, "y": 0}, {"id": "b", "x": 6, "y": 0}, {"id": "c", "x": 3, "y": 5}]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("editors")) as stack:
        stack.run("prepare")
        stack.rest = stack.api(stack.python(PREPARE))
        yield stack.start(command="web")


@pytest.fixture
def visit(server, new_page):
    def open_page(path, **options):
        page = new_page(**options)
        page.goto(f"{server.url}/sites/{path}")
        page.get_by_label("Username").fill("ann")
        page.get_by_label("Password").fill("a long walk")
        press(page, "Sign in")
        page.wait_for_url(f"{server.url}/sites/{path}")
        return page

    return open_page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def refused(page, words):
    """The browser logs each refusal as an error."""
    expect(page.get_by_text(words)).to_be_visible()
    page.problems[:] = [problem for problem in page.problems if "status of 40" not in problem]


def new_site(server, slug, **fields):
    server.rest.post("sites/", json={"name": slug, "slug": slug, **fields}).raise_for_status()
    server.rest.post(f"sites/{slug}/layouts/", json={"nodes": TRIANGLE}).raise_for_status()
    return lambda: server.rest.get(f"sites/{slug}/geometry/").json()


def test_nodes_and_cells_in_feet_with_a_second_editor(server, visit):
    stored = new_site(server, "hall", units="ft")
    page = visit("hall/layout/")
    page.get_by_label("x of node 2").fill("10")
    page.get_by_role("button", name="Node a at").press("Shift+ArrowUp")
    page.get_by_role("button", name="Node c at").drag_to(page.locator("#map"))
    press(page, "Add a node")
    page.get_by_label("id of node 4").fill("a")
    press(page, "Save layout")
    refused(page, "Another node has this id.")
    press(page, "Remove node 4")
    press(page, "Cells")
    press(page, "Fill the area")
    page.get_by_role("button", name="Cell 1 at").press("Delete")

    server.rest.post("sites/hall/layouts/", json={"nodes": TRIANGLE[::-1]})
    press(page, "Save layout")
    refused(page, "Somebody else saved the layout")
    assert stored()["nodes"] == TRIANGLE[::-1]
    press(page, "Save mine over it")
    expect(page.get_by_text("Saved as version 3")).to_be_visible()
    a, b, c = stored()["nodes"]
    assert (a["y"], b["x"]) == (0.762, 3.048)
    assert c["y"] == pytest.approx(2.5, abs=0.1)
    assert len(stored()["cells"]) == 3 * 2 - 1


def test_a_floor_plan_is_scaled_and_a_zone_is_drawn_on_it(server, visit):
    stored, picture = new_site(server, "shop"), io.BytesIO()
    Image.new("RGB", (400, 300), "grey").save(picture, "png")
    page = visit("shop/layout/floor-plan/")

    def upload(data):
        file = {"name": "plan.png", "mimeType": "image/png", "buffer": data}
        page.get_by_label("Picture").set_input_files(file)
        press(page, "Upload")

    upload(b"text")
    refused(page, re.compile("plan.png: not a PNG"))
    upload(picture.getvalue())
    expect(page.get_by_text("At the present scale")).to_be_visible()
    page.get_by_label("Distance between them").fill("4")  # The marks span half the width.
    press(page, "Set the scale")
    expect(page.get_by_text("The scale is set.")).to_be_visible()
    assert stored()["plan"]["width"] == pytest.approx(8)

    page.goto(f"{server.url}/sites/shop/zones/")
    press(page, "Draw a zone")
    page.get_by_label("Name").fill("<Till>")
    press(page, "Whole area")
    page.get_by_label("x of corner 4").fill("9")
    press(page, "Save zone")
    refused(page, "Its sides cross")
    press(page, "Remove corner 4")
    press(page, "Save zone")
    press(page, "Edit <Till>")
    [zone] = stored()["zones"]
    assert zone["polygon"] == [[0, 0], [6, 0], [6, 5]]
    server.rest.patch(f"sites/shop/zones/{zone['id']}/", json={"kind": "ignore"})
    press(page, "Save zone")
    refused(page, "Somebody else changed this zone")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.get_by_text("None yet.")).to_be_visible()
    assert not stored()["zones"]


def test_a_finger_drags_a_node_and_elsewhere_scrolls_the_editor(server, visit):
    stored = new_site(server, "shed")
    page = visit("shed/layout/", **PHONE)
    screen = page.context.new_cdp_session(page)

    def swipe_up_from(element):
        box = element.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step in range(7):
            kind, points = "touchMove" if step else "touchStart", [{"x": x, "y": y - 20 * step}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe_up_from(page.get_by_role("button", name="Node a at"))
    assert page.evaluate("scrollY") == 0
    swipe_up_from(page.locator("#map"))
    page.wait_for_function("() => scrollY > 0")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.get_by_role("button", name="Save layout")).to_be_in_viewport()
    press(page, "Save layout")
    expect(page.get_by_text("Saved as version 2")).to_be_attached()
    assert stored()["nodes"][0]["y"] > 2 and stored()["nodes"][1:] == TRIANGLE[1:]


def test_a_double_click_acts_once(server, visit):
    page = visit("yard/")
    page.get_by_role("button", name="Arm", exact=True).click()
    disarm = page.locator("#arming").get_by_role("button", name="Disarm")
    disarm.dispatch_event("click", {"detail": 2})
    assert disarm.is_enabled()
    assert server.rest.get("sites/yard/state/").json()["alarm"]["state"] != "disarmed"
    server.rest.post("sites/yard/disarm/").raise_for_status()

    page.goto(f"{server.url}/new/")
    page.get_by_label("Name").fill("Twice")
    refused_again = """form => [1, 2].map(() => !form.dispatchEvent(
        new SubmitEvent("submit", { bubbles: true, cancelable: true })))"""
    assert page.locator("form[data-blank]").evaluate(refused_again) == [False, True]


def test_a_walk_on_a_phone_outlasts_a_reload(server, visit):
    wait_until(lambda: server.rest.get("sites/yard/state/").json()["status"] == "live")
    page = visit("yard/calibration/walk/", **PHONE)
    press(page, "Clear")
    press(page, "Start the walk")
    refused(page, "at least two different waypoints")
    press(page, "Suggest one")
    press(page, "Start the walk")
    press(page, "I am at waypoint 1")
    expect(page.get_by_role("button", name="I am at waypoint 2")).to_be_in_viewport()
    page.reload()
    page.wait_for_timeout(1500)  # Any sooner would be faster than running.
    press(page, "I am at waypoint 2")
    press(page, "Finish here")
    expect(page.get_by_text("Checking the recording")).to_be_visible()
    [walk] = server.rest.get("sites/yard/captures/").json()["results"]
    assert len(walk["taps"]) == len(walk["points"]) == 2
