"""Empties the spool into the server."""

import logging
import random
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass

from ingest.formats.batch import MAX_FRAMES, Batch
from locator.engine.errors import InputError

from .client import Answer, Busy, Client, Crashed, Rejected, Unavailable, WrongAddress
from .clocks import ticks
from .recorder import Recorder
from .spool import END, frames_at_once
from .status import Heartbeats, Layout, Status

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5.0
LONGEST_BACK_OFF = 4.0
PARTING_SECONDS = 1.5
SUSPICIOUS_CRASHES = 3
BATCH_SECONDS = 0.25  # The longest that a batch of old frames should hold up a live one.
# A backlog that is older, and would take longer to send, lets the newest frames go first.
STALE_SECONDS, PATIENCE_SECONDS = 20.0, 3.0
USUAL_FRAMES = 100
TELLING_FRAMES = 50  # A smaller batch measures the round trip, not the rate.
RUN_UP_FRAMES = 25  # Sent just before the newest, so that the map starts with settled tracks.


@dataclass(slots=True)
class Lane:
    """Serials from ``start`` up to ``stop``, sent in order, ``limit`` frames at a time."""

    start: int
    stop: int
    limit: int = USUAL_FRAMES


class Sender(threading.Thread):
    """Runs until ``finish``, or until a failure beyond mending.

    ``in_order`` never lets new frames overtake old ones, as a replay needs.
    """

    def __init__(self, client: Client, recorder: Recorder, status: Status, in_order: bool) -> None:
        super().__init__(name="sender", daemon=True)
        self.tried = threading.Event()  # The first call has come back, well or not.
        self.rejected, self.refusal = 0, ""  # Frames set aside in this run, and why.
        self._finishing = threading.Event()
        self._client, self._recorder, self._spool = client, recorder, recorder.spool
        self._status, self._in_order = status, in_order
        self._heartbeats = Heartbeats(status)
        self._live, self._backlog = Lane(0, END), Lane(0, 0)
        self._frames_a_second = float("inf")
        self._next_heartbeat = 0.0
        self._layout_version: object = None
        self._reported_ports: dict[str, str] = {}
        self._adopted = False
        self._failures = self._crashes = 0  # In a row.
        self._takes_frames = False  # Whether the server has accepted any since the last failure.
        self._complaint = self._last_rejection = ""
        self._known = self._spool.recall("server", {})
        if self._has_connected():  # So that a start during an outage still spools frames.
            status.layout = Layout.of(self._known)

    def finish(self) -> None:
        """Stop, allowing a moment for the last frames and a last heartbeat."""
        self._finishing.set()
        with self._spool.changed:
            self._spool.changed.notify_all()
        self.join(PARTING_SECONDS)

    def run(self) -> None:
        with self._status.vital():
            while not self._finishing.is_set():
                try:
                    self._work()
                except Unavailable as error:
                    self._back_off(error)
            if not self._failures:
                with suppress(Unavailable):
                    self._work()
                    self._beat()
        self.tried.set()

    def _work(self) -> None:
        if ticks() >= self._next_heartbeat or self._status.ports != self._reported_ports:
            self._beat()
        self._send(self._live)
        self._send(self._backlog)
        self._failures = self._crashes = 0
        if self._complaint:
            log.info("The server is back; %d frames are waiting", self._spool.counts.waiting)
            self._complaint = ""
        with self._spool.changed:
            if not (self._spool.counts.waiting or self._finishing.is_set()):
                self._spool.changed.wait(0.25)

    def _back_off(self, error: Unavailable) -> None:
        if isinstance(error, WrongAddress) and not self._has_connected():
            raise InputError(str(error))
        self.tried.set()
        self._failures, self._takes_frames = self._failures + 1, False
        self._crashes = self._crashes + 1 if isinstance(error, Crashed) else 0
        if isinstance(error, Busy):
            delay = error.seconds * random.uniform(1, 1.2)
        else:
            # After an outage the clock and the layout come first.
            self._next_heartbeat = 0.0
            self._live.limit = min(self._live.limit, USUAL_FRAMES)
            longest = min(0.05 * 2 ** min(self._failures, 10), LONGEST_BACK_OFF)
            delay = longest * random.uniform(0.5, 1)
        if self._failures > 1 and str(error) != self._complaint:
            self._complaint = str(error)
            log.warning("Cannot deliver to %s (%s); still trying", self._client.server, error)
        self._finishing.wait(delay)

    def _beat(self) -> bool:
        """Send a heartbeat and take in the layout. True if the answer corrected the time."""
        self._spool.sync()
        ports = self._status.ports.copy()
        ahead = ticks() + self._recorder.offset - time.time()
        answer = self._client.heartbeat(self._heartbeats.report(self._spool.counts, ahead))
        self._reported_ports, self._next_heartbeat = ports, ticks() + HEARTBEAT_SECONDS
        self._layout_version = answer.body.get("layout")
        self._adopt(Layout.of(answer.body))
        moved = self._learn_time(answer)
        self.tried.set()
        return moved

    def _adopt(self, layout: Layout) -> None:
        connected, site = self._has_connected(), self._known.get("site", layout.site)
        if not connected and site != layout.site and self._spool.counts.waiting:
            raise InputError(
                f"the spool in {self._spool.folder} holds frames of the site {site!r}, but this"
                f" token is for {layout.site!r}; give another --spool"
            )
        changed, self._status.layout = self._status.layout != layout, layout
        if changed:
            self._known = asdict(layout) | {"fingerprint": self._client.fingerprint}
            self._spool.remember(server=self._known)
        if changed or not self._adopted:
            nodes = len(layout.nodes) or "no"
            log.info("%s: site %r has %s nodes", self._client.server, layout.site, nodes)
        self._adopted = True

    def _send(self, lane: Lane) -> None:
        """Send one batch, if the lane has any frames."""
        found = self._spool.peek(lane.start, lane.stop, lane.limit)
        if not found:
            return
        serial, batch = found[0], self._recorder.corrected(*found)
        frames = len(batch.recording)
        if lane is self._live and self._skip_ahead(serial, batch.recording.times[0]):
            self._send(lane)
            return
        try:
            answer = self._deliver(batch, serial + frames)
        except Rejected as reason:
            if frames > 1:
                lane.limit = frames // 2
            elif str(reason) == self._last_rejection or not self._beat():  # Was it our clock?
                self._spool.set_aside(serial, batch)
                self._note_rejection(str(reason))
            return
        self._spool.remove(serial, frames)
        self._last_rejection, self._takes_frames = "", True
        self._learn_time(answer)
        if answer.body.get("layout") != self._layout_version:
            self._next_heartbeat = 0.0
        rate = frames / max(answer.answered - answer.asked, 1e-6)
        if frames >= min(TELLING_FRAMES, frames_at_once(batch.recording.rss[0].size)):
            self._frames_a_second = rate
        if frames >= min(lane.limit, TELLING_FRAMES):
            # Batches grow while they are quick. On a slow link, only big ones ever catch up.
            wanted = max(rate * BATCH_SECONDS, USUAL_FRAMES)
            lane.limit = int(min(2 * lane.limit, wanted, MAX_FRAMES))

    def _deliver(self, batch: Batch, next_serial: int) -> Answer:
        """A batch that keeps crashing a server which takes other frames counts as refused."""
        suspect = self._crashes >= SUSPICIOUS_CRASHES
        suspect = suspect and (self._takes_frames or self._takes_newest(next_serial))
        try:
            return self._client.send(batch)
        except Crashed as error:
            if suspect:
                raise Rejected(f"they make it fail ({error})") from None
            raise

    def _takes_newest(self, after: int) -> bool:
        """Offer one later frame out of turn. It stays in the spool, to go again in its turn."""
        found = self._spool.peek(max(self._spool.row_start(END), after), END, 1)
        with suppress(Rejected, Crashed):
            return bool(found and self._client.send(self._recorder.corrected(*found)))
        return False

    def _skip_ahead(self, serial: int, oldest_time: float) -> bool:
        """Move all but the newest frames to the backlog lane, if the map would wait too long."""
        newest = self._spool.counts.spooled
        stale = ticks() + self._recorder.offset - oldest_time > STALE_SECONDS
        slow = min(newest - serial, self._spool.counts.waiting) / self._frames_a_second
        if self._in_order or not stale or slow <= PATIENCE_SECONDS:
            return False
        border = self._spool.row_start(newest - RUN_UP_FRAMES)
        if border <= serial:
            return False
        log.info("Sending the newest frames first; %d older ones follow", border - serial)
        self._live.start = self._backlog.stop = border
        return True

    def _note_rejection(self, reason: str) -> None:
        self.rejected += 1
        if reason != self._last_rejection:
            log.warning("The server refuses frames, which are set aside in the spool: %s", reason)
        self._last_rejection = self.refusal = reason

    def _learn_time(self, answer: Answer) -> bool:
        return self._recorder.learn(answer.body["time"], answer.asked, answer.answered)

    def _has_connected(self) -> bool:
        return self._known.get("fingerprint") == self._client.fingerprint
