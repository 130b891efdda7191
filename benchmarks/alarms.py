"""How soon after an entry the alarm rules see an intruder, and what the rules cost a frame.

    python benchmarks/alarms.py

An entry is an empty stretch followed at once by frames with a person: a simulated one who walks
in from the border, or a standing trial of the real outdoor site in ``DFL_DATASETS``. The site is
calibrated by a vacant recording alone.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import django
import numpy as np
from django.core.management import call_command

from ingest.formats.folder import read_folder
from locator.engine.frames import Recording
from locator.engine.pipeline import Pipeline, SiteModel, calibrate
from locator.engine.results import Health, Result, Target
from locator.engine.simulator import Scene, Simulator, preset, survey
from locator.engine.simulator.scenes import PRESETS
from locator.engine.survey import Survey

DATASETS = Path(os.environ.get("DFL_DATASETS", "../shared/data"))
ENTRIES, LEAD_IN, REPEATS = 20, 30, 5000
SPEED = 1.0  # Metres a second.

Entry = tuple[Recording, Recording]  # Empty, then occupied.


def vacant_model(measured: Survey) -> SiteModel:
    return calibrate(replace(measured, trials=tuple(measured.of_kind("vacant"))))


def walk_in(scene: Scene, seed: int) -> Entry:
    """From between two neighbouring nodes to the middle, and there to and fro."""
    radios = Simulator(scene, seed=seed)
    door = (scene.positions + np.roll(scene.positions, 1, axis=0))[seed % len(scene.nodes)] / 2
    way = scene.positions.mean(axis=0) - door
    entered = LEAD_IN / scene.rate

    def person(now: float) -> list[np.ndarray]:
        share = (now - entered) * SPEED / np.hypot(*way)
        return [door + way * min(share, 0.5 + abs((share + 0.5) % 2 - 1))]

    return radios.record(LEAD_IN), radios.record(LEAD_IN, person, entered)


def entries() -> Iterator[tuple[str, SiteModel, list[Entry]]]:
    for name in PRESETS:
        scene = preset(name)
        pairs = [walk_in(scene, seed) for seed in range(1, ENTRIES + 1)]
        yield f"simulated {name}", vacant_model(survey(scene, cells=scene.cells[:1])), pairs
    if (DATASETS / "outdoor").is_dir():
        measured = read_folder(DATASETS / "outdoor")[0]
        empty = measured.of_kind("vacant")[0].recording[-LEAD_IN:]
        pairs = [(empty, trial.recording) for trial in measured.of_kind("standing")]
        yield "real outdoor", vacant_model(measured), pairs


def delay(model: SiteModel, empty: Recording, occupied: Recording) -> float:
    """Seconds from the last empty frame until the whole site's rule fires."""
    from locator.alarms.occupancy import Floor

    pipeline, floor = Pipeline(model), Floor([])
    memory: dict = {}
    for frame in empty:
        pipeline.step(frame)
    # The real files' stamps are whole seconds; a gateway's are not.
    period = np.ptp(empty.times) / (len(empty) - 1)
    delays = period * np.arange(1, len(occupied) + 1)
    following = replace(occupied, times=empty.times[-1] + delays)
    for frame, waited in zip(following, delays, strict=True):
        floor.step(memory, pipeline.step(frame).targets, period)
        if floor.intruders(memory):
            return float(waited)
    return np.inf


def cost(zones: int, people: int) -> float:
    """CPU microseconds for a batch of one frame at an armed site where nothing changes."""
    from locator.alarms.arming import arm
    from locator.alarms.watch import Watch
    from locator.live.moments import Moment
    from locator.live.state import live_state
    from sites.services import create_site
    from sites.zones.services import create_zone

    site = create_site(actor="benchmark", name="Yard")
    for x in range(zones):
        polygon = [[x, 0], [x + 1, 0], [x + 1, 5], [x, 5]]
        create_zone(site, actor="benchmark", name=str(x), polygon=polygon, dwell=0)
    arm(site, actor="benchmark")
    live, watch, now = live_state(site), Watch(site), time.time()
    live.time = now
    targets = tuple(Target(n, n + 0.5, 2, 0.2, 1) for n in range(people))
    batches = [[Moment(now, Result(n / 5, targets, 1, Health()))] for n in range(REPEATS + 5)]
    for batch in batches[:5]:
        watch.observe(live, batch, late=False)
    began = time.process_time()
    for batch in batches[5:]:
        watch.observe(live, batch, late=False)
    return (time.process_time() - began) / REPEATS * 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DFLWEB_DATABASE_URL", None)
        os.environ |= {"DFLWEB_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "dflweb.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        for name, model, pairs in entries():
            delays = [delay(model, *pair) for pair in pairs]
            print(
                f"{name}: {sum(d <= 2 for d in delays)} of {len(delays)} within 2 s, "
                f"median {np.median(delays):.1f} s, longest {max(delays):.1f} s"
            )
        for zones, people in [(0, 0), (5, 0), (5, 2), (50, 2), (200, 5)]:
            print(f"{zones} zones, {people} people: {cost(zones, people):.0f} µs a frame")


if __name__ == "__main__":
    main()
