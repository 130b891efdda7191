"""The alarm rules, as the live pipeline calls them."""

from collections.abc import Sequence

from locator.live.moments import Moment
from locator.models import LiveState
from sites.models import Site


class Watch:
    """One site's rules. Made anew, under the site's lock, whenever its revision has changed."""

    def __init__(self, site: Site) -> None:
        pass

    def observe(self, live: LiveState, moments: Sequence[Moment], late: bool) -> None:
        """Judge new frames, in the transaction that stores them."""


def tick(now: float) -> None:
    """Act on the deadlines that have passed. Every web process calls this each second."""
