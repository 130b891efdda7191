"""Accuracy against SNR as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from .report import Row, series_labels, snr_label

_MARKERS = "osD^vP<>Xh*"


def accuracy_figure(rows: Sequence[Row], title: str) -> Figure:
    """A line for each method and setting, with its confidence interval; clean frames come last."""
    levels = sorted({row["snr"] for row in rows} - {None})
    places = dict(zip(levels, levels, strict=True))
    if any(row["snr"] is None for row in rows):
        places[None] = levels[-1] + max(np.diff(levels), default=5) if levels else 0
    series: dict[str, list[Row]] = {}
    for label, row in zip(series_labels(rows), rows, strict=True):
        series.setdefault(label, []).append(row)

    figure = Figure(figsize=(9, 5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for index, (label, points) in enumerate(series.items()):
        points.sort(key=lambda row: places[row["snr"]])
        mean, low, high = (
            100 * np.array([row[key] for row in points])
            for key in ("accuracy", "accuracy_low", "accuracy_high")
        )
        axes.errorbar(
            [places[row["snr"]] for row in points],
            mean,
            np.abs([mean - low, high - mean]),
            marker=_MARKERS[index % len(_MARKERS)],
            capsize=3,
            label=label.replace("$", r"\$"),
        )
    axes.set_xticks(list(places.values()), [snr_label(level) for level in places])
    axes.set(xlabel="SNR", ylabel="Accuracy, % (95 % interval)", ylim=(0, 102))
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return figure
