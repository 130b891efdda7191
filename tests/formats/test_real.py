"""The published recordings."""

import numpy as np
import pytest

from ingest.formats.encoders import encode
from ingest.formats.folder import read_folder, read_nodes, read_path
from ingest.formats.recordings import read_recording
from locator.engine.frames import NOT_HEARD, to_dbm
from tests.support.recordings import SINGLE_CHANNEL, decode

RECORDINGS = {
    "outdoor/s-12-9.csv": ("rows", 34, 1),
    "rooftop/walk-1.csv": ("rows", 126, 1),
    "basement/empty-1.txt": ("links", 51, 8),
    "xandem/empty-1.log": ("xandem", 152, 4),
}


def read(datasets, name):
    nodes, _ = read_nodes((datasets / name).parent / "nodes.csv")
    return read_recording(datasets / name, nodes)


@pytest.mark.parametrize("name", RECORDINGS)
def test_each_kind_is_recognised_and_clean(datasets, name):
    reading = read(datasets, name)
    assert (reading.format, *reading.recording.rss.shape[:2]) == RECORDINGS[name]
    assert reading.warnings == []


def test_the_outdoor_trials_split_as_the_benchmark_protocol_has_it(datasets):
    survey, warnings = read_folder(datasets / "outdoor")
    whole = [len(trial.recording) - 2 for trial in survey.of_kind("standing")]
    assert (sum(min(25, count - 5) for count in whole), 5 * len(whole)) == (865, 175)
    assert warnings == []


def test_malformed_lines_are_counted_and_named(datasets):
    reading = read(datasets, "rooftop/empty-1.csv")
    assert reading.damaged == 8 and "empty-1.csv, line 6728: 67 columns" in reading.warnings[0]


@pytest.mark.parametrize("name", ["rooftop/walk-1.csv", "basement/walk-1.txt"])
def test_paths_are_on_their_recordings_clocks(datasets, name):
    times = read(datasets, name).recording.times
    path = read_path((datasets / name).with_suffix(".path.csv"))
    assert times[0] < path[0, 0] < path[-1, 0] < times[-1]


@pytest.mark.parametrize("name", ["basement/walk-1.txt", "xandem/empty-1.log"])
def test_both_directions_of_a_link_land_on_the_same_channel(datasets, name):
    dbm = to_dbm(read(datasets, name).recording.rss[:100])
    assert np.nanmean(np.abs(dbm - dbm.swapaxes(2, 3))) < 1.3


def test_a_links_file_reads_the_same_whichever_writer_made_it(datasets):
    """Unix seconds or milliseconds, with the previous-channel rule applied or not."""
    sent = read(datasets, "basement/empty-1.txt").recording
    as_reported = (datasets / "basement/empty-1.txt").read_bytes()
    for wire in as_reported, encode("links", sent, header=False):
        lines = [line.rsplit(None, 1)[0] for line in wire.splitlines()]
        for start in 0, 1_700_000_000:
            stamped = b"".join(b"%s %d\n" % (line, start + k) for k, line in enumerate(lines))
            np.testing.assert_array_equal(decode("links", stamped, sent.nodes)[0].rss, sent.rss)


@pytest.mark.parametrize("name", RECORDINGS)
def test_reencoded_and_cut_at_random_they_give_the_same_readings(datasets, name):
    sent = read(datasets, name).recording[1:31]
    rng = np.random.default_rng(0)
    variants = [
        (format, {}) for format in ("rows", "links", "xandem", "csv", "tinyos", "multispin")
    ]
    variants += [("xandem", {"layout": "new"}), ("multispin", {"variant": "leiden"})]
    for format, options in variants:
        if format in SINGLE_CHANNEL and len(sent.channels) > 1:
            continue
        if format == "csv":  # It tells frames apart by their times, which must then differ.
            sent.times[:] = sent.times[0] + 0.25 * np.arange(len(sent))
        wire = encode(format, sent, **options)
        found, stats = decode(format, wire, sent.nodes, rng.integers(0, len(wire), 300))
        np.testing.assert_array_equal(found.rss, sent.rss, f"{format} {options}")
        assert not stats.bad


def test_reencoded_as_espcsi_a_receiver_gives_the_same_readings(datasets):
    sent = read(datasets, "rooftop/walk-1.csv").recording[:40]
    wire = encode("espcsi", sent, receiver="5")
    cuts = np.random.default_rng(0).integers(0, len(wire), 300)
    found, _ = decode("espcsi", wire, sent.nodes, cuts, receivers=["5"])
    np.testing.assert_array_equal(found.rss[:, :, 4], sent.rss[:, :, 4])
    assert (np.delete(found.rss, 4, axis=2) == NOT_HEARD).all()
    np.testing.assert_allclose(found.times, sent.times - sent.times[0], atol=1e-5)
