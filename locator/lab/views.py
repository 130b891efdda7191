from typing import Any

import numpy as np
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from locator.engine.errors import InputError
from locator.engine.lab.report import series_labels, shared_settings, snr_label
from locator.models import Job
from sites.access import UserRequest, site_page
from sites.errors import Conflict
from sites.models import Role, Site, Trial

from . import charts, services
from .exports import download
from .forms import PlanForm

PAGE_SIZE = 20


def _benchmark(site: Site, pk: int) -> Job:
    return get_object_or_404(services.benchmarks().defer("result"), site=site, pk=pk)


@site_page(write=Role.OPERATOR)
def lab(request: UserRequest, site: Site) -> HttpResponse:
    form = PlanForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            job = services.start_benchmark(site, form.settings(), actor=request.user)
            return redirect("benchmark", site.slug, job.pk)
        except InputError as error:
            form.add_error(None, str(error))
    jobs = services.benchmarks().filter(site=site).defer("result")
    page = Paginator(jobs, PAGE_SIZE).get_page(request.GET.get("page"))
    standing = site.trials.filter(enabled=True, kind=Trial.Kind.STANDING)
    cells = standing.order_by().values("x", "y").distinct().count()
    return render(request, "lab/index.html", {"form": form, "page": page, "cells": cells})


@require_safe
@site_page()
def benchmark(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    job = _benchmark(site, pk)
    context: dict[str, Any] = {"job": job}
    if job.state == Job.State.DONE:
        context |= _results(services.results_of(job), request.GET.get("row", ""))
    return render(request, "lab/benchmark.html", context)


def _results(results: dict[str, Any], wanted: str) -> dict[str, Any]:
    """The charts of all rows, and those of the ``wanted`` one."""
    rows = results["rows"]
    for index, (row, label) in enumerate(zip(rows, series_labels(rows), strict=True)):
        row |= {"index": index, "label": label, "level": snr_label(row["snr"])}
        row["percent"] = [100 * row[key] for key in ("accuracy", "accuracy_low", "accuracy_high")]
    # By default the first row with mistakes, as a perfect one has nothing to show.
    first = next((row for row in rows if row["accuracy"] < 1), rows[0])
    chosen = {str(row["index"]): row for row in rows}.get(wanted, first)
    cells = np.array([(cell["x"], cell["y"]) for cell in results["cells"]])
    return {
        "rows": rows,
        "shared": shared_settings(rows),
        "chosen": chosen,
        "accuracy": charts.accuracy_chart(rows),
        "errors": charts.error_chart(chosen, cells),
        "map": charts.cell_map(chosen, cells, results["nodes"]),
        "confusion": charts.confusion_chart(chosen, cells),
    }


@require_safe
@site_page()
def export(request: UserRequest, site: Site, pk: int, extension: str) -> HttpResponse:
    try:
        return download(_benchmark(site, pk), extension)
    except Conflict as error:
        raise Http404(str(error)) from None


@require_POST
@site_page(Role.OPERATOR)
def delete(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    try:
        services.delete_benchmark(_benchmark(site, pk), actor=request.user)
    except Conflict as error:
        messages.error(request, f"Not deleted: {error}.")
    return redirect("lab", site.slug)
