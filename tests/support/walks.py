"""Short ways to calibrate a site and run the pipeline, for its tests and benchmarks."""

import math
import re
from dataclasses import replace
from functools import cache

import numpy as np

from ingest.formats.folder import read_folder, read_path
from ingest.formats.recordings import read_recording
from locator.engine.frames import NOT_HEARD
from locator.engine.pipeline import Pipeline, calibrate
from locator.engine.pipeline.scoring import Score, score_walk
from locator.engine.simulator import survey
from locator.engine.survey import Trial

FOOT = 0.3048


def run(model, recording):
    return list(map(Pipeline(model).step, recording))


def counts(results):
    return np.array([len(result.targets) for result in results])


def everybody_found(result, people, within=0.5):
    """Whether the count is right and each person has a target near."""
    places = [(target.x, target.y) for target in result.targets]
    return len(places) == len(people) and all(
        min(math.dist(place, person) for place in places) <= within for person in people
    )


def unsurveyed(scene, method="auto"):
    """The model of a simulated scene from a vacant trial alone."""
    return calibrate(survey(scene, cells=(), seed=9), method)


def without(recording, nodes):
    """The recording as if the nodes at these places had been off."""
    rss = recording.rss.copy()
    rss[:, :, nodes] = rss[:, :, :, nodes] = NOT_HEARD
    return replace(recording, rss=rss)


@cache
def site(folder):
    return read_folder(folder)[0]


@cache
def recording(file):
    return read_recording(file, site(file.parent).nodes, site(file.parent).channels).recording


def walks(folder):
    """Each walk of a folder, as a trial."""
    files = [file for file in sorted(folder.glob("walk-*")) if ".path" not in file.name]
    return [
        Trial(file.name, recording(file), path=read_path(file.with_suffix(".path.csv")))
        for file in files
    ]


def with_trials(folder, trials, method="auto"):
    """The model of a real site from other trials than its own."""
    return calibrate(replace(site(folder), trials=tuple(trials)), method)


def vacant_trial(file):
    return Trial(file.name, recording(file))


def score(model, trials):
    return sum((score_walk(run(model, t.recording), t.path) for t in trials), Score())


def people_in(file):
    """Where the people of an outdoor file stood: its name says, in feet."""
    return np.array(re.findall(r"\d+", file.stem), float).reshape(-1, 2) * FOOT
