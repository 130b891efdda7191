"""Putting an event in the outbox, in the transaction that makes it true."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from locator.jobs.queue import wake
from locator.models.notifications import Channel, Delivery
from sites.models import Site

DELIVER = "locator.notifications.tasks.deliver_due"


@dataclass(frozen=True, slots=True)
class Message:
    """``title`` and ``text`` are for people, ``data`` for programs; ``time`` is Unix seconds."""

    event: str
    time: float
    title: str
    text: str
    data: dict[str, Any]
    simulated: bool


def announce(site: Site, message: Message, topics: Collection[str]) -> None:
    """Queue a message for each of the site's channels that wants all of these topics."""
    channels = site.channels.filter(enabled=True).only("site", "topics")
    enqueue([channel for channel in channels if set(topics) <= set(channel.topics)], message)


def enqueue(channels: Iterable[Channel], message: Message) -> list[Delivery]:
    # One line, since it becomes a mail's subject.
    title = "[Simulated] " * message.simulated + " ".join(message.title.split())
    payload = {
        "type": message.event,
        "timestamp": datetime.fromtimestamp(message.time, UTC).isoformat(),
        "data": {**message.data, "simulated": message.simulated, "title": title},
    }
    deliveries = Delivery.objects.bulk_create(
        Delivery(
            site_id=channel.site_id,
            channel=channel,
            event=message.event,
            title=title[:300],
            text="Simulated data.\n" * message.simulated + message.text,
            payload=payload,
        )
        for channel in channels
    )
    if deliveries:
        wake(DELIVER)
    return deliveries
