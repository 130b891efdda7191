from sites.rest.views import site_routes

from .api import LayoutViewSet

pages: list = []
api = site_routes({"layouts": LayoutViewSet})
