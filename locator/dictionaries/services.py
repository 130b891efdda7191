"""Building dictionaries and choosing the active one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Max

from locator.calibration.report import held_out_report
from locator.engine.methods import METHODS, check_options
from locator.engine.pipeline import SiteModel, calibrate
from locator.engine.survey import Survey
from locator.jobs.running import Progress
from locator.jobs.services import start_job
from locator.live.runner import restart
from locator.live.state import Status, live_state, locked_state
from locator.models import Dictionary, Job
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.layouts.services import current_layout
from sites.models import Layout, Site, Trial
from sites.trials.services import require_vacant, survey_of


def usable_trials(
    site: Site, method: str, options: dict[str, Any], trials: Sequence[Trial] | None = None
) -> Sequence[Trial]:
    """These trials, or all enabled ones, once it is clear that the method can be fitted on them."""
    check_options(method, options)
    chosen = (
        list(site.trials.filter(enabled=True).only("site", "kind")) if trials is None else trials
    )
    kinds = {trial.kind for trial in chosen}
    require_vacant(kinds)
    if method != "auto" and METHODS[method].needs_cells and Trial.Kind.STANDING not in kinds:
        raise Conflict(f"{method} needs standing trials; auto and rti work without")
    return chosen


def start_build(
    site: Site,
    *,
    actor: Actor,
    method: str = "auto",
    options: dict[str, Any] | None = None,
    trials: Sequence[Trial] | None = None,
    activate: bool = False,
) -> Job:
    """Queue a build from these trials, or all enabled ones. A site's first is always activated."""
    layout = current_layout(site)
    chosen = usable_trials(site, method, options or {}, trials)
    params = {
        "method": method,
        "options": options or {},
        "layout": layout.version,
        "trials": [trial.pk for trial in chosen],
        "activate": activate,
    }
    return start_job(site, "dictionary", params, actor=actor)


@dataclass(frozen=True)
class Fitted:
    """A dictionary that is not stored yet."""

    model: SiteModel
    options: dict[str, Any]
    report: dict[str, Any]


def fit(
    survey: Survey,
    method: str = "auto",
    options: dict[str, Any] | None = None,
    progress: Progress = lambda share, message: None,
) -> Fitted:
    """The slow part of a build. It touches no database, so call it outside any transaction."""
    options = options or {}
    model = calibrate(survey, method, options, lambda share, what: progress(share / 2, what))
    report = held_out_report(
        survey, method, options, lambda share, what: progress((1 + share) / 2, what)
    )
    return Fitted(model, options, report)


@transaction.atomic
def store_dictionary(
    fitted: Fitted, layout: Layout, trials: Sequence[Trial], *, actor: Actor, activate: bool
) -> Dictionary:
    site = layout.site
    live = locked_state(site)
    dictionary = Dictionary.objects.create(
        site=site,
        number=(site.dictionaries.aggregate(last=Max("number"))["last"] or 0) + 1,
        layout=layout,
        method=fitted.model.method,
        options=fitted.options,
        channels=list(fitted.model.channels),
        report=fitted.report,
        simulated=any(trial.simulated for trial in trials),
        model=fitted.model.to_bytes(),
    )
    dictionary.trials.set(site.trials.filter(pk__in=[trial.pk for trial in trials]).only("site"))
    if activate or live.dictionary_id is None:
        activate_dictionary(dictionary, actor=actor)
    return dictionary


def build_now(site: Site, *, actor: Actor, method: str = "auto") -> Dictionary:
    """Build from all enabled trials and activate, in this process."""
    layout, trials = current_layout(site), list(site.trials.filter(enabled=True))
    fitted = fit(survey_of(layout, trials), method)
    return store_dictionary(fitted, layout, trials, actor=actor, activate=True)


@transaction.atomic
def activate_dictionary(dictionary: Dictionary, *, actor: Actor) -> None:
    live = locked_state(dictionary.site)
    if live.dictionary_id == dictionary.pk:
        return
    live.previous_dictionary_id, live.dictionary = live.dictionary_id, dictionary
    restart(live)
    live.latest = {"status": Status.UNCALIBRATED.value, **live.latest, "method": dictionary.method}
    live.save()
    audit.record(dictionary.site, actor, "dictionary.activated", dictionary)


@transaction.atomic
def roll_back(site: Site, *, actor: Actor) -> Dictionary:
    previous = locked_state(site).previous_dictionary
    if previous is None:
        raise Conflict("no other dictionary has been active")
    activate_dictionary(previous, actor=actor)
    return previous


@transaction.atomic
def delete_dictionary(dictionary: Dictionary, *, actor: Actor) -> None:
    if locked_state(dictionary.site).dictionary_id == dictionary.pk:
        raise Conflict("this dictionary is active; activate another first")
    audit.record(dictionary.site, actor, "dictionary.deleted", dictionary)
    dictionary.delete()


def active_dictionary(site: Site) -> Dictionary:
    dictionary = live_state(site).dictionary
    if dictionary is None:
        raise Conflict("the site is not calibrated; record the empty area first")
    return dictionary
