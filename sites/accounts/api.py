from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from sites.api import AuditEntrySerializer, AuditFilter
from sites.models import ApiToken, AuditEntry, User
from sites.rest.views import UserView

from . import services
from .welcome import absolute


class AccountView(UserView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        services.require_account(self.user)


class OwnerViewSet(viewsets.ViewSetMixin, UserView):
    lookup_value_converter = "int"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        services.require_owner(self.user)


class ProfileSerializer(serializers.ModelSerializer):
    owner = serializers.BooleanField(source="is_superuser", read_only=True)

    class Meta:
        model = User
        fields = ["id", "username", "email", "owner"]


class MeView(AccountView):
    serializer_class = ProfileSerializer

    def get(self, request: Request) -> Response:
        """The caller's account."""
        return Response(ProfileSerializer(self.user).data)

    def patch(self, request: Request) -> Response:
        """Change the caller's name or email address."""
        changes = self.valid(ProfileSerializer, instance=self.user, partial=True)
        services.update_account(self.user, actor=self.user, **changes)
        return self.get(request)


class PasswordSerializer(serializers.Serializer):
    old_password = serializers.CharField(
        max_length=1000, trim_whitespace=False, default="", help_text="If the account has one."
    )
    password = serializers.CharField(max_length=1000, trim_whitespace=False)


class PasswordView(AccountView):
    @extend_schema(request=PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Change the caller's password, which ends their browser sessions."""
        given = self.valid(PasswordSerializer)
        if self.user.has_usable_password():
            services.confirm_password(self.user, given["old_password"])
        services.set_password(self.user, given["password"])
        return Response(status=204)


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "hint", "created", "last_used"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class TokenViewSet(
    mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.ViewSetMixin, AccountView
):
    """The caller's API tokens. Deleting one revokes it and closes its sockets."""

    queryset = ApiToken.objects.none()
    serializer_class = TokenSerializer
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[ApiToken]:
        return ApiToken.objects.filter(user_id=self.request.user.pk or 0)

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        name = self.valid(TokenSerializer)["name"]
        row, token = services.create_token(self.user, name, actor=self.user)
        return Response({**TokenSerializer(row).data, "token": token}, 201)

    @extend_schema(request=None, responses=NewTokenSerializer)
    @action(detail=True, methods=["post"])
    def rotate(self, request: Request, pk: int) -> Response:
        """Revoke the token and make another of the same name."""
        row, token = services.rotate_token(self.get_object(), actor=self.user)
        return Response({**TokenSerializer(row).data, "token": token})

    def perform_destroy(self, instance: ApiToken) -> None:
        services.revoke_token(instance, actor=self.user)


class UserSerializer(serializers.ModelSerializer):
    owner = serializers.BooleanField(source="is_superuser", required=False)
    active = serializers.BooleanField(source="is_active", required=False)
    email = serializers.CharField(read_only=True, help_text="May be empty.")

    class Meta:
        model = User
        read_only_fields = ["username", "last_login"]
        fields = ["id", *read_only_fields, "email", "owner", "active"]


class LinkSerializer(serializers.Serializer):
    link = serializers.CharField()


class UserViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, OwnerViewSet
):
    """Every account. For owners of the installation."""

    queryset = User.objects.order_by("username")
    serializer_class = UserSerializer

    def perform_update(self, serializer: Any) -> None:
        services.update_account(serializer.instance, actor=self.user, **serializer.validated_data)

    @extend_schema(request=None, responses=LinkSerializer)
    @action(detail=True, methods=["post"])
    def link(self, request: Request, pk: int) -> Response:
        """A single-use link with which the user can choose a new password."""
        path = services.reset_link(self.get_object(), actor=self.user)
        return Response({"link": absolute(request, path)})


class ServerAuditViewSet(mixins.ListModelMixin, OwnerViewSet):
    """What was done to accounts and tokens, and which sites were deleted. For owners."""

    queryset = AuditEntry.objects.filter(site=None)
    serializer_class = AuditEntrySerializer
    filterset_class = AuditFilter
