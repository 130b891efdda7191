"""What a benchmark sweeps, from words as a command line, a form or JSON gives them."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from ..errors import InputError
from ..methods import METHODS, check_options
from .dataset import TEST_FRAMES, TRAIN_FRAMES, Dataset

NOISE_TARGETS = ("both", "dictionary", "test")
SIGNALS = ("be", "raw")
REPEATS, NETWORK_REPEATS = 30, 5
MAX_CONDITIONS, MAX_UNITS, MAX_HOURS = 1000, 30_000, 24
SETTINGS = {
    "methods": f"From {', '.join(METHODS)}. Options follow a colon, as in cnn:kernels=7/3.",
    "snr": "Signal-to-noise ratios in dB; clean adds no noise.",
    "noise_on": "What gets the noise, outliers and losses: both, dictionary or test.",
    "input": "What the methods see: be (background-eliminated) or raw.",
    "reference": "The signal whose power the SNR refers to: be or raw.",
    "nodes": "Subsets of the nodes: all, a count, or ids joined by +.",
    "outliers": "Shares of the readings to replace by random ones, such as 0.1.",
    "lost": "Shares of the readings to lose, such as 0.3.",
    "repeats": f"Draws of the noise. Default: {REPEATS}, and {NETWORK_REPEATS} for the networks.",
    "seed": "The same seed gives the same numbers.",
    "train_frames": "The most training frames from each trial.",
    "test_frames": "Test frames from the end of each trial.",
}

# Rough CPU seconds for a repeat with a million training readings, to refuse what cannot finish.
_SECONDS = {"cnn": 30, "autoencoder": 6, "bp": 4, "ista": 6, "iscpo": 3}
_OTHERS_SECONDS = 0.2
_CLEAN = ("clean", "none", "inf")


class Condition(NamedTuple):
    """One row of the results. ``snr`` is in dB, or None for no added noise."""

    method: str
    snr: float | None
    noise_on: str
    input: str
    reference: str
    nodes: str
    outliers: float
    lost: float


class Unit(NamedTuple):
    """One training and test. Its result depends on nothing but these and the dataset."""

    condition: Condition
    repeat: int
    seed: int


@dataclass(frozen=True, slots=True)
class Plan:
    """Every combination of the tuples is a condition. Make one with ``parse``."""

    methods: tuple[str, ...] = ("auto", "iscpo", "omp", "knn", "svm")
    snr: tuple[float | None, ...] = (None, 0.0, -5.0, -10.0, -15.0)
    noise_on: tuple[str, ...] = ("both",)
    input: tuple[str, ...] = ("be",)
    reference: tuple[str, ...] = ("be",)
    nodes: tuple[str, ...] = ("all",)
    outliers: tuple[float, ...] = (0.0,)
    lost: tuple[float, ...] = (0.0,)
    repeats: int | None = None
    seed: int = 0
    train_frames: int = TRAIN_FRAMES
    test_frames: int = TEST_FRAMES

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """A checked plan. A sweep is a list, a value or text with commas; None is the default."""
        values: dict[str, Any] = {}
        for name, value in given.items():
            if name not in _SWEEPS and name not in COUNTS:
                raise InputError(f"a benchmark has no setting {name!r:.40}")
            if value is not None and value != "":
                values[name] = _sweep(name, value) if name in _SWEEPS else _count(name, value)
        plan = cls(**values)
        if (count := math.prod(len(getattr(plan, name)) for name in _SWEEPS)) > MAX_CONDITIONS:
            raise InputError(f"the sweep has {count} conditions; the limit is {MAX_CONDITIONS}")
        if (count := sum(map(plan.repeats_of, plan.conditions()))) > MAX_UNITS:
            raise InputError(f"the sweep trains {count} times; the limit is {MAX_UNITS}")
        return plan

    def to_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    def conditions(self) -> list[Condition]:
        return [Condition(*values) for values in product(*(getattr(self, n) for n in _SWEEPS))]

    def repeats_of(self, condition: Condition) -> int:
        """Where nothing is random, every repeat would be the same, and one is enough."""
        if "seed" in METHODS[split_method(condition.method)[0]].options:
            return self.repeats or NETWORK_REPEATS
        spoiled = condition.snr is not None or condition.outliers or condition.lost
        return (self.repeats or REPEATS) if spoiled else 1

    def units(self) -> list[Unit]:
        return [
            Unit(condition, repeat, self.seed)
            for condition in self.conditions()
            for repeat in range(self.repeats_of(condition))
        ]

    def check(self, dataset: Dataset) -> float:
        """Refuse what cannot run on this dataset; otherwise, a rough cost in CPU seconds."""
        for subset in self.nodes:
            if np.isnan(dataset.with_nodes(subset).train).all():
                raise InputError(f"with the nodes {subset:.40}, no training frame has a reading")
        seconds = sum(self.repeats_of(c) * unit_seconds(c, dataset) for c in self.conditions())
        if seconds > MAX_HOURS * 3600:
            raise InputError(
                f"the sweep would take about {seconds / 3600:.0f} CPU hours; the limit is "
                f"{MAX_HOURS}, so use fewer repeats, methods or levels"
            )
        return seconds


def unit_seconds(condition: Condition, dataset: Dataset) -> float:
    name, options = split_method(condition.method)
    frames = len(dataset.train) + len(dataset.test)
    readings = frames * len(dataset.background) * len(dataset.choose(condition.nodes)) ** 2
    seconds = _SECONDS.get(name, _OTHERS_SECONDS) * (readings / 1e6 + 0.05)
    for key in options.keys() & {"epochs", "filters", "layers"}:
        seconds *= np.sum(options[key]) / np.sum(METHODS[name].options[key].default)
    return float(seconds) * (4 if options.get("subsampling") == "pool" else 1)


def split_method(text: str) -> tuple[str, dict[str, Any]]:
    """The name and checked options in a text such as ``cnn:kernels=7/3:dropout=0.2``."""
    name, *settings = (part.strip() for part in text.split(":"))
    options = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        parts = [_literal(part.strip()) for part in value.split("/")]
        options[key.strip()] = parts if len(parts) > 1 else parts[0]
    return name, check_options(name, options)


def _literal(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text, text)


def _method(name: str, text: str) -> str:
    text = "".join(text.lower().split())
    split_method(text)
    return text


def _number(name: str, text: str, low: float, high: float) -> float:
    number = _literal(text.replace("\N{MINUS SIGN}", "-"))
    if type(number) not in (int, float) or not low <= number <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:.10g}, not {text!r:.40}")
    return float(number)


def _snr(name: str, text: str) -> float | None:
    text = text.lower().removesuffix("db")
    return None if text in _CLEAN else _number(f"{name}, unless clean,", text, -60, 100)


def _choice(name: str, text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {text!r:.40}")
    return text.lower()


def _sweep(name: str, value: Any) -> tuple:
    if isinstance(value, str):
        value = [item for item in value.split(",") if item.strip()]
    items = value if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not 0 < len(items) <= MAX_CONDITIONS:
        raise InputError(f"{name} must have 1 to {MAX_CONDITIONS} values")
    return tuple(dict.fromkeys(_SWEEPS[name](name, str(item).strip()) for item in items))


def _count(name: str, value: Any) -> int:
    number = _number(name, str(value), *COUNTS[name])
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {number:g}")
    return int(number)


# In the order of Condition's fields.
_SWEEPS: dict[str, Callable[[str, str], Any]] = {
    "methods": _method,
    "snr": _snr,
    "noise_on": partial(_choice, choices=NOISE_TARGETS),
    "input": partial(_choice, choices=SIGNALS),
    "reference": partial(_choice, choices=SIGNALS),
    "nodes": lambda name, text: "all" if text.lower() == "all" else text,
    "outliers": partial(_number, low=0, high=0.9),
    "lost": partial(_number, low=0, high=0.9),
}
COUNTS = {
    "repeats": (1, 1000),
    "seed": (0, 2**31 - 1),
    "train_frames": (1, 10_000),
    "test_frames": (1, 1000),
}
