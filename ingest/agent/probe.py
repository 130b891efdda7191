"""Helps an installer find the base station's port and format."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from ingest.formats.detect import detect_format
from ingest.formats.mark import MarkFilter
from ingest.formats.streams import BAUD_RATES

from .clocks import ticks
from .ports import POLL_SECONDS, PORT_ERRORS, Port, explain, read_waiting, usb_ports

BAUDS = (*dict.fromkeys(BAUD_RATES.values()), 57_600)  # The last is the MicaZ's and the IRIS's.
LISTEN_SECONDS = 3.0
ENOUGH_BYTES = 4096
_KNOWN = {(0x0403, 0x6001): "FTDI, as in a TelosB", (0x0451, 0x16A8): "CC2531"}


def describe_ports() -> Iterator[str]:
    """Each USB serial port, with the names that stay the same after a reboot."""
    links = sorted(Path("/dev/serial").glob("by-*/*"))
    for port in usb_ports():
        kind = _KNOWN.get((port.vid, port.pid), port.description)
        yield f"{port.device}  {port.vid:04x}:{port.pid:04x}  {kind}"
        yield from (f"    {link}" for link in links if link.resolve() == Path(port.device))


def probe(name: str, bauds: Sequence[int], lines: bool) -> tuple[bool, str]:
    """Whether the port speaks a known format, and a sentence that says so."""
    heard = b""
    for baud in bauds:
        try:
            sample = _listen(Port(name, baud, lines))
        except PORT_ERRORS as error:
            return False, f"{name}: {explain(error)[1]}"
        if format := detect_format(MarkFilter().feed(sample)):
            rate = "" if baud == BAUD_RATES[format] else f" --baud {baud}"
            return True, f"{name} seems to speak {format}: use --format {format}{rate}"
        heard = heard or sample
    if not heard:
        return False, f"{name} is silent"
    return False, f"{name} speaks no format that is known; it began with {heard[:40]!r}"


def _listen(port: Port) -> bytes:
    sample, deadline = bytearray(), ticks() + LISTEN_SECONDS
    with closing(port.open()) as opened:
        while ticks() < deadline and len(sample) < ENOUGH_BYTES:
            read_waiting(opened, sample.extend)
            time.sleep(POLL_SECONDS)
    return bytes(sample)
