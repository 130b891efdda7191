"""A stranger's first ten minutes, by clicks alone, against a real server and a real gateway."""

import re
import shlex
import threading
import time
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

from ingest.formats.encoders import encode
from locator.engine.simulator import OUTDOOR, Scene, Simulator, along, route
from tests.support.radios import Radios
from tests.support.waiting import wait_until

NODES = 24
GATE, OUTSIDE_THE_ZONE, INSIDE_THE_ZONE = (1.5, 0.2), (2.0, 1.6), (4.2, 3.4)


class Yard(threading.Thread):
    """Radios that report five times a second on whoever is in ``people``."""

    def __init__(self, radios, ids, positions):
        super().__init__()
        scene = Scene(ids, positions, environment=OUTDOOR).changed(drift_db=0.3)
        self.radios, self.simulator = radios, Simulator(scene)
        self.people, self.over = [], threading.Event()

    def walk_in(self, *places):
        """Somebody comes through the gate, walks by these places, and stays at the last."""
        path = route([GATE, *places], start=time.time())
        self.people = along(np.vstack([path, path[-1] + (3600, 0, 0)]))

    def run(self):
        while not self.over.wait(0.2):
            self.radios.write(encode("rows", self.simulator.record(1, self.people, time.time())))


@contextmanager
def running(command, folder, ids, positions):
    """Run the copied command, with a pseudo-terminal for the USB port."""
    secret, *words = shlex.split(command.partition("|")[2])
    server, format = (words[words.index(option) + 1] for option in ("--server", "--format"))
    with Radios(folder, server, secret.removeprefix("DFL_GATEWAY_TOKEN="), format) as radios:
        yard = Yard(radios, ids, positions)
        yard.start()
        try:
            yield yard
        finally:
            yard.over.set()
            yard.join()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()  # Buttons show before their scripts have run.


def create_account_and_site(page, link):
    page.goto(link)
    page.get_by_label("Username").fill("ann")
    page.get_by_label("New password").fill("a long walk in the yard")
    page.get_by_label("The same again").fill("a long walk in the yard")
    press(page, "Create account")
    follow(page, "New site")
    page.get_by_label("Name").fill("Back yard")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Oslo")
    press(page, "Create site")


def place_nodes(page):
    follow(page, "Place nodes")
    page.get_by_label("How many").fill(str(NODES))
    press(page, "Place evenly")
    expect(page.get_by_text("of the area is well covered")).to_be_visible()
    press(page, "Save layout")
    expect(page.get_by_text("Saved as version 1")).to_be_visible()
    typed = page.locator("#nodes .point input").evaluate_all("all => all.map(i => i.value)")
    follow(page, "Checklist")
    return tuple(typed[::3]), [
        (float(x), float(y)) for x, y in zip(typed[1::3], typed[2::3], strict=True)
    ]


def add_gateway(page):
    follow(page, "Add a gateway")
    page.get_by_label("Gateway name").fill("Pi in the shed")
    press(page, "Add gateway")
    page.get_by_label("Which radios do you have?").select_option("rows")
    press(page, "Copy")
    expect(page.get_by_text("Copied.")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def calibrate(page):
    expect(page.get_by_text(f"{NODES} of {NODES} nodes heard")).to_be_visible()
    follow(page, "Next: calibrate")
    page.get_by_label("Countdown").select_option("5")
    page.get_by_label("Record for").select_option("10")
    press(page, "Start")
    expect(page.get_by_text("Stay outside")).to_be_visible()
    expect(page.get_by_text("The site is calibrated.")).to_be_visible()
    follow(page, "Open the live map")


def draw_zone(page):
    """Round the north-east of the yard, whose south-west and north-east nodes are 1 and 13."""
    follow(page, "Zones")
    press(page, "Draw a zone")
    page.get_by_label("Name").fill("Shed door")
    near, far = (page.locator(f"[data-node='{node}'] rect").bounding_box() for node in (1, 13))
    for east, north in ((0.5, 0.45), (1, 0.45), (1, 1), (0.5, 1)):
        page.mouse.click(
            near["x"] + east * (far["x"] - near["x"]), near["y"] + north * (far["y"] - near["y"])
        )
    press(page, "Save zone")
    expect(page.get_by_role("button", name="Edit Shed door")).to_be_visible()


def expect_person_at(page, place):
    near = """([x, y]) => [...document.querySelectorAll(".map-person")].some(
        ({ dataset }) => Math.hypot(dataset.x - x, dataset.y - y) < 0.8)"""
    wait_until(lambda: page.evaluate(near, place), what=f"a person at {place}")


def test_from_an_empty_room_to_an_acknowledged_intrusion(stack, new_page, tmp_path):
    page = new_page(timezone_id="Europe/Oslo", permissions=["clipboard-read", "clipboard-write"])
    create_account_and_site(page, stack.start().welcome_link())
    ids, positions = place_nodes(page)
    with running(add_gateway(page), tmp_path, ids, positions) as yard:
        calibrate(page)
        expect(page.locator("#site-status")).to_have_text("Live")
        expect(page.locator(".map-person")).to_have_count(0)
        yard.walk_in(OUTSIDE_THE_ZONE)
        expect_person_at(page, OUTSIDE_THE_ZONE)
        yard.people = []

        draw_zone(page)
        follow(page, "Live map")
        press(page, "Arm")
        expect(page.locator("#arming")).to_contain_text("Armed")
        alarm = page.locator(".alarm-banner.ringing")
        expect(alarm).to_have_count(0)

        yard.walk_in(OUTSIDE_THE_ZONE, INSIDE_THE_ZONE)
        expect(alarm).to_contain_text(re.compile("Intrusion.*Shed door"))
        press(page, "Acknowledge")
        expect(alarm).to_have_count(0)
        expect_person_at(page, INSIDE_THE_ZONE)
        yard.people = []

        follow(page, "Incidents")
        follow(page, "Intrusion")
        expect(page.locator("#incident-facts")).to_contain_text(re.compile("Acknowledged.*by ann"))
        press(page, "Play")
        expect_person_at(page, INSIDE_THE_ZONE)

        follow(page, "Set-up")
        expect(page.get_by_text("The site is set up.")).to_be_visible()
