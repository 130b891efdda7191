"""Chromium, with pages that fail their test on a console error or a request to another host."""

from urllib.parse import urlsplit

import pytest

from tests.support.needs import program

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


def launch(playwright):
    chromium = program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """``new_page(**context_options)``. A test removes the ``page.problems`` that it expects."""
    pages = []

    def open_page(**options):
        page = browser.new_context(**options).new_page()
        page.set_default_timeout(60_000)
        page.problems = []

        def note_request(request):
            url = urlsplit(request.url)
            if url.scheme.startswith("http") and url.hostname not in ("127.0.0.1", "localhost"):
                page.problems.append(f"request to {request.url}")

        page.on("console", lambda log: log.type == "error" and page.problems.append(log.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("request", note_request)
        pages.append(page)
        return page

    yield open_page
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.context.close()
    assert not problems


@pytest.fixture
def page(new_page):
    return new_page()
