from django.urls import include, path

from sites.rest.views import site_routes

from . import views
from .api import BenchmarkViewSet

_benchmark = [
    path("", views.benchmark, name="benchmark"),
    path("delete/", views.delete, name="benchmark-delete"),
    path("rows.csv", views.export, {"extension": "csv"}, name="benchmark-csv"),
    path("results.json", views.export, {"extension": "json"}, name="benchmark-json"),
]
pages = [
    path("sites/<slug:site>/lab/", views.lab, name="lab"),
    path("sites/<slug:site>/lab/<int:pk>/", include(_benchmark)),
]
api = site_routes({"benchmarks": BenchmarkViewSet})
