"""Both papers' tables and figures: python benchmarks/papers.py OUT [--only NAME,...] [--jobs N]

Each experiment prints a table and leaves NAME.json, NAME.csv and NAME.png in OUT. The BE-CNN
paper's run on the outdoor recordings in DFL_DATASETS, or on the site folder given with --folder.
The ISCPO paper's two rooms have no public data, so they are simulated.
"""

import argparse
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console

from dflweb.commands.benchmark import read_site, run, table_of
from locator.engine.lab import Dataset, Plan, to_csv
from locator.engine.lab.plot import accuracy_figure
from locator.engine.simulator import preset, survey

DATASETS = Path(os.environ.get("DFL_DATASETS", Path(__file__).parents[2] / "shared" / "data"))
SPARSE = "iscpo,iscpo:decision=largest,ista,omp,auto"
ONE_SIDED = {"snr": "clean,15,5,0,-10", "noise_on": "dictionary,test"}


@dataclass
class Experiment:
    """``networks`` run ``network_repeats`` times, being far dearer than ``methods``."""

    title: str
    sweep: dict[str, Any] = field(default_factory=dict)
    methods: str = ""
    repeats: int = 30
    networks: str = ""
    network_repeats: int = 5
    room: str = ""
    room_frames: tuple[int, int] = (0, 0)


EXPERIMENTS = {
    "networks": Experiment(
        "BE-CNN Tables 1 and 4: the networks",
        {"snr": "clean,-5,-10"},
        networks="cnn,autoencoder",
    ),
    "methods": Experiment(
        "BE-CNN Table 4 and Figure 9b: the other methods",
        {"snr": "clean,5,-5,-10,-15"},
        "auto,svm,knn,omp,rti",
    ),
    "convex": Experiment(
        "BE-CNN Table 4: sparse coding", {"snr": "clean,5,-5,-10"}, "iscpo,ista,bp"
    ),
    "raw-sparse": Experiment(
        "BE-CNN Table 4: sparse coding on raw readings",
        {"snr": 5, "input": "raw", "reference": "be,raw"},
        "ista,bp",
        repeats=2,
    ),
    "kernels": Experiment(
        "BE-CNN Table 1: kernel sizes",
        {"snr": "-5,-10"},
        networks="cnn:kernels=7/3,cnn:kernels=11/3",
        network_repeats=2,
    ),
    "depth": Experiment(
        "BE-CNN Table 2: depth and subsampling",
        {"snr": -5},
        networks="cnn:kernels=9,cnn:kernels=9/3/3,cnn:kernels=9:subsampling=pool,"
        "cnn:subsampling=pool,cnn:kernels=9/3/3:subsampling=pool",
        network_repeats=1,
    ),
    "recipe": Experiment(
        "What dflweb adds to BE-CNN's recipe",
        {"snr": -10},
        networks="cnn:inputs=plain,cnn:inputs=centred,cnn:epsilon=1e-8",
        network_repeats=2,
    ),
    "background": Experiment(
        "BE-CNN Figure 9a: background elimination",
        {"snr": 15, "input": "be,raw", "reference": "be,raw"},
        "svm,knn,auto",
        networks="cnn",
        network_repeats=1,
    ),
    "nodes": Experiment(
        "BE-CNN Figure 10: fewer nodes",
        {"snr": "clean,25,10,5", "nodes": "7,8"},
        "auto",
        networks="cnn",
        network_repeats=2,
    ),
    "outliers": Experiment(
        "BE-CNN's open problem: outliers",
        {"snr": "clean,-5", "outliers": 0.1},
        "auto,svm,knn,omp",
        networks="cnn",
        network_repeats=1,
    ),
    "losses": Experiment("Lost readings", {"snr": "clean,-5", "lost": 0.3}, "auto,svm,knn,omp"),
    "living-room": Experiment(
        "ISCPO Figure 7a and b: living room",
        ONE_SIDED,
        SPARSE,
        repeats=3,
        room="living-room",
        room_frames=(200, 250),
    ),
    "corridor": Experiment(
        "ISCPO Figure 7c and d: corridor",
        ONE_SIDED,
        SPARSE,
        repeats=3,
        room="corridor",
        room_frames=(250, 200),
    ),
    "four-nodes": Experiment(
        "ISCPO Figure 7 on four real nodes", ONE_SIDED | {"nodes": 4}, SPARSE, repeats=3
    ),
}


def dataset_of(experiment: Experiment, folder: Path) -> tuple[Dataset, bool]:
    """The frames, and whether they are simulated."""
    if not experiment.room:
        trials, simulated = read_site(folder)
        return Dataset.from_survey(trials), simulated
    trials = survey(preset(experiment.room), frames=sum(experiment.room_frames) + 2)
    return Dataset.from_survey(trials, *experiment.room_frames), True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--folder", type=Path, default=DATASETS / "outdoor")
    parser.add_argument("--only", default=",".join(EXPERIMENTS), help="default: %(default)s")
    parser.add_argument("--repeats", type=int, help="for every method; the BE-CNN paper has 30")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.only.split(",")) - EXPERIMENTS.keys():
        parser.error(f"there is no experiment {min(unknown)}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.only.split(","):
        experiment, rows = EXPERIMENTS[name], []
        dataset, simulated = dataset_of(experiment, arguments.folder)
        for methods, repeats in (
            (experiment.methods, experiment.repeats),
            (experiment.networks, experiment.network_repeats),
        ):
            if methods:
                repeats = arguments.repeats or repeats
                plan = Plan.parse(methods=methods, repeats=repeats, **experiment.sweep)
                rows += [r | {"simulated": simulated} for r in run(dataset, plan, arguments.jobs)]
        title = experiment.title + " (simulated)" * simulated
        Console().print(title, table_of(rows))
        (arguments.out / f"{name}.json").write_text(json.dumps(rows))
        (arguments.out / f"{name}.csv").write_text(to_csv(rows))
        accuracy_figure(rows, title).savefig(arguments.out / f"{name}.png")


if __name__ == "__main__":
    main()
