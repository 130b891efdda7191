from django import forms
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from locator.models.notifications import Channel, Delivery, Topic
from sites.models import Role
from sites.rest.views import SiteViewSet

from . import services


class ChannelSerializer(serializers.ModelSerializer):
    url = serializers.CharField(
        write_only=True,
        max_length=services.MAX_URL,
        help_text="https://…, an Apprise URL, or mqtt://user:password@host. Never shown again.",
    )
    topics = serializers.ListField(
        child=serializers.ChoiceField(Topic.choices),
        max_length=len(Topic),
        required=False,
        help_text="Default: intrusion, tamper and fault.",
    )

    class Meta:
        model = Channel
        fields = [
            "id",
            "name",
            "kind",
            "url",
            "destination",
            "enabled",
            "topics",
            "base_topic",
            "discovery_prefix",
            "allow_disarm",
            "problem",
            "created",
        ]
        read_only_fields = ["destination", "problem"]


class ChannelChangeSerializer(ChannelSerializer):
    class Meta(ChannelSerializer.Meta):
        read_only_fields = [*ChannelSerializer.Meta.read_only_fields, "kind"]


class NewChannelSerializer(ChannelSerializer):
    class Meta(ChannelSerializer.Meta):
        fields = [*ChannelSerializer.Meta.fields, "secret"]


class DeliverySerializer(serializers.ModelSerializer):
    class Meta:
        model = Delivery
        fields = [
            "id",
            "channel",
            "event",
            "title",
            "state",
            "attempts",
            "outcome",
            "created",
            "attempted",
            "due",
            "payload",
        ]


class ChannelViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, SiteViewSet
):
    """Webhooks, email and chat services, and MQTT brokers that are told of the site's events."""

    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer
    read_role = Role.ADMIN

    @extend_schema(responses={201: NewChannelSerializer})
    def create(self, request: Request, site: str) -> Response:
        """Add a channel. A webhook's signing secret is in this answer and in no other."""
        fields = self.valid(ChannelSerializer)
        channel = services.create_channel(self.site, actor=self.user, **fields)
        return Response(NewChannelSerializer(channel).data, 201)

    @extend_schema(request=ChannelChangeSerializer)
    def partial_update(self, request: Request, site: str, pk: int) -> Response:
        channel = self.get_object()
        fields = self.valid(ChannelChangeSerializer, partial=True)
        services.update_channel(channel, actor=self.user, **fields)
        return Response(ChannelSerializer(channel).data)

    def perform_destroy(self, instance: Channel) -> None:
        services.delete_channel(instance, actor=self.user)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, site: str, pk: int) -> Response:
        """Queue a test message. It is tried once; its delivery then has the outcome."""
        delivery = services.send_test(self.get_object(), actor=self.user)
        return Response(DeliverySerializer(delivery).data, 202)

    @extend_schema(request=None, responses=NewChannelSerializer)
    @action(detail=True, methods=["post"])
    def rotate(self, request: Request, site: str, pk: int) -> Response:
        """Give a webhook a new signing secret, which is in this answer and in no other."""
        channel = services.rotate_secret(self.get_object(), actor=self.user)
        return Response(NewChannelSerializer(channel).data)


class IdFilter(filters.NumberFilter):
    field_class = forms.IntegerField


class DeliveryFilter(filters.FilterSet):
    channel = IdFilter("channel__pk", min_value=1, max_value=2**63 - 1)

    class Meta:
        model = Delivery
        fields = ["state", "event"]


class DeliveryViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """The outbox and its log, the newest first."""

    queryset = Delivery.objects.all()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter
    read_role = Role.ADMIN

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, site: str, pk: int) -> Response:
        """Send it again now, with the same id."""
        delivery = services.retry(self.get_object(), actor=self.user)
        return Response(DeliverySerializer(delivery).data, 202)
