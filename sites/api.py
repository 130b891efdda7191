from datetime import UTC, datetime
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from . import access, audit, services
from .models import AuditEntry, Role, Site
from .rest.views import SiteViewSet, UserView

TIME_RANGE = [  # At the calendar's ends, converting to UTC overflows.
    MinValueValidator(datetime(1900, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(9000, 1, 1, tzinfo=UTC)),
]


class SiteSerializer(serializers.ModelSerializer):
    slug = serializers.SlugField(max_length=50, required=False, help_text="Fixed once created.")
    role = serializers.ChoiceField(Role.choices, read_only=True, help_text="The caller's.")

    class Meta:
        model = Site
        fields = [
            "slug",
            "name",
            "time_zone",
            "units",
            "simulated",
            "role",
            "keep_frames_days",
            "keep_detections_days",
            "keep_logs_days",
            "created",
        ]

    def validate_slug(self, slug: str) -> str:
        if isinstance(self.instance, Site) and slug != self.instance.slug:
            raise serializers.ValidationError("A site's slug cannot change.")
        return slug


class SitesViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.ViewSetMixin,
    UserView,
):
    """The caller's sites. Changing or deleting one needs its admin role."""

    queryset = Site.objects.none()
    serializer_class = SiteSerializer
    lookup_field = lookup_value_converter = "slug"
    lookup_url_kwarg = "site"

    def get_queryset(self) -> QuerySet[Site]:
        if getattr(self, "swagger_fake_view", False):
            return Site.objects.none()
        return Site.objects.visible_to(self.user)

    def get_object(self) -> Site:
        role = Role.VIEWER if self.request.method in access.SAFE_METHODS else Role.ADMIN
        return access.get_site(self.user, self.kwargs["site"], role)

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """For owners, and admins of any site. The caller becomes the new site's admin."""
        access.require_creator(self.user)
        return super().create(request, *args, **kwargs)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = services.create_site(actor=self.user, **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        services.update_site(serializer.instance, actor=self.user, **serializer.validated_data)

    def perform_destroy(self, instance: Site) -> None:
        services.delete_site(instance, actor=self.user)


class AuditEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEntry
        fields = ["id", "time", "actor", "action", "detail"]


class AuditFilter(filters.FilterSet):
    search = filters.CharFilter(
        method=lambda entries, _, words: audit.search(entries, words),
        max_length=200,
        help_text="In the actor, the action or the detail.",
    )
    after = filters.IsoDateTimeFilter("time", "gte", validators=TIME_RANGE)
    before = filters.IsoDateTimeFilter("time", "lt", validators=TIME_RANGE)

    class Meta:
        model = AuditEntry
        fields = ["actor", "action"]


class AuditViewSet(mixins.ListModelMixin, SiteViewSet):
    """Who did what on the site, newest first."""

    queryset = AuditEntry.objects.all()
    serializer_class = AuditEntrySerializer
    filterset_class = AuditFilter
    read_role = Role.ADMIN
