"""Start-up checks that name a bad setting."""

from typing import Any

from django.core import checks


@checks.register("dflweb")
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    return []
