"""What monitors call."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from sites.models import Site


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """Ready means that frames can be stored, which needs the database but not Redis."""
    try:
        Site.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})
