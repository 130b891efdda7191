"""One shape for every error: ``{"detail": "...", "fields": {...}}``."""

import logging
from typing import Any

from django.core import exceptions as django
from django.db import InterfaceError, OperationalError
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from locator.engine.errors import InputError
from sites.errors import Conflict

logger = logging.getLogger(__name__)
STORAGE_DOWN = "The database cannot take this now. Try again shortly."


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField(help_text="What is wrong, in one line.")

    def get_fields(self) -> dict[str, serializers.Field]:
        by_field = serializers.DictField(required=False, help_text="Messages by field name.")
        return {**super().get_fields(), "fields": by_field}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, 409 if isinstance(error, Conflict) else 400)
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("database error: %s", error)
        return Response({"detail": STORAGE_DOWN}, 503, headers={"Retry-After": "2"})
    if isinstance(error, django.ValidationError):
        error = exceptions.ValidationError(serializers.as_serializer_error(error))
    if isinstance(error, exceptions.ValidationError):
        fields = serializers.as_serializer_error(error)
        return Response({"detail": first_message(fields), "fields": fields}, 400)
    return views.exception_handler(error, context)


def first_message(errors: Any, place: str = "") -> str:
    """The first of a serializer's nested errors, after the path to its field."""
    if isinstance(errors, str):
        return f"{place}: {errors}" if place else errors
    pairs = errors.items() if isinstance(errors, dict) else enumerate(errors)
    key, inner = next((key, inner) for key, inner in pairs if inner)
    is_field = not isinstance(inner, str) and key != "non_field_errors"
    return first_message(inner, f"{place}.{key}".lstrip(".") if is_field else place)
