"""Adding and removing gateways, and what a gateway is told."""

import time
from typing import Any

from django.db import transaction
from django.utils import timezone

from ingest.models import Gateway
from locator.live.state import locked_state
from locator.models import Dictionary, LiveState
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Site

MAX_GATEWAYS = 100


@transaction.atomic
def create_gateway(
    site: Site, name: str, *, actor: Actor, simulated: bool = False
) -> tuple[Gateway, str]:
    """The new gateway and its token, which cannot be had again."""
    locked_state(site).save()  # The intake counts on a site with a gateway having this row.
    if site.gateways.count() >= MAX_GATEWAYS:
        raise Conflict(f"a site can have {MAX_GATEWAYS} gateways")
    gateway = Gateway(site=site, name=name, simulated=simulated)
    gateway.clean_fields(exclude=["digest", "hint"])
    token = gateway.issue_token()
    audit.record(site, actor, "gateway.created", name)
    return gateway, token


@transaction.atomic
def rotate_token(gateway: Gateway, *, actor: Actor) -> str:
    gateway.site.lock()
    audit.record(gateway.site, actor, "gateway.token_rotated", gateway)
    return gateway.issue_token()


@transaction.atomic
def rename_gateway(gateway: Gateway, name: str, *, actor: Actor) -> None:
    audit.record(gateway.site, actor, "gateway.renamed", f"{gateway} to {name}")
    gateway.name = name
    gateway.save(update_fields=["name"])


@transaction.atomic
def delete_gateway(gateway: Gateway, *, actor: Actor) -> None:
    """Its token stops working. The frames that it sent stay."""
    gateway.site.lock()
    audit.record(gateway.site, actor, "gateway.deleted", gateway)
    gateway.delete()


def note_heartbeat(gateway: Gateway, heartbeat: dict[str, Any]) -> None:
    Gateway.objects.filter(pk=gateway.pk).update(heartbeat=heartbeat, heartbeat_at=timezone.now())


def briefing(gateway: Gateway) -> dict[str, Any]:
    """What an agent needs to turn readings into frames."""
    site, layout = gateway.site, gateway.site.layout
    active = LiveState.objects.filter(site=site).values("dictionary")
    channels = Dictionary.objects.filter(pk__in=active).values_list("channels", flat=True).first()
    return {
        "name": gateway.name,
        "site": site.slug,
        "layout": layout.version if layout else 0,
        "nodes": list(layout.node_ids) if layout else [],
        "channels": channels or [],
        "time": time.time(),
    }
