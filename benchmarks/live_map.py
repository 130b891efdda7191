"""The live map under load: 64 simulated nodes at 10 frames a second, through the whole stack.

    python -m benchmarks.live_map [SECONDS]

Every so often it prints the states that the page drew a second, the processor time of the page's
main thread for each, and the page's memory after a garbage collection.
"""

import sys
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from ingest.formats.folder import write_folder
from locator.engine.simulator import Scene, Simulator, preset, survey
from locator.engine.simulator.people import along, crowd, wander
from locator.engine.simulator.scenes import perimeter
from tests.support.browser import launch
from tests.support.radios import Radios
from tests.support.stack import Stack

NODES, RATE, REPORTS = 64, 10, 6
SIGN_IN = """
from sites.accounts.welcome import start_up_link
print(start_up_link(None))
"""
COUNT_DRAWS = """() => {
    window.draws = 0;
    const links = document.querySelector(".map-links");
    new MutationObserver(() => draws++).observe(links, { childList: true });
}"""


def measure(page, devtools):
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    return {"draws": page.evaluate("draws"), **{row["name"]: row["value"] for row in metrics}}


def watch(page, seconds):
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.evaluate(COUNT_DRAWS)
    print("drawn/s  ms a state  heap MB  DOM nodes  listeners")
    for _ in range(REPORTS):
        before = measure(page, devtools)
        page.wait_for_timeout(1000 * seconds / REPORTS)
        after = measure(page, devtools)
        spent = {name: after[name] - before[name] for name in after}
        devtools.send("HeapProfiler.collectGarbage")
        kept = measure(page, devtools)
        print(
            f"{spent['draws'] / spent['Timestamp']:7.1f}"
            f"{1000 * spent['TaskDuration'] / max(spent['draws'], 1):12.1f}"
            f"{kept['JSHeapUsedSize'] / 1e6:9.2f}{kept['Nodes']:11.0f}"
            f"{kept['JSEventListeners']:11.0f}"
        )


def main(seconds):
    names = tuple(map(str, range(1, NODES + 1)))
    scene = Scene(names, perimeter(12, 12, NODES), (0,), preset("outdoor").environment, RATE)
    people = crowd(*(along(wander(scene, seconds + 20, seed)) for seed in (1, 2)))
    recording = Simulator(scene, 3).record(RATE * (seconds + 10), people)
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        write_folder(stack.folder / "hall", survey(scene, cells=()))
        stack.run("import_site", stack.folder / "hall", "--site", "hall")
        token, link = stack.run("create_gateway", "Pi", "--site", "hall"), stack.python(SIGN_IN)
        stack.start(command="web")
        with sync_playwright() as playwright, Radios(scratch, stack.url, token) as radios:
            page = launch(playwright).new_page(viewport={"width": 1360, "height": 860})
            page.goto(stack.url + link)
            page.goto(f"{stack.url}/sites/hall/")
            player = threading.Thread(target=radios.play, args=(recording, RATE))
            player.start()
            page.wait_for_selector("[data-target]")
            watch(page, seconds)
            player.join()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 180)
