"""``dflweb benchmark``: compare methods against noise on a site folder, with no server."""

import argparse
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ingest.formats.folder import SiteFolder
from locator.engine.errors import InputError
from locator.engine.lab import Dataset, Plan, benchmark, to_csv
from locator.engine.lab.plan import SETTINGS
from locator.engine.lab.report import Row, series_labels, snr_label
from locator.engine.survey import Survey

from . import Parser

PLOT_TYPES = (".png", ".svg", ".pdf")
_WORTH_PROCESSES = 20  # CPU seconds


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        "dflweb benchmark",
        description="Compare methods against noise on a site folder's standing trials. Separate "
        "a setting's values with commas: every combination is run.",
    )
    parser.add_argument("folder", type=Path, help="a site folder")
    for name, default in Plan().to_json().items():
        values = default if isinstance(default, list) else [default]
        shown = ",".join("clean" if value is None else str(value) for value in values)
        text = SETTINGS[name] if default is None else f"{SETTINGS[name]} Default: {shown}"
        parser.add_argument(f"--{name.replace('_', '-')}", help=text)
    parser.add_argument("--jobs", type=int, help="processes; default: a core each for a long sweep")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the rows as CSV")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw a PNG, SVG or PDF")
    # argparse would take the "-5,-10" of "--snr -5,-10" for an option.
    joined = re.sub(r"(?<![^\0])--snr\0(?=-[\d.])", "--snr=", "\0".join(argv))
    return parser.parse_args(joined.split("\0") if argv else [])


def check_outputs(arguments: argparse.Namespace) -> None:
    """Before the work, so that none of it is lost to a mistyped name."""
    if arguments.jobs is not None and not 1 <= arguments.jobs <= 256:
        raise InputError("--jobs must be from 1 to 256")
    if arguments.plot and arguments.plot.suffix.lower() not in PLOT_TYPES:
        raise InputError(f"--plot must end in {', '.join(PLOT_TYPES)}")
    for path in filter(None, (arguments.csv, arguments.plot)):
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"cannot write the file {path}")


def read_site(path: Path) -> tuple[Survey, bool]:
    """The folder's trials, and whether any is simulated. Warnings go to standard error."""
    folder = SiteFolder(path)
    trials = folder.trials()
    survey = folder.survey(trials)
    for warning in folder.warnings:
        print(f"dflweb: {warning}", file=sys.stderr)
    return survey, any(trial.simulated for trial in trials)


def run(dataset: Dataset, plan: Plan, jobs: int | None) -> list[Row]:
    seconds = plan.check(dataset)
    if jobs is None:
        jobs = min(os.cpu_count() or 1, 1 + int(seconds / _WORTH_PROCESSES))
    label = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), label)
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=1)

        def report(share: float, message: str) -> None:
            bar.update(task, completed=share, description=message)

        return benchmark(dataset, plan, jobs, report)


def table_of(rows: Sequence[Row]) -> Table:
    table = Table("Method", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.columns[0].overflow = "fold"
    for title in (
        "SNR",
        "Noise\nSD, dB",
        "Accuracy,\n%",
        "95 %\ninterval",
        "Error,\nm",
        "ms a\nframe",
    ):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("Runs", justify="right")
    for label, row in zip(series_labels(rows), rows, strict=True):
        table.add_row(
            Text(label),
            snr_label(row["snr"]),
            f"{row['noise_sd']:.2f}",
            f"{100 * row['accuracy']:.1f}",
            f"{100 * row['accuracy_low']:.1f}-{100 * row['accuracy_high']:.1f}",
            f"{row['error_mean']:.2f}",
            f"{row['frame_ms']:.2f}",
            str(row["repeats"]),
        )
    return table


def main(argv: Sequence[str]) -> None:
    arguments = parse_arguments(argv)
    plan = Plan.parse(**{name: getattr(arguments, name) for name in SETTINGS})
    check_outputs(arguments)
    survey, simulated = read_site(arguments.folder)
    dataset = Dataset.from_survey(survey, plan.train_frames, plan.test_frames)
    rows = [row | {"simulated": simulated} for row in run(dataset, plan, arguments.jobs)]
    title = arguments.folder.resolve().name + " (simulated)" * simulated
    if arguments.json:
        print("[" + ",\n ".join(map(json.dumps, rows)) + "]")
    else:
        Console().print(Text(title), table_of(rows))
    if arguments.csv:
        arguments.csv.write_text(to_csv(rows), encoding="utf-8")
    if arguments.plot:
        from locator.engine.lab.plot import accuracy_figure

        accuracy_figure(rows, title).savefig(arguments.plot)
