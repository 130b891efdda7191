from typing import Any

from django.db import models
from django.dispatch import receiver

from sites.models import Site, SiteOwned, Zone
from sites.zones.signals import zones_changed

from .dictionary import Dictionary


class LiveState(models.Model):
    """Where a site's pipeline stands. It commits with each batch of frames.

    Change it only under ``Site.lock``. Times are Unix seconds.
    """

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="live")
    dictionary = models.ForeignKey(Dictionary, models.SET_NULL, null=True, related_name="+")
    previous_dictionary = models.ForeignKey(
        Dictionary, models.SET_NULL, null=True, related_name="+"
    )
    frames = models.BigIntegerField(default=0, help_text="Accepted from gateways, ever.")
    run = models.BigIntegerField(default=0, help_text="Rises when the pipeline starts afresh.")
    checkpointed = models.BigIntegerField(default=0, help_text="`frames` at the last checkpoint.")
    replaying = models.BooleanField(default=False, help_text="On a replayed file's own clock.")
    time = models.FloatField(null=True, help_text="Of the newest frame.")
    interval = models.FloatField(default=0, help_text="The longest recent wait for a frame.")
    latest = models.JSONField(default=dict, help_text="What the newest frame showed.")
    rules = models.JSONField(default=dict, help_text="The alarm rules' memory.")
    alarm = models.JSONField(default=dict, help_text="What the alarm rules add to the state.")
    viewed_until = models.FloatField(default=0, help_text="Somebody wants heat and link pictures.")

    def __str__(self) -> str:
        return f"live state of {self.site}"


def describe_zone(zone: Zone, people: int | None) -> dict[str, Any]:
    return {"id": zone.pk, "name": zone.name, "kind": zone.kind, "people": people}


@receiver(zones_changed)
def _list_zones(site: Site, **_: Any) -> None:
    """The rules list them with each frame, but none may come."""
    live = LiveState.objects.get_or_create(site=site)[0]
    people = {zone["id"]: zone["people"] for zone in live.alarm.get("zones", ())}
    live.alarm["zones"] = [describe_zone(zone, people.get(zone.pk)) for zone in site.zones.all()]
    live.save(update_fields=["alarm"])


class Checkpoint(SiteOwned):
    """A pipeline's saved state. The live one is brought up to date from the blocks after it."""

    late = models.BooleanField(help_text="The pipeline that takes frames which came out of order.")
    run = models.BigIntegerField()
    state = models.BinaryField()

    class Meta:
        default_related_name = "checkpoints"
        constraints = [models.UniqueConstraint(fields=["site", "late"], name="one_checkpoint")]

    def __str__(self) -> str:
        return f"checkpoint of {self.site}"
