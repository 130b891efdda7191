"""How records become frames when they are lost, repeated, reordered or slow."""

import numpy as np
import pytest

from ingest.formats.encoders import encode
from ingest.formats.streams import open_stream
from locator.engine.frames import NOT_HEARD, Recording
from tests.support.recordings import assert_same, decode, ids, noisy

NODES = 12


def records(format, recording, **options):
    wire = encode(format, recording, **options)
    if format == "tinyos":
        return [b"\x7e" + packet + b"\x7e" for packet in wire.split(b"\x7e") if packet]
    if format == "multispin":
        size = len(recording.nodes) + 7
        return [wire[at : at + size] for at in range(0, len(wire), size)]
    return wire.splitlines(keepends=True)


@pytest.fixture(params=["rows", "xandem", "tinyos", "multispin"])
def ring(request):
    sent = noisy(20, NODES)
    return request.param, sent, records(request.param, sent)


def test_lost_reports_leave_holes_in_their_own_frames(ring):
    format, sent, wire = ring
    kept = np.random.default_rng(1).random(len(wire)) > 0.2
    found, _ = decode(format, b"".join(np.array(wire, object)[kept]), sent.nodes)
    sent.rss[~kept.reshape(20, 1, NODES)] = NOT_HEARD
    np.testing.assert_array_equal(found.rss, sent.rss)


@pytest.mark.parametrize("dead", [[0], [NODES - 1], [0, 1, NODES - 1], list(range(3, NODES))])
def test_dead_nodes_at_the_ends_of_the_ring(ring, dead):
    format, sent, wire = ring
    alive = [record for index, record in enumerate(wire) if index % NODES not in dead]
    found, _ = decode(format, b"".join(alive), sent.nodes)
    sent.rss[:, :, dead] = NOT_HEARD
    np.testing.assert_array_equal(found.rss, sent.rss)


@pytest.mark.parametrize("delay", [0, 2])
def test_repeated_reports_count_once(ring, delay):
    format, sent, wire = ring
    for index in range(len(wire) - 5, 0, -5):
        wire.insert(index + 1 + delay, wire[index])
    found, stats = decode(format, b"".join(wire), sent.nodes)
    np.testing.assert_array_equal(found.rss, sent.rss)
    assert stats.repeated == len(wire) - 20 * NODES


def test_swapped_reports_find_their_frames_also_across_a_border(ring):
    format, sent, wire = ring
    for index in range(1, len(wire) - 1, 5):
        wire[index], wire[index + 1] = wire[index + 1], wire[index]
    found, stats = decode(format, b"".join(wire), sent.nodes)
    np.testing.assert_array_equal(found.rss, sent.rss)
    assert stats.reordered > 40


@pytest.mark.parametrize("order", [np.random.default_rng(2).permutation(NODES), range(NODES)[::-1]])
def test_a_ring_may_speak_in_another_order_than_the_node_list(ring, order):
    format, sent, wire = ring
    shuffled = [wire[start + node] for start in range(0, len(wire), NODES) for node in order]
    found, _ = decode(format, b"".join(shuffled), sent.nodes)
    assert 20 <= len(found) <= 22
    assert ((found.rss[3:-1] != NOT_HEARD).sum(axis=(1, 2, 3)) == NODES * (NODES - 1)).all()


@pytest.mark.parametrize("nodes", [2, 3, 4, NODES])
@pytest.mark.parametrize("format", ["rows", "tinyos", "multispin", "csv"])
def test_rounds_that_read_exactly_alike_are_still_rounds(format, nodes):
    sent = noisy(20, nodes)
    sent.rss[:] = sent.rss[0]
    np.testing.assert_array_equal(decode(format, encode(format, sent), sent.nodes)[0].rss, sent.rss)


def test_a_counter_may_wrap_and_restart():
    sent = noisy(20, channels=(15, 20))
    wire = encode("multispin", sent[:9], counter=65_500) + encode("multispin", sent[9:])
    np.testing.assert_array_equal(decode("multispin", wire, sent.nodes)[0].rss, sent.rss)


def test_a_garbled_channel_is_not_learnt():
    sent = noisy(20, channels=(15, 20))
    wire = records("multispin", sent)
    wire[3] = wire[3][:-4] + b"\x0b" + wire[3][-3:]
    found, stats = decode("multispin", b"".join(wire), sent.nodes)
    assert (found.channels, stats.bad) == ((15, 20), 1)
    np.testing.assert_array_equal(found.rss[1:], sent.rss[1:])


def test_rows_run_on_past_midnight():
    sent = noisy(start=86_399.0)
    assert_same(decode("rows", encode("rows", sent), sent.nodes)[0], sent)


@pytest.mark.parametrize("garbled", [3.0, 9000.0])
def test_one_garbled_time_costs_one_frame(garbled):
    sent = noisy()
    sent.times[5] = garbled
    found, stats = decode("links", encode("links", sent), sent.nodes)
    assert_same(found, sent[np.arange(12) != 5])
    assert stats.bad == 1


def test_times_run_on_when_the_clock_is_set_back():
    sent = noisy(20)
    found, stats = decode("rows", encode("rows", sent) * 2, sent.nodes)
    np.testing.assert_allclose(found.times, 100 + 0.2 * np.arange(40))
    assert "the clock goes back" in stats.notes[0]


