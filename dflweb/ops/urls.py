from django.urls import path

from . import views

pages = [path("healthz", views.healthz, name="healthz")]
api: list = []
