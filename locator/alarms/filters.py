"""Narrowing a list of incidents, for pages and REST alike."""

import django_filters as filters
from django.db.models import QuerySet

from locator.models.alarms import Incident

UNRESOLVED = "unresolved"


class IncidentFilter(filters.FilterSet):
    kind = filters.ChoiceFilter(choices=Incident.Kind.choices, empty_label="Any kind")
    status = filters.ChoiceFilter(
        choices=[(UNRESOLVED, "Unresolved"), *Incident.Status.choices],
        empty_label="Any status",
        method="by_status",
        help_text="`unresolved` is open or acknowledged.",
    )
    after = filters.NumberFilter("start", "gte", help_text="Began at or after; Unix seconds.")
    before = filters.NumberFilter("start", "lt", help_text="Began before; Unix seconds.")
    late = filters.BooleanFilter()
    simulated = filters.BooleanFilter()

    class Meta:
        model = Incident
        fields: list[str] = []

    def by_status(self, incidents: QuerySet, name: str, status: str) -> QuerySet:
        return incidents.filter(
            status__in=Incident.UNRESOLVED if status == UNRESOLVED else [status]
        )


class InboxFilter(IncidentFilter):
    site = filters.CharFilter("site__slug", help_text="A site's slug.")
