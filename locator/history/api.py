from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from locator.engine.frames import to_dbm
from locator.jobs.api import JobSerializer
from sites.models import Role
from sites.rest.views import SiteView
from sites.trials.api import TrialSerializer

from . import serializers, services, summary
from .blocks import frames_between, page_end
from .reading import Reader

FRAMES_A_PAGE = 300


class TimelineView(SiteView):
    @extend_schema(
        parameters=[serializers.TimelineQuerySerializer], responses=serializers.TimelineSerializer
    )
    def get(self, request: Request, site: str) -> Response:
        """When there were frames, and when there were people."""
        query = self.valid(serializers.TimelineQuerySerializer, request.query_params)
        return Response(summary.timeline(self.site, **query))


class OccupancyView(SiteView):
    @extend_schema(
        parameters=[serializers.SpanSerializer], responses=serializers.OccupancySerializer
    )
    def get(self, request: Request, site: str) -> Response:
        """Where people spent their time."""
        span = self.valid(serializers.SpanSerializer, request.query_params)
        return Response(summary.occupancy(self.site, **span))


class ReaderView(SiteView):
    def reader(self) -> Reader:
        query = self.valid(serializers.DetectionsQuerySerializer, self.request.query_params)
        return Reader.of(self.site, **query)


class DetectionsView(ReaderView):
    @extend_schema(
        parameters=[serializers.DetectionsQuerySerializer],
        responses=serializers.DetectionPageSerializer,
    )
    def get(self, request: Request, site: str) -> Response:
        """Who was where, frame by frame."""
        reader = self.reader()
        found, following = reader.page(reader.start)
        results = list(found.describe())
        return Response({"simulated": reader.simulated, "next": following, "results": results})


class DetectionsCsvView(ReaderView):
    @extend_schema(
        operation_id="detections_csv",
        parameters=[serializers.DetectionsQuerySerializer],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, request: Request, site: str) -> StreamingHttpResponse:
        """The same as a spreadsheet, however long the span."""
        headers = {"Content-Disposition": f'attachment; filename="{self.site.slug}-detections.csv"'}
        pages = _streamed(self.reader().csv_pages())
        return StreamingHttpResponse(pages, content_type="text/csv", headers=headers)


async def _streamed(pages: Iterator[str]) -> AsyncIterator[str]:
    """Under ASGI, Django would read a plain iterator to its end before sending any of it."""
    while (page := await sync_to_async(lambda: next(pages, None))()) is not None:
        yield page


class FramesView(SiteView):
    @extend_schema(
        parameters=[serializers.SpanSerializer], responses=serializers.FramePageSerializer
    )
    def get(self, request: Request, site: str) -> Response:
        """The stored readings, in the form that `locate/` takes."""
        span = self.valid(serializers.SpanSerializer, request.query_params)
        start, end = span["start"], span["end"]
        cut = page_end(self.site.pk, start, end, FRAMES_A_PAGE)
        page = {"simulated": self.site.simulated, "next": cut if cut < end else None}
        stretch = frames_between(self.site.pk, start, cut)
        if stretch is None:
            return Response(page | {"nodes": [], "channels": [], "results": []})
        recording = stretch.recording
        frames = [{"time": frame.time, "rss": to_dbm(frame.rss)} for frame in recording]
        axes = {"nodes": recording.nodes, "channels": recording.channels}
        return Response(page | axes | {"simulated": stretch.simulated, "results": frames})


class RerunsView(SiteView):
    write_role = Role.OPERATOR

    @extend_schema(request=serializers.RerunSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str) -> Response:
        """Start a job that locates stored frames again. Read it with `detections/?rerun=`."""
        asked = self.valid(serializers.RerunSerializer)
        job = services.start_rerun(self.site, actor=self.user, **asked)
        return Response(JobSerializer(job).data, 202)


class StretchesView(SiteView):
    @extend_schema(request=serializers.StretchSerializer, responses={201: TrialSerializer})
    def post(self, request: Request, site: str) -> Response:
        """Keep a stretch of history as a calibration trial."""
        asked = self.valid(serializers.StretchSerializer)
        trial = services.save_as_trial(self.site, actor=self.user, **asked)
        return Response(TrialSerializer(trial).data, 201)
