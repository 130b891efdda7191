from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from sites.access import require_creator
from sites.rest.views import SiteView, UserView

from . import exporting, importing, serializers, uploads

A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


class ImportView(UserView):
    """Create a site from a zipped site folder. The caller becomes its admin."""

    parser_classes = [MultiPartParser]
    serializer_class = serializers.SiteUploadSerializer

    @extend_schema(responses={201: serializers.ImportResultSerializer})
    def post(self, request: Request) -> Response:
        require_creator(self.user)
        site, warnings = importing.import_upload(
            actor=self.user, **self.valid(self.serializer_class)
        )
        job = site.jobs.values_list("pk", flat=True).first()
        return Response(
            {"slug": site.slug, "name": site.name, "warnings": warnings, "job": job}, 201
        )


class RecordingUploadView(SiteView):
    """Add a recording as a trial."""

    parser_classes = [MultiPartParser]
    serializer_class = serializers.RecordingUploadSerializer

    @extend_schema(responses={201: serializers.UploadResultSerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.valid(self.serializer_class)
        uploaded = uploads.upload_recording(self.site, actor=self.user, **given)
        return Response(serializers.UploadResultSerializer(uploaded).data, 201)


class DictionaryUploadView(SiteView):
    """Add a dictionary in the papers' layout as standing trials, one for each cell."""

    parser_classes = [MultiPartParser]
    serializer_class = serializers.DictionaryUploadSerializer

    @extend_schema(responses={201: serializers.UploadResultSerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.valid(self.serializer_class)
        uploaded = uploads.upload_dictionary(self.site, actor=self.user, **given)
        return Response(serializers.UploadResultSerializer(uploaded).data, 201)


class DownloadView(SiteView):
    filter_backends = []


class SiteDownloadView(DownloadView):
    """The site as a zipped site folder, with its zones, floor plan and settings."""

    @extend_schema(responses=A_FILE)
    def get(self, request: Request, site: str) -> FileResponse:
        return exporting.site_download(self.site, actor=self.user)


class DictionaryDownloadView(DownloadView):
    """The enabled standing trials as a dictionary in the papers' layout."""

    @extend_schema(parameters=[serializers.DictionaryQuerySerializer], responses=A_FILE)
    def get(self, request: Request, site: str) -> FileResponse:
        query = self.valid(serializers.DictionaryQuerySerializer, request.query_params)
        return exporting.dictionary_download(self.site, query["kind"], not query["raw"])


class TrialDownloadView(DownloadView):
    """A trial's frames as a recording of the site's current nodes."""

    @extend_schema(parameters=[serializers.RecordingQuerySerializer], responses=A_FILE)
    def get(self, request: Request, site: str, pk: int) -> FileResponse:
        query = self.valid(serializers.RecordingQuerySerializer, request.query_params)
        trial = get_object_or_404(self.site.trials, pk=pk)
        return exporting.trial_download(self.site, trial, query["kind"])
