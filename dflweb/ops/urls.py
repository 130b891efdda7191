from django.urls import path

from . import views

pages = [
    path("healthz", views.healthz, name="healthz"),
    path("metrics", views.metrics, name="metrics"),
]
api: list = []
