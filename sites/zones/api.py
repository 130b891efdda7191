from rest_framework import mixins
from rest_framework.serializers import BaseSerializer

from sites.models import Zone
from sites.rest.views import SiteViewSet

from . import services
from .serializers import ZoneSerializer


class ZoneViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    SiteViewSet,
):
    """Polygons on the floor. A site with no alarm zone is guarded as a whole."""

    queryset = Zone.objects.all()
    serializer_class = ZoneSerializer

    def perform_create(self, serializer: BaseSerializer) -> None:
        fields = serializer.validated_data
        serializer.instance = services.create_zone(self.site, actor=self.user, **fields)

    def perform_update(self, serializer: BaseSerializer) -> None:
        assert serializer.instance is not None
        services.update_zone(serializer.instance, actor=self.user, **serializer.validated_data)

    def perform_destroy(self, instance: Zone) -> None:
        services.delete_zone(instance, actor=self.user)
