"""``Authorization: Bearer TOKEN``."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from sites.models import ApiToken
from sites.models.secret import digest_of

LAST_USED_STEP = timedelta(minutes=5)


def bearer_digest(header: str) -> str | None:
    """The digest of the token in an Authorization header, if it holds one."""
    scheme, _, token = header.partition(" ")
    return digest_of(token.strip()) if scheme.lower() == "bearer" else None


def find_token(digest: str) -> ApiToken | None:
    tokens = ApiToken.objects.filter(digest=digest, user__is_active=True)
    token = tokens.select_related("user").first()
    now = timezone.now()
    if token and (token.last_used is None or now - token.last_used > LAST_USED_STEP):
        ApiToken.objects.filter(pk=token.pk).update(last_used=now)
    return token


class BearerAuthentication(BaseAuthentication):
    scheme_name = ""

    def identify(self, digest: str) -> tuple[Any, Any] | None:
        """``request.user`` and ``request.auth`` for a token's digest."""
        raise NotImplementedError

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        digest = bearer_digest(request.headers.get("Authorization", ""))
        if digest is None:
            return None
        if identity := self.identify(digest):
            return identity
        raise AuthenticationFailed("The token is unknown, revoked or of another kind.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenAuthentication(BearerAuthentication):
    scheme_name = "apiToken"

    def identify(self, digest: str) -> tuple[Any, Any] | None:
        token = find_token(digest)
        return (token.user, token) if token else None


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    match_subclasses = True

    def __init__(self, target: BearerAuthentication) -> None:
        super().__init__(target)
        self.name = target.scheme_name

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
