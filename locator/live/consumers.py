"""``/ws/sites/SLUG/``: the site's state whenever it changes, and its jobs' progress."""

import asyncio
from typing import Any
from urllib.parse import parse_qs, urlsplit

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import DatabaseError

from sites.models import Site
from sites.rest.authentication import bearer_digest, find_token

from .hub import Update, Watcher, hub
from .relay import request_views
from .state import describe, live_state

REVOKED = 4403
MAX_SOCKETS_A_USER = 1000


class SiteConsumer(AsyncWebsocketConsumer):
    """Refuses the handshake in the same way for a site that is absent and one that is foreign."""

    watcher: Watcher | None = None
    sender: asyncio.Task | None = None

    async def connect(self) -> None:
        try:
            admitted = await database_sync_to_async(self._admit)()
        except DatabaseError:
            admitted = None
        if admitted is None or _sockets_of(admitted[0].user_id) >= MAX_SOCKETS_A_USER:
            await self.close()
            return
        self.watcher, first = admitted
        await self.accept()
        hub.add(self.watcher)
        self.watcher.offer_state(first)
        self.sender = asyncio.create_task(self._send_latest(self.watcher))

    async def disconnect(self, code: int) -> None:
        if self.watcher and self.sender:
            hub.remove(self.watcher)
            self.sender.cancel()

    async def _send_latest(self, watcher: Watcher) -> None:
        try:
            while not watcher.revoked:
                if watcher.unsent:
                    await self.send(watcher.unsent.pop(next(iter(watcher.unsent))))
                else:
                    watcher.ready.clear()
                    await watcher.ready.wait()
            await self.close(REVOKED, "Access has ended.")
        except (OSError, RuntimeError):
            pass  # The client left in mid-send; its disconnect message is on the way.

    def _admit(self) -> tuple[Watcher, Update] | None:
        scope: dict[str, Any] = dict(self.scope)
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        token = session = None
        if digest := bearer_digest(headers.get("authorization", "")):
            token = find_token(digest)
            user = token.user if token else None
        elif scope["user"].is_authenticated and _is_our_page(headers):
            user = scope["user"]
            session = scope["session"].session_key, user.get_session_auth_hash()
        else:
            user = None
        slug = scope["url_route"]["kwargs"]["site"]
        site = Site.objects.visible_to(user).filter(slug=slug).first() if user else None
        if user is None or site is None:
            return None
        wants_view = parse_qs(scope["query_string"].decode("latin-1")).get("view") == ["1"]
        if wants_view:
            request_views([site.pk])
        watcher = Watcher(site.pk, user.pk, token.pk if token else None, session, wants_view)
        return watcher, Update.of(site.pk, describe(live_state(site)))


def _is_our_page(headers: dict[str, str]) -> bool:
    """A browser sends its cookie from any page, but names that page's origin, port and all."""
    origin = headers.get("origin")
    if origin is None or origin == settings.PUBLIC_URL:
        return True
    try:
        return urlsplit(origin).netloc == headers.get("host")
    except ValueError:
        return False


def _sockets_of(user_id: int) -> int:
    return sum(watcher.user_id == user_id for group in hub.watchers.values() for watcher in group)
