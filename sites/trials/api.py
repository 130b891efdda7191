from typing import Any

from rest_framework import mixins, serializers

from sites.models import Trial
from sites.rest.views import SiteViewSet

from . import services


class TrialSerializer(serializers.ModelSerializer):
    layout = serializers.IntegerField(source="layout.version", read_only=True)
    path = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        read_only=True,
        allow_null=True,
        help_text="[[time, x, y]] on the recording's clock.",
    )

    class Meta:
        model = Trial
        read_only_fields = ["kind", "x", "y", "simulated", "frame_count", "duration"]
        fields = ["id", "name", "enabled", *read_only_fields, "path", "layout", "created"]


class TrialViewSet(
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    SiteViewSet,
):
    """Calibration recordings. They come from captures, uploads and stretches of history."""

    queryset = Trial.objects.select_related("layout").defer(
        "frames", "layout__nodes", "layout__cells"
    )
    serializer_class = TrialSerializer
    filterset_fields = ["kind", "enabled"]

    def perform_update(self, serializer: Any) -> None:
        services.update_trial(serializer.instance, actor=self.user, **serializer.validated_data)

    def perform_destroy(self, instance: Trial) -> None:
        services.delete_trial(instance, actor=self.user)
