from sites.rest.views import site_routes

from .api import ZoneViewSet

pages: list = []
api = site_routes({"zones": ZoneViewSet})
