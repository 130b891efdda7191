from django.urls import path

from . import views
from .api import GeometryView, OverviewView

pages = [
    path("", views.all_sites, name="overview"),
    path("sites/<slug:site>/", views.live, name="live"),
    path("sites/<slug:site>/history/", views.history, name="history"),
    path("sites/<slug:site>/jobs/", views.jobs, name="jobs"),
]
api = [
    path("overview/", OverviewView.as_view(), name="overview"),
    path("sites/<slug:site>/geometry/", GeometryView.as_view(), name="geometry"),
]
