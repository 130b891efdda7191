"""Recordings and tables as people bring them: respelt, damaged or wrong."""

import io
import re
from datetime import UTC, datetime

import numpy as np
import pytest

from ingest.formats import recordings
from ingest.formats.encoders import encode
from ingest.formats.folder import read_nodes, read_path
from ingest.formats.mark import SIMULATED_MARK
from locator.engine.errors import InputError
from tests.support.recordings import assert_same, ids, noisy, sample

TEXT_FORMATS = ["rows", "links", "xandem", "csv"]
RESPELLINGS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": lambda text: text.rstrip(),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", ", "),
    "trailing comma": lambda text: text.replace("\n", ",\n"),
    "title": lambda text: "Barn, first visit\n\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n", 3),
    "upper case": str.upper,
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
}
respelt = pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)


def read(text, nodes=6, **options):
    data = text.encode() if isinstance(text, str) else text
    return recordings.read_recording(io.BytesIO(data), ids(nodes), name="walk.csv", **options)


def by_receiver(wire):
    """As when each node's own log is appended to the last."""
    header, *lines = wire.splitlines(keepends=True)
    return b"".join([header, *sorted(lines, key=lambda line: line.split(b",")[2])])


@respelt
@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_a_respelt_recording_reads_like_a_clean_one(format, respell):
    sent, wire, _ = sample(format)
    if format == "links":
        wire = encode(format, sent, header=False).replace(b" ", b",")
    reading = read(respell(wire.decode()))
    assert_same(reading.recording, sent)
    assert (reading.format, reading.warnings) == (format, [])


@respelt
def test_a_respelt_table_reads_like_a_clean_one(respell):
    nodes, positions = read_nodes(io.BytesIO(respell("y,id,x\n0.5,07,1.25\n-2,8,0\n").encode()))
    assert nodes == ("07", "8") and positions.tolist() == [[1.25, 0.5], [0, -2]]


def test_csv_takes_any_column_order_iso_times_and_strangers():
    reading = read(
        "RSSI (dBm),note,RX,TX,Time\n"
        '-50.4,"a, b",1,02,2024-03-01T12:00:00Z\n'
        "-70,,1,neighbour,2024-03-01T12:00:00Z\n"
        "-51,,1,2,2024-03-01 13:00:01.5+01:00\n"
        "-52,,1.0,2,2024-03-01 12:00:02\n"
    )
    noon = datetime(2024, 3, 1, 12, tzinfo=UTC).timestamp()
    assert (reading.recording.times - noon).tolist() == [0, 1.5, 2]
    assert reading.recording.rss[:, 0, 0, 1].tolist() == [-50, -51, -52]
    assert reading.warnings == [
        "walk.csv, line 3: unknown node 'neighbour'; skipped 1 such records"
    ]


