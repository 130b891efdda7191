"""Headers that every page carries, and the answers for what goes wrong outside a view."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)
POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class ContentSecurityPolicy:
    """No inline script or style, and nothing from another host."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("Cache-Control", "no-store")
        return response


class ApiErrors(MiddlewareMixin):
    """Under /api/, Django's own error pages become JSON like every other error there."""

    DETAILS = {
        400: "The request cannot be read, or its host name is not in DFLWEB_ALLOWED_HOSTS.",
        404: "No such URL. /api/v1/docs/ lists them.",
        500: "The server failed; its log says why.",
    }

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        status, is_page = response.status_code, "html" in response.get("Content-Type", "")
        if is_page and request.path.startswith("/api/"):
            # A client would take the redirect for success, or follow it with a GET.
            if status == 301 and request.method not in ("GET", "HEAD"):
                return JsonResponse({"detail": "No such URL. End it with a slash."}, status=404)
            if status in self.DETAILS:
                return JsonResponse({"detail": self.DETAILS[status]}, status=status)
        return response


class DatabaseOutage(MiddlewareMixin):
    """Answers 503 in place of a crash. REST has its own answer, in JSON."""

    def process_view(self, request: HttpRequest, view: Callable, *_: object) -> HttpResponse | None:
        # The sign-in check is next, and what a middleware raises gets to no `process_exception`.
        try:
            if getattr(view, "login_required", True):
                bool(request.user)
        except (OperationalError, InterfaceError) as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        logger.error("database error: %s", error)
        # Rendered without the request, whose user and sites would need the database again.
        page = render_to_string("503.html")
        again = {"Refresh": "5"} if request.method == "GET" else {}
        return HttpResponse(page, status=503, headers={"Retry-After": "5", **again})
