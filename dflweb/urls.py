"""Each feature lists its ``pages`` and its ``api`` in its own urls module."""

from importlib import import_module

from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerSplitView

from sites.rest.schema import serve_schema

FEATURES = [
    import_module(f"{feature}.urls")
    for feature in (
        "sites",
        "sites.accounts",
        "sites.members",
        "sites.layouts",
        "sites.trials",
        "sites.zones",
        "locator.live",
        "locator.console",
        "locator.jobs",
        "locator.dictionaries",
        "locator.calibration",
        "locator.history",
        "locator.alarms",
        "locator.notifications",
        "locator.lab",
        "ingest.gateways",
        "ingest.intake",
        "ingest.setup",
        "ingest.transfer",
        "ingest.demo",
        "dflweb.ops",
    )
]

api = [
    path("schema/", serve_schema, name="schema"),
    path(
        "docs/",
        SpectacularSwaggerSplitView.as_view(url_name="api:schema", authentication_classes=[]),
        name="docs",
    ),
    *(url for feature in FEATURES for url in feature.api),
]
urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("gateway/", include("ingest.agent_download")),
    *(url for feature in FEATURES for url in feature.pages),
]
