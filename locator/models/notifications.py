"""Where a site's events go, and the outbox that takes them there."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from sites.models import SiteOwned


class Topic(models.TextChoices):
    """What a channel can be told of."""

    INTRUSION = "intrusion", "Intrusions"
    TAMPER = "tamper", "Tampering"
    FAULT = "fault", "Faults"
    UPDATES = "updates", "Their end, acknowledgement and closing"
    ARMING = "arming", "Arming and disarming"


def default_topics() -> list[str]:
    return [Topic.INTRUSION.value, Topic.TAMPER.value, Topic.FAULT.value]


class Channel(SiteOwned):
    """A receiver. ``url`` and ``secret`` hold credentials, and are never shown or logged."""

    class Kind(models.TextChoices):
        WEBHOOK = "webhook"
        APPRISE = "apprise", "Email or chat"
        MQTT = "mqtt", "MQTT"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    enabled = models.BooleanField(default=True)
    topics = models.JSONField(default=default_topics)
    url = models.TextField()
    destination = models.CharField(max_length=300, help_text="What may be shown of the URL.")
    secret = models.CharField(max_length=100, blank=True, help_text="Signs webhooks.")
    base_topic = models.CharField(max_length=100, blank=True, help_text="MQTT: of all topics.")
    discovery_prefix = models.CharField(
        max_length=100, blank=True, default="homeassistant", help_text="MQTT: empty for none."
    )
    allow_disarm = models.BooleanField(
        default=False, help_text="MQTT: whoever can publish to the broker can disarm the site."
    )
    uid = models.UUIDField(default=uuid4, editable=False)
    problem = models.CharField(max_length=300, blank=True, help_text="Why it last failed, if so.")
    sending_until = models.FloatField(default=0, help_text="A worker is sending to it.")
    holder = models.CharField(max_length=32, blank=True, help_text="The worker with the lease.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_related_name = "channels"
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name


class Delivery(SiteOwned):
    """One event for one channel. It is written with the event, and stays as the log."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    channel = models.ForeignKey(Channel, models.CASCADE)
    uid = models.UUIDField(default=uuid4, editable=False, help_text="The same in every attempt.")
    event = models.CharField(max_length=30)
    title = models.CharField(max_length=300)
    text = models.TextField()
    payload = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    due = models.DateTimeField(default=timezone.now, help_text="Of the next attempt.")
    outcome = models.CharField(max_length=300, blank=True, help_text="Of the last attempt.")
    created = models.DateTimeField(auto_now_add=True)
    attempted = models.DateTimeField(null=True)

    class Meta:
        default_related_name = "deliveries"
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["due"], name="delivery_due", condition=models.Q(state="pending")),
        ]

    def __str__(self) -> str:
        return f"{self.event} to {self.channel}"
