from django.db import models

from sites.models import SiteOwned
from sites.models.secret import SecretHolder


class Gateway(SiteOwned, SecretHolder):
    """A source of frames. Its token can post to its own site and do nothing else."""

    token_prefix = "dflg_"

    name = models.CharField(max_length=100)
    simulated = models.BooleanField(
        default=False, editable=False, help_text="Fed by the server's own simulator."
    )
    created = models.DateTimeField(auto_now_add=True)
    heartbeat = models.JSONField(null=True, editable=False)
    heartbeat_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        default_related_name = "gateways"
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name


class Stream(models.Model):
    """Which frames of one of a gateway's numbered streams have arrived."""

    key = models.UUIDField(primary_key=True, help_text="From the gateway's and the stream's ids.")
    gateway = models.ForeignKey(Gateway, models.CASCADE, related_name="streams")
    received = models.JSONField(default=list, help_text="Sorted [first, past the last] ranges.")
    updated = models.FloatField(default=0, help_text="Unix seconds.")

    def __str__(self) -> str:
        return str(self.key)
