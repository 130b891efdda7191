"""Doing something with a stretch of history: running it again, or keeping it as a trial."""

from dataclasses import replace
from typing import Any

import numpy as np

from locator.dictionaries.services import active_dictionary, usable_trials
from locator.engine import survey
from locator.engine.errors import InputError
from locator.jobs.services import start_job
from locator.models import Dictionary, Job
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Site, Trial
from sites.trials.services import add_trial

from .blocks import frames_between, overlapping

LONGEST_RERUN = 86400.0
NO_FRAMES = "no frames are stored for that time"


def start_rerun(
    site: Site,
    *,
    actor: Actor,
    start: float = 0,
    end: float = 0,
    trial: Trial | None = None,
    dictionary: Dictionary | None = None,
    method: str | None = None,
    options: dict[str, Any] | None = None,
) -> Job:
    """Queue a job that locates a stretch or a trial with a dictionary, or a method fitted anew."""
    params: dict[str, Any] = {"trial": trial.pk} if trial else {"start": start, "end": end}
    if not trial and end - start > LONGEST_RERUN:
        raise InputError("at most a day can be run again at a time")
    if not trial and not overlapping(site.pk, start, end).exclude(frames=None).exists():
        raise Conflict(NO_FRAMES)
    if method:
        usable_trials(site, method, options or {})
        params |= {"method": method, "options": options or {}}
    else:
        params["dictionary"] = (dictionary or active_dictionary(site)).pk
    return start_job(site, "locate", params, actor=actor)


def save_as_trial(
    site: Site,
    *,
    actor: Actor,
    name: str,
    start: float,
    end: float,
    position: tuple[float, float] | None = None,
    path: list[list[float]] | None = None,
) -> Trial:
    """``path`` is rows of Unix time, x and y. With neither it nor ``position``: vacant."""
    stretch = frames_between(site.pk, start, end)
    if stretch is None:
        raise Conflict(NO_FRAMES)
    recording, waypoints = stretch.recording, None if path is None else np.array(path, np.float64)
    if waypoints is None:
        recording = replace(recording, times=np.maximum.accumulate(stretch.clock))
    elif np.isnan(survey.positions_along(waypoints, recording.times)).all():
        raise InputError("the path's times cover none of the frames")
    trial = survey.Trial(name, recording, position, waypoints)
    return add_trial(site, trial, actor=actor, simulated=stretch.simulated)
