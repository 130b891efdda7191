"""The floor plan: a picture that is decoded and encoded again, and where it lies on the map."""

import io
import math
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from PIL import Image, ImageOps

from locator.engine.errors import InputError
from sites import audit
from sites.audit import Actor
from sites.errors import Conflict
from sites.models import FloorPlan, Site

MAX_BYTES = 20_000_000
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 4096  # Pixels that are kept; phones draw no more.
FIRST_WIDTH = 10.0  # Metres, until the plan is scaled.
SCALES = (1e-6, 100.0)  # Metres a pixel.


def read_picture(file: IO[bytes], name: str, **placement: float) -> dict[str, Any]:
    """A floor plan's fields. Only the pixels of ``file`` are kept, upright and on white.

    A ``metres_per_pixel`` in ``placement`` is that of the file, which may be reduced.
    """
    if file.seek(0, io.SEEK_END) > MAX_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_BYTES // 10**6} MB")
    file.seek(0)
    too_many = InputError(f"{name}: more than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        source = Image.open(file, formats=["PNG", "JPEG", "WEBP"])
        picture = _flattened(source) if source.width * source.height <= MAX_PIXELS else None
    except Image.DecompressionBombError:
        raise too_many from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{name}: not a PNG, JPEG or WebP picture, or a damaged one") from None
    if picture is None:
        raise too_many
    if "metres_per_pixel" in placement:
        placement["metres_per_pixel"] *= max(source.size) / max(picture.size)
    # Drawings keep their sharp lines; photographs stay small.
    format = "png" if source.format == "PNG" else "jpeg"
    encoded = io.BytesIO()
    picture.save(encoded, format, quality=90)
    size = {"width": picture.width, "height": picture.height}
    return {"image": encoded.getvalue(), "content_type": f"image/{format}", **size, **placement}


def _flattened(picture: Image.Image) -> Image.Image:
    if picture.mode == "I;16":  # Converting would clip it to white.
        picture = picture.point(lambda value: value / 257)
    ImageOps.exif_transpose(picture, in_place=True)
    picture = picture.convert("RGBA")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    sheet = Image.new("RGB", picture.size, "white")
    sheet.paste(picture, mask=picture)
    return sheet


def plan_of(site: Site) -> FloorPlan | None:
    return _plans(site).first()


def _plans(site: Site) -> QuerySet[FloorPlan]:
    return FloorPlan.objects.filter(site=site).select_related("site").defer("image")


def _existing(site: Site) -> FloorPlan:
    plan = plan_of(site)
    if plan is None:
        raise Conflict("the site has no floor plan; upload one first")
    return plan


@transaction.atomic
def save_floor_plan(site: Site, picture: dict[str, Any], *, actor: Actor) -> FloorPlan:
    """Store what ``read_picture`` gave. Unless placed, it lies where the one before it did."""
    site.lock()
    fields = {**_first_placement(site, picture["width"]), **picture}
    plan, _ = FloorPlan.objects.update_or_create(site=site, defaults=fields)
    audit.record(site, actor, "floor_plan.uploaded", f"{plan.width} by {plan.height} pixels")
    return plan


def _first_placement(site: Site, pixels: int) -> dict[str, float]:
    x, y, width = 0.0, 0.0, FIRST_WIDTH
    if old := plan_of(site):
        x, y, width = old.x, old.y, old.width * old.metres_per_pixel
    elif site.layout:
        x, y = site.layout.positions.min(axis=0).tolist()
        width = float(np.ptp(site.layout.positions[:, 0])) or width
    return {"x": x, "y": y, "metres_per_pixel": width / pixels}


@transaction.atomic
def place_floor_plan(site: Site, *, actor: Actor, **placement: float) -> FloorPlan:
    """Change ``x``, ``y`` or ``metres_per_pixel``. Nodes, cells and zones stay where they are."""
    site.lock()
    plan = _existing(site)
    for name, value in placement.items():
        setattr(plan, name, value)
    if not SCALES[0] <= plan.metres_per_pixel <= SCALES[1]:
        raise InputError(f"that makes a pixel {plan.metres_per_pixel:.3g} m wide; check the unit")
    plan.save(update_fields=[*placement, "updated"])
    audit.record(
        site, actor, "floor_plan.placed", f"{plan.width * plan.metres_per_pixel:.2f} m wide"
    )
    return plan


def scale_floor_plan(
    site: Site, *, actor: Actor, points: Sequence[Sequence[float]], distance: float
) -> FloorPlan:
    """Scale the plan about its corner, so that two pixels lie ``distance`` metres apart."""
    pixels = math.dist(*points)
    if pixels < 1:
        raise InputError(
            "the two points are the same; mark the ends of something that you measured"
        )
    return place_floor_plan(site, actor=actor, metres_per_pixel=distance / pixels)


@transaction.atomic
def delete_floor_plan(site: Site, *, actor: Actor) -> None:
    site.lock()
    _existing(site).delete()
    audit.record(site, actor, "floor_plan.deleted")
