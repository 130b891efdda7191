"""Emptying the outbox, with a thread for each channel so that a slow receiver delays only itself.

A worker holds a channel by a short lease that it keeps renewing: while it sends, and for as long
as it is connected to an MQTT broker. When it dies, another takes over within seconds.
"""

import logging
import threading
import time
from uuid import uuid4

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Q

from locator.live.state import describe_site
from locator.models.notifications import Channel

from . import attempts, chat, webhook
from .mqtt import Bridge, place_of

logger = logging.getLogger(__name__)

LEASE = 8.0  # Seconds.
BUSY_PERIOD, IDLE_PERIOD = 0.5, 2.0  # Between rounds, with and without MQTT channels.
MAX_SENDERS = 200
SENDERS: dict[str, attempts.Send] = {
    Channel.Kind.WEBHOOK: webhook.send,
    Channel.Kind.APPRISE: chat.send,
}


class Courier:
    """One in each worker process. Once started, it goes on even while the broker is down."""

    def __init__(self) -> None:
        self._name = uuid4().hex
        self._senders: dict[int, threading.Thread] = {}
        self._bridges: dict[int, Bridge] = {}
        self._renewed = 0.0
        self._nudged, self._stopping = threading.Event(), threading.Event()
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="courier", daemon=True)

    def nudge(self) -> None:
        """Look at the outbox now."""
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()
        self._nudged.set()

    def stop(self) -> None:
        self._stopping.set()
        self.nudge()
        self._thread.join()
        for sender in self._senders.values():
            sender.join()
        for bridge in self._bridges.values():
            bridge.close(erase=False)

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._nudged.clear()
            try:
                self._round()
            except (DatabaseError, InterfaceError) as error:
                logger.warning("the database does not answer: %s", error)
                connection.close()
                if time.time() - self._renewed > LEASE:  # What the brokers show has gone stale.
                    for pk in list(self._bridges):
                        self._close(pk, erase=False)
            except Exception:
                logger.exception("a round of deliveries failed")
            self._nudged.wait(BUSY_PERIOD if self._bridges else IDLE_PERIOD)
        connection.close()

    def _round(self) -> None:
        now = time.time()
        self._senders = {pk: thread for pk, thread in self._senders.items() if thread.is_alive()}
        if now - self._renewed > LEASE / 4 and (held := [*self._senders, *self._bridges]):
            Channel.objects.filter(pk__in=held, holder=self._name).update(sending_until=now + LEASE)
            self._renewed = now
        self._tend_bridges(now)
        waiting = attempts.due().order_by().values_list("channel", "channel__kind").distinct()
        for pk, kind in waiting:
            if pk in self._senders or len(self._senders) >= MAX_SENDERS:
                continue
            if pk in self._bridges:
                self._start_sender(pk, self._bridges[pk].send)
            elif kind in SENDERS and self._claim(pk, now):
                self._start_sender(pk, SENDERS[kind])

    def _claim(self, pk: int, now: float) -> bool:
        free = Channel.objects.filter(Q(sending_until__lt=now) | Q(holder=self._name), pk=pk)
        return free.exists() and bool(free.update(holder=self._name, sending_until=now + LEASE))

    def _start_sender(self, pk: int, send: attempts.Send) -> None:
        self._senders[pk] = threading.Thread(target=self._empty, args=(pk, send), daemon=True)
        self._senders[pk].start()

    def _empty(self, pk: int, send: attempts.Send) -> None:
        """Send what is due to one channel, the oldest first."""
        try:
            while not self._stopping.is_set():
                mine = attempts.due().filter(channel=pk, channel__holder=self._name)
                if (delivery := mine.select_related("channel").first()) is None:
                    break
                attempts.attempt(delivery, send)
            if pk not in self._bridges:
                Channel.objects.filter(pk=pk, holder=self._name).update(sending_until=0, holder="")
        except (DatabaseError, InterfaceError) as error:
            logger.warning("the database does not answer: %s", error)
        finally:
            connection.close()

    def _tend_bridges(self, now: float) -> None:
        """Connect to the brokers that no other worker has, and publish their sites' states."""
        channels = Channel.objects.filter(kind=Channel.Kind.MQTT).select_related("site__live")
        by_pk = {channel.pk: channel for channel in channels}
        for pk in list(self._bridges):
            self._close_if_stale(pk, by_pk.get(pk))
        for pk, channel in by_pk.items():
            free = channel.sending_until < now or channel.holder == self._name
            if pk not in self._bridges and channel.enabled and free and self._claim(pk, now):
                self._bridges[pk] = Bridge(channel)
            if bridge := self._bridges.get(pk):
                bridge.channel = channel
                bridge.show(describe_site(channel.site))
                if (problem := bridge.problem) != channel.problem:
                    Channel.objects.filter(pk=pk).update(problem=problem)
                    if not problem:
                        attempts.hurry(channel)

    def _close_if_stale(self, pk: int, channel: Channel | None) -> None:
        bridge = self._bridges[pk]
        moved = channel is None or place_of(channel) != bridge.place
        if moved or not (channel and bridge.serves(channel) and channel.holder == self._name):
            self._close(pk, erase=moved)

    def _close(self, pk: int, erase: bool) -> None:
        """In a thread, since it may wait for a broker that does not answer."""
        closing = threading.Thread(target=self._bridges.pop(pk).close, args=(erase,), daemon=True)
        closing.start()
        closing.join(BUSY_PERIOD)
