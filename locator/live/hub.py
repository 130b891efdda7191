"""Getting each site's newest state to the sockets that watch it, in every web process.

Nothing queues: a socket holds the latest message of each kind, so a slow browser skips ahead and
holds nobody up.
"""

import asyncio
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from uuid import uuid4

import orjson
from django.conf import settings
from django.utils.crypto import salted_hmac
from redis import RedisError
from redis.asyncio import Redis

from sites.rest.json import dumps

logger = logging.getLogger(__name__)


@cache
def topic() -> str:
    """Redis shares topics among its databases, which different installations may be using."""
    installation = salted_hmac("states", str(settings.DATABASES["default"]["NAME"]))
    return f"dflweb:states:{installation.hexdigest()[:16]}"


class Update(NamedTuple):
    """A site's state as JSON, without and with the pictures, and its place among the site's."""

    site_id: int
    frames: int
    revision: int
    status: str
    text: str
    text_with_view: str

    @classmethod
    def of(cls, site_id: int, state: dict[str, Any], view: dict | None = None) -> "Update":
        with_view = dumps(state | {"view": view}).decode() if view else ""
        order = state["frames"], state["revision"], state["status"]
        return cls(site_id, *order, dumps(state).decode(), with_view)


@dataclass(eq=False)
class Watcher:
    """One socket: who opened it, and what it has yet to be sent."""

    site_id: int
    user_id: int
    token_id: int | None
    session: tuple[str, str] | None  # Its key, and the hash that a new password changes.
    wants_view: bool
    revoked: bool = False
    unsent: dict[str, str] = field(default_factory=dict)
    ready: asyncio.Event = field(default_factory=asyncio.Event)
    shown: Update | None = None

    def offer(self, kind: str, text: str) -> None:
        self.unsent[kind] = text
        self.ready.set()

    def offer_state(self, update: Update) -> None:
        """States come by several routes; only one that is newer than the last goes on."""
        if (shown := self.shown) is not None:
            new, old = (update.frames, update.revision), (shown.frames, shown.revision)
            if new < old or (new == old and update.status == shown.status):
                return
        self.shown = update
        self.offer("state", (self.wants_view and update.text_with_view) or update.text)

    def revoke(self) -> None:
        self.revoked = True
        self.ready.set()


class Hub:
    def __init__(self) -> None:
        self.watchers: defaultdict[int, set[Watcher]] = defaultdict(set)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._id = uuid4().bytes
        self._for_others: dict[int, Update] = {}
        self._has_news = asyncio.Event()

    def add(self, watcher: Watcher) -> None:
        self._loop = asyncio.get_running_loop()
        self.watchers[watcher.site_id].add(watcher)

    def remove(self, watcher: Watcher) -> None:
        self.watchers[watcher.site_id].discard(watcher)
        if not self.watchers[watcher.site_id]:
            del self.watchers[watcher.site_id]

    def deliver(self, updates: list[Update]) -> None:
        """To this process's sockets."""
        for update in updates:
            for watcher in self.watchers.get(update.site_id, ()):
                watcher.offer_state(update)

    def publish(self, updates: list[Update]) -> None:
        """To every process's sockets. Any thread may call this."""
        if updates and self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._publish, updates)

    def _publish(self, updates: list[Update]) -> None:
        self.deliver(updates)
        if settings.REDIS_URL:
            self._for_others.update((update.site_id, update) for update in updates)
            self._has_news.set()

    async def exchange(self) -> None:
        """Trade states with the other web processes through Redis, for ever."""
        self._loop = asyncio.get_running_loop()
        while True:
            try:
                client = Redis.from_url(settings.REDIS_URL, health_check_interval=10)
                async with client, asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._tell(client))
                    tasks.create_task(self._listen(client))
            except* (RedisError, OSError) as errors:
                logger.warning("no Redis, so maps may lag by a second: %s", errors.exceptions[0])
            await asyncio.sleep(2)

    async def _tell(self, client: Redis) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            updates, self._for_others = self._for_others, {}
            await client.publish(topic(), self._id + orjson.dumps([*map(tuple, updates.values())]))

    async def _listen(self, client: Redis) -> None:
        async with client.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(topic())
            while True:
                message = await subscription.get_message(timeout=3)
                if message and self.watchers and not message["data"].startswith(self._id):
                    rows = orjson.loads(message["data"][len(self._id) :])
                    self.deliver([Update(*row) for row in rows])


hub = Hub()
