"""A web process's own figures: its requests, sockets and memory, and sharing them with the others.

A scrape reaches one web process of several. Each therefore leaves its figures in Redis, and the
one that is asked answers for all, with a ``process`` label.
"""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from django.conf import settings
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import generate_latest
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from ingest.intake.asgi import PATH as FRAMES_PATH
from ingest.intake.asgi import Application, Receive, Scope, Send
from ingest.intake.writer import writer
from locator.live.hub import hub

logger = logging.getLogger("dflweb.requests")
NAME = f"{socket.gethostname()}:{os.getpid()}"
KEY = "dflweb:metrics:"
SHARE_EVERY, FORGET_AFTER = 5, 15  # Seconds.

registry = CollectorRegistry()
ProcessCollector(registry=registry)
answers = Counter("dflweb_requests", "HTTP requests.", ["kind", "status"], registry=registry)
durations = Histogram(
    "dflweb_request_seconds",
    "Time until the answer began.",
    ["kind"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=registry,
)
Gauge("dflweb_sockets", "Open WebSockets.", registry=registry).set_function(
    lambda: sum(map(len, list(hub.watchers.values())))
)
Gauge("dflweb_batches_waiting", "Batches not yet stored.", registry=registry).set_function(
    writer.backlog
)


class Measured:
    """Counts, times and logs HTTP requests."""

    def __init__(self, inner: Application) -> None:
        self.inner = inner

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def noting_send(message: Mapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                _note(scope, message["status"], time.perf_counter() - began)
            await send(message)

        await self.inner(scope, receive, noting_send)


def _note(scope: Scope, status: int, seconds: float) -> None:
    path = scope["path"]
    kind = "frames" if path == FRAMES_PATH else "api" if path.startswith("/api/") else "pages"
    answers.labels(kind, status).inc()
    durations.labels(kind).observe(seconds)
    routine = status == 200 and path in (FRAMES_PATH, "/healthz", "/metrics")
    if logger.isEnabledFor(level := logging.DEBUG if routine else logging.INFO):
        client = scope["client"][0] if scope.get("client") else None
        fields = {"status": status, "ms": round(seconds * 1000), "client": client}
        logger.log(level, "%s %s", scope["method"], path, extra={"fields": fields})


@cache
def _redis() -> Redis:
    patience: dict[str, Any] = {"socket_timeout": 2, "retry": Retry(NoBackoff(), 1)}
    return Redis.from_url(settings.REDIS_URL, decode_responses=True, **patience)


def own_figures() -> str:
    return generate_latest(registry).decode()


async def share() -> None:
    with suppress(RedisError):  # The scrape shows that Redis is down.
        await asyncio.to_thread(lambda: _redis().set(KEY + NAME, own_figures(), ex=FORGET_AFTER))


def shared_figures() -> dict[str, str] | None:
    """Each web process's latest figures by its name; None if Redis does not answer."""
    try:
        keys = list(_redis().scan_iter(f"{KEY}*", count=1000))
        texts: Any = _redis().mget(keys) if keys else []
    except RedisError:
        return None
    return {key.removeprefix(KEY): text for key, text in zip(keys, texts, strict=True) if text}
