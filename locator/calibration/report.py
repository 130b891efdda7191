"""How well a method does on trials that it was not shown."""

from typing import Any

from locator.engine.survey import Survey
from locator.jobs.running import Progress


def held_out_report(
    survey: Survey, method: str, options: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    return {}
