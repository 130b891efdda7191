from .api import AuditViewSet, SitesViewSet
from .rest.views import routes, site_routes

pages: list = []
api = [*routes({"sites": SitesViewSet}), *site_routes({"audit": AuditViewSet})]
