"""The floor plan and link coverage by REST."""

from typing import Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from locator.engine.frames import MAX_NODES
from sites.access import site_page
from sites.models import FloorPlan, Role, Site
from sites.rest.fields import FiniteFloatField, MetresField, PointSerializer
from sites.rest.views import SiteView

from . import plans
from .coverage import LINKS_TO_LOCATE, coverage_of

# The last is for client generators, which skip answers that are only pictures.
PICTURE_TYPES = ("image/png", "image/jpeg", "application/octet-stream")


class FloorPlanSerializer(serializers.ModelSerializer):
    metres_per_pixel = FiniteFloatField(
        min_value=plans.SCALES[0], max_value=plans.SCALES[1], required=False
    )
    x = MetresField(required=False, help_text="Of the lower left corner.")
    y = MetresField(required=False)
    url = serializers.SerializerMethodField(help_text="The picture, for a signed-in browser.")

    class Meta:
        model = FloorPlan
        read_only_fields = ["width", "height", "updated"]
        fields = ["metres_per_pixel", "x", "y", "url", *read_only_fields]

    def get_url(self, plan: FloorPlan) -> str:
        return f"{reverse('floor-plan-image', args=[plan.site.slug])}?v={plan.updated.timestamp()}"


class PictureSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="PNG, JPEG or WebP.")


class ScaleSerializer(serializers.Serializer):
    points = serializers.ListField(
        child=serializers.ListField(
            child=FiniteFloatField(min_value=-1e6, max_value=1e6), min_length=2, max_length=2
        ),
        min_length=2,
        max_length=2,
        help_text="Two [column, row] pixels of the stored picture.",
    )
    distance = MetresField(min_value=0.01, help_text="Between them, in metres.")


class FloorPlanView(SiteView):
    serializer_class = FloorPlanSerializer

    def get(self, request: Request, site: str) -> Response:
        """The floor plan's size and place."""
        plan = plans.plan_of(self.site)
        if plan is None:
            raise Http404("The site has no floor plan.")
        return Response(FloorPlanSerializer(plan).data)

    def patch(self, request: Request, site: str) -> Response:
        """Move or scale the plan. Nodes, cells and zones stay where they are."""
        plan = plans.place_floor_plan(self.site, actor=self.user, **self.valid(FloorPlanSerializer))
        return Response(FloorPlanSerializer(plan).data)

    def delete(self, request: Request, site: str) -> Response:
        """Remove the floor plan and its scale."""
        plans.delete_floor_plan(self.site, actor=self.user)
        return Response(status=204)


class PictureView(SiteView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses={(200, kind): OpenApiTypes.BINARY for kind in PICTURE_TYPES})
    def get(self, request: Request, site: str) -> HttpResponse:
        """The stored picture. Its Content-Type says which kind it is."""
        return _picture(self.site)

    @extend_schema(request=PictureSerializer, responses=FloorPlanSerializer)
    def put(self, request: Request, site: str) -> Response:
        """Upload the floor plan. It takes the place and the width of the one before it."""
        file = self.valid(PictureSerializer)["file"]
        picture = plans.read_picture(file, file.name)
        plan = plans.save_floor_plan(self.site, picture, actor=self.user)
        return Response(FloorPlanSerializer(plan).data)


class ScaleView(SiteView):
    @extend_schema(request=ScaleSerializer, responses=FloorPlanSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Scale the plan by two of its pixels and the distance between them."""
        plan = plans.scale_floor_plan(self.site, actor=self.user, **self.valid(ScaleSerializer))
        return Response(FloorPlanSerializer(plan).data)


@site_page()
def picture_page(request: HttpRequest, site: Site) -> HttpResponse:
    return _picture(site)


def _picture(site: Site) -> HttpResponse:
    plan = FloorPlan.objects.filter(site=site).first()
    if plan is None:
        raise Http404("The site has no floor plan.")
    return HttpResponse(bytes(plan.image), content_type=plan.content_type)


class PlacesSerializer(serializers.Serializer):
    nodes = serializers.ListField(child=PointSerializer(), min_length=2, max_length=MAX_NODES)


class CoverageSerializer(serializers.Serializer):
    extent = serializers.ListField(child=serializers.FloatField(), help_text="x0, y0, x1, y1.")
    links = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="How many links cross each square; the first row is at y0.",
    )
    enough = serializers.IntegerField(help_text="The links that it takes to locate somebody.")
    good = serializers.FloatField(help_text="The share of squares with enough.")
    blind = serializers.FloatField(help_text="The share of squares with none.")


class CoverageView(SiteView):
    write_role = Role.VIEWER

    @extend_schema(request=PlacesSerializer, responses=CoverageSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Where the links between these nodes would pass. Nothing is stored."""
        nodes: list[dict[str, Any]] = self.valid(PlacesSerializer)["nodes"]
        found = coverage_of(np.array([(node["x"], node["y"]) for node in nodes]))
        shares = {"enough": LINKS_TO_LOCATE, "good": found.good, "blind": found.blind}
        return Response({"extent": found.extent, "links": found.links.tolist(), **shares})
