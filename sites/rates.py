"""Rate limits, kept by each process for itself so that they cost no round trip."""

import threading
import time
from collections.abc import Hashable

MAX_KEYS = 10_000


class RateLimit:
    """A token bucket a key: ``per_second`` on average and ``burst`` at once."""

    def __init__(self, per_second: float, burst: float) -> None:
        self.per_second, self.burst = per_second, burst
        self._full_at: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def wait(self, key: Hashable, cost: float = 1) -> float:
        """Spend ``cost`` and return 0, or return the seconds until it can be spent."""
        with self._lock:
            now = time.monotonic()
            full_at = max(self._full_at.pop(key, now), now)
            after = full_at + cost / self.per_second
            wait = max(0.0, after - now - self.burst / self.per_second)
            self._full_at[key] = full_at if wait else after
            if len(self._full_at) > MAX_KEYS:
                del self._full_at[next(iter(self._full_at))]
            return wait

    def refund(self, key: Hashable) -> None:
        """For a limit on failures, which spends first so that attempts at once all count."""
        self.wait(key, -1)
