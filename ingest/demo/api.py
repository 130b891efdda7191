from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sites.api import SiteSerializer
from sites.rest.views import UserView

from .services import create_simulated_site


class SimulatedSiteSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100, required=False)


class SimulatedSitesView(UserView):
    @extend_schema(request=SimulatedSiteSerializer, responses={201: SiteSerializer})
    def post(self, request: Request) -> Response:
        """Create a calibrated site with simulated radios and a simulated visitor."""
        site = create_simulated_site(actor=self.user, **self.valid(SimulatedSiteSerializer))
        return Response(SiteSerializer(site).data, 201)
