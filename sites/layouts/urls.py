from django.urls import path

from sites.rest.views import site_routes

from .api import LayoutViewSet
from .plans_api import CoverageView, FloorPlanView, PictureView, ScaleView, picture_page

pages = [path("sites/<slug:site>/floor-plan/image", picture_page, name="floor-plan-image")]
api = [
    *site_routes({"layouts": LayoutViewSet}),
    path("sites/<slug:site>/coverage/", CoverageView.as_view(), name="coverage"),
    path("sites/<slug:site>/floor-plan/", FloorPlanView.as_view(), name="floor-plan"),
    path("sites/<slug:site>/floor-plan/picture/", PictureView.as_view(), name="floor-plan-picture"),
    path("sites/<slug:site>/floor-plan/scale/", ScaleView.as_view(), name="floor-plan-scale"),
]
