from django.db import models

from .site import SiteOwned


class Zone(SiteOwned):
    """A polygon on the floor. A site with no alarm zone is guarded as a whole."""

    class Kind(models.TextChoices):
        ALARM = "alarm", "Raise the alarm"
        OCCUPANCY = "occupancy", "Only report occupancy"
        IGNORE = "ignore", "Ignore people here"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ALARM)
    polygon = models.JSONField(help_text="[[x, y]] in metres.")
    dwell = models.FloatField(default=0.5, help_text="Seconds inside before somebody counts.")

    class Meta:
        default_related_name = "zones"
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="zone_name")]

    def __str__(self) -> str:
        return self.name
