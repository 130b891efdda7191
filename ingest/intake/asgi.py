"""The binary frame endpoint, straight on ASGI.

A request through Django and DRF costs more than locating the frame that it carries, and a hundred
sites post five hundred a second.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from channels.db import database_sync_to_async
from django.db import DatabaseError, InterfaceError

from ingest.formats.batch import CONTENT_TYPE, Batch
from ingest.models import Gateway
from locator.engine.errors import InputError
from sites.rest.authentication import bearer_digest
from sites.rest.errors import STORAGE_DOWN
from sites.rest.json import dumps

from .api import describe_receipt
from .delivery import Refusal, Sender, revoked
from .writer import writer

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

PATH = "/api/v1/gateway/frames/"


class BinaryFrames:
    """Answers binary batches, and hands every other request to ``inner``."""

    def __init__(self, inner: Application) -> None:
        self.inner = inner
        # Only says whose a token is. The transaction that stores a batch checks that it still is.
        self._senders: dict[str, Sender] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"]) if scope["path"] == PATH else {}
        if scope["method"] != "POST" or headers.get(b"content-type") != CONTENT_TYPE.encode():
            return await self.inner(scope, receive, send)
        digest = bearer_digest(headers.get(b"authorization", b"").decode("latin-1")) or ""
        try:
            sender = self._senders.get(digest) or await self._look_up(digest)
            batch = Batch.from_bytes(await _body(receive))
            receipt = await asyncio.wrap_future(writer.submit(sender, batch))
        except InputError as error:
            await respond(send, 400, {"detail": str(error)})
        except Refusal as refusal:
            if refusal.status == 401:
                self._senders.pop(digest, None)
            await respond(send, refusal.status, {"detail": refusal.detail}, refusal.headers)
        else:
            await respond(send, 200, describe_receipt(receipt))

    async def _look_up(self, digest: str) -> Sender:
        found = Gateway.objects.filter(digest=digest).values_list("pk", "site_id", "digest")
        try:
            row = await database_sync_to_async(found.first, thread_sensitive=False)()
        except (DatabaseError, InterfaceError):
            raise Refusal(503, STORAGE_DOWN, 1) from None
        if row is None:
            raise revoked()
        return self._senders.setdefault(digest, Sender(*row))


async def _body(receive: Receive) -> bytes:
    chunks = []
    while True:
        message = await receive()
        chunks.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(chunks)


async def respond(
    send: Send, status: int, content: object, headers: Mapping[str, str] | None = None
) -> None:
    body = dumps(content)
    fields = {"Content-Type": "application/json", "Content-Length": str(len(body))}
    pairs = [(k.lower().encode(), v.encode()) for k, v in (fields | dict(headers or {})).items()]
    await send({"type": "http.response.start", "status": status, "headers": pairs})
    await send({"type": "http.response.body", "body": body})
