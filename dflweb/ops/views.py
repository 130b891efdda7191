"""What monitors call."""

import hmac

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest

from sites.models import Site
from sites.models.secret import digest_of
from sites.rest.authentication import bearer_digest, find_token

from .metrics import Installation


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """Ready means that frames can be stored, which needs the database but not Redis."""
    try:
        Site.objects.exists()
    except (DatabaseError, InterfaceError):
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """For the metrics token, which works while the database is down, or an owner's API token."""
    digest = bearer_digest(request.headers.get("Authorization", "")) or ""
    if not (
        settings.METRICS_TOKEN and hmac.compare_digest(digest, digest_of(settings.METRICS_TOKEN))
    ):
        token = find_token(digest) if digest else None
        if token is None:
            detail = {"detail": "Give DFLWEB_METRICS_TOKEN or an owner's API token."}
            return JsonResponse(detail, status=401, headers={"WWW-Authenticate": "Bearer"})
        if not token.user.is_superuser:
            return JsonResponse({"detail": "Only an owner may read the metrics."}, status=403)
    return HttpResponse(generate_latest(Installation()), content_type=CONTENT_TYPE_LATEST)
