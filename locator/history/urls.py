from django.urls import include, path

from . import api as views

pages: list = []
_under_site = [
    path("timeline/", views.TimelineView.as_view(), name="timeline"),
    path("occupancy/", views.OccupancyView.as_view(), name="occupancy"),
    path("detections/", views.DetectionsView.as_view(), name="detections"),
    path("detections.csv", views.DetectionsCsvView.as_view(), name="detections-csv"),
    path("frames/", views.FramesView.as_view(), name="frames"),
    path("reruns/", views.RerunsView.as_view(), name="reruns"),
    path("stretches/", views.StretchesView.as_view(), name="stretches"),
]
api = [path("sites/<slug:site>/", include(_under_site))]
