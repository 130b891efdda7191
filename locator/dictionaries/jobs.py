from locator.engine.errors import InputError
from locator.jobs.running import Done, Progress
from locator.models import Job
from sites.trials.services import survey_of

from .services import fit, store_dictionary


def build(job: Job, progress: Progress) -> Done:
    params = job.params
    progress(0, "Reading the trials")
    trials = list(job.site.trials.filter(pk__in=params["trials"]))
    if len(trials) < len(set(params["trials"])):
        raise InputError("a trial was deleted before the build began")
    layout = job.site.layouts.get(version=params["layout"])
    fitted = fit(survey_of(layout, trials), params["method"], params["options"], progress)

    def store() -> dict[str, int]:
        actor, activate = job.created_by, params["activate"]
        return {
            "dictionary": store_dictionary(
                fitted, layout, trials, actor=actor, activate=activate
            ).pk
        }

    return Done(commit=store)
