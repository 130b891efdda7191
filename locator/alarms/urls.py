from django.urls import path

from sites.rest.views import site_routes

from . import views
from .api import ArmingView, ArmView, DisarmView, InboxView, IncidentViewSet

pages = [
    path("incidents/", views.inbox, name="inbox"),
    path("sites/<slug:site>/incidents/", views.site_incidents, name="incidents"),
    path("sites/<slug:site>/incidents/<int:pk>/", views.incident_page, name="incident"),
    path("sites/<slug:site>/arming/", views.arming_page, name="arming"),
]
api = [
    *site_routes({"incidents": IncidentViewSet}),
    path("incidents/", InboxView.as_view(), name="inbox"),
    path("sites/<slug:site>/arming/", ArmingView.as_view(), name="arming"),
    path("sites/<slug:site>/arm/", ArmView.as_view(), name="arm"),
    path("sites/<slug:site>/disarm/", DisarmView.as_view(), name="disarm"),
]
