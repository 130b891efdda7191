from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.formats.folder import read_nodes
from sites.layouts.serializers import NodeSerializer
from sites.rest.views import SiteView

from .activity import node_activity
from .checklist import checklist


class StepSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    detail = serializers.CharField()
    done = serializers.BooleanField()
    optional = serializers.BooleanField()
    current = serializers.BooleanField(help_text="The first step that is needed and not done.")


class ChecklistSerializer(serializers.Serializer):
    steps = StepSerializer(many=True)


class ChecklistView(SiteView):
    @extend_schema(responses=ChecklistSerializer)
    def get(self, request: Request, site: str) -> Response:
        """How far the installation has come."""
        return Response(ChecklistSerializer({"steps": checklist(self.site)}).data)


class NodeActivitySerializer(serializers.Serializer):
    id = serializers.CharField()
    state = serializers.CharField(help_text="alive, weak or silent.")
    heard = serializers.FloatField(help_text="The share of frames with a reading from or of it.")
    rss = serializers.FloatField(allow_null=True, help_text="The median of its links, in dBm.")


class ActivitySerializer(serializers.Serializer):
    seconds = serializers.FloatField(help_text="How far back this looks.")
    frames = serializers.IntegerField()
    nodes = NodeActivitySerializer(many=True)


class ActivityView(SiteView):
    @extend_schema(responses=ActivitySerializer)
    def get(self, request: Request, site: str) -> Response:
        """Which nodes were heard in the last few seconds. It needs no calibration."""
        return Response(ActivitySerializer(node_activity(self.site)).data)


class NodeFileSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="CSV with the columns id, x and y, in metres.")


class NodeListSerializer(serializers.Serializer):
    nodes = NodeSerializer(many=True)


class ReadNodesView(SiteView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=NodeFileSerializer, responses=NodeListSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Read a table of nodes. Nothing is stored: post the answer to layouts/."""
        upload = self.valid(NodeFileSerializer)["file"]
        ids, positions = read_nodes(upload.file, upload.name)
        places = zip(ids, positions.tolist(), strict=True)
        return Response({"nodes": [{"id": node, "x": x, "y": y} for node, (x, y) in places]})
