from rest_framework import serializers

from sites.models import Zone
from sites.rest.fields import FiniteFloatField, MetresField

from . import geometry

MAX_CORNERS = 200
MAX_DWELL = 3600
SMALLEST_AREA = 0.01  # Square metres.


class ZoneSerializer(serializers.ModelSerializer):
    polygon = serializers.ListField(
        child=serializers.ListField(child=MetresField(), min_length=2, max_length=2),
        min_length=3,
        max_length=MAX_CORNERS,
        help_text="The corners in order, each [x, y].",
    )
    dwell = FiniteFloatField(
        min_value=0,
        max_value=MAX_DWELL,
        required=False,
        help_text="Seconds inside before somebody counts.",
    )

    class Meta:
        model = Zone
        fields = ["id", "name", "kind", "polygon", "dwell"]

    def validate_polygon(self, polygon: list[list[float]]) -> list[list[float]]:
        if geometry.crosses_itself(polygon):
            raise serializers.ValidationError("Its sides cross; give the corners in order.")
        if geometry.area(polygon) < SMALLEST_AREA:
            raise serializers.ValidationError("It encloses no area.")
        return polygon
