from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from locator.live.serializers import StateSerializer
from sites.rest.views import SiteView, UserView

from .geometry import site_geometry
from .overview import Concern, overview


class SearchSerializer(serializers.Serializer):
    search = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="Words of a name or slug."
    )
    in_alarm = serializers.BooleanField(default=False, help_text="Only the sites in alarm.")


class SiteGlanceSerializer(serializers.Serializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    page = serializers.CharField(help_text="The path of its live map.")
    concern = serializers.ChoiceField(Concern.choices)
    stale_dictionary = serializers.BooleanField(help_text="Nodes have moved since it was built.")
    state = StateSerializer()


class OverviewSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    results = SiteGlanceSerializer(many=True)


class OverviewView(UserView):
    @extend_schema(parameters=[SearchSerializer], responses=OverviewSerializer)
    def get(self, request: Request) -> Response:
        """The state of all the caller's sites, worst first."""
        return Response(overview(self.user, **self.valid(SearchSerializer, request.query_params)))


def _objects(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text)


class GeometrySerializer(serializers.Serializer):
    layout = serializers.IntegerField(allow_null=True, help_text="The layout's version.")
    nodes = _objects("[{id, x, y}]")
    cells = _objects("[{x, y}]")
    zones = _objects("[{id, name, kind, polygon}]")
    plan = serializers.DictField(
        allow_null=True, help_text="{url, x, y, width, height}, from its lower left corner."
    )


class GeometryView(SiteView):
    serializer_class = GeometrySerializer

    def get(self, request: Request, site: str) -> Response:
        """All that a map of the site draws. Fetch it again when the state's revision rises."""
        return Response(site_geometry(self.site))
