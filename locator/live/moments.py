from dataclasses import dataclass

from locator.engine.results import Result


@dataclass(frozen=True, slots=True)
class Moment:
    """A located frame. ``time`` is Unix seconds; ``result.time`` is on the pipeline's clock."""

    time: float
    result: Result
    simulated: bool = False
