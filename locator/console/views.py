from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from locator.engine.methods import METHODS
from locator.history.serializers import DEFAULT_SPAN, SpanSerializer
from locator.models import Job
from sites.access import UserRequest, can_create_sites, site_page
from sites.models import Site
from sites.rest.errors import first_message

from .overview import overview

JOBS_A_PAGE = 25
RERUNS_OFFERED = 10
DICTIONARIES_OFFERED = 20


@require_safe
def all_sites(request: UserRequest) -> HttpResponse:
    context = {"overview": overview(request.user), "can_create": can_create_sites(request.user)}
    return render(request, "console/overview.html", context)


@require_safe
@site_page()
def live(request: UserRequest, site: Site) -> HttpResponse:
    return render(request, "console/live.html", {"methods": _method_labels()})


@require_safe
@site_page()
def jobs(request: UserRequest, site: Site) -> HttpResponse:
    listed = site.jobs.filter(parent=None).defer("params", "result", "output")
    page = Paginator(listed, JOBS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "console/jobs.html", {"page": page})


@require_safe
@site_page()
def history(request: UserRequest, site: Site) -> HttpResponse:
    """Opens on ``?start=&end=``, on ``?rerun=``, or else on the last hour that has frames."""
    reruns = site.jobs.filter(kind="locate", state=Job.State.DONE).values("id", "result")
    wanted = request.GET.get("rerun", "")
    rerun = reruns.filter(pk=wanted).first() if wanted.isdecimal() and len(wanted) < 18 else None
    offered = list(reruns[:RERUNS_OFFERED])
    span = _asked_span(request) or (rerun["result"] if rerun else _latest_span(site))
    if span is None:
        return render(request, "history/empty.html")
    opening = {
        "start": span["start"],
        "end": span["end"],
        "rerun": rerun["id"] if rerun else None,
        "reruns": [*offered, rerun] if rerun and rerun not in offered else offered,
        "methods": _method_labels(),
    }
    dictionaries = site.dictionaries.values("id", "number", "method")[:DICTIONARIES_OFFERED]
    context = {"opening": opening, "dictionaries": dictionaries}
    return render(request, "history/history.html", context)


def _method_labels() -> dict[str, str]:
    return {name: info.label for name, info in METHODS.items()}


def _asked_span(request: UserRequest) -> dict[str, Any] | None:
    if not {"start", "end"} & request.GET.keys():
        return None
    asked = SpanSerializer(data=request.GET)
    if asked.is_valid():
        return dict(asked.validated_data)
    messages.warning(request, f"This link's times cannot be used ({first_message(asked.errors)})")
    return None


def _latest_span(site: Site) -> dict[str, Any] | None:
    end = site.blocks.order_by("start").values_list("end", flat=True).last()
    if end is None:
        return None
    recent = site.blocks.filter(start__gte=end - DEFAULT_SPAN).order_by("start")
    return {"start": int(recent.values_list("start", flat=True)[0]), "end": int(end) + 1}
