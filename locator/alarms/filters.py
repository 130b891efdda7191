"""Narrowing a list of incidents, for pages and REST alike."""

from decimal import Decimal

import django_filters as filters
from django.db.models import Q, QuerySet
from django_filters.widgets import BooleanWidget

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
    lasting_to = filters.NumberFilter(
        method="by_end", help_text="Went on until then at least; Unix seconds."
    )
    late = filters.BooleanFilter(widget=BooleanWidget)
    simulated = filters.BooleanFilter(widget=BooleanWidget)

    class Meta:
        model = Incident
        fields: list[str] = []

    def by_end(self, incidents: QuerySet, name: str, time: Decimal) -> QuerySet:
        return incidents.filter(Q(end=None) | Q(end__gte=time))

    def by_status(self, incidents: QuerySet, name: str, status: str) -> QuerySet:
        return incidents.filter(
            status__in=Incident.UNRESOLVED if status == UNRESOLVED else [status]
        )


class InboxFilter(IncidentFilter):
    site = filters.CharFilter("site__slug", help_text="A site's slug.")
