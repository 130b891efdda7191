"""Bytes from base stations, through unplugging and silence."""

import errno
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from locator.engine.errors import InputError

from .clocks import ticks
from .status import Status

log = logging.getLogger(__name__)

AUTO, STDIN = "auto", "-"
CHUNK_BYTES = 16384
POLL_SECONDS = 0.025  # Waking for every packet would cost more than all the rest of the agent.
FIRST_SILENCE, LONGEST_SILENCE = 10.0, 120.0  # Before a silent port is opened afresh.
LONGEST_RETRY = 2.0

PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
if sys.platform != "win32":
    import termios

    PORT_ERRORS += (termios.error,)

_STATES = {errno.EACCES: "denied", errno.EAGAIN: "busy", errno.EBUSY: "busy"}
_ADVICE = {
    "denied": "no permission; add this user to the group dialout",
    "busy": "another program is reading it",
}


class Chunk(NamedTuple):
    """Bytes from the port with this index, read at ``arrival`` ticks. No bytes: it has ended."""

    port: int
    data: bytes
    arrival: float


@dataclass(frozen=True, slots=True)
class Port:
    """A device, a pyserial URL or ``AUTO``. ``lines`` is whether DTR and RTS are on."""

    name: str
    baud: int
    lines: bool = True
    greeting: bytes = b""  # What the other end waits for before it speaks.

    def prepare(self, device: str) -> serial.SerialBase:
        try:
            return serial.serial_for_url(
                device, self.baud, timeout=0, exclusive=True, do_not_open=True
            )
        except ValueError as error:
            raise InputError(f"{device}: {error}") from None

    def open(self) -> serial.SerialBase:
        """Reads never block, because a blocked read that fails loses what it had gathered."""
        port = self.prepare(only_usb_port() if self.name == AUTO else self.name)
        port.dtr = port.rts = self.lines
        port._reset_input_buffer = lambda: None  # pyserial would discard what is waiting.
        try:
            port.open()
        except ValueError as error:  # A baud rate that the device cannot do.
            raise OSError(str(error)) from None
        if self.greeting:
            port.write(self.greeting)
        return port


def explain(error: Exception) -> tuple[str, str]:
    """The state of a port that failed so, and the cause in words."""
    state = _STATES.get(getattr(error, "errno", 0), "unplugged")
    return state, _ADVICE.get(state, str(error))


def usb_ports() -> list[ListPortInfo]:
    return sorted(port for port in list_ports.comports() if port.vid is not None)


def only_usb_port() -> str:
    devices = [port.device for port in usb_ports()]
    if len(devices) > 1:
        raise OSError(f"there are several USB serial ports; name one of {', '.join(devices)}")
    if not devices:
        raise OSError("no USB serial port is plugged in")
    return devices[0]


def read_waiting(port: serial.SerialBase, deliver: Callable[[bytes], None]) -> int:
    """Deliver what has come, even if the port then fails, and say how many bytes it was."""
    data = bytearray()
    try:
        while len(data) < CHUNK_BYTES and (more := port.read(CHUNK_BYTES)):
            data += more
    finally:
        if data:
            deliver(bytes(data))
    return len(data)


class Reader(threading.Thread):
    """Delivers a port's bytes until ``status.stopping`` is set, and keeps its state current."""

    def __init__(
        self, index: int, port: Port, status: Status, deliver: Callable[[Chunk], None]
    ) -> None:
        super().__init__(name=port.name, daemon=True)
        self._index, self._port, self._status, self._put = index, port, status, deliver
        self._patience = FIRST_SILENCE
        self._retry = 0.05
        if port.name != STDIN:
            port.prepare(port.name)  # A mistyped URL is an error now, not a port that never opens.

    def run(self) -> None:
        with self._status.vital():
            if self._port.name == STDIN:
                self._read_stdin()
            else:
                self._read_port()

    def _read_port(self) -> None:
        while not self._status.stopping.is_set():
            try:
                # Closed at once on failure: Linux renames a device whose old handle is open.
                with closing(self._port.open()) as port:
                    self._read_until_silent(port)
            except PORT_ERRORS as error:
                self._report(*explain(error))
                self._status.stopping.wait(self._retry)
                self._retry = min(2 * self._retry, LONGEST_RETRY)

    def _read_until_silent(self, port: serial.SerialBase) -> None:
        """A peer that vanished without a word looks like silence, and reopening wakes some."""
        if self._status.ports.get(self.name) != "silent":
            self._report("open")
        heard = ticks()
        while not self._status.stopping.is_set():
            size = read_waiting(port, self._deliver)
            if size:
                heard, self._patience, self._retry = ticks(), FIRST_SILENCE, 0.05
                self._report("open")
            elif ticks() - heard > self._patience:
                self._report("silent", "is the base station on, and are the nodes?")
                self._patience = min(2 * self._patience, LONGEST_SILENCE)
                return
            if size < CHUNK_BYTES // 8:
                time.sleep(POLL_SECONDS)

    def _read_stdin(self) -> None:
        self._report("open")
        while data := os.read(0, CHUNK_BYTES):
            self._deliver(data)
        self._report("ended")
        self._deliver(b"")

    def _deliver(self, data: bytes) -> None:
        self._put(Chunk(self._index, data, ticks()))

    def _report(self, state: str, why: str = "") -> None:
        if self._status.ports.get(self.name) != state:
            self._status.ports[self.name] = state
            if why:
                log.warning("Port %s: %s (%s)", self.name, state, why)
            else:
                log.info("Port %s: %s", self.name, state)