def scans(periods, seconds=60):
    """Each node lists the others at its own pace, as a Wi-Fi scan does."""
    rng, nodes = np.random.default_rng(3), ids(len(periods))
    moments = sorted(
        (time, node)
        for node, period in zip(nodes, periods, strict=True)
        for time in np.arange(rng.uniform(0, period), seconds, period).round(3)
    )
    lines = [
        f"{time},{tx},{rx},{-50 - int(tx)}\n" for time, rx in moments for tx in nodes if tx != rx
    ]
    return nodes, ("time,tx,rx,rss\n" + "".join(lines)).encode()


def test_slow_unsynchronised_scans_make_nearly_full_frames():
    nodes, wire = scans([3.0, 3.2, 3.5, 2.9, 3.1])
    found, stats = decode("csv", wire, nodes)
    assert 18 <= len(found) <= 22 and not stats.bad
    assert (found.rss != NOT_HEARD).sum() == stats.good
    assert (np.diff(found.times) > 0).all()


def test_a_much_slower_node_does_not_look_dead_until_it_is():
    nodes, wire = scans([0.5, 0.5, 0.5, 4.0])
    lines = wire.splitlines(keepends=True)
    lines[1:] = [
        line for line in lines[1:] if line.split(b",")[2] != b"4" or float(line.split(b",")[0]) < 40
    ]
    found, _ = decode("csv", b"".join(lines), nodes)
    present = found.rss[:, 0, 3, 0] != NOT_HEARD
    assert present[(found.times > 13) & (found.times < 40)].all()
    assert not present[found.times > 47].any()


def test_a_channel_that_comes_late_joins_the_frames():
    stream = open_stream("csv", ids(2))
    early = stream.feed(b"time,tx,rx,rss,channel\n1,1,2,-50,6\n2,1,2,-51,6\n")
    assert stream.channels == (6,) and early[0].rss.shape == (1, 2, 2)
    late = stream.feed(b"2,2,1,-60,1\n") + stream.close()
    assert stream.channels == (1, 6)
    assert (late[0].rss[0, 0, 1], late[0].rss[1, 1, 0]) == (-60, -51)


def test_a_full_round_leaves_at_once_and_a_stalled_one_after_a_silence():
    sent = noisy(2)
    stream, lines = open_stream("rows", sent.nodes), records("rows", sent)
    assert [frame.time for frame in stream.feed(b"".join(lines[:-1]), now=50.0)] == [100.0]
    assert stream.flush(51.0) == []
    (stalled,) = stream.flush(53.0)
    assert stalled.time == 100.2 and (stalled.rss[0, -1] == NOT_HEARD).all()
    assert stream.flush(60.0) == stream.close() == []


def test_a_slow_live_source_is_waited_for():
    stream, frames = open_stream("csv", ids(3)), []
    for step in range(30):
        rx = step % 3 + 1
        wire = "".join(f"{tx},{rx},-60\n" for tx in (1, 2, 3) if tx != rx).encode()
        frames += stream.flush(3.0 * step - 0.1) + stream.feed(wire, 3.0 * step)
    assert len(frames) >= 9
    assert all((frame.rss != NOT_HEARD).sum() == 6 for frame in frames[2:])


@pytest.mark.parametrize(
    ("format", "wire"),
    [
        ("rows", "0,-52\n1,0,-51,-52\n2,-61,0,-62\n3,-71,-72,0\n"),
        ("csv", "-3\n2,1,-51\n3,1,-52\n1,2,-61\n3,2,-62\n1,3,-71\n2,3,-72\n"),
    ],
)
def test_the_minimal_lines_need_no_clock_or_header(format, wire):
    stream = open_stream(format, ids(3))
    found = Recording.of(stream.feed(wire.encode(), now=7.0) + stream.close(), ids(3))
    assert found.times.tolist() == pytest.approx([7.0], abs=0.001)
    assert found.rss[0, 0].tolist() == [[127, -51, -52], [-61, 127, -62], [-71, -72, 127]]


def test_a_first_links_line_that_is_cut_off_between_channels_misleads_nobody():
    sent = noisy(channels=(0, 1, 2))
    wire = encode("links", sent, header=False).split(b" ", 30)[-1]
    found, stats = decode("links", wire, sent.nodes, range(0, len(wire), 50))
    assert_same(found, sent[1:])
    assert stats.bad == 1


def test_one_line_with_a_column_too_many_does_not_shut_out_the_rest():
    sent = noisy()
    lines = [line.rsplit(b",", 1)[0] + b"\n" for line in records("rows", sent)]
    lines[1] = lines[1].replace(b"\n", b",0\n")
    found, stats = decode("rows", b"".join(lines), sent.nodes)
    np.testing.assert_array_equal(found.rss[1:], sent.rss[1:])
    assert stats.bad == 1


def test_csv_rounds_stay_whole_under_a_clock_of_whole_seconds():
    sent = noisy(20)
    lines = records("csv", sent)
    lines[1:] = [b"%d,%s" % (100 + 0.38 * k / 30, line[6:]) for k, line in enumerate(lines[1:])]
    np.testing.assert_array_equal(decode("csv", b"".join(lines), sent.nodes)[0].rss, sent.rss)


def test_a_hop_list_learnt_while_the_mesh_was_starting_is_learnt_again():
    sent = noisy(20, channels=(15, 20, 26))
    stream = open_stream("multispin", sent.nodes)
    assert stream.feed(encode("multispin", noisy(20, channels=(15,))), now=0.0)
    assert stream.channels == (15,)
    for index in range(20):
        frames = stream.feed(encode("multispin", sent[index : index + 1]), now=0.1)
    assert stream.channels == sent.channels
    np.testing.assert_array_equal(frames[-1].rss, sent.rss[-1])
