"""A benchmark's results as coordinates, which the page's templates turn into SVG."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locator.engine.lab.report import Row, series_of, snr_label, snr_places

Chart = dict[str, Any]

# The plotting area of a line chart, and the side of a square one, in SVG units.
LEFT, RIGHT, TOP, BOTTOM = 44, 404, 10, 230
SIDE = 340
COLOURS, DASHES = 6, 3
_LABEL_ROOM = 30


def _x(share: Any) -> Any:
    return np.round(LEFT + 14 + share * (RIGHT - LEFT - 28), 1)


def _y(share: Any) -> Any:
    return np.round(BOTTOM - share * (BOTTOM - TOP), 1)


def _axes(ticks: list[tuple[float, str]], x_title: str, y_title: str) -> Chart:
    """``ticks`` are rising shares of the width, with labels; crowded ones are left out."""
    kept: list[dict[str, Any]] = []
    for share, label in reversed(ticks):
        if not kept or kept[-1]["at"] - _x(share) >= _LABEL_ROOM:
            kept.append({"at": _x(share), "label": label})
    percents = [{"at": _y(percent / 100), "label": percent} for percent in range(0, 101, 25)]
    box = {"left": LEFT, "right": RIGHT, "bottom": BOTTOM}
    return box | {"x_ticks": kept, "y_ticks": percents, "x_title": x_title, "y_title": y_title}


def accuracy_chart(rows: Sequence[Row]) -> Chart:
    places = snr_places(rows)
    low, span = min(places.values()), np.ptp(list(places.values()))
    shares = {snr: (place - low) / span if span else 0.5 for snr, place in places.items()}

    def point(index: int) -> dict[str, Any]:
        row = rows[index]
        heights = {key: _y(row[key]) for key in ("accuracy", "accuracy_low", "accuracy_high")}
        title = f"{snr_label(row['snr'])}: {100 * row['accuracy']:.1f} %"
        # At a single level the points stand side by side, or they would hide each other.
        share = shares[row["snr"]] if span else 0.2 + 0.6 * (index + 0.5) / len(rows)
        return heights | {"row": index, "x": _x(share), "title": title}

    series = [
        {
            "label": label,
            "style": f"lab-colour-{number % COLOURS} lab-dash-{number // COLOURS % DASHES}",
            "points": list(map(point, members)),
        }
        for number, (label, members) in enumerate(series_of(rows).items())
    ]
    ticks = [(share, snr_label(snr).removesuffix(" dB")) for snr, share in shares.items()]
    return _axes(ticks, "SNR, dB", "Accuracy, %") | {"series": series}


def error_chart(row: Row, cells: NDArray) -> Chart:
    """The share of test frames whose error is within each distance."""
    truth, given, counts = np.array(row["confusion"]).T
    errors = np.linalg.norm(cells[truth] - cells[given], axis=1).round(2)
    distances, which = np.unique(errors, return_inverse=True)
    within = np.bincount(which, counts).cumsum() / counts.sum()
    metres = _round_ticks(max(distances[-1], 1))
    steps = "".join(
        f"H{x}V{y}" for x, y in zip(_x(distances / metres[-1]), _y(within), strict=True)
    )
    ticks = [(value / metres[-1], f"{value:g}") for value in metres]
    path = f"M{_x(0)} {_y(0)}{steps}H{_x(1)}"
    return _axes(ticks, "Error, m", "Frames within it, %") | {"path": path}


def cell_map(row: Row, cells: NDArray, nodes: list[dict[str, Any]]) -> Chart:
    """North is up. Each cell is a square a little smaller than the usual gap between cells."""
    radios = np.array([(node["x"], node["y"]) for node in nodes])
    gaps = np.sort(np.abs(cells[:, None] - cells).max(axis=-1), axis=1)[:, 1]
    size = 0.92 * float(np.median(gaps))
    corners = np.concatenate([cells - size / 2, cells + size / 2, radios])
    low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
    scale = SIDE / extent.max()

    def place(x: float, y: float) -> dict[str, float]:
        across, down = (x - low[0]) * scale, (low[1] + extent[1] - y) * scale
        return {"x": round(across + 10, 1), "y": round(down + 10, 1)}

    side = round(size * scale, 1)
    return {
        "width": round(extent[0] * scale) + 20,
        "height": round(extent[1] * scale) + 20,
        "side": side,
        "half": side / 2,
        "labelled": side >= 24,
        "cells": [
            place(x, y)
            | {"title": _cell_name(cells, index), "share": share, "level": _level(share)}
            for index, ((x, y), share) in enumerate(zip(cells, row["cell_accuracy"], strict=True))
        ],
        "nodes": [
            place(node["x"], node["y"]) | {"id": node["id"], "used": node["id"] in row["node_ids"]}
            for node in nodes
        ],
    }


def confusion_chart(row: Row, cells: NDArray) -> Chart:
    """Only the pairs that occurred, each shaded by its share of the true cell's frames."""
    truth, _, counts = np.array(row["confusion"]).T
    totals, side = np.bincount(truth, counts), SIDE / len(cells)
    entries = [
        {
            "x": round(given * side, 2),
            "y": round(true * side, 2),
            "right": true == given,
            "opacity": round(0.15 + 0.85 * np.sqrt(count / totals[true]), 2),
            "title": f"{_cell_name(cells, true)} taken for {_cell_name(cells, given)}: "
            f"{count} of {totals[true]:.0f}",
        }
        for true, given, count in row["confusion"]
    ]
    every = range(0, len(cells), -(-len(cells) // 12))
    ticks = [{"at": round((cell + 0.5) * side, 1), "label": cell} for cell in every]
    return {"size": SIDE, "side": round(side, 2), "entries": entries, "ticks": ticks}


def _round_ticks(largest: float) -> NDArray:
    """From 0 to at least ``largest`` in up to five steps of 1, 2 or 5 times a power of ten."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(largest / 5))
    step = steps[steps >= largest / 5][0]
    return step * np.arange(np.ceil(largest / step) + 1)


def _cell_name(cells: NDArray, index: int) -> str:
    return f"cell {index} ({cells[index, 0]:.2f}, {cells[index, 1]:.2f})"


def _level(share: float) -> int:
    """Which of the map's five shades."""
    return sum(share >= least for least in (0.5, 0.75, 0.9, 0.99))
