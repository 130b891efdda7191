"""Prometheus metrics. Those of the installation come from the database, so any process has them."""

import shutil
import time
from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.models import Count, Min, QuerySet
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families

from locator.live.state import Status, status_of
from locator.models import Job, LiveState
from locator.models.alarms import Incident
from locator.models.notifications import Delivery

from . import traffic

SIZE_QUERIES = {
    "postgresql": "SELECT pg_database_size(current_database())",
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
}


class Installation:
    def collect(self) -> Iterator[Metric]:
        try:
            stored = [*_sites(), *_work(), _gauge("database_bytes", "Its size.", database_bytes())]
        except (OperationalError, InterfaceError):
            stored = []
        yield _gauge("database_up", "Whether the database answers.", bool(stored))
        yield from stored
        free = shutil.disk_usage(settings.DATA_DIR).free
        yield _gauge("data_dir_free_bytes", "Room on the data folder's disk.", free)
        shared = traffic.shared_figures() if settings.REDIS_URL else None
        if settings.REDIS_URL:
            yield _gauge("redis_up", "Whether Redis answers.", shared is not None)
        # Shared figures win even for this process: a counter must not fall between two scrapes.
        yield from _processes({traffic.NAME: traffic.own_figures()} | (shared or {}))


def database_bytes() -> int:
    with connection.cursor() as cursor:
        cursor.execute(SIZE_QUERIES[connection.vendor])
        return cursor.fetchone()[0]


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"dflweb_{name}", meaning, value)


def _sites() -> list[Metric]:
    frames = CounterMetricFamily("dflweb_frames", "Frames accepted.", labels=["site"])
    seeing = GaugeMetricFamily("dflweb_site_live", "1 if it can see people.", labels=["site"])
    age = GaugeMetricFamily("dflweb_frame_age_seconds", "Of the newest frame.", labels=["site"])
    now = time.time()
    for live in LiveState.objects.select_related("site"):
        frames.add_metric([live.site.slug], live.frames)
        seeing.add_metric([live.site.slug], status_of(live, now) == Status.LIVE)
        if live.time is not None:
            age.add_metric([live.site.slug], now - live.time)
    unresolved = Incident.objects.filter(status__in=Incident.UNRESOLVED)
    incidents = _counts("incidents", "Unresolved.", unresolved, site="site__slug", kind="kind")
    return [frames, seeing, age, incidents]


def _work() -> list[Metric]:
    jobs = Job.objects.filter(state__in=Job.UNFINISHED)
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    queued = jobs.filter(state=Job.State.QUEUED).aggregate(since=Min("updated"))
    due = pending.aggregate(since=Min("due"))
    return [
        _counts("jobs", "Unfinished jobs and their parts.", jobs, state="state"),
        _gauge("job_wait_seconds", "The longest that a queued job has waited.", _age(**queued)),
        _gauge("notifications_pending", "Not yet delivered.", pending.count()),
        _gauge("notification_wait_seconds", "The most that an attempt is overdue.", _age(**due)),
    ]


def _age(since: datetime | None) -> float:
    return max(0, time.time() - since.timestamp()) if since else 0


def _counts(name: str, meaning: str, rows: QuerySet, **labels: str) -> Metric:
    family = GaugeMetricFamily(f"dflweb_{name}", meaning, labels=list(labels))
    for *values, count in rows.order_by().values_list(*labels.values()).annotate(Count("pk")):
        family.add_metric(values, count)
    return family


def _processes(figures: dict[str, str]) -> Iterator[Metric]:
    families: dict[str, Metric] = {}
    for process, text in figures.items():
        for family in text_string_to_metric_families(text):
            for sample in family.samples:
                sample.labels["process"] = process
            if families.setdefault(family.name, family) is not family:
                families[family.name].samples += family.samples
    return (family for name, family in families.items() if not name.endswith("_created"))
