"""The state's shape, for the OpenAPI schema."""

from rest_framework import serializers

from locator.alarms.serializers import AlarmSerializer

from .state import Status


class TargetSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Stays the same along a track.")
    x = serializers.FloatField()
    y = serializers.FloatField()
    sigma = serializers.FloatField(help_text="The expected error.")
    confidence = serializers.FloatField()


class DetectionSerializer(serializers.Serializer):
    time = serializers.FloatField(help_text="Seconds.")
    seeing = serializers.BooleanField(help_text="If false, no targets does not mean empty.")
    presence = serializers.FloatField()
    targets = TargetSerializer(many=True)


class HealthSerializer(serializers.Serializer):
    silent = serializers.ListField(child=serializers.CharField(), help_text="Nodes not heard.")
    shifted = serializers.ListField(child=serializers.CharField(), help_text="Perhaps moved.")
    tamper = serializers.BooleanField(help_text="Many links were lost at once.")
    deaf = serializers.BooleanField(help_text="Too few links are left to see anybody.")


class StateSerializer(serializers.Serializer):
    type = serializers.CharField()
    site = serializers.CharField()
    revision = serializers.IntegerField(help_text="Rises with any change but a frame.")
    status = serializers.ChoiceField(Status.choices)
    simulated = serializers.BooleanField()
    frames = serializers.IntegerField(help_text="Accepted from gateways, ever.")
    time = serializers.FloatField(allow_null=True, help_text="Of the newest frame, Unix seconds.")
    now = serializers.FloatField(help_text="The server's clock.")
    count = serializers.IntegerField(allow_null=True, help_text="People; null unless live.")
    presence = serializers.FloatField(allow_null=True, help_text="Confidence that anybody is in.")
    targets = TargetSerializer(many=True, help_text="While offline, those last seen.")
    health = HealthSerializer()
    dictionary = serializers.IntegerField(allow_null=True)
    method = serializers.CharField(allow_null=True)
    alarm = AlarmSerializer()


class ViewSerializer(serializers.Serializer):
    """Each picture is signed bytes in base64, row after row, with -128 for unknown."""

    nodes = serializers.ListField(child=serializers.CharField())
    extent = serializers.ListField(child=serializers.FloatField(), help_text="x0, y0, x1, y1.")
    rows = serializers.IntegerField()
    columns = serializers.IntegerField()
    heat = serializers.CharField(help_text="0 to 100 over the extent; the first row is at y0.")
    rss = serializers.CharField(help_text="dBm, a row a receiver.")
    change = serializers.CharField(help_text="From the background, in quarters of a dB.")
    delivery = serializers.CharField(help_text="Per cent of recent readings that arrived.")
