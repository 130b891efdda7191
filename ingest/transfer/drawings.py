"""Zones and the floor plan, as site.json describes them."""

import io
from pathlib import Path
from typing import Any

from PIL import Image
from rest_framework import serializers

from ingest.formats.folder import SiteFolder
from locator.engine.errors import InputError
from sites.models import FloorPlan, Site, Zone
from sites.rest.fields import FiniteFloatField, MetresField

MAX_ZONES = 200
MAX_CORNERS = 200
MAX_PICTURE_BYTES = 20_000_000
MAX_PIXELS = 40_000_000


class ZoneSerializer(serializers.ModelSerializer):
    polygon = serializers.ListField(
        child=serializers.ListField(child=MetresField(), min_length=2, max_length=2),
        min_length=3,
        max_length=MAX_CORNERS,
    )
    dwell = FiniteFloatField(min_value=0, max_value=3600, required=False)

    class Meta:
        model = Zone
        fields = ["name", "kind", "polygon", "dwell"]


class PlanSerializer(serializers.Serializer):
    file = serializers.CharField()
    metres_per_pixel = FiniteFloatField(min_value=1e-6, max_value=100)
    x = MetresField(default=0)
    y = MetresField(default=0)


def read_plan(folder: SiteFolder, file: str, **placement: float) -> dict[str, Any]:
    """A floor plan's fields. Its type comes from its content, since browsers are served it."""
    path = folder.file(file)
    if path.stat().st_size > MAX_PICTURE_BYTES:
        raise InputError(f"{file}: larger than the limit of {MAX_PICTURE_BYTES // 10**6} MB")
    image = path.read_bytes()
    try:
        picture = Image.open(io.BytesIO(image), formats=["PNG", "JPEG", "WEBP"])
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError(f"{file}: not a PNG, JPEG or WebP picture") from None
    if picture.width * picture.height > MAX_PIXELS:
        raise InputError(f"{file}: more than the limit of {MAX_PIXELS // 10**6} megapixels")
    size = {"width": picture.width, "height": picture.height}
    return {"image": image, "content_type": picture.get_format_mimetype(), **size, **placement}


def write_plan(site: Site, folder: Path) -> dict[str, Any] | None:
    plan = FloorPlan.objects.filter(site=site).first()
    if plan is None:
        return None
    file = f"floor-plan.{plan.content_type.removeprefix('image/')}"
    (folder / file).write_bytes(plan.image)
    return {"file": file, "metres_per_pixel": plan.metres_per_pixel, "x": plan.x, "y": plan.y}
