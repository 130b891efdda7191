"""The batch locate job."""

from collections.abc import Iterable

from locator.engine.errors import InputError
from locator.engine.pipeline import Pipeline, SiteModel, calibrate
from locator.jobs.running import Done, Progress
from locator.models import Job
from sites.layouts.services import current_layout
from sites.trials.services import survey_of

from .blocks import Stretch, stretches_between
from .detections import Detections
from .services import NO_FRAMES

FRAMES_A_REPORT = 50


def locate(job: Job, progress: Progress) -> Done:
    model, simulated = _model(job, progress)
    stretches, start, end = _source(job)
    pipeline, parts = Pipeline(model), []
    for stretch in stretches:
        simulated |= stretch.simulated
        for first in range(0, len(stretch), FRAMES_A_REPORT):
            piece = stretch[first : first + FRAMES_A_REPORT]
            times = piece.recording.times.tolist()
            progress(0.2 + 0.8 * (times[0] - start) / max(end - start, 1), "Locating")
            frames = piece.paced().aligned(model.nodes, model.channels)
            parts.append(Detections.of(times, list(map(pipeline.step, frames))))
    found = Detections.join(parts)
    if not len(found):
        raise InputError(NO_FRAMES)
    result = {
        "method": model.method,
        "start": start,
        "end": end,
        "frames": len(found),
        "occupied": int((found.frames["people"] > 0).sum()),
        "simulated": simulated,
    }
    return Done(result, found.to_bytes())


def _model(job: Job, progress: Progress) -> tuple[SiteModel, bool]:
    """The model to locate with, and whether it comes from simulated trials."""
    params = job.params
    if "method" in params:
        trials = list(job.site.trials.filter(enabled=True))
        survey = survey_of(current_layout(job.site), trials)
        model = calibrate(
            survey, params["method"], params["options"], lambda s, what: progress(s / 5, what)
        )
        return model, any(trial.simulated for trial in trials)
    dictionary = job.site.dictionaries.filter(pk=params["dictionary"]).first()
    if dictionary is None:
        raise InputError("the dictionary has been deleted")
    return SiteModel.from_bytes(bytes(dictionary.model)), dictionary.simulated


def _source(job: Job) -> tuple[Iterable[Stretch], float, float]:
    params = job.params
    if "trial" not in params:
        start, end = params["start"], params["end"]
        return stretches_between(job.site_id, start, end), start, end
    trial = job.site.trials.filter(pk=params["trial"]).first()
    if trial is None:
        raise InputError("the trial has been deleted")
    recording = trial.recording()
    times = recording.times
    return [Stretch(recording, times, trial.simulated)], float(times.min()), float(times.max()) + 1
