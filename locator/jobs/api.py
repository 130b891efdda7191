from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from locator.models import Job
from sites.models import Role
from sites.rest.views import SiteViewSet

from .services import cancel_job


class JobSummarySerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "kind", "state", "progress", "message", "created_by", "created", "finished"]
        read_only_fields = fields


class JobSerializer(JobSummarySerializer):
    class Meta(JobSummarySerializer.Meta):
        fields = [*JobSummarySerializer.Meta.fields, "params", "result"]
        read_only_fields = fields


class JobViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Dictionary builds, batch locates and benchmarks, newest first."""

    queryset = Job.objects.filter(parent=None).defer("output", "params", "result")
    filterset_fields = ["kind", "state"]
    write_role = Role.OPERATOR

    def get_serializer_class(self) -> type[JobSummarySerializer]:
        return JobSummarySerializer if self.action == "list" else JobSerializer

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, site: str, pk: int) -> Response:
        """Stop a job. Nothing that it has computed is kept."""
        job = self.get_object()
        cancel_job(job, actor=self.user)
        return Response(JobSerializer(job).data)
