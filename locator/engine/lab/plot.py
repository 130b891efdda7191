"""Accuracy against SNR as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from .report import Row, series_of, snr_label, snr_places

_MARKERS = "osD^vP<>Xh*"


def accuracy_figure(rows: Sequence[Row], title: str) -> Figure:
    """A line for each method and setting, with its confidence interval; clean frames come last."""
    places = snr_places(rows)
    figure = Figure(figsize=(9, 5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for index, (label, members) in enumerate(series_of(rows).items()):
        points = [rows[member] for member in members]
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
