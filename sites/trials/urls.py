from sites.rest.views import site_routes

from .api import TrialViewSet

pages: list = []
api = site_routes({"trials": TrialViewSet})
