"""Outcomes merged into rows of plain JSON, and the rows as CSV."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from .dataset import Dataset
from .plan import Condition, Plan
from .units import Outcome

Row = dict[str, Any]

_Z = 1.96
# How each setting reads in a label.
_WORDING = {
    "noise_on": "noise on {}".format,
    "input": lambda value: "raw input" if value == "raw" else "BE input",
    "reference": lambda value: "SNR of raw" if value == "raw" else "SNR of BE",
    "subset": lambda value: f"nodes {value}" if "+" in value else f"{value} nodes",
    "outliers": lambda value: f"{100 * value:g} % outliers",
    "lost": lambda value: f"{100 * value:g} % lost",
}


def merge(dataset: Dataset, plan: Plan, outcomes: Sequence[Outcome]) -> list[Row]:
    """A row for each condition, from the outcomes of ``plan.units()`` in that order."""
    remaining = iter(outcomes)
    return [
        _row(dataset.with_nodes(c.nodes), c, list(islice(remaining, plan.repeats_of(c))))
        for c in plan.conditions()
    ]


def _row(dataset: Dataset, condition: Condition, outcomes: list[Outcome]) -> Row:
    predicted = np.array([outcome["predicted"] for outcome in outcomes])
    truth = np.broadcast_to(dataset.test_labels, predicted.shape)
    right = predicted == truth
    errors = np.linalg.norm(dataset.cells[predicted] - dataset.cells[truth], axis=-1)
    low, high = confidence_interval(right)
    pairs, counts = np.unique([truth.ravel(), predicted.ravel()], axis=1, return_counts=True)
    by_cell = np.bincount(truth.ravel(), right.ravel()) / np.bincount(truth.ravel())
    predict_seconds = np.median([outcome["predict_seconds"] for outcome in outcomes])
    return condition._asdict() | {
        "nodes": len(dataset.ids),
        "subset": condition.nodes,
        "repeats": len(outcomes),
        "test_frames": len(dataset.test),
        "accuracy": float(right.mean()),
        "accuracy_low": round(low, 5),
        "accuracy_high": round(high, 5),
        "error_mean": round(float(errors.mean()), 4),
        "error_rms": round(float(np.sqrt(np.mean(errors**2))), 4),
        "error_p90": round(float(np.quantile(errors, 0.9, method="higher")), 4),
        "noise_sd": round(dataset.noise_sd(condition.snr, condition.reference), 4),
        "frame_ms": round(1000 * float(predict_seconds) / len(dataset.test), 4),
        "fit_seconds": round(float(np.median([o["fit_seconds"] for o in outcomes])), 4),
        "node_ids": list(dataset.ids),
        "accuracies": right.mean(axis=1).round(5).tolist(),
        "cell_accuracy": by_cell.round(5).tolist(),
        "confusion": np.column_stack([pairs.T, counts]).tolist(),
    }


def confidence_interval(right: NDArray[np.bool_]) -> tuple[float, float]:
    """The 95 % interval of the mean of (repeats, frames) hits.

    Wilson's interval holds at 100 %, but takes all frames to be independent. Student's, over the
    repeats, allows for a dictionary that is lucky for all its frames. This spans both.
    """
    share, size, repeats = float(right.mean()), right.size, len(right)
    middle = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * np.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    reach = 0.0
    if repeats > 1:
        reach = stdtrit(repeats - 1, 0.975) * right.mean(axis=1).std(ddof=1) / np.sqrt(repeats)
    low, high = min(middle - half, share - reach), max(middle + half, share + reach)
    return float(max(low, 0)), float(min(high, 1))


def series_labels(rows: Sequence[Row]) -> list[str]:
    """For each row, its method and whichever settings other than the SNR differ among the rows."""
    varied = [key for key in _WORDING if len({row[key] for row in rows}) > 1]
    return [", ".join([row["method"], *(_WORDING[k](row[k]) for k in varied)]) for row in rows]


def shared_settings(rows: Sequence[Row]) -> list[str]:
    """The settings that the labels leave out, as all rows have them."""
    same = [key for key in _WORDING if len({row[key] for row in rows}) == 1 and rows[0][key]]
    return [_WORDING[key](rows[0][key]) for key in same]


def series_of(rows: Sequence[Row]) -> dict[str, list[int]]:
    """Each label's rows, by index, from the lowest SNR to clean."""
    labels, places = series_labels(rows), snr_places(rows)
    series: dict[str, list[int]] = {label: [] for label in labels}
    for index in sorted(range(len(rows)), key=lambda index: places[rows[index]["snr"]]):
        series[labels[index]].append(index)
    return series


def snr_places(rows: Sequence[Row]) -> dict[float | None, float]:
    """Where each level lies on an axis in dB, rising. Clean is one step past the highest."""
    levels = sorted({row["snr"] for row in rows} - {None})
    places = {level: level for level in levels}
    if any(row["snr"] is None for row in rows):
        places[None] = levels[-1] + float(max(np.diff(levels), default=5)) if levels else 0
    return places


def snr_label(snr: float | None) -> str:
    return "clean" if snr is None else f"{snr:g} dB"


def summary(row: Row) -> Row:
    """The columns that hold one value."""
    return {name: value for name, value in row.items() if not isinstance(value, list)}


def to_csv(rows: Sequence[Row]) -> str:
    """The summaries. A row without added noise has an empty ``snr``."""
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(summary(rows[0])), extrasaction="ignore", lineterminator="\n"
    )
    writer.writeheader()
    for row in rows:
        # In brackets, no node id can start a spreadsheet's formula.
        writer.writerow(row | {"subset": f"[{row['subset']}]"} if "+" in row["subset"] else row)
    return text.getvalue()
