"""site.json: what an export holds beyond nodes and trials."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
from rest_framework import serializers

from ingest.formats.folder import SiteFolder
from ingest.formats.tables import located
from locator.alarms.control import panel_of
from locator.alarms.serializers import ArmingSettingsSerializer
from locator.engine.errors import InputError
from locator.engine.methods import METHODS, check_options
from locator.live.state import live_state
from sites.forms import SiteSettingsForm
from sites.layouts.plans import SCALES, read_picture
from sites.layouts.serializers import MAX_CELLS
from sites.models import FloorPlan, Site
from sites.rest.fields import FiniteFloatField, MetresField, PointSerializer
from sites.rest.input import cleaned
from sites.zones.serializers import ZoneSerializer
from sites.zones.services import MAX_ZONES

NAME = "site.json"
VERSION = 1
MAX_BYTES = 2_000_000


class SettingsSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = SiteSettingsForm.Meta.fields
        extra_kwargs = {"name": {"required": False}}


class CalibrationSerializer(serializers.Serializer):
    method = serializers.CharField(max_length=20, default="auto")
    options = serializers.DictField(default=dict)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        check_options(attrs["method"], attrs["options"])
        return attrs


class PlanSerializer(serializers.Serializer):
    file = serializers.CharField()
    metres_per_pixel = FiniteFloatField(min_value=SCALES[0], max_value=SCALES[1])
    x = MetresField(default=0)
    y = MetresField(default=0)


class ManifestSerializer(serializers.Serializer):
    settings = SettingsSerializer(required=False)
    simulated = serializers.BooleanField(default=False)
    cells = serializers.ListField(child=PointSerializer(), max_length=MAX_CELLS, required=False)
    calibration = CalibrationSerializer(allow_null=True, required=False)
    zones = serializers.ListField(child=ZoneSerializer(), max_length=MAX_ZONES, required=False)
    arming = ArmingSettingsSerializer(required=False)
    floor_plan = PlanSerializer(allow_null=True, required=False)


@dataclass(frozen=True)
class Manifest:
    """``calibration`` is the method and its options; None if the site had no vacant trial."""

    settings: dict[str, Any] = field(default_factory=dict)
    simulated: bool = False
    cells: list[dict[str, float]] | None = None
    calibration: dict[str, Any] | None = field(default_factory=dict)
    zones: list[dict[str, Any]] = field(default_factory=list)
    arming: dict[str, Any] = field(default_factory=dict)
    floor_plan: dict[str, Any] | None = None


def read_manifest(folder: SiteFolder) -> Manifest:
    if not (folder.path / NAME).exists():
        return Manifest()
    with located(folder.prefix + NAME):
        given = cleaned(ManifestSerializer(data=_load(folder.file(NAME))))
        if plan := given.get("floor_plan"):
            given["floor_plan"] = _read_plan(folder, **plan)
        return Manifest(**given)


def _load(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        content = orjson.loads(file.read_text("utf-8-sig", "replace"))
    except orjson.JSONDecodeError as error:
        raise InputError(f"not JSON: {error}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if str(version) != str(VERSION):
        raise InputError(f"its format is {str(version)[:20]}; this version reads format {VERSION}")
    return content


def _read_plan(folder: SiteFolder, file: str, **placement: float) -> dict[str, Any]:
    with folder.file(file).open("rb") as picture:
        return read_picture(picture, file, **placement)


def _write_plan(site: Site, folder: Path) -> dict[str, Any] | None:
    plan = FloorPlan.objects.filter(site=site).first()
    if plan is None:
        return None
    file = f"floor-plan.{plan.content_type.removeprefix('image/')}"
    (folder / file).write_bytes(plan.image)
    return {"file": file, "metres_per_pixel": plan.metres_per_pixel, "x": plan.x, "y": plan.y}


def write_manifest(site: Site, folder: Path) -> None:
    content = {
        "format": VERSION,
        "settings": SettingsSerializer(site).data,
        "simulated": site.simulated,
        "cells": site.layout.cells if site.layout else [],
        "calibration": calibration_of(site),
        "zones": ZoneSerializer(site.zones.all(), many=True).data,
        "arming": ArmingSettingsSerializer(panel_of(site)).data,
        "floor_plan": _write_plan(site, folder),
    }
    (folder / NAME).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")


def calibration_of(site: Site) -> dict[str, Any] | None:
    """How the site is calibrated now, or None if it cannot be."""
    kinds = set(site.trials.filter(enabled=True).values_list("kind", flat=True))
    if "vacant" not in kinds:
        return None
    dictionary = live_state(site).dictionary
    if dictionary is None or ("standing" not in kinds and METHODS[dictionary.method].needs_cells):
        return {}
    return {"method": dictionary.method, "options": dictionary.options}
