from django.urls import include, path

from sites.rest.views import site_routes

from . import views
from .api import ChannelViewSet, DeliveryViewSet

_pages = [
    path("", views.channels, name="channels"),
    path("new/", views.new_channel, name="channel-new"),
    path("<int:pk>/", views.edit_channel, name="channel"),
    path("<int:pk>/delete/", views.delete_channel, name="channel-delete"),
    path("<int:pk>/test/", views.send_test, name="channel-test"),
    path("deliveries/<int:pk>/retry/", views.retry, name="delivery-retry"),
]
pages = [path("sites/<slug:site>/notifications/", include(_pages))]
api = site_routes({"channels": ChannelViewSet, "deliveries": DeliveryViewSet})
