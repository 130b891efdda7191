from django.urls import path

from . import views
from .api import AuditViewSet, SitesViewSet
from .rest.views import routes, site_routes

pages = [
    path("sites/<slug:site>/settings/", views.settings, name="site-settings"),
    path("sites/<slug:site>/delete/", views.delete, name="site-delete"),
    path("sites/<slug:site>/audit/", views.audit, name="audit"),
    path("users/audit/", views.server_audit, name="server-audit"),
]
api = [*routes({"sites": SitesViewSet}), *site_routes({"audit": AuditViewSet})]
