"""Remake the pictures in docs/images from a simulated site: ``python -m docs.screenshots``."""

import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.browser import PHONE, launch
from tests.support.stack import Stack

IMAGES = Path(__file__).parent / "images"
WIDTH, HEIGHT = 1440, 980
WATCH_MS = 12_000  # Long enough for a trail, and for some history.
SEED = """
from ingest.demo.services import create_simulated_site
from sites.accounts.welcome import sign_in_link
from sites.models import User
from sites.services import create_site
from sites.zones.services import create_zone

owner = User.objects.create_user("owner", is_superuser=True)
yard = create_simulated_site(actor=owner, name="Yard", slug="yard")
store = [[3.4, 3.2], [6.0, 3.2], [6.0, 6.0], [3.4, 6.0]]
create_zone(yard, actor=owner, name="Store", polygon=store)
gate = [[0.3, 0.3], [2.4, 0.3], [2.4, 2.2], [0.3, 2.2]]
create_zone(yard, actor=owner, name="Gate", kind="occupancy", polygon=gate)
create_simulated_site(actor=owner, name="Loading bay")
create_site(actor=owner, name="Workshop")
print(sign_in_link(owner, "/sites/yard/"))
"""


def save(page: Page, name: str, height: int = HEIGHT) -> None:
    page.screenshot(
        path=IMAGES / f"{name}.png", clip={"x": 0, "y": 0, "width": WIDTH, "height": height}
    )


def tour(page: Page) -> None:
    page.get_by_role("heading", name="Live map").click()  # Which turns the sound on.
    page.wait_for_selector("[data-target]")
    page.wait_for_timeout(WATCH_MS)
    page.wait_for_selector("[data-target]")
    save(page, "live-map")

    page.get_by_role("button", name="Arm", exact=True).click()
    page.wait_for_selector(".alarm-banner.ringing")
    page.get_by_role("link", name="All sites").click()
    page.wait_for_selector(".site-list li")
    page.wait_for_selector(".alarm-banner.ringing")
    save(page, "all-sites", height=500)

    page.get_by_role("link", name="Yard").click()
    page.get_by_role("button", name="Acknowledge").click()
    page.wait_for_timeout(WATCH_MS)
    page.get_by_role("link", name="History").click()
    page.get_by_label("Occupancy heat map").check()
    page.wait_for_selector(".timeline .incident")
    page.get_by_label("Time", exact=True).fill("20")
    save(page, "history")
    page.get_by_role("link", name="Live map").click()
    page.get_by_role("button", name="Disarm").click()


def install(page: Page, url: str) -> None:
    page.goto(f"{url}/sites/workshop/layout/")
    page.get_by_label("How many").fill("8")
    page.get_by_role("button", name="Place evenly").click()
    page.wait_for_selector("text=well covered")
    save(page, "layout")

    page.get_by_role("button", name="Save layout").click()
    page.wait_for_selector("text=Saved as version")
    page.set_viewport_size(PHONE["viewport"])
    page.goto(f"{url}/sites/loading-bay/calibration/stand/?cell=15")
    page.wait_for_selector(".map-cell.current")
    page.screenshot(path=IMAGES / "survey.png")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        stack.run("prepare")
        link = stack.python(SEED)
        with sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": WIDTH, "height": HEIGHT})
            page.set_default_timeout(180_000)
            stack.start(command="web")
            page.goto(stack.url + link)
            tour(page)
            install(page, stack.url)


if __name__ == "__main__":
    main()
