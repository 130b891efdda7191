"""Whether a capture's frames show what they were meant to."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from locator.engine.frames import NOT_HEARD, Recording, to_dbm
from locator.engine.pipeline import Pipeline, calibrate
from locator.engine.survey import Survey, Trial
from locator.models.calibration import Capture
from sites.layouts.coverage import crossing

Problem = Capture.Problem

FEWEST_FRAMES = {"vacant": 12, "standing": 6, "walk": 12}
SILENT_BELOW = 0.6  # Of the typical node's share of frames.
MOST_FRAMES, MOST_READINGS = 600, 10_000_000  # Of a recording, that are searched for a person.
STRAY_FRAMES = 3  # With a person, that a vacant capture may have.
SWING_DB = 1.3  # An empty area stays under half of this; a walker causes 1.7 to 3.
SEEN_SHARE = 0.2
MOSTLY = 0.8
SHADOW_DB = 1.0  # By which a person's links change more than twice the others do.


class Fault(NamedTuple):
    problem: Problem
    reason: str


def heard_shares(recording: Recording) -> NDArray[np.float64]:
    """(N,): the share of frames with a reading from or of each node."""
    heard = (recording.rss != NOT_HEARD).any(axis=1)
    return (heard.any(axis=1) | heard.any(axis=2)).mean(axis=0)


def faltering(shares: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which nodes are heard much less than the others, or never."""
    return (shares == 0) | (shares < SILENT_BELOW * np.median(shares))


def silent_nodes(recording: Recording) -> list[str]:
    return [recording.nodes[index] for index in np.flatnonzero(faltering(heard_shares(recording)))]


def check_length(kind: str, frames: int) -> Fault | None:
    if frames >= FEWEST_FRAMES[kind]:
        return None
    advice = "Record for longer, and check" if frames else "Check"
    return Fault(
        Problem.FEW_FRAMES,
        f"{frames} frames arrived, and it takes {FEWEST_FRAMES[kind]}. "
        f"{advice} that the gateway is running.",
    )


def check_nodes(recording: Recording, excused: Iterable[str] = ()) -> Fault | None:
    known = set(excused)
    silent = [node for node in silent_nodes(recording) if node not in known]
    if not silent:
        return None
    named = ", ".join(silent[:10]) + (f" and {len(silent) - 10} more" if len(silent) > 10 else "")
    subject = f"Nodes {named} were" if len(silent) > 1 else f"Node {named} was"
    return Fault(
        Problem.SILENT_NODE,
        f"{subject} silent for much of the time. Check the power and the ids, then try again.",
    )


def check_vacant(
    recording: Recording, positions: NDArray[np.float64], people: NDArray
) -> Fault | None:
    """``people`` is the live count in each frame; it is empty before the first calibration."""
    recording = _thinned(recording)
    if _swings(recording) or _somebody_moved(recording, positions):
        return Fault(
            Problem.SOMEBODY,
            "Somebody was moving in the area. Keep people and pets well outside the nodes, "
            "and try again.",
        )
    if len(people) and np.mean(people > 0) > SEEN_SHARE:
        return Fault(
            Problem.SOMEBODY,
            "The calibration in use saw somebody in the area. If it was empty, and only furniture "
            "has moved, keep the recording.",
        )
    return None


def _thinned(recording: Recording) -> Recording:
    step = max(len(recording) / MOST_FRAMES, recording.rss.size / MOST_READINGS)
    return recording[:: math.ceil(step)]


def _swings(recording: Recording) -> bool:
    """Whether a quarter of the links vary alike in both directions, which noise does not."""
    change = np.ma.masked_invalid(to_dbm(recording.rss))
    change -= change.mean(axis=0)
    shared = (change * change.swapaxes(2, 3)).mean(axis=0).compressed()
    return bool(len(shared) and np.quantile(shared, 0.75) > SWING_DB**2)


def _somebody_moved(recording: Recording, positions: NDArray[np.float64]) -> bool:
    """Calibrate on each half, and look for a person in the other."""
    halves = recording[: len(recording) // 2], recording[len(recording) // 2 :]
    for known, searched in (halves, halves[::-1]):
        survey = Survey(recording.nodes, positions, recording.channels, (Trial("half", known),))
        results = map(Pipeline(calibrate(survey)).step, searched)
        if sum(bool(result.targets) for result in results) > STRAY_FRAMES:
            return True
    return False


def check_occupied(
    trial: Trial, vacant: Recording, positions: NDArray[np.float64], people: NDArray
) -> Fault | None:
    """``people`` is the live count in each frame."""
    if len(people) and np.mean(people > 1) > MOSTLY:
        return Fault(
            Problem.COMPANY, "More than one person was seen. Have the others leave, and try again."
        )
    if len(people) and np.mean(people > 0) > SEEN_SHARE:
        return None
    # A survey is worth most just where the pipeline cannot yet see a person.
    if trial.position and _casts_shadow(trial, vacant, positions):
        return None
    return Fault(
        Problem.NOBODY,
        "Nobody was seen in the area. Be in place before the recording starts. If you were, few "
        "links pass there, and the recording is worth keeping.",
    )


def _casts_shadow(trial: Trial, vacant: Recording, positions: NDArray[np.float64]) -> bool:
    parts = _thinned(trial.recording).aligned(vacant.nodes, vacant.channels), _thinned(vacant)
    levels = [np.ma.masked_invalid(to_dbm(part.rss)).mean(axis=0) for part in parts]
    change = np.ma.abs(levels[0] - levels[1]).mean(axis=0)
    near = crossing(positions, np.array(trial.position))
    through, others = change[near].compressed(), change[~near].compressed()
    if not len(through) or not len(others):
        return False
    return bool(through.mean() > 2 * np.median(others) + SHADOW_DB)
