from typing import Any

import numpy as np
from rest_framework import serializers

from locator.engine.frames import MAX_NODES
from sites.models import Layout
from sites.rest.fields import MetresField, PointSerializer

MIN_NODES = 2
MAX_CELLS = 2500


class NodeSerializer(serializers.Serializer):
    id = serializers.CharField(max_length=40)
    x = MetresField()
    y = MetresField()


class GridSerializer(serializers.Serializer):
    """``columns`` by ``rows`` cells, ``spacing`` apart, with the first at (``x``, ``y``)."""

    x = MetresField()
    y = MetresField()
    spacing = MetresField(min_value=0.05, max_value=100)
    columns = serializers.IntegerField(min_value=1, max_value=50)
    rows = serializers.IntegerField(min_value=1, max_value=50)


def grid_cells(x: float, y: float, spacing: float, columns: int, rows: int) -> list[dict]:
    return [
        {"x": round(x + column * spacing, 4), "y": round(y + row * spacing, 4)}
        for row, column in np.ndindex(rows, columns)
    ]


class LayoutSerializer(serializers.ModelSerializer):
    nodes = serializers.ListField(
        child=NodeSerializer(), min_length=MIN_NODES, max_length=MAX_NODES
    )
    cells = serializers.ListField(child=PointSerializer(), max_length=MAX_CELLS, required=False)
    grid = GridSerializer(write_only=True, required=False, help_text="Instead of `cells`.")
    based_on = serializers.IntegerField(
        write_only=True,
        required=False,
        help_text="The version that was edited (0 for none). If it is no longer current: 409.",
    )

    class Meta:
        model = Layout
        fields = ["version", "nodes", "cells", "grid", "based_on", "created"]
        read_only_fields = ["version"]

    def validate_nodes(self, nodes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        ids = [node["id"] for node in nodes]
        if repeated := sorted({node for node in ids if ids.count(node) > 1}):
            raise serializers.ValidationError(f"Two nodes have the id '{repeated[0]}'.")
        return nodes

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "grid" in attrs and "cells" in attrs:
            raise serializers.ValidationError("Give either cells or a grid.")
        if "grid" in attrs:
            attrs["cells"] = grid_cells(**attrs.pop("grid"))
        return attrs
