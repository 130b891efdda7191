from sites.rest.views import site_routes

from .api import JobViewSet

pages: list = []
api = site_routes({"jobs": JobViewSet})
