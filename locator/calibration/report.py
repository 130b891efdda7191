"""How well a method does on frames that it was not shown.

A second model is calibrated without them, and they go through the same pipeline as live frames.
"""

import math
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.pipeline import Pipeline, SiteModel, calibrate
from locator.engine.survey import Survey, Trial, positions_along
from locator.jobs.running import Progress

HELD_SHARE = 1 / 3
MOST_HELD = {"vacant": 30, "standing": 8, "walk": 120}  # Frames; every build waits for them.
WARM_UP = 3  # Frames in which the pipeline may make up its mind, unscored.
REDO_BELOW = 0.6
NEAR_ENOUGH = 0.5  # Metres: no fault of the trial, though another cell be nearer.


def held_out_report(
    survey: Survey, method: str, options: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """Shares are of the scored frames, and errors are medians in metres.

    ``accuracy`` is the share in which the right cell was the nearest; a frame in which nobody was
    found counts as wrong. A part for which no trial had frames to spare is left out.
    """
    training, held = hold_out(survey)
    if not held.trials:
        return {}
    try:
        model = calibrate(
            training, method, options, lambda share, _: progress(0.7 * share, "Holding frames out")
        )
    except InputError:  # What is left is too little for the method; the whole was not.
        return {}
    report: dict[str, Any] = {}
    for trial in held.of_kind("vacant"):
        seen = ~np.isnan(_located(model, trial)[:, 0])
        report["vacant"] = {"frames": len(seen), "false_presence": float(seen.mean())}
    for trial in held.of_kind("walk"):
        assert trial.path is not None
        truth = positions_along(trial.path, trial.recording.times[WARM_UP:])
        report["walk"] = _errors(_located(model, trial), truth)
    return report | _standing(model, held.of_kind("standing"), survey.cells, progress)


def hold_out(survey: Survey) -> tuple[Survey, Survey]:
    """What to calibrate on, and what to test on: the newest trial of each place and kind.

    It is held out whole where an older one can stand in for it, and otherwise only its end.
    """
    groups: dict[object, list[int]] = {}
    for index, trial in enumerate(survey.trials):
        groups.setdefault(trial.position or trial.kind, []).append(index)
    training, held = dict(enumerate(survey.trials)), []
    for *older, index in groups.values():
        trial = _on_path(survey.trials[index])
        whole = bool(older) and trial.kind != "vacant"
        spare = len(trial.recording) if whole else int(len(trial.recording) * HELD_SHARE)
        count = min(spare, MOST_HELD[trial.kind])
        if count <= WARM_UP:
            continue
        held.append(replace(trial, recording=trial.recording[-count:]))
        training[index] = replace(trial, recording=trial.recording[:-count])
        if whole:
            del training[index]
    return replace(survey, trials=tuple(training.values())), replace(survey, trials=tuple(held))


def _on_path(trial: Trial) -> Trial:
    if trial.path is None:
        return trial
    known = ~np.isnan(positions_along(trial.path, trial.recording.times)[:, 0])
    return replace(trial, recording=trial.recording[known])


def _located(model: SiteModel, trial: Trial) -> NDArray[np.float64]:
    """(T, 2): the first person in each scored frame, or NaN."""
    results = list(map(Pipeline(model).step, trial.recording))[WARM_UP:]
    nobody = (math.nan, math.nan)
    return np.array([(r.targets[0].x, r.targets[0].y) if r.targets else nobody for r in results])


def _errors(places: NDArray[np.float64], truth: NDArray[np.float64]) -> dict[str, Any]:
    errors = [e for e in np.linalg.norm(places - truth, axis=1).tolist() if not math.isnan(e)]
    error = round(median(errors), 3) if errors else None
    return {"frames": len(places), "found": len(errors) / len(places), "error": error}


def _standing(
    model: SiteModel, trials: list[Trial], cells: NDArray[np.float64], progress: Progress
) -> dict[str, Any]:
    if not trials:
        return {}
    rows, offsets = [], []
    for done, trial in enumerate(trials):
        progress(0.7 + 0.3 * done / len(trials), f"Testing cell {done + 1} of {len(trials)}")
        places, cell = _located(model, trial), np.array(trial.position)
        nearest = cells[np.linalg.norm(places[:, None] - cells, axis=2).argmin(axis=1)]
        right = (nearest == cell).all(axis=1) & ~np.isnan(places[:, 0])
        near = np.linalg.norm(places - cell, axis=1) <= NEAR_ENOUGH
        x, y = cell.tolist()
        verdict = {
            "accuracy": float(right.mean()),
            "redo": bool((right | near).mean() < REDO_BELOW),
        }
        rows.append({"x": x, "y": y, **_errors(places, cell), **verdict})
        offsets.append(places - cell)
    accuracy = np.average([row["accuracy"] for row in rows], weights=[len(o) for o in offsets])
    overall = _errors(np.concatenate(offsets), np.zeros(2))
    return {**overall, "accuracy": float(accuracy), "cells": rows}
