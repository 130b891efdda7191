"""Adding, changing, testing and deleting a site's channels."""

import re
import time
from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from locator.jobs.queue import wake
from locator.models.notifications import Channel, Delivery
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Site

from . import attempts, chat, webhook
from .addresses import check_broker
from .outbox import DELIVER, Message, enqueue

MAX_CHANNELS = 20
MAX_URL = 2000
TOPIC_PATTERN = r"^[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*$"
URL_CHECKS: dict[str, Callable[[str], str]] = {
    Channel.Kind.WEBHOOK: webhook.check,
    Channel.Kind.APPRISE: chat.check,
    Channel.Kind.MQTT: check_broker,
}


def create_channel(site: Site, *, actor: Actor, kind: str, url: str, **fields: Any) -> Channel:
    """A webhook's ``secret`` is for the caller to show once."""
    channel = Channel(site=site, kind=kind)
    if kind == Channel.Kind.WEBHOOK:
        channel.secret = webhook.new_secret()
    _apply(channel, {"url": url, **fields})
    with transaction.atomic():
        site.lock()
        if site.channels.count() >= MAX_CHANNELS:
            raise Conflict(f"a site can have at most {MAX_CHANNELS} channels")
        channel.save()
        audit.record(site, actor, "channel.created", f"{channel.name} ({channel.destination})")
        wake(DELIVER)
    return channel


def update_channel(channel: Channel, *, actor: Actor, **fields: Any) -> Channel:
    changed = {name: value for name, value in fields.items() if getattr(channel, name) != value}
    _apply(channel, changed)
    with transaction.atomic():
        derived = ["destination", "problem"] if "url" in changed else []
        channel.save(update_fields=[*changed, *derived])
        if not channel.enabled:
            attempts.abandon(channel)
        elif "url" in changed:
            attempts.hurry(channel)
        if changed:
            detail = f"{channel.name}: {', '.join(changed)}"
            audit.record(channel.site, actor, "channel.changed", detail)
        wake(DELIVER)
    return channel


@transaction.atomic
def rotate_secret(channel: Channel, *, actor: Actor) -> Channel:
    if channel.kind != Channel.Kind.WEBHOOK:
        raise Conflict("only a webhook has a signing secret")
    channel.secret = webhook.new_secret()
    channel.save(update_fields=["secret"])
    audit.record(channel.site, actor, "channel.secret_rotated", channel.name)
    return channel


@transaction.atomic
def delete_channel(channel: Channel, *, actor: Actor) -> None:
    channel.site.lock()  # So that no incident is being queued for it.
    audit.record(channel.site, actor, "channel.deleted", channel.name)
    channel.delete()


@transaction.atomic
def send_test(channel: Channel, *, actor: Actor) -> Delivery:
    """Queue a message that is tried once. While one waits, that is the one returned."""
    _require_enabled(channel)
    site = channel.site
    waiting = channel.deliveries.filter(event=attempts.TEST, state=Delivery.State.PENDING).first()
    if waiting:
        return waiting
    title, text = f"Test from {site.name}", f"{actor} is testing the channel {channel.name}."
    message = Message(attempts.TEST, time.time(), title, text, {"site": site.slug}, site.simulated)
    audit.record(site, actor, "channel.tested", channel.name)
    return enqueue([channel], message)[0]


@transaction.atomic
def retry(delivery: Delivery, *, actor: Actor) -> Delivery:
    """Send it again now, with the same id."""
    _require_enabled(delivery.channel)
    delivery.state, delivery.due = Delivery.State.PENDING, timezone.now()
    delivery.save(update_fields=["state", "due"])
    audit.record(delivery.site, actor, "delivery.retried", delivery)
    wake(DELIVER)
    return delivery


def _require_enabled(channel: Channel) -> None:
    if not channel.enabled:
        raise Conflict(f"the channel {channel.name} is switched off")


def _apply(channel: Channel, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        setattr(channel, name, value)
    if "url" in fields:
        channel.destination, channel.problem = URL_CHECKS[channel.kind](channel.url)[:300], ""
    for name in ("base_topic", "discovery_prefix"):
        if (topic := getattr(channel, name)) and not re.fullmatch(TOPIC_PATTERN, topic):
            raise ValidationError({name: "Use letters, digits, _ . and -, with / between levels."})
