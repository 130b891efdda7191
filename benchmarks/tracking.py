"""How well the pipeline finds people: the figures of docs/accuracy.md.

    python benchmarks/tracking.py [walks harder calibrated vacant outdoor simulated crowds]
    python benchmarks/tracking.py hour week

The first line's parts are the default and take about a minute; the second's take about five.
Real recordings are read from ``DFL_DATASETS``.
"""

import argparse
import math
import os
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path

import numpy as np

from locator.engine.pipeline import Pipeline, calibrate
from locator.engine.pipeline.scoring import Score, score_walk
from locator.engine.simulator import PRESETS, Simulator, along, crowd, preset, route, wander
from locator.engine.survey import Trial, positions_along
from tests.support.walks import (
    counts,
    everybody_found,
    people_in,
    recording,
    run,
    score,
    site,
    unsurveyed,
    vacant_trial,
    walks,
    with_trials,
    without,
)

DATA = Path(os.environ.get("DFL_DATASETS", Path(__file__).parents[2] / "shared" / "data"))
BASEMENT, ROOFTOP, SHIFTED = DATA / "basement", DATA / "rooftop", DATA / "rooftop-shifted"
OUTDOOR = DATA / "outdoor"
# The seconds in which the basement's walker goes back over ground already covered.
RETURNS = [(80, 88), (136, 160), (168, 184), (224, 248), (280, 328), (352, 360), (368, 376)]
DAY = 86400


def row(case, *scores):
    cells = (f"{s.rmse:.3f} m, seen {s.reported:.1%}, extra {s.extra}" for s in scores)
    print(f"{case:58}", " | ".join(cells), flush=True)


def compare(case, folder, calibration, trials, change=lambda recording: recording):
    """``auto``, then RTI. ``change`` is applied to every recording."""
    calibration, trials = (
        [replace(trial, recording=change(trial.recording)) for trial in some]
        for some in (calibration, trials)
    )
    row(case, *(score(with_trials(folder, calibration, m), trials) for m in ("auto", "rti")))


def plain_walks():
    for folder in (BASEMENT, ROOFTOP, SHIFTED):
        compare(folder.name, folder, site(folder).trials, walks(folder))
        for walk in walks(folder) if folder != BASEMENT else ():
            compare(f"  {walk.name}", folder, site(folder).trials, [walk])


def backwards(walk):
    times = walk.recording.times
    played = replace(walk.recording, times=-times[::-1], rss=walk.recording.rss[::-1])
    return replace(walk, recording=played, path=walk.path[::-1] * (-1, 1, 1))


def harder():
    for folder, other in permutations((ROOFTOP, SHIFTED)):
        second = [vacant_trial(folder / "empty-2.csv")]
        compare(f"{folder.name}, its other vacant recording", folder, second, walks(folder))
        own = site(folder).trials
        compare(f"{folder.name}, the other day's", folder, site(other).trials, walks(folder))
        odd = slice(1, None, 2)
        compare(
            f"{folder.name}, 12 nodes",
            folder,
            own,
            walks(folder),
            lambda r, odd=odd: without(r, odd),
        )
    own, (walk,) = site(BASEMENT).trials, walks(BASEMENT)
    compare("basement, backwards", BASEMENT, own, [backwards(walk)])
    pieces = [replace(walk, recording=walk.recording[k : k + 80]) for k in range(100, 520, 80)]
    compare("basement, 50 s pieces with the person already inside", BASEMENT, own, pieces)
    last = [Trial("end", walk.recording[-20:])]
    compare("basement, 20 vacant frames from after the walk", BASEMENT, last, [walk])
    compare("basement, 8 nodes", BASEMENT, own, [walk], lambda r: without(r, [3, 8]))

    def one_channel(played):
        return replace(
            played, rss=np.where(np.arange(8)[:, None, None] == 3, played.rss, np.int8(127))
        )

    compare("basement, one channel", BASEMENT, own, [walk], one_channel)


def calibrated():
    own, (walk,) = site(BASEMENT).trials, walks(BASEMENT)
    times = walk.recording.times
    odd = np.arange(len(times)) % 2 == 1
    returning = np.any([(times > start) & (times <= end) for start, end in RETURNS], axis=0)
    x = positions_along(walk.path, times)[:, 0]
    every, late = odd | ~odd, walk.path + np.array([1, 0, 0])
    for case, learnt, played, scored, path in [
        ("even frames learnt, odd frames played", ~odd, odd, odd, walk.path),
        ("ways out learnt, ways back scored", ~returning, every, returning, walk.path),
        ("the same, with the path 1 s later", ~returning, every, returning, late),
        ("a lane that was not learnt", x < 6.3, every, x > 6.9, walk.path),
    ]:
        scores = []
        for trials in ([*own, Trial("part", walk.recording[learnt], path=path)], own):
            results = run(with_trials(BASEMENT, trials), walk.recording[played])
            kept = [result for result, keep in zip(results, scored[played], strict=True) if keep]
            scores.append(score_walk(kept, path))
        row(f"basement, {case}", *scores)
    first, *others = walks(ROOFTOP)
    models = (with_trials(ROOFTOP, [*site(ROOFTOP).trials, *more]) for more in ([first], []))
    row("rooftop, first walk learnt, the others played", *(score(m, others) for m in models))


