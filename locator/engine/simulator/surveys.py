"""Calibration trials, as an installer would record them in a scene."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..survey import Survey, Trial
from .people import along
from .radio import Simulator
from .scenes import Scene

STANCE_METRES = 0.04  # Nobody stands exactly on the mark.


def survey(
    scene: Scene,
    cells: ArrayLike | None = None,
    seed: int = 0,
    *,
    frames: int = 32,
    vacant_frames: int = 100,
    walks: Sequence[NDArray] = (),
) -> Survey:
    """A vacant trial, ``frames`` rounds at each of the (K, 2) cells, and a trial for each path.

    ``cells`` defaults to the scene's; ``()`` leaves out the standing trials.
    """
    simulator = Simulator(scene, seed)
    random = np.random.default_rng([seed, 4])
    trials = [Trial("vacant", simulator.record(vacant_frames))]
    clock = vacant_frames / scene.rate
    places = scene.cells if cells is None else np.asarray(cells, np.float64).reshape(-1, 2)
    for number, (x, y) in enumerate(places.tolist(), 1):
        recording = simulator.record(frames, random.normal((x, y), STANCE_METRES), clock)
        trials.append(Trial(f"standing-{number}", recording, position=(x, y)))
        clock += frames / scene.rate
    for number, walk in enumerate(walks, 1):
        path = walk + np.array([clock - walk[0, 0], 0, 0])
        count = int((path[-1, 0] - clock) * scene.rate) + 1
        trials.append(
            Trial(f"walk-{number}", simulator.record(count, along(path), clock), path=path)
        )
        clock += count / scene.rate
    return Survey(scene.nodes, scene.positions, scene.channels, tuple(trials))
