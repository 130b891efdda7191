"""``dflweb locate``: run the live pipeline over a recording, with no server."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest.formats.folder import check_walk, read_folder, read_path
from ingest.formats.recordings import read_recording
from locator.engine.errors import InputError
from locator.engine.methods import METHODS, check_options
from locator.engine.pipeline import Pipeline, calibrate
from locator.engine.pipeline.scoring import Score, score_walk
from locator.engine.results import Result
from locator.engine.survey import Survey

from . import Parser

PLOT_TYPES = (".png", ".svg", ".pdf")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        "dflweb locate",
        description="Locate people in a recording. Prints one JSON line a frame, exactly as the "
        "live pipeline would have found it.",
    )
    parser.add_argument("folder", type=Path, help="a site folder")
    parser.add_argument("recording", type=Path, help="a recording of the site's nodes")
    parser.add_argument(
        "--method", type=str.lower, default="auto", help=f"{', '.join(METHODS)}; default: auto"
    )
    parser.add_argument("--format", type=str.lower, help="default: told from its content")
    parser.add_argument("--truth", type=Path, metavar="PATH", help="score against time,x,y rows")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw a PNG, SVG or PDF")
    return parser.parse_args(argv)


def check_plot(file: Path) -> None:
    """Before the work, so that none of it is lost to a mistyped name."""
    if file.suffix.lower() not in PLOT_TYPES:
        raise InputError(f"--plot must end in {', '.join(PLOT_TYPES)}")
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"cannot write the file {file}")


def line_of(result: Result) -> dict[str, Any]:
    targets = [
        {name: round(value, 3) for name, value in asdict(target).items()}
        for target in result.targets
    ]
    return {
        "time": round(result.time, 6),
        "targets": targets,
        "presence": round(result.presence, 3),
        "health": asdict(result.health),
    }


def describe_score(score: Score) -> str:
    found = f"a person reported in {score.reported:.1%} of the {score.frames} frames on the path"
    if not score.errors:
        return found
    median, worst = np.percentile(score.errors, [50, 90])
    return (
        f"RMSE {score.rmse:.3f} m, median {median:.3f} m, 90th percentile {worst:.3f} m; "
        f"{found}, and more than one in {score.extra}"
    )


def health_warnings(results: Sequence[Result]) -> list[str]:
    warnings = []
    if deaf := sum(result.health.deaf for result in results):
        warnings.append(
            f"too few links were heard to see anybody in {deaf} of {len(results)} frames: "
            "no targets there does not mean an empty area"
        )
    if silent := dict.fromkeys(node for result in results for node in result.health.silent):
        warnings.append(f"silent nodes: {', '.join(silent)}")
    return warnings


def plot(
    file: Path, title: str, survey: Survey, results: Sequence[Result], truth: NDArray | None
) -> None:
    """The tracks from above, and each coordinate against time."""
    from matplotlib.figure import Figure  # Slow to import.

    figure = Figure(figsize=(11, 5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplot_mosaic([["map", "x"], ["map", "y"]])
    start = results[0].time
    tracks: dict[int, list[tuple[float, float, float]]] = {}
    for result in results:
        for target in result.targets:
            tracks.setdefault(target.id, []).append((result.time, target.x, target.y))

    def draw(rows: NDArray, *style: str, **more: Any) -> None:
        axes["map"].plot(rows[:, 1], rows[:, 2], *style, **more)
        for column, name in enumerate("xy", 1):
            axes[name].plot(rows[:, 0] - start, rows[:, column], *style, **more)

    for number, rows in enumerate(tracks.values()):
        draw(np.array(rows), ".-", linewidth=0.7, markersize=3, label=None if number else "Located")
    if truth is not None:
        draw(truth, "k--", linewidth=1, label="True path")
    axes["map"].plot(*survey.positions.T, "s", color="0.45", label="Nodes")
    axes["map"].set(xlabel="x, m", ylabel="y, m", aspect="equal")
    axes["x"].sharex(axes["y"])
    axes["x"].set(ylabel="x, m")
    axes["y"].set(ylabel="y, m", xlabel="Seconds from the first frame")
    figure.legend(*axes["map"].get_legend_handles_labels(), loc="outside lower left", ncols=3)
    figure.savefig(file, dpi=130)


def warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def main(argv: Sequence[str]) -> None:
    arguments = parse_arguments(argv)
    method = arguments.method
    check_options(method, {})
    if arguments.plot:
        check_plot(arguments.plot)
    truth = read_path(arguments.truth) if arguments.truth else None
    survey, warnings = read_folder(arguments.folder)
    reading = read_recording(arguments.recording, survey.nodes, survey.channels, arguments.format)
    if truth is not None:
        check_walk(reading.recording, truth)
    pipeline = Pipeline(calibrate(survey, method))
    warn(list(dict.fromkeys(warnings + reading.warnings)))

    label = {"simulated": True} if reading.simulated else {}
    results = []
    for frame in reading.recording:
        results.append(pipeline.step(frame))
        print(json.dumps(line_of(results[-1]) | label))
    sys.stdout.flush()
    warn(health_warnings(results))
    title = f"{arguments.recording.name}{' (simulated)' if label else ''}, {method}"
    if truth is not None:
        score = score_walk(results, truth)
        print(describe_score(score), file=sys.stderr)
        title += f": RMSE {score.rmse:.2f} m" if score.errors else ""
    if arguments.plot:
        plot(arguments.plot, title, survey, results, truth)
