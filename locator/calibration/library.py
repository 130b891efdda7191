"""The pages of a site's trials and dictionaries."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from locator.dictionaries import services
from locator.engine.errors import InputError
from locator.engine.methods import METHODS
from locator.live.state import live_state
from locator.models import Dictionary, Job
from sites.access import UserRequest, site_page
from sites.forms import errors_on, posted, sentence
from sites.models import Role, Site
from sites.trials import services as trial_services

from .forms import BuildForm
from .services import active_of
from .views import unused_trials

A_PAGE = 20
TRIALS_A_PAGE = 100


@site_page(write=Role.ADMIN)
def dictionaries(request: UserRequest, site: Site) -> HttpResponse:
    form = BuildForm(posted(request), request.POST.get("method") or request.GET.get("method"))
    if request.htmx and request.method == "GET":  # type: ignore[attr-defined]
        return render(request, "calibration/build_fields.html", {"form": form})
    if form.is_valid():
        with errors_on(form):
            services.start_build(site, actor=request.user, **form.build_arguments())
            return redirect("dictionaries", site.slug)
    live = live_state(site)
    built = site.dictionaries.select_related("layout").defer("model", "layout__cells")
    page = Paginator(built, A_PAGE).get_page(request.GET.get("page"))
    asked = request.GET.get("show", "")
    shown = next((d for d in page if str(d.number) == asked), None) or next(iter(page), None)
    active = active_of(live)
    builds = site.jobs.filter(kind="dictionary").defer("output", "params")
    context = {
        "form": form,
        "page": page,
        "rows": [_row(site, dictionary) for dictionary in page],
        "active": active and _row(site, active),
        "shown": shown and _row(site, shown),
        "cells": _cells(site, shown, active) if shown else [],
        "previous": built.filter(pk=live.previous_dictionary_id or 0).first(),
        "jobs": [
            job
            for age, job in enumerate(builds[:5])
            if not job.is_finished or (age == 0 and job.state == Job.State.FAILED)
        ],
        "has_trials": site.trials.exists(),
        "unused": unused_trials(site),
    }
    return render(request, "calibration/dictionaries.html", context)


def _row(site: Site, dictionary: Dictionary) -> dict[str, Any]:
    label, stale = METHODS[dictionary.method].label, dictionary.is_stale(site.layout)
    redo = sum(cell["redo"] for cell in dictionary.report.get("cells", []))
    return {"dictionary": dictionary, "label": label, "stale": stale, "redo": redo}


def _cells(site: Site, shown: Dictionary, active: Dictionary | None) -> list[dict[str, Any]]:
    """The shown dictionary's cells, worst first, each beside the active one's."""
    theirs = {(c["x"], c["y"]): c for c in (active.report.get("cells", []) if active else [])}
    placed = site.layout.cells if site.layout else []
    numbers = {(cell["x"], cell["y"]): number for number, cell in enumerate(placed, 1)}
    cells = [
        cell | {"number": numbers.get(place), "active": theirs.get(place)}
        for cell in shown.report.get("cells", [])
        for place in [(cell["x"], cell["y"])]
    ]
    return sorted(cells, key=lambda cell: (not cell["redo"], cell["accuracy"]))


@require_POST
@site_page(Role.ADMIN)
def activate(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    dictionary = get_object_or_404(site.dictionaries.defer("model"), pk=pk)
    services.activate_dictionary(dictionary, actor=request.user)
    messages.success(request, f"The site now locates with {dictionary}.")
    return redirect("dictionaries", site.slug)


@require_POST
@site_page(Role.ADMIN)
def roll_back(request: UserRequest, site: Site) -> HttpResponse:
    try:
        messages.success(request, f"Back to {services.roll_back(site, actor=request.user)}.")
    except InputError as error:
        messages.error(request, sentence(error))
    return redirect("dictionaries", site.slug)


@site_page(Role.ADMIN)
def delete_dictionary(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    dictionary = get_object_or_404(site.dictionaries.defer("model"), pk=pk)
    if request.method == "POST":
        try:
            services.delete_dictionary(dictionary, actor=request.user)
            messages.success(request, f"Dictionary {dictionary.number} was deleted.")
        except InputError as error:
            messages.error(request, sentence(error))
        return redirect("dictionaries", site.slug)
    consequences = ["Its model and its accuracy report go. Its trials stay."]
    if live_state(site).previous_dictionary_id == dictionary.pk:
        consequences.append("There will be nothing to roll back to.")
    return _confirm(request, f"Delete {dictionary}?", consequences, site, "dictionaries")


@require_safe
@site_page()
def trials(request: UserRequest, site: Site) -> HttpResponse:
    found = site.trials.defer("frames", "path").order_by("-id")
    page = Paginator(found, TRIALS_A_PAGE).get_page(request.GET.get("page"))
    layouts = site.layouts.filter(pk__in={trial.layout_id for trial in page}).defer("cells")
    nodes = site.layout.nodes if site.layout else []
    outdated = [layout.pk for layout in layouts if layout.nodes != nodes]
    return render(request, "calibration/trials.html", {"page": page, "outdated": outdated})


@site_page(Role.ADMIN)
def delete_trial(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    trial = get_object_or_404(site.trials.defer("frames"), pk=pk)
    if request.method == "POST":
        trial_services.delete_trial(trial, actor=request.user)
        messages.success(request, f"{trial} was deleted.")
        return redirect("trials", site.slug)
    consequences = [f"Its {trial.frame_count:,} frames go. To keep them, switch it off instead."]
    if site.dictionaries.filter(trials=trial).exists():
        consequences.append("Dictionaries that used it keep working, but cannot be built again.")
    vacant = site.trials.filter(kind=trial.Kind.VACANT)
    if trial.kind == trial.Kind.VACANT and vacant.count() == 1:
        consequences.append("It is the only recording of the empty area, which every build needs.")
    return _confirm(request, f"Delete {trial}?", consequences, site, "trials")


def _confirm(
    request: UserRequest, title: str, consequences: list[str], site: Site, back: str
) -> HttpResponse:
    context = {"title": title, "consequences": consequences}
    cancel_url = reverse(back, args=[site.slug])
    return render(request, "partials/confirm_delete.html", context | {"cancel_url": cancel_url})