def vacant():
    for pattern in ("rooftop*/empty-*", "xandem/empty-*"):
        pairs = list(permutations(sorted(DATA.glob(pattern)), 2))
        seen = np.concatenate(
            [counts(run(with_trials(a.parent, [vacant_trial(a)]), recording(b))) for a, b in pairs]
        )
        print(
            f"{pattern}: {len(pairs)} pairs, a target in {(seen > 0).sum()} of {len(seen)} frames"
        )


def outdoor():
    empty, standing = site(OUTDOOR).of_kind("vacant"), site(OUTDOOR).of_kind("standing")

    def found(model, cases):
        return [everybody_found(r, people) for played, people in cases for r in run(model, played)]

    def report(case, right):
        print(f"{case:58} right in {sum(right)} of {len(right)} frames, {np.mean(right):.1%}")

    singles = [(trial.recording, [trial.position]) for trial in standing]
    couples = [(recording(file), people_in(file)) for file in sorted(OUTDOOR.glob("one-*"))]
    held_out = []
    for fold in range(5):
        kept = [trial for place, trial in enumerate(standing) if place % 5 != fold]
        held_out += found(with_trials(OUTDOOR, empty + kept), singles[fold::5])
    report("standing, each fifth left out of the survey", held_out)
    report("standing, no survey", found(with_trials(OUTDOOR, empty), singles))
    report("two people, surveyed", found(calibrate(site(OUTDOOR)), couples))
    report("two people, no survey", found(with_trials(OUTDOOR, empty), couples))


def simulated():
    for name in PRESETS:
        scores = {"auto": Score(), "rti": Score()}
        for seed in range(10, 15):
            scene = preset(name, seed)
            path = wander(scene, 60, seed, start=2)
            walk = Trial("walk", Simulator(scene, seed).record(300, along(path)), path=path)
            for method in scores:
                scores[method] += score(unsurveyed(scene, method), [walk])
        row(f"simulated {name}", *scores.values())


def crowds():
    """People wander independently, so they often pass close to each other."""
    for name, size in product(("outdoor", "room"), (2, 3, 4)):
        seen = []
        for seed in range(10, 15):
            scene = preset(name, seed)
            walkers = (
                along(wander(scene, 40, 10 * seed + k, start=1 + 2 * k)) for k in range(size)
            )
            played = Simulator(scene, seed).record(200, crowd(*walkers))
            seen += counts(run(unsurveyed(scene), played))[50:].tolist()
        under, right, over = np.bincount(np.sign(np.subtract(seen, size)) + 1, minlength=3) / len(
            seen
        )
        print(f"{name}, {size} people: right {right:.0%}, too few {under:.0%}, too many {over:.0%}")


def hour():
    """A person walks in, stands for an hour and leaves; five buildings, 1 frame a second."""
    for name in PRESETS:
        shares, after = [], []
        for seed in range(10, 15):
            scene = replace(preset(name, seed), rate=1)
            door, spot = scene.bounds[0] + (0.3, 0), scene.cells[seed % len(scene.cells)]
            way_in = route([door, scene.bounds.mean(axis=0), spot], speed=0.4, start=10)
            arrived = math.ceil(way_in[-1, 0])
            path = np.vstack([way_in, route([spot, door], speed=0.4, start=arrived + 3600)])
            left = math.ceil(path[-1, 0])
            played = Simulator(scene, seed).record(left + 400, along(path))
            seen = counts(run(unsurveyed(scene), played))
            shares.append(f"{np.mean(seen[arrived : arrived + 3600] == 1):.1%}")
            after.append(int(np.count_nonzero(seen[left:])))
        print(f"{name}: reported for {', '.join(shares)} of the hour, and {after} s after leaving")


def week():
    """Drift, 10 % packet loss, and a node that is down for hours each day; a frame every 10 s."""
    for name in PRESETS:
        scene = replace(preset(name, 10).changed(packet_loss=0.1), rate=0.1)
        radios, pipeline = Simulator(scene, 10), Pipeline(unsurveyed(scene))
        targets = tampers = 0
        for time in range(0, 7 * DAY, 10):
            node = scene.nodes[time // DAY * 3 % len(scene.nodes)]
            if time % DAY == 8 * 3600:
                radios.fail(node)
            elif time % DAY == 14 * 3600:
                radios.revive(node)
            result = pipeline.step(radios.frame(time))
            targets += bool(result.targets)
            tampers += result.health.tamper
        print(f"{name}: of {7 * DAY // 10} frames, {targets} with a target, {tampers} with tamper")


PARTS = {"walks": plain_walks} | {
    part.__name__: part
    for part in (harder, calibrated, vacant, outdoor, simulated, crowds, hour, week)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parts = parser.parse_args().parts or list(PARTS)[:-2]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    print("Two columns are auto, then RTI; under 'calibrated', with the walk, then without.")
    for name in parts:
        print(f"\n{name}", flush=True)
        PARTS[name]()


if __name__ == "__main__":
    main()
