from sites.rest.views import site_routes

from .api import CaptureViewSet

pages: list = []
api = site_routes({"captures": CaptureViewSet})
