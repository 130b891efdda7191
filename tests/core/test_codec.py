import zlib
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ingest.formats.batch import Batch
from ingest.formats.folder import read_folder
from ingest.intake import ranges
from locator.engine import codec
from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD, Recording
from sites.rest.json import dumps, nesting

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def recording_of(rss, channels=(0, 1)):
    return Recording(np.arange(len(rss)) / 5, rss, ("a", "b", "c"), channels)


@quick
@given(arrays(np.int8, st.tuples(st.integers(0, 40), st.just(2), st.just(3), st.just(3))))
def test_any_readings_come_back_exactly(rss):
    again = codec.unpack(codec.pack(recording_of(rss)))
    assert np.array_equal(again.rss, rss)
    assert (again.nodes, again.channels) == (("a", "b", "c"), (0, 1))


@quick
@given(st.data())
def test_a_damaged_batch_is_refused_or_read_but_never_crashes(data):
    recording = recording_of(np.full((9, 2, 3, 3), -60, np.int8))
    whole = bytearray(Batch(uuid4(), 7, recording, recording.times).to_bytes())
    whole[data.draw(st.integers(0, len(whole) - 1))] = data.draw(st.integers(0, 255))
    try:
        batch = Batch.from_bytes(bytes(whole[: data.draw(st.integers(0, 2 * len(whole)))]))
    except InputError as error:
        assert str(error)
    else:
        assert np.array_equal(batch.recording.rss, recording.rss)


def test_a_bomb_is_refused_by_its_header_or_its_length():
    packed = codec.pack(recording_of(np.zeros((1, 2, 3, 3), np.int8)))
    head = packed[: packed.index(b"]]") + 2]
    with pytest.raises(InputError, match="longer than"):
        codec.unpack(head + zlib.compress(bytes(20_000_000)))
    with pytest.raises(InputError, match="limit"):
        codec.unpack(head[:1] + b"\xff\xff\xff\x7f" + head[5:], max_readings=10**6)


@pytest.mark.parametrize("name", ["outdoor", "rooftop", "basement", "xandem"])
def test_a_minute_of_real_frames_takes_under_0_6_byte_a_reading(datasets, name):
    recording = read_folder(datasets / name)[0].trials[0].recording
    minute = recording[recording.times < recording.times[0] + 60]
    assert len(codec.pack(minute)) / np.count_nonzero(minute.rss != NOT_HEARD) < 0.6


def test_alignment_goes_by_name_and_by_place_only_for_unnamed_channels():
    rss = np.arange(18, dtype=np.int8).reshape(1, 2, 3, 3)
    moved = recording_of(rss, (15, 20)).aligned(("c", "z", "a"), (20, 15))
    assert moved.rss[0, 0].tolist() == [[17, 127, 15], [127, 127, 127], [11, 127, 9]]
    assert np.array_equal(recording_of(rss).aligned("abc", (26, 11)).rss, rss)
    with pytest.raises(InputError, match="channels"):
        recording_of(rss, (15, 20)).aligned("abc", (11, 26))


@quick
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 10))))
def test_ranges_behave_as_a_set_of_numbers(batches):
    held, numbers = [], set()
    for first, count in batches:
        missing = [n for n in range(first, first + count) if n not in numbers]
        start, stop = ranges.first_missing(held, first, first + count)
        run = [n for place, n in enumerate(missing) if n == missing[0] + place]
        assert list(range(start, stop)) == run
        assert missing or start == first + count
        held, numbers = ranges.with_range(held, first, first + count), numbers | set(missing)
    assert [n for low, high in held for n in range(low, high)] == sorted(numbers)


def depth(value):
    if isinstance(value, list | dict):
        inner = value.values() if isinstance(value, dict) else value
        return 1 + max(map(depth, inner), default=0)
    return 0


TRICKY = st.text('[]{}"\\a')


@quick
@given(st.recursive(TRICKY, lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner)))
def test_nesting_ignores_brackets_in_strings(value):
    assert nesting(dumps(value)) == depth(value)
