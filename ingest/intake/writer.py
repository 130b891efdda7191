"""The thread that stores a web process's batches, many sites to a transaction.

It works in rounds. Every site with a small batch waiting is in the next round. Large batches and
slow methods take turns, a slice at a time, so that one site's backlog does not delay the others.
"""

import logging
import threading
import time
from collections import deque
from concurrent.futures import Future

from django.db import InterfaceError, OperationalError, connection

from ingest.formats.batch import Batch
from sites.rates import RateLimit
from sites.rest.errors import STORAGE_DOWN

from .delivery import Delivery, Receipt, Refusal, Sender
from .recorder import Recorder

logger = logging.getLogger(__name__)

FRAMES_A_SECOND = 10_000  # For each gateway; a request counts as at least MIN_COST frames.
MIN_COST = 20
MAX_WAITING = 128  # Batches of one site.
HEAVY = 0.006  # Seconds of locating beyond which a delivery takes turns.
HEAVY_A_ROUND = 2
SLICE_SHARED, SLICE_ALONE = 0.012, 0.08  # Seconds of locating in one turn.
ROUND_SPACING = 0.02  # Under load, waiting this long makes each transaction serve more sites.
LOCK_PATIENCE = 10.0


class Writer:
    def __init__(self) -> None:
        self.recorder = Recorder()
        self._waiting: dict[int, deque[Delivery]] = {}
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._rate = RateLimit(FRAMES_A_SECOND, burst=5 * FRAMES_A_SECOND)
        self._shared_until = 0.0

    def submit(self, sender: Sender, batch: Batch) -> Future[Receipt]:
        """Resolves once the batch is committed, or with a ``Refusal``."""
        if wait := self._rate.wait(sender.gateway_id, max(len(batch.recording), MIN_COST)):
            raise Refusal(429, "This gateway sends too fast.", wait)
        delivery = Delivery(sender, batch)
        delivery.done.set_running_or_notify_cancel()  # A client that leaves does not stop it.
        with self._changed:
            queue = self._waiting.setdefault(sender.site_id, deque())
            if len(queue) >= MAX_WAITING:
                raise Refusal(429, "Too many of this site's batches are waiting.", 1)
            queue.append(delivery)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="intake", daemon=True)
                self._thread.start()
            self._changed.notify()
        return delivery.done

    def backlog(self) -> int:
        with self._changed:
            return sum(map(len, self._waiting.values()))

    def _work(self) -> None:
        tidied = time.monotonic()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting, timeout=5)
                heads = [queue[0] for queue in self._waiting.values()]
            began = time.monotonic()
            if not heads:
                connection.close()
            else:
                got_on = self._round(self._turns(heads))
                if not got_on or (len(heads) > 2 and all(head.done.done() for head in heads)):
                    time.sleep(max(0, began + ROUND_SPACING - time.monotonic()))
            if began - tidied > 60:
                self.recorder.forget_idle()
                tidied = began

    def _turns(self, heads: list[Delivery]) -> list[tuple[Delivery, int]]:
        """All the light deliveries, and a slice each of the heavy ones that have waited longest."""
        if len(heads) > 1:
            self._shared_until = time.monotonic() + 2
        seconds = SLICE_SHARED if time.monotonic() < self._shared_until else SLICE_ALONE
        light, heavy = [], []
        for delivery in heads:
            cost = max(self.recorder.seconds_a_frame(delivery.sender.site_id), 1e-5)
            if delivery.remaining * cost < HEAVY or (delivery.remaining == 1 and cost < seconds):
                light.append((delivery, delivery.remaining))
            else:
                heavy.append((delivery, max(1, int(seconds / cost))))
        return light + heavy[:HEAVY_A_ROUND]

    def _round(self, turns: list[tuple[Delivery, int]]) -> bool:
        """Whether any of the deliveries got on."""
        outcomes: dict[Delivery, Receipt | Refusal]
        try:
            outcomes = self.recorder.record(turns)
        except (OperationalError, InterfaceError) as error:
            logger.error("cannot store frames: %s", error)
            connection.close()
            outcomes = {delivery: Refusal(503, STORAGE_DOWN, 1) for delivery, _ in turns}
        except Exception:
            if len(turns) > 1:  # Find whose fault it is, and spare the others.
                return sum(self._round([turn]) for turn in turns) > 0
            logger.exception("cannot store frames of site %s", turns[0][0].sender.site_id)
            outcomes = {turns[0][0]: Refusal(500, "The server failed; its log says why.")}
        for delivery, _ in turns:
            outcome = outcomes.get(delivery)
            if outcome is None and time.time() - delivery.received > LOCK_PATIENCE:
                outcome = Refusal(503, "The site is busy.", 1)
            self._settle(delivery, outcome)
        return bool(outcomes)

    def _settle(self, delivery: Delivery, outcome: Receipt | Refusal | None) -> None:
        """Answer the gateway if its batch is through, and send the site to the back of the line."""
        if isinstance(outcome, Receipt):
            delivery.receipt = outcome
        through = isinstance(outcome, Refusal) or not delivery.remaining
        with self._changed:
            queue = self._waiting.pop(delivery.sender.site_id)
            if through:
                queue.popleft()
            if queue:
                self._waiting[delivery.sender.site_id] = queue
        if isinstance(outcome, Refusal):
            delivery.done.set_exception(outcome)
        elif through:
            delivery.done.set_result(delivery.receipt)


writer = Writer()
