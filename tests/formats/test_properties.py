"""What holds for every format and for any bytes."""

import io
import subprocess
import sys
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.formats.detect import detect_format
from ingest.formats.encoders import encode
from ingest.formats.folder import read_nodes, read_path
from ingest.formats.recordings import read_recording
from ingest.formats.streams import FORMATS, open_stream
from locator.engine.errors import InputError
from locator.engine.frames import Recording
from tests.support.recordings import assert_same, decode, ids, noisy, sample

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
every_format = pytest.mark.parametrize("format", FORMATS)
lossy = cache(lambda format: sample(format, loss=0.05))

PIECES = [b"\n", b"\r", b",", b";", b" ", b'"', b"\x7e", b"\x7d", b"\xef\xbe", b"\0", b"-", b"9"]
PIECES += [
    b"nan",
    b"1e999",
    b"1e-999999999",
    b"\xff",
    b"time,tx,rx,rss\n",
    b"CSI_DATA,",
    b"T",
    b":",
]
PIECES += ["\N{SUPERSCRIPT TWO}".encode(), b"# channels 1 1 / time in seconds\n"]
junk = st.lists(st.binary(max_size=8) | st.sampled_from(PIECES), max_size=6).map(b"".join)
shares = st.floats(0, 1)
edits = st.lists(st.tuples(shares, st.integers(0, 30), junk), max_size=6)


def damaged(data, changes):
    for share, removed, inserted in changes:
        at = int(share * len(data))
        data = data[:at] + inserted + data[at + removed :]
    return data


@every_format
@quick
@given(seed=st.integers(0, 99), nodes=st.integers(4, 9), cuts=st.lists(shares, max_size=20))
def test_what_is_encoded_is_decoded(format, seed, nodes, cuts):
    sent, wire, options = sample(format, seed=seed, nodes=nodes)
    found, stats = decode(format, wire, sent.nodes, [int(c * len(wire)) for c in cuts], **options)
    np.testing.assert_array_equal(found.rss, sent.rss)
    assert found.channels == sent.channels and not stats.bad
    if format in ("rows", "links", "xandem", "csv"):
        np.testing.assert_array_equal(found.times, sent.times)


@every_format
@quick
@given(changes=edits, step=st.integers(1, 300))
def test_chunk_borders_change_nothing_even_in_damaged_data(format, changes, step):
    sent, wire, options = lossy(format)
    wire = damaged(wire, changes)
    whole, stats = decode(format, wire, sent.nodes, **options)
    pieces, same = decode(format, wire, sent.nodes, range(0, len(wire), step), **options)
    assert_same(pieces, whole)
    assert (stats.good, stats.bad) == (same.good, same.bad)
    assert (np.diff(whole.times) >= 0).all() and np.isfinite(whole.times).all()


@every_format
@quick
@given(share=st.floats(0.2, 1))
def test_a_truncated_file_gives_the_same_frames_bar_the_last(format, share):
    sent, wire, options = lossy(format)
    whole, _ = decode(format, wire, sent.nodes, **options)
    part, _ = decode(format, wire[: int(share * len(wire))], sent.nodes, **options)
    assert len(part) >= int(share * len(whole)) - 1
    assert_same(part[:-1], whole[: len(part) - 1])


@every_format
@quick
@given(changes=edits, noise=junk)
def test_no_bytes_crash_a_reader(format, changes, noise):
    sent, wire, options = lossy(format)
    for data in damaged(wire[:1500], changes), noise:
        stream = open_stream(format, sent.nodes, **options)
        frames = stream.feed(data, now=1.0) + stream.close()
        assert stream.stats.frames == len(frames)
        assert detect_format(data) in (None, *FORMATS)
        with suppress(InputError):
            assert len(read_recording(io.BytesIO(data), sent.nodes).recording)


@quick
@given(changes=edits)
def test_no_bytes_crash_the_table_reader(changes):
    table = damaged(b"id,time,x,y\n1,1,0,0\n2,2,1.5,0\n3,3,1.5,2\n", changes)
    with suppress(InputError):
        assert np.isfinite(read_nodes(io.BytesIO(table))[1]).all()
    with suppress(InputError):
        assert np.isfinite(read_path(io.BytesIO(table))).all()


@every_format
@pytest.mark.parametrize("filler", [b"1", b"\x7d", b"\xef\xbe", b"\xff,"])
def test_endless_garbage_is_not_kept_and_decoding_resumes(format, filler):
    sent, wire, options = lossy(format)
    stream = open_stream(format, sent.nodes, **options)
    for _ in range(20):
        assert stream.feed(filler * 4096) == []
        assert stream.decoder.buffered < 20_000
    found = Recording.of(stream.feed(b"\n" + wire) + stream.close(), sent.nodes, stream.channels)
    np.testing.assert_array_equal(found.rss, decode(format, wire, sent.nodes, **options)[0].rss)
    assert stream.stats.bad


@every_format
def test_a_sample_from_the_middle_of_a_stream_shows_its_format(format):
    sent, wire, _ = lossy(format)
    assert detect_format(wire[333:2600]) == detect_format(wire, len(sent.nodes)) == format


def test_the_new_xandem_layout_is_detected_and_noise_is_not():
    assert detect_format(encode("xandem", noisy(start=1.5e9), layout="new")) == "xandem"
    assert detect_format(np.random.default_rng(0).bytes(50_000)) is None
    assert detect_format(b"id,x,y\n1,0,0\n2,1,0\n", len(ids(2))) is None


def test_the_formats_need_only_numpy():
    modules = "streams, recordings, encoders, detect, folder, archive, matrices"
    code = f"import sys; from ingest.formats import {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"numpy" in loaded.split() and not {b"scipy", b"django"} & set(loaded.split())
