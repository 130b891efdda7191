"""Drawing, changing and deleting zones. The rules follow from the next frame on."""

from typing import Any

from django.db import transaction

from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Site, Zone
from sites.rest.input import cleaned

from .serializers import ZoneSerializer
from .signals import zones_changed

MAX_ZONES = 200


@transaction.atomic
def create_zone(site: Site, *, actor: Actor, **fields: Any) -> Zone:
    """``fields`` are ``name`` and ``polygon``, and perhaps ``kind`` and ``dwell``."""
    site.lock()
    if site.zones.count() >= MAX_ZONES:
        raise Conflict(f"a site can have at most {MAX_ZONES} zones")
    zone = _save(Zone(site=site), fields)
    audit.record(site, actor, "zone.created", f"{zone.name} ({zone.kind})")
    return zone


@transaction.atomic
def update_zone(zone: Zone, *, actor: Actor, **fields: Any) -> Zone:
    zone.site.lock()
    try:
        zone.refresh_from_db()
    except Zone.DoesNotExist:
        raise Conflict("the zone has been deleted") from None
    _save(zone, fields)
    audit.record(zone.site, actor, "zone.changed", f"{zone.name} ({zone.kind})")
    return zone


@transaction.atomic
def delete_zone(zone: Zone, *, actor: Actor) -> None:
    zone.site.lock()
    audit.record(zone.site, actor, "zone.deleted", zone.name)
    zone.delete()
    zones_changed.send(Zone, site=zone.site)


def _save(zone: Zone, fields: dict[str, Any]) -> Zone:
    checked = ZoneSerializer(zone, fields, partial=zone.pk is not None)
    name = cleaned(checked).get("name", zone.name)
    if zone.site.zones.filter(name=name).exclude(pk=zone.pk).exists():
        raise Conflict(f"there is a zone named '{name}' already")
    checked.save()
    zones_changed.send(Zone, site=zone.site)
    return zone
