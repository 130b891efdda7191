from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from sites.rates import RateLimit

_limit = RateLimit(settings.API_REQUESTS_PER_SECOND, burst=10 * settings.API_REQUESTS_PER_SECOND)


class UserThrottle(BaseThrottle):
    """Limits each user, and each address that has not signed in."""

    def allow_request(self, request: Request, view: object) -> bool:
        self._wait = _limit.wait(request.user.pk or request.META.get("REMOTE_ADDR"))
        return not self._wait

    def wait(self) -> float:
        return self._wait
