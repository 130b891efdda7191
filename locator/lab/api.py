from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from locator.engine.lab.plan import COUNTS, MAX_CONDITIONS, SETTINGS
from locator.jobs.api import JobSerializer, JobSummarySerializer
from locator.models import Job
from sites.models import Role
from sites.rest.fields import FiniteFloatField
from sites.rest.views import SiteViewSet

from . import services
from .exports import download


class PlanSerializer(serializers.Serializer):
    """Every combination of the lists is run. What is left out has its default."""

    def get_fields(self) -> dict[str, serializers.Field]:
        numbers = {
            "snr": FiniteFloatField(allow_null=True, help_text="null adds no noise."),
            "outliers": FiniteFloatField(),
            "lost": FiniteFloatField(),
        }
        fields: dict[str, serializers.Field] = {}
        for name, text in SETTINGS.items():
            common: dict[str, Any] = {"required": False, "help_text": text}
            if name in COUNTS:
                low, high = COUNTS[name]
                fields[name] = serializers.IntegerField(
                    min_value=low, max_value=high, allow_null=True, **common
                )
            else:
                item = numbers.get(name, serializers.CharField(max_length=5000))
                fields[name] = serializers.ListField(
                    child=item, min_length=1, max_length=MAX_CONDITIONS, **common
                )
        return fields


class BenchmarkViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, SiteViewSet
):
    """Methods against noise, on the site's trials. Each is a job, and is cancelled as one."""

    queryset = services.benchmarks().defer("params", "result")
    filterset_fields = ["state"]
    write_role = Role.OPERATOR

    def get_serializer_class(self) -> type[JobSummarySerializer]:
        return JobSummarySerializer if self.action == "list" else JobSerializer

    @extend_schema(request=PlanSerializer, responses={202: JobSerializer})
    def create(self, request: Request, site: str) -> Response:
        """Start a sweep. When its state is `done`, `result.rows` has a row for each condition."""
        job = services.start_benchmark(self.site, self.valid(PlanSerializer), actor=self.user)
        return Response(JobSerializer(job).data, 202)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def results(self, request: Request, site: str, pk: int) -> HttpResponse:
        """The rows with each repeat's and each cell's accuracy and the confusion counts."""
        return download(self.get_object(), "json")

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True)
    def csv(self, request: Request, site: str, pk: int) -> HttpResponse:
        """The rows as CSV."""
        return download(self.get_object(), "csv")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force or self.action == "csv")

    def perform_destroy(self, instance: Job) -> None:
        services.delete_benchmark(instance, actor=self.user)
