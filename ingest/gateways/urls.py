from sites.rest.views import site_routes

from .api import GatewayViewSet

pages: list = []
api = site_routes({"gateways": GatewayViewSet})
