"""Made-up recordings, and feeding bytes to a stream, for the tests of the formats."""

from itertools import pairwise

import numpy as np

from ingest.formats.encoders import encode, hop_list
from ingest.formats.streams import open_stream
from locator.engine.frames import NOT_HEARD, Recording

SINGLE_CHANNEL = ("rows", "tinyos", "espcsi")


def ids(count):
    return tuple(str(node + 1) for node in range(count))


def noisy(frames=12, nodes=6, channels=(0,), seed=0, start=100.0, loss=0.0):
    """Links that differ by channel and read alike in both directions, five frames a second."""
    nodes = ids(nodes) if isinstance(nodes, int) else tuple(nodes)
    rng = np.random.default_rng(seed)
    shape = len(channels), len(nodes), len(nodes)
    half = rng.integers(-42, -20, shape)
    rss = half + half.swapaxes(1, 2) + rng.integers(-1, 2, (frames, *shape))
    rss[(rng.random(rss.shape) < loss) | np.eye(len(nodes), dtype=bool)] = NOT_HEARD
    times = np.round(start + 0.2 * np.arange(frames), 3)
    return Recording(times, rss.astype(np.int8), nodes, tuple(channels))


def sample(format, **options):
    """A recording that the format can carry, its bytes, and the options of its stream."""
    channels = (0,) if format in SINGLE_CHANNEL else (0, 1, 2)
    channels = hop_list(channels) if format == "multispin" else channels
    recording = noisy(channels=channels, start=1.7e9 if format == "xandem" else 100.0, **options)
    if format != "espcsi":
        return recording, encode(format, recording), {}
    recording.rss[:, :, 1:] = NOT_HEARD
    return recording, encode(format, recording, receiver="1", samples=4), {"receivers": ["1"]}


def decode(format, data, nodes, cuts=(), channels=None, **options):
    """The recording and the stats that come of feeding ``data`` in the pieces between ``cuts``."""
    stream = open_stream(format, nodes, channels, **options)
    for start, stop in pairwise([0, *sorted(cuts), len(data)]):
        stream.push(data[start:stop])
    stream.end()
    return stream.take(), stream.stats


def assert_same(found, expected):
    assert (found.nodes, found.channels) == (expected.nodes, expected.channels)
    np.testing.assert_array_equal(found.times, expected.times)
    np.testing.assert_array_equal(found.rss, expected.rss)
