"""A finished benchmark as a file."""

import orjson
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from locator.engine.lab import to_csv
from locator.models import Job

from .services import results_of


def download(job: Job, extension: str) -> HttpResponse:
    results = results_of(job)
    if extension == "csv":
        response = HttpResponse(to_csv(results["rows"]), "text/csv; charset=utf-8")
    else:
        response = HttpResponse(orjson.dumps(results), "application/json")
    name = f"{job.site.slug}-benchmark-{job.pk}.{extension}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
