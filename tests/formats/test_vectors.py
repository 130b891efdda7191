"""Published and worked examples of each wire format."""

import numpy as np
import pytest

from ingest.formats import tinyos
from ingest.formats.decoder import Stats
from ingest.formats.encoders import encode, tinyos_frame
from ingest.formats.streams import open_stream
from locator.engine.errors import InputError
from locator.engine.frames import NOT_HEARD
from tests.support.recordings import decode, ids, noisy

C1 = "7E 45 00 FF FF 00 7D 5E 02 22 0A FF EC AF 76 7E"
V4 = (
    "7E 42 FF FF 00 7D 5D 1D 84 01 01 00 91 01 00 00 00 00 71 00 00 00 31 03 7D 5D 02 30 03 00 "
    "00 00 00 00 00 00 00 00 79 64 7E"
)


def heard(recording):
    """{(transmitter, receiver, channel): dBm} over all frames."""
    nodes = recording.nodes
    return {
        (nodes[tx], nodes[rx], recording.channels[channel]): recording.rss[frame, channel, rx, tx]
        for frame, channel, rx, tx in np.argwhere(recording.rss != NOT_HEARD)
    }


@pytest.mark.parametrize(
    ("wire", "source", "kind", "payload"),
    [
        ("7E 45 00 FF FF 00 01 04 00 63 03 AD 00 00 1B DB 7E", 1, 0x63, "03 AD 00 00"),
        (C1, 126, 10, "FF EC"),
        ("7E 45 00 FF FF 00 02 02 22 0A 00 7D 5D B7 A8 7E", 2, 10, "00 7D"),
        ("7E 45 00 FF FF 00 01 04 22 06 00 01 00 61 7D 5E 70 7E", 1, 6, "00 01 00 61"),
        ("7E 44 0E 00 FF FF 00 00 02 22 06 01 02 EA A4 7E", 0, 6, "01 02"),
    ],
)
def test_tinyos_packets_give_their_messages(wire, source, kind, payload):
    messages = tinyos.Framing(Stats()).messages(bytes.fromhex(wire))
    assert list(messages) == [(source, kind, bytes.fromhex(payload))]


@pytest.mark.parametrize(
    ("wire", "cause", "bad"),
    [
        ("7E 44 00 00 FF FF 00 00 02 06 00 00 64 7B 7E", "not as long as its header", 1),
        ("7E 42 7D 5E 00 00 7D 5D 04 01 00 96 00 1C 32 7E", "protocol 0x42", 0),
        (V4, "protocol 0x42", 0),
        ("7E 43 0E 51 B9 7E", "protocol 0x43", 0),
        ("7E 40 09 00 BE EF 05 7D 5D 06 01 02 03 04 05 7E", "CRC", 1),
        ("7E 45 00 FF FF 7D 7E", "escape", 1),
    ],
)
def test_other_tinyos_packets_are_skipped_and_the_next_is_read(wire, cause, bad):
    stats = Stats()
    messages = list(tinyos.Framing(stats).messages(bytes.fromhex(wire + C1[2:])))
    assert [source for source, _, _ in messages] == [126]
    assert stats.bad == bad and cause in stats.last_problem + stats.first_foreign


def test_the_encoder_frames_a_packet_as_a_mote_does():
    assert tinyos_frame(bytes.fromhex("45 00 FF FF 00 7E 02 22 0A FF EC")) == bytes.fromhex(C1)


def test_rssi_demo_gives_the_link_to_the_base_station():
    recording, _ = decode(
        "tinyos", bytes.fromhex(C1) * 3, ("base", "x"), receiver="base", first_id=125
    )
    assert len(recording) == 3 and heard(recording) == {("x", "base", 0): -65}


def packet(source, payload, kind=7):
    head = tinyos.MESSAGE_HEAD.pack(0, 0xFFFF, source, len(payload), 0x22, kind)
    return tinyos_frame(b"\x45" + head + payload)


RAW = bytes.fromhex("EC 7F F6 7F")


@pytest.mark.parametrize(
    ("wire", "options"),
    [
        (packet(2, RAW), {}),
        (packet(0, b"\2" + RAW), {}),
        (packet(0, b"\0\2" + RAW), {}),
        (packet(2, b"\x12\x34\2" + RAW), {}),
        (packet(2, bytes.fromhex("BF 7F C9 7F")), {}),
        (packet(2, b"text", kind=100) + packet(2, RAW), {}),
        (packet(2, b"\1\1\1\1", kind=8) + packet(2, RAW), {"am_type": 7}),
        (packet(9, RAW + b"\0\1"), {"vector_at": 0, "id_at": 4, "id_bytes": 2, "first_id": 0}),
        (packet(2, bytes.fromhex("BF 00 C9 00")), {"missing": 0, "offset": 0}),
    ],
)
def test_tinyos_payloads_are_inferred_or_configured(wire, options):
    recording, stats = decode("tinyos", wire, ids(4), **options)
    assert heard(recording) == {("1", "2", 0): -65, ("3", "2", 0): -55}
    assert (stats.good, stats.bad) == (1, 0)


def test_a_payload_that_is_much_too_long_is_not_guessed_at():
    recording, stats = decode("tinyos", packet(2, RAW * 3), ids(4))
    assert not len(recording) and "set vector_at" in stats.last_problem


