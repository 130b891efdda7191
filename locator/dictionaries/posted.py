"""Frames that a client posts as JSON."""

from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema_field
from numpy.typing import NDArray
from rest_framework import serializers

from locator.engine.codec import check_names
from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, MAX_NODES, NOT_HEARD, Recording
from sites.rest.fields import FiniteFloatField

MAX_FRAMES = 1000
WEAKEST, STRONGEST = -128, 20  # dBm
_ROW = {"type": "array", "items": {"type": "number", "nullable": True}}
_MATRIX = {"type": "array", "items": _ROW}


@extend_schema_field({"anyOf": [_MATRIX, {"type": "array", "items": _MATRIX}]})
class ReadingsField(serializers.Field):
    def to_internal_value(self, data: Any) -> NDArray[np.int8]:
        try:
            rss = np.array(data, np.float64, ndmin=3)
        except (ValueError, TypeError, OverflowError):
            raise serializers.ValidationError(
                "Give equally long rows of numbers or null."
            ) from None
        heard = ~np.isnan(rss) & (rss != NOT_HEARD)
        if rss.ndim != 3 or rss.shape[1] != rss.shape[2]:
            raise serializers.ValidationError("Give a square matrix, or one for each channel.")
        heard &= ~np.eye(rss.shape[1], dtype=bool)
        if ((rss[heard] < WEAKEST) | (rss[heard] > STRONGEST)).any():
            raise serializers.ValidationError(f"Readings are dBm, {WEAKEST} to {STRONGEST}.")
        return np.where(heard, np.rint(rss), NOT_HEARD).astype(np.int8)


class FrameSerializer(serializers.Serializer):
    time = FiniteFloatField(min_value=0, max_value=1e10, help_text="Seconds.")
    rss = ReadingsField(
        help_text="dBm as [receiver][transmitter] or [channel][receiver][transmitter]; "
        "null where nothing was heard."
    )


class FramesSerializer(serializers.Serializer):
    frames = serializers.ListField(child=FrameSerializer(), min_length=1, max_length=MAX_FRAMES)
    nodes = serializers.ListField(
        child=serializers.CharField(),
        max_length=MAX_NODES,
        required=False,
        help_text="The ids of the rows and columns. Default: the layout's, in its order.",
    )
    channels = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=65535),
        max_length=MAX_CHANNELS,
        required=False,
    )


def recording_from(posted: dict[str, Any], site_nodes: tuple[str, ...]) -> Recording:
    """What a ``FramesSerializer`` validated, checked against the site's nodes."""
    frames = posted["frames"]
    counted = list(range(len(frames[0]["rss"])))
    nodes, channels = check_names(
        posted.get("nodes", list(site_nodes)), posted.get("channels", counted)
    )
    if unknown := set(nodes) - set(site_nodes):
        raise InputError(f"the site has no node '{min(unknown)}'")
    expected = (len(channels), len(nodes), len(nodes))
    for place, frame in enumerate(frames):
        if frame["rss"].shape != expected:
            sizes = [" x ".join(map(str, shape)) for shape in (frame["rss"].shape, expected)]
            raise InputError(f"frames.{place}.rss: the readings are {sizes[0]}, not {sizes[1]}")
    times = np.array([frame["time"] for frame in frames])
    return Recording(times, np.stack([frame["rss"] for frame in frames]), nodes, channels)
