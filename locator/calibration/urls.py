from django.urls import include, path

from sites.rest.views import site_routes

from . import library
from .api import CaptureViewSet
from .views import capture_page

site_pages = [
    path("", capture_page, {"kind": "vacant"}, name="calibration"),
    path("stand/", capture_page, {"kind": "standing"}, name="survey"),
    path("walk/", capture_page, {"kind": "walk"}, name="survey-walk"),
    path("trials/", library.trials, name="trials"),
    path("trials/<int:pk>/delete/", library.delete_trial, name="trial-delete"),
    path("dictionaries/", library.dictionaries, name="dictionaries"),
    path("dictionaries/roll-back/", library.roll_back, name="dictionary-roll-back"),
    path("dictionaries/<int:pk>/activate/", library.activate, name="dictionary-activate"),
    path("dictionaries/<int:pk>/delete/", library.delete_dictionary, name="dictionary-delete"),
]
pages = [path("sites/<slug:site>/calibration/", include(site_pages))]
api = site_routes({"captures": CaptureViewSet})