def test_a_serial_forwarder_may_greet_again_after_reconnecting():
    sent = noisy()
    wire = encode("tinyos", sent[:5], forwarder=True) + encode("tinyos", sent[5:], forwarder=True)
    found, _ = decode("tinyos", wire, sent.nodes, range(0, len(wire), 7), forwarder=True)
    np.testing.assert_array_equal(found.rss, sent.rss)


@pytest.mark.parametrize(
    ("wire", "receiver", "readings"),
    [
        ("05 01 02 C1 7F BE C3 0F 00 EF BE", "2", [("1", 15, -63), ("3", 26, -66), ("4", 26, -61)]),
        ("EF BE 03 C3 C6 7F C3 0F 00 EF BE", "3", [("1", 15, -61), ("2", 15, -58), ("4", 26, -61)]),
        ("07 01 04 EF BE C9 7F 0F 00 EF BE", "4", [("1", 15, -17), ("2", 15, -66), ("3", 15, -55)]),
    ],
)
def test_multispin_records_follow_the_previous_channel_rule(wire, receiver, readings):
    recording, stats = decode("multispin", bytes.fromhex(wire), ids(4), channels=(15, 20, 26))
    assert heard(recording) == {(tx, receiver, channel): dbm for tx, channel, dbm in readings}
    assert (stats.good, stats.bad) == (1, 0)


@pytest.mark.parametrize("variant", ["span", "leiden"])
def test_multispin_learns_its_variant_and_a_hop_list_that_does_not_ascend(variant):
    sent = noisy(channels=(11, 26, 15, 20))
    wire = encode("multispin", sent, variant=variant, counter=65_500)
    found, _ = decode("multispin", wire[len(wire) // 30 :], sent.nodes)
    assert found.channels == (11, 26, 15, 20)
    np.testing.assert_array_equal(found.rss[1:], sent.rss[1:])


def test_multispin_firmware_may_be_built_for_more_nodes_than_the_site_has():
    sent = noisy(nodes=8, channels=(15, 20))
    found, _ = decode("multispin", encode("multispin", sent), ids(5))
    np.testing.assert_array_equal(found.rss, sent.rss[:, :, :5, :5])


def test_links_columns_run_by_transmitter_then_receiver():
    recording, _ = decode("links", b"-12 -13 -21 127 -31 -32 1500\n", ids(3))
    links = {("1", "2"): -12, ("1", "3"): -13, ("2", "1"): -21, ("3", "1"): -31, ("3", "2"): -32}
    assert heard(recording) == {(*link, 0): dbm for link, dbm in links.items()}
    assert recording.times.tolist() == [1.5]


@pytest.mark.parametrize(
    "head",
    [
        "z_score:  0, trigger count: 0, reset: 0, alarm: 0, 1, 3, 1,  2, 1, 77, 77",
        "1, 3, 1, 0, 2, 1, 7",
    ],
)
def test_xandem_lines_of_both_layouts_follow_the_previous_channel_rule(head):
    line = f"{head}, -43,   1, -33, 2.5, 1466021911.41\n".encode()
    recording, _ = decode("xandem", line, ids(3), channels=(0, 1, 2, 3))
    assert heard(recording) == {("1", "2", 1): -43, ("3", "2", 0): -33}
    assert recording.times.tolist() == [1466021911.41]


@pytest.mark.parametrize(
    ("line", "dbm"),
    [
        (
            '0,94:d9:b3:80:8c:81,-30,11,1,6,1,0,1,0,1,0,0,-93,0,13,2,2751923,0,67,0,128,1,"[67,48]"',
            -30,
        ),
        ('7,1a:00:00:00:00:00,-23,11,-96,32,4,11,372852,47,0,256,0,"[0,0,0]"', -23),
        ("AP,94:D9:B3:80:8C:81,-73" + ",1" * 21 + ",[101 -48 5 ]", -73),
        ("1,2,3,unknown,94:d9:b3:80:8c:81,-41" + ",1" * 22 + ',"[1,2]"', -41),
    ],
)
def test_espcsi_lines_of_each_firmware(line, dbm):
    wire = f"I (312) boot: ready\r\ntype,id,mac,rssi\r\nCSI_DATA,{line}\r\n".encode()
    options = {"receivers": ["rx"], "macs": {"94-D9-B3-80-8C-81": "tx"}}
    recording, stats = decode("espcsi", wire, ("tx", "rx"), **options)
    assert heard(recording) == {("tx", "rx", 0): dbm} and not stats.bad


def test_espcsi_ports_make_one_mesh():
    sent = noisy(nodes=4)
    stream, frames = open_stream("espcsi", sent.nodes, receivers=sent.nodes), []
    for index, time in enumerate(sent.times):
        ports = [encode("espcsi", sent[index : index + 1], receiver=node) for node in sent.nodes]
        for piece in slice(100), slice(100, None):
            for port, wire in enumerate(ports):
                frames += stream.feed(wire[piece], time, port)
    np.testing.assert_array_equal([frame.rss for frame in frames + stream.close()], sent.rss)


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("morse", {}, "unknown format"),
        ("rows", {"offset": 0}, "no option offset"),
        ("espcsi", {}, "which node each port is"),
        ("espcsi", {"receivers": ["9"]}, "unknown node '9'"),
        ("multispin", {"channels": [1, 6]}, "11 to 26"),
        ("multispin", {"channels": [15, 15]}, "different numbers"),
        ("tinyos", {"vector_at": -2}, "vector_at"),
        ("tinyos", {"offset": "low"}, "offset"),
    ],
)
def test_wrong_options_are_named(format, options, message):
    with pytest.raises(InputError, match=message):
        open_stream(format, ids(4), **options)
