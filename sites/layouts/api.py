from typing import Any

from rest_framework import mixins

from sites.models import Layout
from sites.rest.views import SiteViewSet

from .serializers import LayoutSerializer
from .services import save_layout


class LayoutViewSet(
    mixins.ListModelMixin, mixins.CreateModelMixin, mixins.RetrieveModelMixin, SiteViewSet
):
    """Versions of the nodes' and cells' positions. The first in the list is the current one."""

    queryset = Layout.objects.all()
    serializer_class = LayoutSerializer
    lookup_field = "version"

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = save_layout(self.site, actor=self.user, **serializer.validated_data)
