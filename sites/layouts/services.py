"""Saving a layout."""

from typing import Any

from django.db import transaction

from locator.engine.survey import Survey
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import Layout, Site
from sites.rest.input import cleaned

from .serializers import LayoutSerializer


@transaction.atomic
def save_layout(
    site: Site,
    *,
    actor: Actor,
    nodes: list[dict[str, Any]],
    cells: list[dict[str, float]] | None = None,
    based_on: int | None = None,
) -> Layout:
    """Make these nodes and cells the site's layout. Without ``cells`` the current ones stay."""
    site.lock()
    current = site.layout
    version = current.version if current else 0
    if based_on not in (None, version):
        raise Conflict(f"somebody saved version {version} while you edited version {based_on}")
    if cells is None:
        cells = current.cells if current else []
    given = cleaned(LayoutSerializer(data={"nodes": nodes, "cells": cells}))
    nodes, cells = given["nodes"], given["cells"]
    if current and (current.nodes, current.cells) == (nodes, cells):
        return current
    layout = Layout.objects.create(site=site, version=version + 1, nodes=nodes, cells=cells)
    site.layout = layout
    site.save(update_fields=["layout"])
    audit.record(site, actor, "layout.saved", f"version {layout.version}, {len(nodes)} nodes")
    return layout


def save_survey_layout(site: Site, survey: Survey, *, actor: Actor) -> Layout:
    places = zip(survey.nodes, survey.positions.tolist(), strict=True)
    nodes = [{"id": node, "x": x, "y": y} for node, (x, y) in places]
    cells = [{"x": x, "y": y} for x, y in survey.cells.tolist()]
    return save_layout(site, actor=actor, nodes=nodes, cells=cells)


def current_layout(site: Site) -> Layout:
    if site.layout is None:
        raise Conflict("the site has no nodes yet; place them first")
    return site.layout
