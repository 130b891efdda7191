from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods
from rest_framework.serializers import Serializer, ValidationError, as_serializer_error

from locator.engine.errors import InputError
from locator.models import Job
from sites.access import UserRequest, require_creator, site_page
from sites.models import Role, Site, Trial
from sites.rest.input import validated

from . import importing, serializers, uploads

TRIALS_A_PAGE = 50
MOST_WARNINGS = 12


@require_http_methods(["GET", "HEAD", "POST"])
@site_page(write=Role.ADMIN)
def files(request: UserRequest, site: Site) -> HttpResponse:
    errors, form = {}, "dictionary" if "dictionary" in request.POST else "recording"
    if request.method == "POST":
        try:
            uploaded = _upload(request, site, form)
        except (InputError, ValidationError) as error:
            errors[form] = _by_field(error)
        else:
            count = len(uploaded.trials)
            building = " The dictionary is being built." if uploaded.job else ""
            _report(request, f"Added {count} trial{pluralize(count)}.{building}", uploaded.warnings)
            return redirect("files", site=site.slug)
    trials = site.trials.defer("frames", "path").order_by("-id")
    kinds = set(trials.filter(enabled=True).values_list("kind", flat=True))
    context = {
        "errors": errors,
        "job": site.jobs.filter(kind="dictionary", state__in=Job.UNFINISHED).first(),
        "formats": serializers.UPLOAD_FORMATS,
        "trials": Paginator(trials, TRIALS_A_PAGE).get_page(request.GET.get("page")),
        "has_dictionary": kinds >= {Trial.Kind.VACANT, Trial.Kind.STANDING},
    }
    return render(request, "transfer/files.html", context, status=400 if errors else 200)


def _upload(request: UserRequest, site: Site, form: str) -> uploads.Uploaded:
    if form == "dictionary":
        given = _valid(request, serializers.DictionaryUploadSerializer)
        return uploads.upload_dictionary(site, actor=request.user, **given)
    given = _valid(request, serializers.RecordingUploadSerializer)
    given |= {axis: given[axis] * site.metres_a_unit for axis in "xy" if axis in given}
    return uploads.upload_recording(site, actor=request.user, **given)


@require_http_methods(["GET", "HEAD", "POST"])
def import_site(request: UserRequest) -> HttpResponse:
    require_creator(request.user)
    if request.method != "POST":
        return render(request, "transfer/import.html")
    try:
        given = _valid(request, serializers.SiteUploadSerializer)
        site, warnings = importing.import_upload(actor=request.user, **given)
    except (InputError, ValidationError) as error:
        return render(request, "transfer/import.html", {"error": _by_field(error)}, status=400)
    building = " Its dictionary is being built." if site.jobs.exists() else ""
    _report(request, f"Imported {site.name}.{building}", warnings)
    return redirect("files", site=site.slug)


def _valid(request: UserRequest, serializer: type[Serializer]) -> dict[str, Any]:
    """The form, checked as REST checks it. A field left empty was not given."""
    filled = {name: value for name, value in request.POST.dict().items() if value}
    return validated(serializer(data=filled | request.FILES.dict()))


def _by_field(error: InputError | ValidationError) -> dict[str, Any]:
    if isinstance(error, InputError):
        return {"file": [f"Nothing was stored. {error}"]}
    return as_serializer_error(error)


def _report(request: UserRequest, outcome: str, warnings: list[str]) -> None:
    messages.success(request, outcome)
    for warning in warnings[:MOST_WARNINGS]:
        messages.warning(request, warning)
    if len(warnings) > MOST_WARNINGS:
        messages.warning(request, f"There are {len(warnings) - MOST_WARNINGS} more warnings.")
