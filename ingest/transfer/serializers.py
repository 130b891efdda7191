"""What an upload or a download takes, for pages and REST alike."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from ingest.formats.matrices import KINDS
from ingest.formats.streams import FORMATS
from sites.rest.fields import MetresField
from sites.trials.api import TrialSerializer

from .exporting import RECORDING_FORMATS

# An espcsi capture is one port's lines, and does not say whose.
UPLOAD_FORMATS = [format for format in FORMATS if format != "espcsi"]
CALIBRATE = "Build a dictionary and make it active. A site's first is built in any case."


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    pass


class SiteUploadSerializer(serializers.Serializer):
    file = UploadField(help_text="A zipped site folder.")
    name = serializers.CharField(max_length=100, required=False)
    slug = serializers.SlugField(max_length=50, required=False)


class RecordingUploadSerializer(serializers.Serializer):
    """Without `x`, `y` and `path`, the area was vacant."""

    file = UploadField(help_text="A recording of the site's nodes.")
    name = serializers.CharField(max_length=200, required=False)
    x = MetresField(required=False, help_text="Where one person stood, in metres.")
    y = MetresField(required=False)
    path = UploadField(required=False, help_text="`time,x,y`: where one person walked.")
    format = serializers.ChoiceField(
        UPLOAD_FORMATS, required=False, help_text="By default it is told from the content."
    )
    calibrate = serializers.BooleanField(default=False, help_text=CALIBRATE)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("x" in attrs) != ("y" in attrs):
            raise serializers.ValidationError("A standing trial needs both x and y.")
        if "x" in attrs and "path" in attrs:
            raise serializers.ValidationError("A trial has x and y, or a path, but not both.")
        return attrs


class DictionaryUploadSerializer(serializers.Serializer):
    file = UploadField(help_text="A .mat or .npz file: N*N rows by cells*trials columns.")
    variable = serializers.CharField(
        max_length=64, required=False, help_text="Which matrix, if the file holds several."
    )
    calibrate = serializers.BooleanField(default=False, help_text=CALIBRATE)


class UploadResultSerializer(serializers.Serializer):
    trials = TrialSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())
    job = serializers.IntegerField(
        source="job.pk", allow_null=True, help_text="The job that builds the dictionary, if any."
    )


class ImportResultSerializer(serializers.Serializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())
    job = serializers.IntegerField(allow_null=True, help_text="The job that calibrates the site.")


class RecordingQuerySerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(RECORDING_FORMATS), default="links")


class DictionaryQuerySerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS, default="npz")
    raw = serializers.BooleanField(default=False, help_text="RSS in dBm, not its changes.")
