from django.urls import include, path

from . import gateway_views, views
from .api import ActivityView, ChecklistView, ReadNodesView

site_pages = [
    path("setup/", views.setup, name="setup"),
    path("layout/", views.layout, name="layout"),
    path("layout/floor-plan/", views.floor_plan, name="floor-plan"),
    path("zones/", views.zones, name="zones"),
    path("gateways/", gateway_views.gateways, name="gateways"),
    path("gateways/status/", gateway_views.gateway_status, name="gateway-status"),
    path("gateways/<int:pk>/rename/", gateway_views.rename_gateway, name="gateway-rename"),
    path("gateways/<int:pk>/rotate/", gateway_views.rotate_gateway, name="gateway-rotate"),
    path("gateways/<int:pk>/revoke/", gateway_views.revoke_gateway, name="gateway-revoke"),
]
pages = [
    path("new/", views.new_site, name="site-new"),
    path("new/simulated/", views.new_simulated_site, name="site-new-simulated"),
    path("sites/<slug:site>/", include(site_pages)),
]
api = [
    path("sites/<slug:site>/setup/", ChecklistView.as_view(), name="setup"),
    path("sites/<slug:site>/nodes/", ActivityView.as_view(), name="node-activity"),
    path("sites/<slug:site>/nodes/read/", ReadNodesView.as_view(), name="read-nodes"),
]
