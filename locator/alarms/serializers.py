from typing import Any

from django.conf import settings
from django.urls import reverse
from rest_framework import serializers

from locator.models.alarms import Incident, Panel
from sites.models import Zone

from .summary import HEADLINE_FIELDS

MAX_DELAY = 3600
MAX_PERIODS = 28
MAX_NOTE = 2000


def page_url(name: str, *arguments: object) -> str:
    """Absolute if the installation knows its public address."""
    return settings.PUBLIC_URL + reverse(name, args=arguments)


class IncidentSerializer(serializers.ModelSerializer):
    site = serializers.CharField(source="site.slug")
    summary = serializers.CharField()
    start = serializers.FloatField(help_text="Unix seconds, on the frames' clock.")
    zones = serializers.ListField(child=serializers.CharField(), help_text="Those entered.")
    nodes = serializers.ListField(child=serializers.CharField(), help_text="Those at fault.")
    page = serializers.SerializerMethodField()

    class Meta:
        model = Incident
        fields = [
            "id",
            "site",
            "kind",
            "cause",
            "summary",
            "status",
            "start",
            "end",
            "late",
            "simulated",
            "zones",
            "nodes",
            "people",
            "created",
            "acknowledged_by",
            "acknowledged_at",
            "closed_by",
            "closed_at",
            "note",
            "page",
        ]

    def get_page(self, incident: Incident) -> str:
        return page_url("incident", incident.site.slug, incident.pk)


class NoteSerializer(serializers.Serializer):
    note = serializers.CharField(max_length=MAX_NOTE, allow_blank=True, default="")


class TrackPointSerializer(serializers.Serializer):
    time = serializers.FloatField()
    id = serializers.IntegerField(help_text="Stays the same along a track.")
    x = serializers.FloatField()
    y = serializers.FloatField()


class TrackSerializer(serializers.Serializer):
    start = serializers.FloatField(help_text="Of the incident's kept frames, for replay.")
    end = serializers.FloatField()
    simulated = serializers.BooleanField()
    points = TrackPointSerializer(many=True, help_text="Of the first hour; thinned if many.")


def _clock(help_text: str) -> serializers.RegexField:
    return serializers.RegexField(
        r"^([01]?[0-9]|2[0-3]):[0-5][0-9]$",
        help_text=help_text,
        error_messages={"invalid": "Give a time from 00:00 to 23:59."},
    )


class PeriodSerializer(serializers.Serializer):
    days = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=6),
        min_length=1,
        max_length=7,
        help_text="On which the period begins; 0 is Monday.",
    )
    arm = _clock("Such as 18:00.")
    disarm = _clock("On the next day, unless later than `arm`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        clocks = {name: attrs[name].zfill(5) for name in ("arm", "disarm")}
        return {"days": sorted(set(attrs["days"])), **clocks}


class ArmingSettingsSerializer(serializers.Serializer):
    exit_delay = serializers.IntegerField(
        min_value=0, max_value=MAX_DELAY, required=False, help_text="Seconds to leave."
    )
    entry_delay = serializers.IntegerField(
        min_value=0, max_value=MAX_DELAY, required=False, help_text="Seconds to disarm."
    )
    schedule = serializers.ListField(
        child=PeriodSerializer(),
        max_length=MAX_PERIODS,
        required=False,
        help_text="Weekly, in the site's time zone.",
    )


class ArmSerializer(serializers.Serializer):
    immediate = serializers.BooleanField(default=False, help_text="Skip the exit delay.")
    hold = serializers.BooleanField(default=False, help_text="The schedule may not disarm it.")


class EdgeSerializer(serializers.Serializer):
    time = serializers.FloatField()
    action = serializers.CharField(help_text="`arm` or `disarm`.")


class PanelSerializer(serializers.Serializer):
    state = serializers.ChoiceField(Panel.State.choices)
    deadline = serializers.FloatField(allow_null=True, help_text="Of the exit or entry delay.")
    since = serializers.FloatField(allow_null=True, help_text="Last armed or disarmed.")
    by = serializers.CharField(allow_blank=True)
    hold = serializers.BooleanField(help_text="The schedule may not disarm it.")
    next = EdgeSerializer(allow_null=True, help_text="What the schedule does next, unless held.")


class ArmingSerializer(PanelSerializer, ArmingSettingsSerializer):
    pass


class ZonePeopleSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(Zone.Kind.choices)
    people = serializers.IntegerField(allow_null=True, help_text="Null while it is not known.")


class HeadlineSerializer(IncidentSerializer):
    class Meta(IncidentSerializer.Meta):
        fields = HEADLINE_FIELDS


class AlarmSerializer(PanelSerializer):
    people = serializers.IntegerField(allow_null=True, help_text="Outside the ignored zones.")
    zones = ZonePeopleSerializer(many=True)
    ignored = serializers.ListField(child=serializers.IntegerField(), help_text="Targets' ids.")
    open = serializers.DictField(
        child=serializers.IntegerField(), help_text="Unresolved incidents by kind."
    )
    incident = HeadlineSerializer(allow_null=True, help_text="The most urgent unresolved one.")
