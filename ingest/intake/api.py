"""What a gateway's token can do: learn its site's layout, post frames, and report on itself."""

import time
from dataclasses import asdict
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.formats.batch import CONTENT_TYPE, MAX_NUMBER, Batch
from ingest.gateways import services
from ingest.gateways.api import HeartbeatSerializer
from ingest.models import Gateway
from locator.dictionaries.posted import FramesSerializer, recording_from
from locator.engine import codec
from sites.layouts.services import current_layout
from sites.rest.authentication import BearerAuthentication
from sites.rest.input import validated

from .delivery import Receipt, Refusal, Sender
from .writer import writer


class GatewayAuthentication(BearerAuthentication):
    scheme_name = "gatewayToken"

    def identify(self, digest: str) -> tuple[Any, Any] | None:
        gateway = Gateway.objects.select_related("site__layout").filter(digest=digest).first()
        return (AnonymousUser(), gateway) if gateway else None


class IsGateway(permissions.BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.auth, Gateway)


class GatewayView(APIView):
    authentication_classes = [GatewayAuthentication]
    permission_classes = [IsGateway]

    @property
    def gateway(self) -> Gateway:
        assert isinstance(self.request.auth, Gateway)
        return self.request.auth


class BriefingSerializer(serializers.Serializer):
    name = serializers.CharField()
    site = serializers.CharField()
    layout = serializers.IntegerField(help_text="The layout's version; 0 if there is none.")
    nodes = serializers.ListField(child=serializers.CharField())
    channels = serializers.ListField(child=serializers.IntegerField(), help_text="If calibrated.")
    time = serializers.FloatField(help_text="The server's clock, in Unix seconds.")


class BriefingView(GatewayView):
    @extend_schema(responses=BriefingSerializer)
    def get(self, request: Request) -> Response:
        """The layout of the gateway's site."""
        return Response(services.briefing(self.gateway))


class HeartbeatView(GatewayView):
    @extend_schema(request=HeartbeatSerializer, responses=BriefingSerializer)
    def post(self, request: Request) -> Response:
        """Report on the gateway itself, for the dashboard."""
        services.note_heartbeat(self.gateway, validated(HeartbeatSerializer(data=request.data)))
        return Response(services.briefing(self.gateway))


class BatchSerializer(FramesSerializer):
    stream = serializers.UUIDField(
        required=False, help_text="With `first`, makes it safe to post a batch again."
    )
    first = serializers.IntegerField(
        min_value=0, max_value=MAX_NUMBER - 1, required=False, help_text="The first frame's number."
    )
    simulated = serializers.BooleanField(default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("stream" in attrs) != ("first" in attrs):
            raise serializers.ValidationError("Give stream and first together, or neither.")
        return attrs


class ReceiptSerializer(serializers.Serializer):
    accepted = serializers.IntegerField()
    repeated = serializers.IntegerField(help_text="Had already, under the same number.")
    overheard = serializers.IntegerField(help_text="Had already, from another gateway.")
    layout = serializers.IntegerField()
    time = serializers.FloatField()


def describe_receipt(receipt: Receipt) -> dict[str, Any]:
    return asdict(receipt) | {"time": time.time()}


class FramesView(GatewayView):
    """Takes JSON; ``asgi.BinaryFrames`` takes the binary form before it gets here."""

    @extend_schema(
        request={"application/json": BatchSerializer, CONTENT_TYPE: OpenApiTypes.BINARY},
        responses=ReceiptSerializer,
    )
    def post(self, request: Request) -> Response:
        """Store and locate frames, stamped in Unix seconds. The answer means they are on disk."""
        gateway, posted = self.gateway, validated(BatchSerializer(data=request.data))
        recording = recording_from(posted, current_layout(gateway.site).node_ids)
        # A batch without numbers is named by its content, so that a repeat is still known.
        stream = posted.get("stream") or uuid5(NAMESPACE_OID, codec.pack(recording).hex())
        batch = Batch(stream, posted.get("first", 0), recording, simulated=posted["simulated"])
        try:
            stored = writer.submit(Sender(gateway.pk, gateway.site_id, gateway.digest), batch)
            return Response(describe_receipt(stored.result()))
        except Refusal as refusal:
            return Response({"detail": refusal.detail}, refusal.status, headers=refusal.headers)
