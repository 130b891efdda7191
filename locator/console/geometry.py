"""What a map of a site draws, in metres."""

from typing import Any

from django.urls import reverse

from sites.models import FloorPlan, Layout, Site


def site_geometry(site: Site, layout: Layout | None = None) -> dict[str, Any]:
    """The site's zones and floor plan, with ``layout`` or else the current one."""
    layout = layout or site.layout
    return {
        "layout": layout.version if layout else None,
        "nodes": layout.nodes if layout else [],
        "cells": layout.cells if layout else [],
        "zones": list(site.zones.values("id", "name", "kind", "polygon")),
        "plan": _floor_plan(site),
    }


def _floor_plan(site: Site) -> dict[str, Any] | None:
    plan = FloorPlan.objects.filter(site=site).defer("image").first()
    if plan is None:
        return None
    return {
        "url": f"{reverse('floor-plan-image', args=[site.slug])}?v={plan.updated.timestamp():.3f}",
        "x": plan.x,
        "y": plan.y,
        "width": plan.width * plan.metres_per_pixel,
        "height": plan.height * plan.metres_per_pixel,
    }
