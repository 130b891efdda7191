from django.urls import path

from .api import BriefingView, FramesView, HeartbeatView

pages: list = []
api = [
    path("gateway/", BriefingView.as_view(), name="gateway"),
    path("gateway/frames/", FramesView.as_view(), name="gateway-frames"),
    path("gateway/heartbeat/", HeartbeatView.as_view(), name="gateway-heartbeat"),
]
