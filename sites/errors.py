"""Refusals that are about the state of things, not the input's form."""

from locator.engine.errors import InputError


class Conflict(InputError):
    """The request was well formed but things are not as it supposes. REST answers 409."""
