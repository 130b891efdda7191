from django.urls import path

from .api import SimulatedSitesView

pages: list = []
api = [path("simulated-sites/", SimulatedSitesView.as_view(), name="simulated-sites")]
