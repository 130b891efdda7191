from django.urls import path

from .api import PicturesView, StateView

pages: list = []
api = [
    path("sites/<slug:site>/state/", StateView.as_view(), name="state"),
    path("sites/<slug:site>/view/", PicturesView.as_view(), name="view"),
]
