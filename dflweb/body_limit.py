"""Refuses an oversized request before it is read. Django would first spool all of it to disk."""

from collections.abc import Mapping
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import InterfaceError, OperationalError
from django.http import parse_cookie

from ingest.intake.asgi import Application, Receive, Scope, Send, respond
from ingest.intake.delivery import Refusal
from ingest.models import Gateway
from sites.rest.authentication import bearer_digest, find_token
from sites.rest.errors import STORAGE_DOWN


class BodyLimit:
    def __init__(self, inner: Application) -> None:
        self.inner = inner

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        allowed, received = settings.MAX_ANONYMOUS_BYTES, 0

        async def counting_receive() -> Mapping[str, Any]:
            nonlocal allowed, received
            message = await receive()
            received += len(message.get("body", b""))
            if received > allowed:
                allowed = await _allowance(headers, received)
            return message

        try:
            if (declared := int(headers.get(b"content-length", 0))) > allowed:
                allowed = await _allowance(headers, declared)
            await self.inner(scope, counting_receive, send)
        except Refusal as refusal:
            await respond(send, refusal.status, {"detail": refusal.detail}, refusal.headers)


async def _allowance(headers: dict[bytes, bytes], size: int) -> int:
    """The limit for a body that is larger than a stranger may send, unless it is refused."""
    is_upload = headers.get(b"content-type", b"").startswith(b"multipart/form-data")
    limit = settings.MAX_UPLOAD_BYTES if is_upload else settings.MAX_BODY_BYTES
    if size > limit:
        raise Refusal(413, f"The body is over {limit // 2**20} MiB.")
    try:
        known = await database_sync_to_async(_is_known, thread_sensitive=False)(headers, is_upload)
    except (OperationalError, InterfaceError):
        raise Refusal(503, STORAGE_DOWN, 1) from None
    if not known:
        raise Refusal(401, "Sign in, or give a valid token, to send this much.")
    return limit


def _is_known(headers: dict[bytes, bytes], is_upload: bool) -> bool:
    if digest := bearer_digest(headers.get(b"authorization", b"").decode("latin-1")):
        gateways = Gateway.objects.filter(digest=digest)
        return (not is_upload and gateways.exists()) or find_token(digest) is not None
    cookies = parse_cookie(headers.get(b"cookie", b"").decode("latin-1"))
    key = cookies.get(settings.SESSION_COOKIE_NAME, "")
    return key.isalnum() and SESSION_KEY in SessionStore(key)
