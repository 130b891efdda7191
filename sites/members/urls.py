from django.urls import path

from sites.rest.views import site_routes

from . import views
from .api import AcceptView, InvitationViewSet, MemberViewSet

pages = [
    path("sites/<slug:site>/members/", views.members, name="members"),
    path("sites/<slug:site>/members/<int:pk>/", views.change_member, name="member-change"),
    path("sites/<slug:site>/invitations/<int:pk>/withdraw/", views.withdraw, name="withdraw"),
    path("invitation/<str:token>/", views.invitation, name="invitation"),
]
api = [
    *site_routes({"members": MemberViewSet, "invitations": InvitationViewSet}),
    path("accept-invitation/", AcceptView.as_view(), name="accept-invitation"),
]
