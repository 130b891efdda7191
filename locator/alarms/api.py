from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from locator.models.alarms import Incident, Panel
from sites.models import Role
from sites.rest.views import SiteView, SiteViewSet, UserView

from . import arming, incidents
from .control import panel_of
from .filters import InboxFilter, IncidentFilter
from .serializers import (
    ArmingSerializer,
    ArmingSettingsSerializer,
    ArmSerializer,
    IncidentSerializer,
    NoteSerializer,
    TrackSerializer,
)
from .summary import describe_panel

handling = extend_schema(request=NoteSerializer, responses=IncidentSerializer)


def _answer(panel: Panel) -> Response:
    return Response(describe_panel(panel) | ArmingSettingsSerializer(panel).data)


class ArmingView(SiteView):
    serializer_class = ArmingSerializer

    def get(self, request: Request, site: str) -> Response:
        """Whether the site is armed, with its delays and weekly schedule."""
        return _answer(panel_of(self.site))

    @extend_schema(request=ArmingSettingsSerializer)
    def patch(self, request: Request, site: str) -> Response:
        """Change delays or the schedule. One that newly covers the present arms the site."""
        settings = self.valid(ArmingSettingsSerializer)
        return _answer(arming.configure(self.site, actor=self.user, **settings))


class ArmView(SiteView):
    write_role = Role.OPERATOR

    @extend_schema(request=ArmSerializer, responses=ArmingSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Arm the site. An armed one stays as it is."""
        return _answer(arming.arm(self.site, actor=self.user, **self.valid(ArmSerializer)))


class DisarmView(SiteView):
    write_role = Role.OPERATOR

    @extend_schema(request=None, responses=ArmingSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Disarm the site. Its incidents stay open."""
        return _answer(arming.disarm(self.site, actor=self.user))


class IncidentViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Intrusions, tampering and faults, the newest first."""

    queryset = Incident.objects.prefetch_related("site")
    serializer_class = IncidentSerializer
    filterset_class = IncidentFilter
    write_role = Role.OPERATOR

    @extend_schema(responses=TrackSerializer)
    @action(detail=True)
    def track(self, request: Request, site: str, pk: int) -> Response:
        """Where people were, from ten seconds before the incident to ten after."""
        return Response(incidents.track_of(self.get_object()))

    @handling
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, site: str, pk: int) -> Response:
        """Say that somebody is dealing with it. That silences the alarm; the site stays armed."""
        return self._handle(Incident.Status.ACKNOWLEDGED)

    @handling
    @action(detail=True, methods=["post"])
    def resolve(self, request: Request, site: str, pk: int) -> Response:
        """Close it as real and dealt with."""
        return self._handle(Incident.Status.RESOLVED)

    @handling
    @action(detail=True, methods=["post"], url_path="mark-false")
    def mark_false(self, request: Request, site: str, pk: int) -> Response:
        """Close it as a false alarm."""
        return self._handle(Incident.Status.FALSE)

    def _handle(self, status: str) -> Response:
        incident = self.get_object()
        incidents.handle(incident, status, actor=self.user, **self.valid(NoteSerializer))
        return Response(self.get_serializer(incident).data)


class InboxView(mixins.ListModelMixin, UserView):
    queryset = Incident.objects.none()
    serializer_class = IncidentSerializer
    filterset_class = InboxFilter

    def get_queryset(self) -> QuerySet[Incident]:
        return Incident.objects.visible_to(self.user).prefetch_related("site")

    @extend_schema(operation_id="inbox_list", responses=IncidentSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The incidents of all the caller's sites, the newest first."""
        return self.list(request)
