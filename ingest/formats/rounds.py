"""Frames from reports: in a token ring, each node in turn says what it heard from the others."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from locator.engine.frames import MAX_CHANNELS, NOT_HEARD

from .decoder import RawFrame, Stats, shift_channels, stack

# Time, channel, the receiver's place, and one reading a transmitter.
Report = tuple[float, int, int, bytes]

LONGEST_PAUSE = 10.0  # Seconds of silence that end a round wherever it stands.
REPEAT_SECONDS = 0.5
REORDER_SECONDS = 1.0
MOST_PLACES_LATE = 8
STRAY_CYCLES = 4
ORDER_TRUST, ORDER_EVIDENCE = 4, 64  # The score for order at first, and when it is certain.


class RoundAssembler:
    """A frame is one round: every node's report on every channel.

    A report's slot is its place in the round. The round ends when it is full, when a slot comes
    again, or when the slots start over. Packet counters play no part, so they may wrap or restart.
    A round with holes is held for a few reports of the next, in case the missing ones are late.
    """

    complete = False  # A full round leaves at once.

    def __init__(self, nodes: int, channels: Sequence[int] | None, stats: Stats) -> None:
        self.frames: list[RawFrame] = []
        self._nodes, self._stats = nodes, stats
        self._blank = bytes([NOT_HEARD]) * nodes
        self._learner = None if channels else HopLearner(nodes)
        self._told = bool(channels)
        self._use(tuple(channels or ()))

    def _use(self, channels: tuple[int, ...]) -> None:
        self.channels = channels
        self._first_slot = {channel: k * self._nodes for k, channel in enumerate(channels)}
        self._size = len(channels) * self._nodes
        self._window = min(MOST_PLACES_LATE, self._size // 3)
        self._no_rows = [self._blank] * self._size
        self._rows, self._previous = self._no_rows[:], self._no_rows[:]
        self._held_time: float | None = None  # The previous round's, while it is held.
        self._filled, self._slot, self._time = 0, -1, 0.0
        self._order = ORDER_TRUST
        self._strays = 0  # Reports on other channels, less one for each round.

    @property
    def _ordered(self) -> bool:
        """Whether the nodes report in the order of the node list. If not, only repeats count."""
        return self._order + self._filled >= 0

    def add(self, reports: Iterable[Report]) -> None:
        reports = iter(reports)
        if self._learner is not None:
            if not self._learner.watch(reports):
                return
            self._end_learning(self._learner)
        first_slots, blank, size = self._first_slot, self._blank, self._size
        window, reach = self._window, size - self._window
        for time, channel, receiver, readings in reports:
            try:
                slot = first_slots[channel] + receiver
            except KeyError:
                self._reject_channel(channel)
                continue
            in_turn = (
                0 < slot - self._slot < reach
                and self._rows[slot] is blank
                and time - self._time < LONGEST_PAUSE
            )
            if not in_turn and not self._admit(time, slot, readings):
                continue
            self._rows[slot] = readings
            self._slot = slot
            self._time = time
            self._filled = filled = self._filled + 1
            if filled == size:
                self._end_round()
            elif filled > window and self._held_time is not None:
                self._release()

    def reconsider(self) -> None:
        """Learn the hop list anew if it proves wrong, as it does if the mesh was starting."""
        if self._strays > STRAY_CYCLES * self._nodes and not self._told:
            self._learner = HopLearner(self._nodes)
            self._use(())

    def _reject_channel(self, channel: int) -> None:
        self._strays += 1
        self._stats.good -= 1
        cause = f"channel {channel} is not in the hop list {list(self.channels)}"
        self._stats.reject(f"frame {self._stats.frames + len(self.frames) + 1}", cause)

    def _admit(self, time: float, slot: int, readings: bytes) -> bool:
        """Deal with a report out of turn. True if it is still to be stored as the newest."""
        waited = abs(time - self._time)
        near = (self._slot - slot) % self._size <= self._window
        if near and self._absorb(waited, slot, readings):
            return False
        ordered = self._ordered
        if self._rows[slot] is not self._blank or waited >= LONGEST_PAUSE:
            self._end_round()
        elif slot < self._slot:
            self._note_descent()
            if ordered:
                self._end_round()
        return True

    def _absorb(self, waited: float, slot: int, readings: bytes) -> bool:
        """Take a report from just behind the newest as a repeat or a latecomer, if it is one."""
        current = slot <= self._slot
        rows = self._rows if current else self._previous
        if rows[slot] is not self._blank:
            repeated = rows[slot] == readings and waited < REPEAT_SECONDS
            self._stats.repeated += repeated
            return repeated
        if waited > REORDER_SECONDS or not self._ordered:
            return False
        if not current and self._held_time is None:
            return False
        rows[slot] = readings
        self._stats.reordered += 1
        self._note_descent()
        self._filled += current
        if self._filled == self._size:
            self._end_round()
        return True

    def _note_descent(self) -> None:
        """Each report counts one for order, so order is assumed while under a third descend."""
        self._order = max(self._order - 3, -ORDER_EVIDENCE - self._size)

    def _end_round(self) -> None:
        if not self._filled:
            return
        if self._held_time is not None:
            self._release()
        self._previous, self._rows = self._rows, self._no_rows[:]
        if self._filled == self._size:
            self.frames.append((self._time, b"".join(self._previous)))
        else:
            self._held_time = self._time
        if self._order < ORDER_EVIDENCE:
            self._order += self._filled
        if self._strays:
            self._strays -= 1
        self._filled, self._slot = 0, -1

    def _release(self) -> None:
        if self._held_time is not None:
            self.frames.append((self._held_time, b"".join(self._previous)))
            self._held_time = None

    def _end_learning(self, learner: "HopLearner") -> None:
        self._learner = None
        self._use(learner.hop_list())
        self.add(learner.reports)

    def flush(self) -> None:
        if self._learner is not None and self._learner.reports:
            self._end_learning(self._learner)
        self._end_round()
        self._release()

    def readings(self, frames: Sequence[RawFrame]) -> NDArray[np.int8]:
        return shift_channels(stack(frames, len(self.channels), self._nodes), -1)


class HopLearner:
    """Keeps the first reports until the order of their channels has come round twice."""

    def __init__(self, nodes: int) -> None:
        self.reports: deque[Report] = deque(maxlen=4 * MAX_CHANNELS * nodes)
        self._cycles: deque[int] = deque(maxlen=4 * MAX_CHANNELS)  # The channel of each.
        self._nodes = nodes
        self._length = 0  # Of the cycle in progress.
        self._found: list[int] = []

    def watch(self, reports: Iterator[Report]) -> bool:
        """Take reports until the hop list is certain; True once it is."""
        for report in reports:
            self.reports.append(report)
            self._length += 1
            # Twice the ring, so that repeated packets are not taken for a cycle on one channel.
            if not self._cycles or report[1] != self._cycles[-1] or self._length > 2 * self._nodes:
                self._cycles.append(report[1])
                self._length = 1
                if self._repeats():
                    return True
        return False

    def _repeats(self) -> bool:
        cycles = list(self._cycles)
        period = len(set(cycles[-2 * len(set(cycles)) :]))
        last = cycles[-period:]
        span = max(2 * period + 1, 3)
        if len(set(last)) == period and cycles[-span:] == (last * 3)[-span:]:
            self._found = last
        return bool(self._found)

    def hop_list(self) -> tuple[int, ...]:
        """Starts at the lowest channel, so that it is the same wherever listening began."""
        hops = self._found or list(dict.fromkeys(self._cycles))[:MAX_CHANNELS]
        start = hops.index(min(hops))
        return tuple(hops[start:] + hops[:start])
