"""Adds to each operation the errors that it can answer with and the role that it needs."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from .errors import ErrorSerializer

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
