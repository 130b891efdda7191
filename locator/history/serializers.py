import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from locator.dictionaries.posted import FrameSerializer
from locator.engine.methods import METHODS
from locator.live.serializers import DetectionSerializer
from locator.models import Dictionary, Job
from sites.models import Trial
from sites.rest.fields import MAX_METRES, FiniteFloatField, MetresField, SiteRelatedField

DEFAULT_SPAN = 3600.0


@extend_schema_field({"anyOf": [{"type": "number"}, {"type": "string", "format": "date-time"}]})
class InstantField(FiniteFloatField):
    """Unix seconds, or ISO 8601 (UTC unless it says otherwise)."""

    default_error_messages = {"invalid": "Give Unix seconds or an ISO 8601 time."}

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=1e10, **kwargs)

    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, str) and "-" in data[1:]:
            with suppress(ValueError):
                instant = datetime.fromisoformat(data)
                return instant.replace(tzinfo=instant.tzinfo or UTC).timestamp()
        return super().to_internal_value(data)


class SpanSerializer(serializers.Serializer):
    start = InstantField(required=False, help_text="Default: an hour before the end.")
    end = InstantField(required=False, help_text="Default: now.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        end = attrs.setdefault("end", time.time())
        if attrs.setdefault("start", end - DEFAULT_SPAN) > end - 0.001:
            raise serializers.ValidationError({"end": "The end must come after the start."})
        return attrs


class TimelineQuerySerializer(SpanSerializer):
    bins = serializers.IntegerField(min_value=1, max_value=500, default=240)


class DetectionsQuerySerializer(SpanSerializer):
    rerun = SiteRelatedField(
        queryset=Job.objects.filter(kind="locate"),
        required=False,
        help_text="A rerun's job: its detections in place of the live ones, by default all.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "rerun" in attrs and (result := attrs["rerun"].result):
            attrs = {"start": result["start"], "end": result["end"], **attrs}
        return super().validate(attrs)


class RerunSerializer(SpanSerializer):
    trial = SiteRelatedField(
        queryset=Trial.objects.defer("frames"), required=False, help_text="In place of a span."
    )
    dictionary = SiteRelatedField(
        queryset=Dictionary.objects.defer("model"), required=False, help_text="Default: active."
    )
    method = serializers.ChoiceField(
        list(METHODS), required=False, help_text="Fitted on the enabled trials for this run."
    )
    options = serializers.DictField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "method" in attrs and "dictionary" in attrs:
            raise serializers.ValidationError("Give either a method or a dictionary.")
        return super().validate(attrs)


class StretchSerializer(SpanSerializer):
    start = InstantField()
    end = InstantField()
    name = serializers.CharField(max_length=200)
    kind = serializers.ChoiceField(Trial.Kind.choices)
    x = MetresField(required=False, help_text="Where the person stood.")
    y = MetresField(required=False)
    path = serializers.ListField(
        child=serializers.ListField(child=FiniteFloatField(), min_length=3, max_length=3),
        min_length=2,
        max_length=10_000,
        required=False,
        help_text="[[Unix time, x, y]] of a walk.",
    )

    def validate_path(self, path: list[list[float]]) -> list[list[float]]:
        times = [waypoint[0] for waypoint in path]
        if times != sorted(times) or max(abs(v) for _, *xy in path for v in xy) > MAX_METRES:
            raise serializers.ValidationError("Give places on the site, in order of time.")
        return path

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        kind = attrs.pop("kind")
        needed = {"vacant": [], "standing": ["x", "y"], "walk": ["path"]}[kind]
        for name in ("x", "y", "path"):
            if (name in attrs) != (name in needed):
                verb = "needs" if name in needed else "does not take"
                raise serializers.ValidationError({name: f"A {kind} trial {verb} this."})
        if kind == "standing":
            attrs["position"] = attrs.pop("x"), attrs.pop("y")
        return super().validate(attrs)


class LabelledSerializer(serializers.Serializer):
    simulated = serializers.BooleanField(help_text="Some or all of this is from simulated radios.")


def _counts(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), help_text=help_text)


class TimelineSerializer(LabelledSerializer):
    start = serializers.FloatField()
    end = serializers.FloatField()
    step = serializers.FloatField(help_text="Seconds a bin.")
    first = serializers.FloatField(allow_null=True, help_text="The site's oldest stored time.")
    last = serializers.FloatField(allow_null=True)
    frames = _counts("Frames in each bin.")
    seeing = _counts("Those in which a person could be seen.")
    occupied = _counts("Those with a person.")
    peak = _counts("The most people at once.")


class ZoneTimeSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    seconds = serializers.FloatField(allow_null=True)


class OccupancySerializer(LabelledSerializer):
    cell = serializers.FloatField(help_text="A square's side.")
    seconds = serializers.FloatField(
        allow_null=True, help_text="Person-seconds in all; null if the site could never see."
    )
    places = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="[[x, y, seconds]]"
    )
    zones = ZoneTimeSerializer(many=True)


class PageSerializer(LabelledSerializer):
    next = serializers.FloatField(allow_null=True, help_text="The `start` of the next page.")


class DetectionPageSerializer(PageSerializer):
    results = DetectionSerializer(many=True)


class FramePageSerializer(PageSerializer):
    nodes = serializers.ListField(child=serializers.CharField())
    channels = serializers.ListField(child=serializers.IntegerField())
    results = FrameSerializer(many=True)
