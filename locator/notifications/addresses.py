"""Checking the URL of a webhook or a broker."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from .guard import refusal_for


def bad_url(message: str) -> ValidationError:
    return ValidationError({"url": message})


def check_host(host: str) -> None:
    if refusal := refusal_for(host):
        raise bad_url(f"{refusal}.")


def check_url(url: str, schemes: tuple[str, str]) -> str:
    """Returns what may be shown of the URL: no user, password, path or query."""
    wrong = bad_url(f"Give an address such as {schemes[0]}://example.org or {schemes[1]}://….")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise wrong from None
    if parts.scheme not in schemes or not host or port == 0 or len(url.split()) > 1:
        raise wrong
    check_host(host)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def check_broker(url: str) -> str:
    if re.search("[/?#]", url.partition("://")[2].removesuffix("/")):
        raise bad_url(
            "A broker's address ends with its host or port. In a password, write / as %2F, "
            "? as %3F and # as %23."
        )
    return check_url(url, ("mqtt", "mqtts"))
