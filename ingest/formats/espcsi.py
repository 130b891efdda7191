"""``espcsi``: the CSI_DATA lines of ESP32 receivers, each on a port of its own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from locator.engine.errors import InputError

from . import fields
from .lines import LineDecoder
from .scans import LinkReading, ScanAssembler

MARK = "CSI_DATA"
STOCK_SENDER = "1a:00:00:00:00:00"
_CLOCK_RANGE = 2**32  # Microseconds.


class Columns(NamedTuple):
    mac: int
    rssi: int
    clock: int


# By the number of fields: esp-csi on most chips and on C5 and C6, ESP32-CSI-Tool, esp-radar.
LAYOUTS = {
    25: Columns(2, 3, 18),
    15: Columns(2, 3, 9),
    26: Columns(2, 3, 18),
    30: Columns(5, 6, 21),
}


def default_mac(place: int) -> str:
    """The MAC of the node at ``place``, counted from 0, unless it is given another."""
    return f"1a:00:00:00:01:{place + 1:02x}"


class EspCsiDecoder(LineDecoder[LinkReading]):
    """``receivers`` is the node on each port, and ``macs`` maps a sender's MAC to its node."""

    assembler: ScanAssembler

    def __init__(
        self,
        nodes: Sequence[str],
        channels: Sequence[int] | None = None,
        *,
        receivers: Sequence[str] = (),
        macs: Mapping[str, str] | None = None,
    ) -> None:
        if not receivers:
            raise InputError("espcsi lines do not name their receiver: say which node each port is")
        super().__init__(nodes, ports=len(receivers))
        self.assembler = ScanAssembler(len(nodes), (0,), self.stats)
        places = fields.node_places(nodes)
        self._receivers = [places[node] for node in receivers]
        self._senders = {default_mac(place): place for place in range(len(nodes))}
        portless = set(range(len(nodes))) - set(self._receivers)
        if len(portless) == 1:  # The stock firmware's star: the one node that is left sends.
            self._senders[STOCK_SENDER] = portless.pop()
        self._senders |= {_mac_key(node): place for place, node in enumerate(nodes)}
        self._senders |= {_mac_key(mac): places[node] for mac, node in (macs or {}).items()}
        self._readings = fields.Memo(lambda text: fields.whole(text, "the RSSI", -128, 126) & 0xFF)
        self._clocks: dict[int, tuple[int, int]] = {}  # Port: last stamp, microseconds so far.

    def parse(self, line: str) -> LinkReading:
        start = line.rfind(MARK)
        head, bracket, samples = line[start:].partition("[")
        row = head.split(",")
        if start < 0 or not bracket or "]" not in samples:
            raise InputError(f"not a whole {MARK} line")
        if len(row) not in LAYOUTS:
            raise InputError(f"{len(row)} fields, not {' or '.join(map(str, sorted(LAYOUTS)))}")
        mac, rssi, clock = LAYOUTS[len(row)]
        value = self._readings[row[rssi]]
        sender = self._senders.get(row[mac].lower())
        if sender is None:
            raise fields.UnknownNodeError(f"no node has the MAC {fields.shown(row[mac])}")
        time = self._device_time(row[clock]) if self.now is None else self.arrival()
        return time, self._receivers[self.port] * len(self.nodes) + sender, value

    def _device_time(self, text: str) -> float:
        """Seconds since the port's first line, through wraps of the clock and restarts."""
        stamp = fields.whole(text, "the device clock", -_CLOCK_RANGE, _CLOCK_RANGE)
        before, elapsed = self._clocks.get(self.port, (stamp, 0))
        step = (stamp - before) % _CLOCK_RANGE
        elapsed += step if step < _CLOCK_RANGE // 16 else 1
        self._clocks[self.port] = stamp, elapsed
        return elapsed / 1e6

    def assemble(self, records: Iterable[LinkReading]) -> None:
        self.assembler.add(records)

    def is_remark(self, line: str) -> bool:
        """The firmware's log and header share the port."""
        return MARK not in line and "]" not in line[-2:] and "\ufffd" not in line

    def reject(self, place: str, cause: object) -> None:
        if isinstance(cause, fields.UnknownNodeError):
            self.stats.pass_over(place, cause)
        else:
            super().reject(place, cause)


def _mac_key(text: str) -> str:
    return text.strip().lower().replace("-", ":")
