"""Gateways as a site's members see them."""

from typing import Any

from django.db.models import Max
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.models import Gateway
from sites.rest.fields import FiniteFloatField
from sites.rest.views import SiteViewSet

from . import services


def _total(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**53, default=0, help_text=help_text)


class PortSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=500)
    state = serializers.CharField(max_length=40)


class HeartbeatSerializer(serializers.Serializer):
    version = serializers.CharField(max_length=40, default="", allow_blank=True)
    format = serializers.CharField(max_length=40, default="", allow_blank=True)
    frames_per_second = FiniteFloatField(default=0)
    bytes_per_second = FiniteFloatField(default=0)
    bad_packets = _total("Skipped since the agent started.")
    backlog = _total("Frames in the spool.")
    dropped = _total("Frames lost because the spool was full.")
    rejected = _total("Frames that the server refused.")
    clock_offset = FiniteFloatField(default=0, help_text="The server's clock less the gateway's.")
    ports = serializers.ListField(child=PortSerializer(), max_length=128, default=list)


class GatewaySerializer(serializers.ModelSerializer):
    heartbeat = HeartbeatSerializer(read_only=True, allow_null=True)
    last_batch = serializers.FloatField(
        read_only=True, allow_null=True, help_text="When frames last came, in Unix seconds."
    )

    class Meta:
        model = Gateway
        fields = [
            "id",
            "name",
            "hint",
            "simulated",
            "created",
            "last_batch",
            "heartbeat",
            "heartbeat_at",
        ]


class GatewayWithTokenSerializer(GatewaySerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(GatewaySerializer.Meta):
        fields = [*GatewaySerializer.Meta.fields, "token"]


class GatewayViewSet(
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    SiteViewSet,
):
    """Sources of frames. Deleting one revokes its token."""

    queryset = Gateway.objects.annotate(last_batch=Max("streams__updated")).order_by("name", "id")
    serializer_class = GatewaySerializer

    @extend_schema(responses={201: GatewayWithTokenSerializer})
    def create(self, request: Request, site: str) -> Response:
        name = self.valid(GatewaySerializer)["name"]
        gateway, token = services.create_gateway(self.site, name, actor=self.user)
        return Response({**GatewaySerializer(gateway).data, "token": token}, 201)

    @extend_schema(request=None, responses=GatewayWithTokenSerializer)
    @action(detail=True, methods=["post"])
    def rotate(self, request: Request, site: str, pk: int) -> Response:
        """Replace the token. The old one stops working at once."""
        gateway = self.get_object()
        token = services.rotate_token(gateway, actor=self.user)
        return Response({**GatewaySerializer(gateway).data, "token": token})

    def perform_update(self, serializer: Any) -> None:
        if name := serializer.validated_data.get("name"):
            services.rename_gateway(serializer.instance, name, actor=self.user)

    def perform_destroy(self, instance: Gateway) -> None:
        services.delete_gateway(instance, actor=self.user)