def test_rows_take_unsigned_bytes_and_zero_for_not_heard():
    rss = read("1, 0, 200, 0, 9, 0, 1\n2, -60, -45, 127, 9, 0, 1\n", nodes=3).recording.rss
    assert rss[0, 0, :2].tolist() == [[127, -56, 127], [-60, 127, 127]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2,-50,-50\n", "3 columns where 6 nodes need 11"),
        ("9,-50,-50,-50,-50,-50,-50,0,1,40,200\n", "unknown node '9'"),
        ("2,-50,0,NaN,-50,-50,-50,0,1,40,200\n", "a reading is 'NaN', not a number"),
        ("2,-50,0,-500,-50,-50,-50,0,1,40,200\n", "a reading is '-500', outside"),
        ("2,-50,0,-50,-50,-50,-50,0,61,40,200\n", "the minute is '61'"),
    ],
)
def test_a_damaged_line_is_skipped_counted_and_named(line, cause):
    sent = noisy()
    lines = encode("rows", sent).decode().splitlines(keepends=True)
    reading = read("".join([*lines[:7], line, *lines[7:]]))
    assert_same(reading.recording, sent)
    assert reading.damaged == 1 and reading.warnings[0].startswith(f"walk.csv, line 8: {cause}")


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_a_cut_off_last_line_is_named(format):
    _, wire, _ = sample(format)
    reading = read(wire[: wire.rindex(b"-") + 1])
    assert f"line {len(wire.splitlines())}: the line is cut off" in reading.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "walk.csv: the file is empty"),
        ("Dear all,\nthe radios are up.\n", "none of the formats"),
        (encode("rows", noisy(nodes=9)), "line 1: 14 columns where 6 nodes need 10 or 11"),
        (encode("rows", noisy(nodes=5)), "of 60 records are unreadable"),
        (encode("rows", noisy(nodes="012345")), "line 1: unknown node '0', round after round"),
        (encode("links", noisy(nodes=5)), "line 2: 21 columns where 6 nodes need 30"),
        (encode("xandem", noisy(nodes=7)), "line 1: 20 columns where 6 nodes need 19"),
        (encode("csv", noisy(nodes="abc")), "line 2: unknown node 'b'"),
        (encode("csv", noisy(99)[::-1]), "sort the lines by time"),
        (encode("csv", noisy()[::-1]), "sort the lines by time"),
        (by_receiver(encode("csv", noisy())), "sort the lines by time"),
        (encode("rows", noisy(40)[::-1]), "sort the lines by time"),
        (encode("links", noisy()[::-1]), "sort the lines by time"),
        (encode("rows", noisy(nodes=5, start=130.2)), "if there are 6 nodes as the site says"),
        (encode("csv", noisy(nodes="012345")), "line 2: unknown node '0', round after round"),
        (encode("csv", noisy()).replace(b",-", b","), "not in dBm"),
        (encode("links", noisy(nodes=10, channels=range(4)), header=False), "those of 10 nodes"),
        ("".join(f"{'-50 ' * 30}{k / 5}\n" for k in range(9)), "times in milliseconds"),
        ("tx,rx,rss\n1,2,-50\n", "line 1: the header has no time column"),
        ("time,tx,rx,rss\n" + "".join(f"45365.5000{k},1,2,-50\n" for k in "123"), "in seconds"),
        ("time,tx,rx,rss" + "\n" * 20_000, "lines hold no readings"),
        ("time,tx,rx,rss\n", "no readings"),
        ("time,tx,rx,rss\n01/02/2024 10:00,1,2,-50\n", "line 2: .* neither seconds nor ISO 8601"),
        (encode("rows", noisy()).decode().encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_file_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(text)
    assert str(refusal.value).startswith("walk.csv") and "\n" not in str(refusal.value)


@pytest.mark.parametrize("format", ["rows", "tinyos"])
def test_a_node_list_that_was_sorted_as_text_is_refused(format):
    wire = encode(format, noisy(nodes=12))
    with pytest.raises(InputError, match=r"in the order of the ids \('1', '2', '3'"):
        recordings.read_recording(io.BytesIO(wire), sorted(ids(12)))


@pytest.mark.parametrize("format", [*TEXT_FORMATS, "tinyos"])
def test_nodes_may_be_listed_in_any_order_that_the_columns_have(format):
    sent = noisy(nodes=sorted(ids(12)), start=1.7e9 if format == "xandem" else 100)
    found = recordings.read_recording(io.BytesIO(encode(format, sent)), sent.nodes).recording
    np.testing.assert_array_equal(found.rss, sent.rss)


def test_a_garbled_hour_does_not_move_the_rest_to_the_next_day():
    sent = noisy(start=3600)
    sent.times[5] += 20 * 3600
    reading = read(encode("rows", sent))
    assert_same(reading.recording, sent[np.arange(12) != 5])
    assert "garbled" in reading.warnings[0]


def test_csv_may_hold_a_node_that_the_site_has_dropped():
    sent = noisy(nodes=7)
    assert_same(read(encode("csv", sent)).recording, sent.aligned(ids(6), (0,)))


def test_the_simulated_mark_survives_windows_line_ends():
    assert read((SIMULATED_MARK + sample("rows")[1]).replace(b"\n", b"\r\n")).simulated


def test_a_recording_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(recordings, "MAX_READINGS", 100)
    with pytest.raises(InputError, match="limit"):
        read(encode("rows", noisy()))


def test_a_late_channel_is_added_to_the_frames_before_it(monkeypatch):
    monkeypatch.setattr(recordings, "_CHUNK_BYTES", 100)
    sent = noisy(channels=(1, 6))
    sent.rss[:8, 0] = 127
    assert_same(read(encode("csv", sent)).recording, sent)


def test_a_recording_is_put_on_the_channels_of_its_site():
    sent = noisy(channels=(15, 20))
    found = read(encode("multispin", sent), channels=(20, 15), period=0.5).recording
    np.testing.assert_array_equal(found.rss, sent.rss[:, ::-1])
    assert found.times[:3].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("format", ["rows", "tinyos"])
def test_simulated_bytes_say_so(format):
    _, wire, _ = sample(format)
    marked = read(SIMULATED_MARK + wire)
    assert marked.simulated and not marked.damaged and not read(wire).simulated


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0,0\n2,1,1\n", "line 1: no header with the columns id, x, y"),
        ("id,x,y\n1,0,0\n1,1,1\n", "line 3: node '1' is listed twice"),
        ("id,x,y\n1,0,0\n2,nan,1\n", "line 3: x is 'nan', not a number"),
        ("id,x,y\n1,0,0\n2,1\n", "line 3: y is empty"),
        ("id,x,y\n1,0,5,1,5\n", "line 2: 5 columns where the header has 3"),
        ("id,x,x,y\n", "line 1: the header has two columns named x"),
        ("id,x (ft),y (ft)\n1,0,0\n2,1,1\n", "no header"),
        ("id,x,y\n1,0,0\n", "at least two nodes"),
        ("id,x,y\n" + "".join(f"{k},0,0\n" for k in range(129)), "at most 128 nodes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_table_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=f"^nodes.csv.*{message}"):
        read_nodes(io.BytesIO(text.encode()), "nodes.csv")


def test_a_path_is_put_in_the_order_of_time():
    path = read_path(io.BytesIO(b"Time (s);x;y\n2,5;1;1\n1970-01-01T00:00:01;0;0\n"))
    assert path.tolist() == [[1, 0, 0], [2.5, 1, 1]]
