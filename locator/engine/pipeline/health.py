"""The state of the mesh: which links are lost, and what that means."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..frames import NOT_HEARD
from ..results import Health
from .clock import Tick
from .grid import SCATTER_KNOTS, Grid
from .mesh import Floats, median
from .model import SiteModel

PATIENCE_SECONDS = 4.0  # Before a link counts as lost; or this many of its usual waits, if longer.
PATIENCE_WAITS = 8
RELIABLE = 0.1  # A pair heard in fewer of the vacant frames is not missed.
RECOVERY = 2.0  # A fault clears after this many times the patience without it.
REVIEW_SECONDS = 1.5
DELIVERY_FRAMES = 30
TINY = 1e-12  # Keeps a dead link clear of denormal numbers, which are slow.

TAMPER_SHARE = 0.4
TAMPER_SECONDS = 120.0  # After which the loss is only a fault.
DEAF_SHARE = 0.4  # Of the area that the calibrated mesh could see.
SHIFT_DB = 2.5
SHIFT_RATIO = 2.0  # To the median node.
SETTLE_SECONDS = 120.0  # A slower change is drift.
SHIFT_SECONDS = 600.0  # For which a shift is reported.


@dataclass(slots=True)
class Monitor:
    """``age`` is (P,), the seconds since each pair was heard, and ``known`` is 1 once it has been.

    ``delivery`` is (2, P), and ``settled`` (C, 2, P) follows the background slowly. ``holds`` has
    the seconds for which each flag stays up: silent by node, shifted by node, tamper, deaf.
    ``tally`` is (C, 2, P), the readings heard in the ``frames`` since the last review.
    """

    age: Floats
    known: Floats
    delivery: Floats
    settled: Floats
    holds: Floats
    tally: Floats
    frames: int = 0
    unreviewed: float = REVIEW_SECONDS

    @classmethod
    def start(cls, model: SiteModel, level: Floats) -> Self:
        age, known = np.zeros((2, len(model.grid.mesh)), np.float32)
        holds = np.zeros(2 * len(model.nodes) + 2, np.float32)
        delivery = np.tile(model.vacant.delivery, (2, 1))
        return cls(age, known, delivery, level.copy(), holds, np.zeros_like(level))

    def hear(self, model: SiteModel, rss: Floats, level: Floats, tick: Tick) -> bool:
        """Take in (C, 2, P) readings, and say whether ``health`` may have changed.

        Time in which no frames came does not count: that is not the radios' fault.
        """
        self.tally += rss != NOT_HEARD
        self.frames += 1
        self.unreviewed += tick.seconds
        if self.unreviewed < REVIEW_SECONDS:
            return False
        self._settle_tally()
        self._review(model, level, tick, self.unreviewed)
        self.unreviewed = 0.0 if self.known.any() else REVIEW_SECONDS
        return True

    def health(self, model: SiteModel) -> Health:
        nothing_yet = not self.known.any()
        if not self.holds.any():
            return Health(deaf=nothing_yet)
        *by_node, tamper, deaf = (self.holds > 0).tolist()
        silent = tuple(compress(model.nodes, by_node))
        shifted = compress(model.nodes, by_node[len(model.nodes) :])
        heard = tuple(node for node in shifted if node not in silent)
        return Health(silent, heard, tamper, deaf or nothing_yet)

    def _settle_tally(self) -> None:
        shares = self.tally.mean(axis=0) / self.frames
        self.delivery += min(self.frames / DELIVERY_FRAMES, 1) * (shares + TINY - self.delivery)
        fresh = shares[0] + shares[1] > 0
        self.age += self.unreviewed
        self.age[fresh] = 0
        self.known[fresh] = 1
        self.tally[:], self.frames = 0, 0

    def _review(self, model: SiteModel, level: Floats, tick: Tick, seconds: float) -> None:
        """Raise and lower the flags. ``seconds`` have passed since the last time."""
        size = len(model.nodes)
        patience = max(PATIENCE_WAITS * tick.seconds, PATIENCE_SECONDS)
        flags = np.zeros(len(self.holds), bool)
        if self.age.max() > patience:
            flags[:size], flags[-2], flags[-1] = self._losses(model, tick)
        self.holds = np.maximum(self.holds - seconds, 0)
        self.holds[flags] = RECOVERY * patience
        self.holds[size:-2][self._shifted(model, level, seconds)] = SHIFT_SECONDS

    def _losses(self, model: SiteModel, tick: Tick) -> tuple[NDArray[np.bool_], bool, bool]:
        """Which nodes are silent; tamper; deaf."""
        usual = model.vacant.delivery
        expected = usual >= RELIABLE * usual.max()
        waits = tick.seconds / np.where(expected, usual, usual.max())
        overdue = self.age - np.maximum(PATIENCE_WAITS * waits, PATIENCE_SECONDS)
        live, known = overdue <= 0, self.known > 0
        silent = live.take(model.grid.mesh.pairs_of).sum(axis=1) == 0
        watched = expected & known & (overdue < TAMPER_SECONDS)
        in_sight = _coverage(model.grid, live & (expected | known))
        deaf = in_sight <= DEAF_SHARE * _coverage(model.grid, expected)
        return silent, _tampered(model, watched, watched & ~live), deaf

    def _shifted(self, model: SiteModel, level: Floats, seconds: float) -> NDArray[np.bool_]:
        """(N,): whose links have mostly changed of late, and by more than the others'."""
        mesh = model.grid.mesh
        np.copyto(self.settled, level, where=np.isnan(self.settled))
        moved = level - self.settled
        self.settled += min(seconds / SETTLE_SECONDS, 1) * moved
        moved = np.fmax.reduce(np.abs(moved), axis=1)
        by_node = mesh.node_medians(np.where(self.age < TAMPER_SECONDS, moved, np.nan))
        return by_node > max(SHIFT_DB, SHIFT_RATIO * median(by_node))


def _tampered(model: SiteModel, watched: NDArray[np.bool_], lost: NDArray[np.bool_]) -> bool:
    """Whether many of the watched pairs are lost, beyond what one dead node explains."""
    if not lost.any():
        return False
    pairs_of = model.grid.mesh.pairs_of
    own = pairs_of[lost.take(pairs_of).sum(axis=1).argmax()]
    rest = lost.sum() - lost[own].sum()
    return bool(rest and rest >= TAMPER_SHARE * (watched.sum() - watched[own].sum()))


def _coverage(grid: Grid, pairs: NDArray[np.bool_]) -> float:
    """The share of the area in which a body would disturb these pairs by more than one's worth."""
    reach = np.exp(-SCATTER_KNOTS / 2)[:, None] * pairs
    return float((grid.scatter_map(reach) > 1.01).mean())
