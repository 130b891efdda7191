"""Creating a site, its checklist, and the pages that draw on its map by REST."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from ingest.demo.services import create_simulated_site
from locator.calibration.services import is_calibrated
from locator.engine.errors import InputError
from locator.engine.frames import MAX_NODES
from locator.live.state import live_state
from sites.access import UserRequest, require_creator, site_page
from sites.forms import errors_on, posted, sentence
from sites.layouts.plans import plan_of
from sites.layouts.plans_api import FloorPlanSerializer
from sites.layouts.serializers import MAX_CELLS
from sites.models import Role, Site, Zone
from sites.services import create_site
from sites.zones.serializers import ZoneSerializer

from .checklist import checklist
from .forms import NewSiteForm


def new_site(request: UserRequest) -> HttpResponse:
    require_creator(request.user)
    form = NewSiteForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect("setup", create_site(actor=request.user, **form.cleaned_data).slug)
    return render(request, "setup/new_site.html", {"form": form})


@require_POST
def new_simulated_site(request: UserRequest) -> HttpResponse:
    try:
        return redirect("live", create_simulated_site(actor=request.user).slug)
    except InputError as error:
        messages.error(request, sentence(error))
        return redirect("site-new")


@require_safe
@site_page(Role.ADMIN)
def setup(request: UserRequest, site: Site) -> HttpResponse:
    steps = checklist(site)
    needed = [step.done for step in steps if not step.optional]
    context = {"steps": steps, "needed": len(needed), "done": sum(needed)}
    return render(request, "setup/checklist.html", context)


@require_safe
@site_page(Role.ADMIN)
def layout(request: UserRequest, site: Site) -> HttpResponse:
    limits = {"nodes": MAX_NODES, "cells": MAX_CELLS}
    context = {"limits": limits, "calibrated": is_calibrated(live_state(site))}
    return render(request, "setup/layout.html", context)


@require_safe
@site_page(Role.ADMIN)
def floor_plan(request: UserRequest, site: Site) -> HttpResponse:
    plan = plan_of(site)
    context = {"plan": plan and FloorPlanSerializer(plan).data}
    return render(request, "setup/floor_plan.html", context)


@require_safe
@site_page(Role.ADMIN)
def zones(request: UserRequest, site: Site) -> HttpResponse:
    context = {"zones": ZoneSerializer(site.zones.all(), many=True).data, "blank": Zone()}
    return render(request, "setup/zones.html", context | {"kinds": Zone.Kind.choices})
