"""What every web process does between requests. None of it needs Celery or Redis."""

import asyncio
import gc
import logging
import time
from collections.abc import Awaitable, Callable

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.urls import get_resolver

from ingest.demo import feed
from ingest.intake.asgi import Receive, Scope, Send
from locator.alarms.watch import tick
from locator.live import relay
from locator.live.hub import hub

from .ops import traffic

logger = logging.getLogger(__name__)


async def lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    _ = get_resolver().url_patterns  # Import every view now, not during the first request.
    gc.freeze()  # A full collection of all that is loaded would stall frames for 100 ms.
    chores = [
        every(relay.PERIOD, relay.Relay()),
        every(feed.PERIOD, feed.Feed()),
        every(1.0, database_sync_to_async(lambda: tick(time.time()), thread_sensitive=False)),
    ]
    if settings.REDIS_URL:
        chores += [hub.exchange(), every(traffic.SHARE_EVERY, traffic.share)]
    tasks = [asyncio.create_task(chore) for chore in chores]
    await send({"type": "lifespan.startup.complete"})
    await receive()
    for task in tasks:
        task.cancel()
    await send({"type": "lifespan.shutdown.complete"})


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    """Do a chore at each multiple of ``seconds``, whatever became of it the last time."""
    while True:
        await asyncio.sleep(seconds - time.time() % seconds + 0.002)
        try:
            await chore()
        except (OperationalError, InterfaceError) as error:
            logger.warning("the database does not answer: %s", error)
            await asyncio.sleep(1)
        except Exception:
            logger.exception("a background chore failed")
            await asyncio.sleep(1)
