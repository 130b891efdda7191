from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sites.accounts.welcome import absolute
from sites.models import Invitation, Membership, Role
from sites.rest.views import SiteViewSet, UserView

from . import services


class MemberSerializer(serializers.ModelSerializer):
    site = serializers.CharField(source="site.slug", read_only=True)
    user = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "site", "user", "role", "created"]


class MemberViewSet(
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    SiteViewSet,
):
    """People with a role on the site. They join by invitation."""

    queryset = Membership.objects.select_related("user", "site")
    serializer_class = MemberSerializer
    read_role = Role.ADMIN

    def perform_update(self, serializer: Any) -> None:
        member = serializer.instance
        role = Role(serializer.validated_data.get("role", member.role))
        serializer.instance = services.grant(self.site, member.user, role, actor=self.user)

    def perform_destroy(self, instance: Membership) -> None:
        services.remove_member(instance, actor=self.user)


class InvitationSerializer(serializers.ModelSerializer):
    invited_by = serializers.CharField(source="invited_by.username", read_only=True)

    class Meta:
        model = Invitation
        fields = ["id", "role", "email", "invited_by", "created", "expires"]


class NewInvitationSerializer(InvitationSerializer):
    link = serializers.CharField(read_only=True, help_text="Shown this once.")
    mailed = serializers.BooleanField(read_only=True)

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "link", "mailed"]


class InvitationViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, SiteViewSet):
    """Single-use links that grant a role."""

    queryset = Invitation.objects.select_related("invited_by")
    serializer_class = InvitationSerializer
    read_role = Role.ADMIN

    def get_queryset(self) -> QuerySet[Invitation]:
        return super().get_queryset().filter(expires__gt=timezone.now())

    @extend_schema(responses={201: NewInvitationSerializer})
    def create(self, request: Request, site: str) -> Response:
        asked = self.valid(InvitationSerializer)
        invitation, path, mailed = services.invite(self.site, actor=self.user, **asked)
        secret = {"link": absolute(request, path), "mailed": mailed}
        return Response({**InvitationSerializer(invitation).data, **secret}, 201)

    def perform_destroy(self, instance: Invitation) -> None:
        services.withdraw(instance, actor=self.user)


class AcceptanceSerializer(serializers.Serializer):
    token = serializers.CharField(max_length=100, help_text="The last part of the link.")


class AcceptView(UserView):
    @extend_schema(request=AcceptanceSerializer, responses=MemberSerializer)
    def post(self, request: Request) -> Response:
        """Join a site by an invitation."""
        membership = services.accept(self.valid(AcceptanceSerializer)["token"], self.user)
        return Response(MemberSerializer(membership).data)
