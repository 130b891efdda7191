from functools import cached_property
from typing import Any

from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from locator.engine.methods import METHODS
from locator.engine.pipeline import Pipeline, SiteModel
from locator.history.detections import Detections
from locator.jobs.api import JobSerializer
from locator.live.serializers import DetectionSerializer
from locator.live.state import live_state
from locator.models import Dictionary
from sites.models import Role, Trial
from sites.rest.fields import SiteRelatedField
from sites.rest.views import SiteView, SiteViewSet, UserView

from . import services
from .posted import FramesSerializer, recording_from


class DictionarySerializer(serializers.ModelSerializer):
    layout = serializers.IntegerField(source="layout.version")
    channels = serializers.ListField(child=serializers.IntegerField())
    active = serializers.SerializerMethodField()
    stale = serializers.SerializerMethodField(help_text="The nodes have changed since.")

    class Meta:
        model = Dictionary
        fields = [
            "id",
            "number",
            "method",
            "options",
            "layout",
            "trials",
            "channels",
            "active",
            "stale",
            "simulated",
            "report",
            "created",
        ]

    def get_active(self, dictionary: Dictionary) -> bool:
        return dictionary.pk == self.context["view"].active_id

    def get_stale(self, dictionary: Dictionary) -> bool:
        return dictionary.is_stale(self.context["view"].site.layout)


class BuildSerializer(serializers.Serializer):
    method = serializers.ChoiceField(list(METHODS), default="auto")
    options = serializers.DictField(default=dict, help_text="See /api/v1/methods/.")
    trials = serializers.ListField(
        child=SiteRelatedField(queryset=Trial.objects.only("kind")),
        max_length=5000,
        required=False,
        help_text="Default: all enabled trials.",
    )
    activate = serializers.BooleanField(default=False, help_text="A site's first always is.")


class DictionaryViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, SiteViewSet
):
    """Calibrated methods. One is active, and locates the live frames."""

    queryset = (
        Dictionary.objects.select_related("layout")
        .prefetch_related(Prefetch("trials", Trial.objects.only("pk")))
        .defer("model", "layout__cells")
    )
    serializer_class = DictionarySerializer

    @cached_property
    def active_id(self) -> int | None:
        return live_state(self.site).dictionary_id

    @extend_schema(request=BuildSerializer, responses={202: JobSerializer})
    def create(self, request: Request, site: str) -> Response:
        """Start a job that builds a dictionary; the job's result names it."""
        job = services.start_build(self.site, actor=self.user, **self.valid(BuildSerializer))
        return Response(JobSerializer(job).data, 202)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def activate(self, request: Request, site: str, pk: int) -> Response:
        """Locate with this dictionary from the next frame on."""
        dictionary = self.get_object()
        services.activate_dictionary(dictionary, actor=self.user)
        return Response(self.get_serializer(dictionary).data)

    @extend_schema(request=None)
    @action(detail=False, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, site: str) -> Response:
        """Activate the dictionary that was active before this one."""
        return Response(self.get_serializer(services.roll_back(self.site, actor=self.user)).data)

    def perform_destroy(self, instance: Dictionary) -> None:
        services.delete_dictionary(instance, actor=self.user)


class LocateSerializer(FramesSerializer):
    dictionary = SiteRelatedField(
        queryset=Dictionary.objects.all(), required=False, help_text="Default: the active one."
    )


class LocatedSerializer(serializers.Serializer):
    dictionary = serializers.IntegerField()
    simulated = serializers.BooleanField(help_text="The dictionary is from simulated trials.")
    results = DetectionSerializer(many=True)


class LocateView(SiteView):
    write_role = Role.VIEWER

    @extend_schema(request=LocateSerializer, responses=LocatedSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Run frames, in order, through a fresh pipeline. Nothing is stored and no alarm is raised.

        Presence builds up over a few frames, so post a second or two of them.
        """
        posted = self.valid(LocateSerializer)
        dictionary = posted.get("dictionary") or services.active_dictionary(self.site)
        model = SiteModel.from_bytes(bytes(dictionary.model))
        recording = recording_from(posted, model.nodes).aligned(model.nodes, model.channels)
        results = list(map(Pipeline(model).step, recording))
        found = list(Detections.of(recording.times.tolist(), results).describe())
        about = {"dictionary": dictionary.pk, "simulated": dictionary.simulated}
        return Response(about | {"results": found})


class MethodSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    options = serializers.DictField(help_text="Each option's default, help and range.")


class MethodsView(UserView):
    pagination_class = None
    filter_backends: list[Any] = []

    @extend_schema(responses=MethodSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The methods that a dictionary or a benchmark can use."""
        return Response(
            [
                {"name": name, "title": info.label, "summary": info.summary}
                | {"options": dict(info.options)}
                for name, info in METHODS.items()
            ]
        )
