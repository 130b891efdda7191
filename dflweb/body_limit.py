"""Refuses an oversized request before it is read. Django would first spool all of it to disk."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from ingest.intake.asgi import Application, Receive, Scope, Send, respond


class TooLarge(Exception):
    pass


class BodyLimit:
    def __init__(self, inner: Application) -> None:
        self.inner = inner

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        is_upload = headers.get(b"content-type", b"").startswith(b"multipart/form-data")
        limit = settings.MAX_UPLOAD_BYTES if is_upload else settings.MAX_BODY_BYTES
        received = 0

        async def counting_receive() -> Mapping[str, Any]:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise TooLarge
            return message

        try:
            if int(headers.get(b"content-length", 0)) > limit:
                raise TooLarge
            await self.inner(scope, counting_receive, send)
        except TooLarge:
            await respond(send, 413, {"detail": f"The body is over {limit // 2**20} MiB."})
