"""Settings that can be read but are probably not what was meant."""

import os
from difflib import get_close_matches
from typing import Any

from django.conf import settings
from django.core import checks

from dflweb.environment import PREFIX, known_names

MIN_SECRET_LENGTH = 20


@checks.register("dflweb")
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    problems = [*_misspelt(), *_guessable()]
    if settings.REDIS_URL and settings.DATABASES["default"]["ENGINE"].endswith("sqlite3"):
        problems.append(
            f"{PREFIX}REDIS_URL is set, but data goes to SQLite: no {PREFIX}DATABASE_URL."
        )
    if settings.EMAIL_URL and not settings.PUBLIC_URL:
        problems.append(f"{PREFIX}EMAIL_URL is set, but no link is mailed: no {PREFIX}PUBLIC_URL.")
    return [checks.Warning(problem, id="dflweb.W001") for problem in problems]


def _misspelt() -> list[str]:
    """Other unknown names are left alone: Kubernetes, for one, adds some with our prefix."""
    known = [name.removeprefix(PREFIX) for name in known_names]
    return [
        f"{name} is not a setting. Is it {PREFIX}{close[0]}?"
        for name in sorted(os.environ.keys() - known_names)
        if name.startswith(PREFIX)
        and (close := get_close_matches(name.removeprefix(PREFIX).upper(), known, 1, 0.75))
    ]


def _guessable() -> list[str]:
    return [
        f"{PREFIX}{name} could be guessed; give it {MIN_SECRET_LENGTH} random characters or more."
        for name in ("SECRET_KEY", "METRICS_TOKEN")
        if 0 < len(getattr(settings, name)) < MIN_SECRET_LENGTH
    ]
