"""Recordings as compact bytes, for the wire and the database.

Layout, little-endian: version (1 byte), frames (4), length of the names (2), the names as JSON
``[nodes, channels]``, then one zlib stream of the times (float64) and the readings (int8). From
``PREDICT_FROM`` frames on, the readings are each link's median followed by each link's
differences from it, link after link, which leaves little but the noise to store.
"""

import json
import struct
import zlib
from functools import lru_cache

import numpy as np

from .errors import InputError
from .frames import MAX_CHANNELS, MAX_NODES, NOT_HEARD, Recording

VERSION = 1
PREDICT_FROM = 8
_HEAD = struct.Struct("<BIH")
_MEDIAN_SAMPLE = 64
_LOST = np.int8(-128)


def pack(recording: Recording) -> bytes:
    count = len(recording)
    names = _pack_names(recording.nodes, recording.channels)
    readings = recording.rss
    if count >= PREDICT_FROM:
        flat = readings.reshape(count, -1)
        sample = np.sort(flat[:: count // _MEDIAN_SAMPLE + 1], axis=0)
        median = sample[(sample != NOT_HEARD).sum(axis=0) // 2, np.arange(flat.shape[1])]
        differences = _swap(flat - median, np.int8(NOT_HEARD) - median)
        readings = np.concatenate([median, differences.T.ravel()])
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    body = deflate.compress(recording.times.astype("<f8").tobytes() + readings.tobytes())
    return _HEAD.pack(VERSION, count, len(names)) + names + body + deflate.flush()


def unpack(data: bytes, max_readings: int | None = None) -> Recording:
    """Decode ``pack``'s bytes, refusing more than ``max_readings`` before inflating anything."""
    try:
        version, count, names_size = _HEAD.unpack_from(data)
    except struct.error:
        raise InputError("the frames are cut off") from None
    if version != VERSION:
        raise InputError(f"the frames are in format {version}; this version reads {VERSION}")
    start = _HEAD.size + names_size
    nodes, channels = _unpack_names(bytes(data[_HEAD.size : start]))
    links = len(channels) * len(nodes) ** 2
    if max_readings is not None and count * links > max_readings:
        raise InputError(f"{count * links} readings are more than the limit of {max_readings}")
    predicted = count >= PREDICT_FROM
    body = _inflate(data[start:], count * 8 + (count + predicted) * links)
    readings = np.frombuffer(body, np.int8, offset=count * 8)
    if predicted:
        median, differences = readings[:links], readings[links:].reshape(links, count).T
        readings = _swap(np.ascontiguousarray(differences), np.int8(NOT_HEARD) - median) + median
    rss = readings.reshape(count, len(channels), len(nodes), len(nodes))
    return Recording(np.frombuffer(body, "<f8", count), rss, nodes, channels)


def check_names(nodes: object, channels: object) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Node ids and channel numbers that came from outside, as a recording holds them."""
    if not _distinct(nodes, str, MAX_NODES):
        raise InputError(f"nodes must be a list of 1 to {MAX_NODES} different ids")
    if not _distinct(channels, int, MAX_CHANNELS):
        raise InputError(f"channels must be a list of 1 to {MAX_CHANNELS} different numbers")
    assert isinstance(nodes, list) and isinstance(channels, list)
    return tuple(nodes), tuple(channels)


def _distinct(labels: object, kind: type, most: int) -> bool:
    return (
        isinstance(labels, list)
        and all(type(label) is kind for label in labels)
        and 0 < len(labels) == len(set(labels)) <= most
    )


def _swap(differences: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """Exchange each link's own code for "not heard" with one that all links share."""
    return np.where(differences == lost, _LOST, np.where(differences == _LOST, lost, differences))


def _inflate(data: bytes, size: int) -> bytes:
    inflate = zlib.decompressobj()
    try:
        body = inflate.decompress(data, size + 1)
    except zlib.error:
        raise InputError("the frames are damaged") from None
    if len(body) != size or not inflate.eof:
        raise InputError("the frames are cut off or longer than their header says")
    return body


@lru_cache(maxsize=256)
def _pack_names(nodes: tuple[str, ...], channels: tuple[int, ...]) -> bytes:
    return json.dumps([nodes, channels], separators=(",", ":")).encode()


@lru_cache(maxsize=256)
def _unpack_names(names: bytes) -> tuple[tuple[str, ...], tuple[int, ...]]:
    try:
        nodes, channels = json.loads(names)
    except (ValueError, TypeError, RecursionError):
        raise InputError("the frames' header is damaged") from None
    return check_names(nodes, channels)
