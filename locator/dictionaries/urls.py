from django.urls import path

from sites.rest.views import site_routes

from .api import DictionaryViewSet, LocateView, MethodsView

pages: list = []
api = [
    *site_routes({"dictionaries": DictionaryViewSet}),
    path("sites/<slug:site>/locate/", LocateView.as_view(), name="locate"),
    path("methods/", MethodsView.as_view(), name="methods"),
]
