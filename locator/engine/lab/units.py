"""One repeat: spoil the frames, train a method on them, and test it."""

import time
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from ..methods import METHODS, Progress, create_method
from .dataset import Dataset
from .plan import Unit, split_method


class Outcome(TypedDict):
    """Plain JSON: the cell given to each test frame, elapsed time to train, CPU time to test."""

    predicted: list[int]
    fit_seconds: float
    predict_seconds: float


def run_unit(dataset: Dataset, unit: Unit, progress: Progress | None = None) -> Outcome:
    dataset = dataset.with_nodes(unit.condition.nodes)
    name, options = split_method(unit.condition.method)
    if "seed" in METHODS[name].options:
        options["seed"] = (options.get("seed", 0) + 1000 * unit.seed + unit.repeat) % 2**32
    method = create_method(name, dataset.nodes, dataset.cells, **options)
    train, test = spoil(dataset, unit)
    started = time.perf_counter()
    method.fit(train, dataset.train_labels, progress)
    fit_seconds, started = time.perf_counter() - started, time.thread_time()
    predicted = method.predict(test).tolist()
    predict_seconds = time.thread_time() - started
    return {"predicted": predicted, "fit_seconds": fit_seconds, "predict_seconds": predict_seconds}


def spoil(dataset: Dataset, unit: Unit) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The training and test frames as the unit's method sees them.

    The draws depend only on the seed and the repeat, so all methods meet the same noise, and a
    row does not change with what else is in the sweep.
    """
    condition = unit.condition
    noise_sd = dataset.noise_sd(condition.snr, condition.reference)
    parts = []
    for index, (part, frames) in enumerate((("dictionary", dataset.train), ("test", dataset.test))):
        if condition.noise_on in (part, "both"):
            rng = np.random.default_rng([unit.seed, unit.repeat, index])
            noise, outliers, losses = rng.spawn(3)
            frames = frames + noise_sd * noise.standard_normal(frames.shape, np.float32)
            if condition.outliers:
                hit = (outliers.random(frames.shape) < condition.outliers) & ~np.isnan(frames)
                frames[hit] = _wild_readings(dataset, frames.shape, outliers)[hit]
            if condition.lost:
                frames[losses.random(frames.shape) < condition.lost] = np.nan
        parts.append(frames + dataset.background if condition.input == "raw" else frames)
    return parts[0], parts[1]


def _wild_readings(dataset: Dataset, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray:
    """Readings anywhere between the site's weakest and strongest, less the background."""
    raw = dataset.train + dataset.background
    return rng.uniform(np.nanmin(raw), np.nanmax(raw), shape) - dataset.background
