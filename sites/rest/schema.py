"""The OpenAPI schema, with the errors that each operation can give and the role that it needs."""

from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema

from .errors import ErrorSerializer
from .json import dumps

ERRORS = {
    "400": "The input is wrong.",
    "401": "No token, or a revoked one.",
    "403": "The caller's role is too low.",
    "404": "No such object, or one of another site.",
    "409": "Things are not as the request supposes.",
    "413": "The body is too large.",
    "415": "The body is of a type that this call does not take.",
    "429": "Too many requests; see Retry-After.",
    "503": "The database does not answer; see Retry-After.",
}


class Schema(AutoSchema):
    def get_description(self) -> str:  # type: ignore[override]  # As drf-spectacular has it.
        description = super().get_description()
        if needed_role := getattr(self.view, "needed_role", None):
            description += f"\n\nRole: {needed_role(self.method)}."
        return description.strip()

    def _tokenize_path(self) -> list[str]:
        """Names and tags leave out ``sites/{site}``, which is all of the site's own path."""
        return super()._tokenize_path() or ["sites"]

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is None:
            return None
        error = self.resolve_serializer(ErrorSerializer(), "response").ref
        for status, description in ERRORS.items():
            content = {"application/json": {"schema": error}}
            operation["responses"].setdefault(
                status, {"description": description, "content": content}
            )
        return operation


@login_not_required
@require_safe
def serve_schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


@cache
def _document() -> bytes:
    """It takes half a second to make, and anybody may ask."""
    return dumps(SchemaGenerator().get_schema(public=True))
