"""What DRF's own validation checks too late, or not at all."""

from typing import Any

from rest_framework import serializers

from locator.engine.errors import InputError

from .errors import first_message


def validated(bound: serializers.BaseSerializer) -> dict[str, Any]:
    """The cleaned data of a serializer that was given ``data``, or a ``ValidationError``."""
    refuse_long_lists(bound)
    bound.is_valid(raise_exception=True)
    return dict(bound.validated_data)


def cleaned(bound: serializers.BaseSerializer) -> dict[str, Any]:
    """``validated`` for a service, whose callers expect an ``InputError`` of one line."""
    try:
        return validated(bound)
    except serializers.ValidationError as error:
        raise InputError(first_message(error.detail)) from None


def refuse_long_lists(bound: serializers.BaseSerializer) -> None:
    """DRF counts a list's items only after validating them all, which can take minutes."""
    if errors := _too_long(bound, bound.initial_data):
        raise serializers.ValidationError(errors)


def _too_long(field: Any, data: Any) -> Any:
    if isinstance(field, serializers.ListField) and isinstance(data, list):
        if field.max_length is not None and len(data) > field.max_length:
            return [field.error_messages["max_length"].format(max_length=field.max_length)]
        parts: Any = ((place, field.child, item) for place, item in enumerate(data))
    elif isinstance(field, serializers.Serializer) and isinstance(data, dict):
        parts = ((name, inner, data.get(name)) for name, inner in field.fields.items())
    else:
        return None
    return {key: errors for key, inner, part in parts if (errors := _too_long(inner, part))}


def refuse_unknown_fields(bound: Any) -> None:
    """A misspelt field would be answered with 200 and have no effect."""
    if type(bound.initial_data) is dict:  # JSON. A form or a query may carry other things too.
        for name in bound.initial_data:
            if name not in bound.fields:
                known = ", ".join(n for n, field in bound.fields.items() if not field.read_only)
                raise serializers.ValidationError({name[:50]: [f"No such field; use {known}."]})
