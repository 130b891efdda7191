"""What a frame costs the whole pipeline on one core, and that memory stays flat.

    python benchmarks/pipeline_speed.py [--frames 1000000]

The peer is classic RTI, which only makes an image and takes its peak: it has no background,
presence, tracks or health. Times are the least CPU time of five runs. ``--frames`` adds a long run.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from locator.engine.frames import Frame, to_dbm
from locator.engine.pipeline import Pipeline, SiteModel, calibrate
from locator.engine.simulator import Simulator, along, crowd, preset, survey, wander
from locator.engine.simulator.scenes import perimeter
from tests.support.walks import run

FRAMES = 200


def least(work, repeats=5):
    """Milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def visit(scene, people, start=0):
    walkers = (along(wander(scene, FRAMES / scene.rate, seed, start)) for seed in range(people))
    return Simulator(scene, 1).record(FRAMES, crowd(*walkers))


def measure(name, scene):
    site = survey(scene, frames=10)
    start = time.process_time()
    model = calibrate(site)
    pipeline = Pipeline(model)
    calibration = time.process_time() - start
    visits = [visit(scene, people) for people in range(3)]
    ours = [least(lambda played=played: run(model, played)) / FRAMES for played in visits]

    rti = calibrate(site, "rti").trained
    changes = to_dbm(visits[1].rss) - to_dbm(visits[0].rss[0])
    peer = least(lambda: [rti.locate(change) for change in changes]) / FRAMES
    for frame in visits[1]:
        pipeline.step(frame)
    stored, state = model.to_bytes(), pipeline.save()
    view, save, load = (
        least(lambda call=call: [call() for _ in range(50)]) / 50
        for call in (pipeline.view, pipeline.save, lambda: SiteModel.from_bytes(stored))
    )
    print(
        f"{name}: {ours[0]:.2f}, {ours[1]:.2f}, {ours[2]:.2f} ms a frame with 0, 1, 2 people; "
        f"RTI's image {peer:.2f} ms (ratio {ours[1] / peer:.1f})\n"
        f"    calibrate {calibration:.2f} s; view {view:.2f} ms; "
        f"save {save:.2f} ms, {len(state) // 1000} kB; "
        f"load {load:.2f} ms, {len(stored) // 1000} kB",
        flush=True,
    )


def long_run(count):
    """Somebody comes and goes every 40 s, so that tracks begin and end throughout."""
    scene = preset("outdoor")
    frames = list(visit(scene, 1, start=FRAMES / scene.rate / 2))
    pipeline, process, used = Pipeline(calibrate(survey(scene, frames=10))), psutil.Process(), []
    start = time.process_time()
    for number in range(count):
        pipeline.step(Frame(number / scene.rate, frames[number % FRAMES].rss))
        if (number + 1) % max(count // 10, 1) == 0:
            used.append(process.memory_info().rss / 1e6)
    each = 1000 * (time.process_time() - start) / count
    print(f"{count} frames, {each:.2f} ms each; resident MB by tenths: {np.round(used, 1)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=0)
    frames = parser.parse_args().frames
    outdoor = preset("outdoor")
    large = {"nodes": tuple(map(str, range(64))), "positions": perimeter(20, 15, 64)}
    with threadpool_limits(1):
        measure("4 nodes", preset("living-room"))
        measure("14 nodes, 4 channels", preset("room"))
        measure("28 nodes", outdoor)
        measure("64 nodes", replace(outdoor, **large, cells=np.empty((0, 2))))
        if frames:
            long_run(frames)


if __name__ == "__main__":
    main()
