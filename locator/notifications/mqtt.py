"""One channel's connection to an MQTT broker: state out, arming commands in."""

import logging
import random
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
from django.db import connection
from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from locator.alarms import arming
from locator.models.notifications import Channel, Delivery
from sites import audit
from sites.rates import RateLimit

from . import discovery
from .failures import TIMEOUT, Failure, explain
from .guard import guarded
from .webhook import trusted

logger = logging.getLogger(__name__)

KEEPALIVE = 20  # Seconds. The broker sends the last will after one and a half of these.
CONNECT_WAIT = 3.0  # Seconds for which an event waits for a connection that is being made.
BIRTH_DELAY = 3.0  # The longest wait before answering Home Assistant's start.
LONGEST_PAUSE = 10  # Seconds between attempts to connect.
LOST = "The connection to the broker was lost"


class GuardedClient(Client):
    problem = ""
    broken = False

    def loop_forever(self, *args: Any, **kwargs: Any) -> MQTTErrorCode:
        try:
            return super().loop_forever(*args, **kwargs)
        except Exception:  # Such as a packet that makes no sense.
            self.problem = "The answer was not MQTT"
            time.sleep(LONGEST_PAUSE)
            self.broken = True
            return MQTTErrorCode.MQTT_ERR_PROTOCOL

    def reconnect(self) -> MQTTErrorCode:
        with guarded(TIMEOUT) as guard:
            try:
                return super().reconnect()
            except OSError as error:
                self.problem = explain(guard, error)
                raise


def place_of(channel: Channel) -> tuple[object, ...]:
    """Where the channel's retained messages are."""
    return channel.destination, discovery.base_topic(channel), discovery.config_topic(channel)


class Bridge:
    """Connects, and reconnects, in a thread of its own."""

    def __init__(self, channel: Channel) -> None:
        self.channel, self.url, self.place = channel, channel.url, place_of(channel)
        self._base, self._config_topic = (
            discovery.base_topic(channel),
            discovery.config_topic(channel),
        )
        self._birth_topic = f"{channel.discovery_prefix}/status"
        self._connected = threading.Event()
        self._commands = RateLimit(per_second=1, burst=20)
        self._resend_at: float | None = None
        self._values: dict[str, str] = {}
        self._device: dict[str, Any] = {}
        self._stored: dict[str, Any] = {}  # The components that the broker had from before.
        self._client = self._prepare(channel.url)
        self._client.loop_start()

    @property
    def problem(self) -> str:
        return self._client.problem

    def serves(self, channel: Channel) -> bool:
        return channel.enabled and channel.url == self.url and not self._client.broken

    def show(self, state: dict[str, Any]) -> None:
        """Publish what has changed in the site's state."""
        if not self._connected.is_set():
            return
        resend = self._resend_at is not None and self._resend_at <= time.monotonic()
        if resend:
            self._resend_at = None
        if self._config_topic:
            self._announce(self._config_topic, discovery.device(self.channel, state), resend)
        values = discovery.values(state) | {"availability": "online"}
        for topic, value in (dict.fromkeys(self._values, "") | values).items():
            if resend or self._values.get(topic) != value:
                self._retain(f"{self._base}/{topic}", value)
        self._values = values

    def send(self, channel: Channel, delivery: Delivery) -> str:
        if not self._connected.wait(CONNECT_WAIT):
            raise Failure(self.problem or "Not connected to the broker")
        sent = self._client.publish(f"{self._base}/events", orjson.dumps(delivery.payload), qos=1)
        if not _confirmed(sent, TIMEOUT):
            raise Failure("The broker did not confirm it")
        return "Published"

    def close(self, erase: bool) -> None:
        """Say that the site is unavailable or, with ``erase``, remove all that is retained."""
        if self._connected.is_set():
            if erase:
                for topic in [self._config_topic, *(f"{self._base}/{t}" for t in self._values)]:
                    if topic:
                        self._retain(topic, "")
            _confirmed(self._retain(f"{self._base}/availability", "" if erase else "offline"), 2)
        self._client.disconnect()
        self._client.loop_stop()

    def _prepare(self, url: str) -> GuardedClient:
        parts = urlsplit(url)
        client = GuardedClient(CallbackAPIVersion.VERSION2, f"dflweb{self.channel.uid.hex[:16]}")
        if parts.username:
            client.username_pw_set(
                unquote(parts.username), parts.password and unquote(parts.password)
            )
        if parts.scheme == "mqtts":
            client.tls_set_context(trusted())
        client.will_set(f"{self._base}/availability", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_PAUSE)
        client.max_queued_messages_set(1000)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_disconnect = self._on_disconnect
        port = parts.port or (8883 if parts.scheme == "mqtts" else 1883)
        client.connect_async(parts.hostname or "", port, KEEPALIVE)
        return client

    def _retain(self, topic: str, payload: str | bytes) -> MQTTMessageInfo:
        return self._client.publish(topic, payload, qos=1, retain=True)

    def _announce(self, topic: str, device: dict[str, Any], resend: bool) -> None:
        stored, self._stored = self._stored, {}
        known = stored | self._device.get("components", {})
        # Home Assistant drops a component that it is sent with nothing but its platform.
        dropped = {
            key: {"platform": component["platform"]}
            for key, component in known.items()
            if key not in device["components"]
        }
        if dropped:
            self._retain(
                topic, orjson.dumps(device | {"components": device["components"] | dropped})
            )
        if resend or dropped or device != self._device:
            self._retain(topic, orjson.dumps(device))
        self._device = device

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, __: Any) -> None:
        if reason.is_failure:
            self._client.problem = f"The broker refused the connection: {reason}"
            return
        topics = [f"{self._base}/alarm/set"]
        if self._config_topic:
            topics += [self._birth_topic, self._config_topic]
        client.subscribe([(topic, 1) for topic in topics])
        self._client.problem, self._resend_at = "", 0
        self._connected.set()

    def _on_disconnect(self, *_: Any) -> None:
        self._connected.clear()
        self._client.problem = self._client.problem or LOST

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        try:
            if message.topic == self._config_topic:
                if message.retain:
                    components = orjson.loads(message.payload)["components"].items()
                    self._stored = {key: {"platform": c["platform"]} for key, c in components}
            elif message.topic == self._birth_topic:
                if message.payload == b"online" and self._resend_at is None:
                    self._resend_at = time.monotonic() + random.uniform(0, BIRTH_DELAY)
            # A retained DISARM would come again with every reconnection.
            elif not message.retain and not self._commands.wait("command"):
                self._obey(bytes(message.payload).strip().upper())
        except Exception as error:  # It would end the connection's thread.
            logger.warning("MQTT channel %s: a message failed: %r", self.channel.pk, type(error))
        finally:
            connection.close()

    def _obey(self, command: bytes) -> None:
        # Read afresh, so that a permission taken away is gone at once.
        found = Channel.objects.filter(pk=self.channel.pk, enabled=True, url=self.url)
        if (channel := found.select_related("site").first()) is None:
            return
        actor = f"MQTT ({channel.name})"
        if command == b"ARM_AWAY":
            arming.arm(channel.site, actor=actor)
        elif command == b"DISARM" and channel.allow_disarm:
            arming.disarm(channel.site, actor=actor)
        elif command == b"DISARM":
            audit.record(channel.site, actor, "site.disarm_refused", "the channel may not disarm")


def _confirmed(sent: MQTTMessageInfo, seconds: float) -> bool:
    with suppress(RuntimeError, ValueError):  # Not connected; the queue is full.
        sent.wait_for_publish(seconds)
        return sent.is_published()
    return False
