"""Which part of the server takes an HTTP request, a socket, and the process's start and stop."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path, re_path

from ingest.intake.asgi import BinaryFrames
from locator.live.consumers import SiteConsumer

from .background import lifespan
from .body_limit import BodyLimit
from .ops.traffic import Measured


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


SOCKETS = [path("ws/sites/<slug:site>/", SiteConsumer.as_asgi())]


def build_application(django_application: Any) -> ProtocolTypeRouter:
    sockets = URLRouter([*SOCKETS, re_path("", NoSuchSocket.as_asgi())])
    return ProtocolTypeRouter(
        {
            "http": Measured(BodyLimit(BinaryFrames(django_application))),
            "websocket": AuthMiddlewareStack(sockets),
            "lifespan": lifespan,
        }
    )
