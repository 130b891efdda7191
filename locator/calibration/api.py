import time

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from locator.models.calibration import Capture
from sites.models import Trial
from sites.rest.fields import FiniteFloatField, MetresField
from sites.rest.views import SiteViewSet

from . import services
from .settling import keep_anyway

MAX_WAYPOINTS = 200


class StartCaptureSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Trial.Kind.choices)
    points = serializers.ListField(
        child=serializers.ListField(child=MetresField(), min_length=2, max_length=2),
        max_length=MAX_WAYPOINTS,
        required=False,
        help_text="[[x, y]]: one to stand on, or a walk's waypoints.",
    )
    countdown = FiniteFloatField(
        min_value=0, max_value=600, required=False, help_text="Default: 20 s if vacant, else 5 s."
    )
    duration = FiniteFloatField(
        min_value=1,
        max_value=600,
        required=False,
        help_text="Default: 30 s if vacant, 10 s if standing. A walk runs from tap to tap.",
    )


class TapSerializer(serializers.Serializer):
    waypoint = serializers.IntegerField(min_value=0, help_text="Counted from 0.")


class CaptureSerializer(serializers.ModelSerializer):
    phase = serializers.SerializerMethodField(
        help_text="countdown, recording or checking while it runs, and then its state."
    )
    progress = serializers.SerializerMethodField(help_text="From 0 to 1.")
    can_be_kept = serializers.BooleanField(help_text="It failed a check that may be overruled.")
    problem = serializers.CharField(help_text=f"Blank, or {', '.join(Capture.Problem.values)}.")

    class Meta:
        model = Capture
        fields = [
            "id",
            "kind",
            "points",
            "taps",
            "start",
            "end",
            "state",
            "phase",
            "progress",
            "problem",
            "reason",
            "can_be_kept",
            "trial",
            "job",
            "created_by",
        ]

    def get_phase(self, capture: Capture) -> str:
        return capture.phase(time.time())

    def get_progress(self, capture: Capture) -> float:
        return capture.progress(time.time())


class CaptureViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Guided recordings of trials, newest first. A site has one running at a time."""

    queryset = Capture.objects.all()
    serializer_class = CaptureSerializer
    filterset_fields = ["kind", "state"]

    @extend_schema(request=StartCaptureSerializer, responses={201: CaptureSerializer})
    def create(self, request: Request, site: str) -> Response:
        """Start one. A vacant capture that passes its checks starts the `job` that calibrates."""
        asked = self.valid(StartCaptureSerializer)
        capture = services.start_capture(self.site, actor=self.user, **asked)
        return Response(CaptureSerializer(capture).data, 201)

    @extend_schema(request=TapSerializer)
    @action(detail=True, methods=["post"])
    def tap(self, request: Request, site: str, pk: int) -> Response:
        """The walker is at a waypoint now. Repeating a tap changes nothing."""
        capture = self.get_object()
        services.tap(capture, **self.valid(TapSerializer))
        return Response(CaptureSerializer(capture).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def finish(self, request: Request, site: str, pk: int) -> Response:
        """End a walk at the last waypoint that was reached."""
        capture = self.get_object()
        services.finish_walk(capture)
        return Response(CaptureSerializer(capture).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, site: str, pk: int) -> Response:
        capture = self.get_object()
        services.cancel_capture(capture, actor=self.user)
        return Response(CaptureSerializer(capture).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def keep(self, request: Request, site: str, pk: int) -> Response:
        """Make a trial of a capture that failed a check."""
        capture = self.get_object()
        keep_anyway(capture, actor=self.user)
        return Response(CaptureSerializer(capture).data)
