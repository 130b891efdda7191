"""Serializer fields that several features need."""

import math
from typing import Any

from rest_framework import serializers

MAX_METRES = 10_000


class FiniteFloatField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not math.isfinite(value):
            self.fail("invalid")
        return value


class MetresField(FiniteFloatField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"min_value": -MAX_METRES, "max_value": MAX_METRES, **kwargs})


class PointSerializer(serializers.Serializer):
    x = MetresField()
    y = MetresField()


class SiteRelatedField(serializers.PrimaryKeyRelatedField):
    """An id that must name an object of the site in the URL."""

    def __init__(self, **kwargs: Any) -> None:
        ids = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
        super().__init__(pk_field=ids, **kwargs)

    def get_queryset(self) -> Any:
        queryset: Any = super().get_queryset()
        return queryset.filter(site=self.context["view"].site)
