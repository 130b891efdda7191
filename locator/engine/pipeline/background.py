"""The level of each link with nobody near it, followed through drift and rearrangement."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..frames import NOT_HEARD
from .body import Effect
from .clock import Tick
from .evidence import SPARSE_PAIRS, Observation
from .mesh import Floats, fold, median
from .model import SiteModel
from .vacant import NOISE_FLOOR

# Variances are in dB squared, for a link of average sensitivity.
DRIFT = 1.0 / 1800  # A second.
MOST_DRIFT = 1.5
MOST_DOUBT = 50.0
FIRST_DOUBT = 0.05
SHELTER = 0.2  # A link on which a still person has this much effect learns nothing.
SLOW_NOISE = 1.5  # Wind and the like wander further than one step shows.
MEDIAN_SQUARE = 0.55  # Of Student's t.
# A misfit is news once it is this many times the variance that was expected.
NODE_SURPRISE = 3.0
LINK_SURPRISE = 4.0
RESTLESS = 3.0  # A walker's effect is about this many times its mean square step.
SMALL_MESH = 12  # With no more pairs, a misfit of all of them is no sign of a stale background.
RECENT = 0.3  # The weight down to which a held reading counts as the link's present state.

STALE_SECONDS = 3.0  # In which an unexplained change turns into doubt.
QUICKEST_SECONDS = 2.0
MEMORY_SECONDS = 0.5  # Errors closer in time than this are much the same error.
BODY_MEMORY = 6.0  # A walker's effect lasts this many times longer.
NOISE_SECONDS = 60.0
BALANCE_SECONDS = 20.0
NEW_FRAMES = 3  # At the start and after a gap, a misfit is believed at once.


class Shelter(NamedTuple):
    """What the background must not learn.

    ``people`` is the effect of everybody known or suspected, and ``still`` the variance of those
    who are not walking. ``undecided``: nobody is known, but somebody is suspected.
    """

    people: Effect
    still: Floats
    undecided: bool


@dataclass(slots=True)
class Background:
    """A Kalman filter for each link. ``level`` is (C, 2, P) dBm; the other arrays are (C, P).

    ``doubt`` is the variance of the level and ``agitation`` the recent mean square step. ``offset``
    and ``staleness`` are the change, and the excess variance, that all links now have in common.
    ``share`` is how many of the links a frame usually brings.
    """

    level: Floats
    doubt: Floats
    noise: Floats
    change: Floats
    weight: Floats
    agitation: Floats
    offset: float = 0.0
    staleness: float = 0.0
    share: float = 1.0
    new_frames: int = NEW_FRAMES

    @classmethod
    def start(cls, model: SiteModel, rss: Floats) -> Self:
        """From the calibrated level that is closest to the first (C, 2, P) readings."""
        heard = rss != NOT_HEARD
        level = min(
            model.vacant.levels,
            key=lambda level: np.nansum(np.minimum(np.abs(rss - level), 4)[heard]),
        )
        noise = model.vacant.noise
        change, weight, agitation = np.zeros((3, *noise.shape), np.float32)
        doubt = FIRST_DOUBT * model.body.sensitivity
        return cls(level.copy(), doubt, noise.copy(), change, weight, agitation)

    def observe(self, model: SiteModel, rss: Floats, tick: Tick) -> Observation:
        """Take in (C, 2, P) readings."""
        heard = rss != NOT_HEARD
        change, fresh = fold(rss - self.level, heard)
        if np.isnan(change.sum()):
            self._adopt_new_links(rss, heard)
            change, fresh = fold(rss - self.level, heard)
        if tick.gap:
            self.weight[:] = 0
            self.agitation[:] = 0
            self.new_frames = NEW_FRAMES
        stepped = fresh & (self.weight > 0.1)
        step = (change - self.change) * stepped
        self.agitation += (step * step - self.agitation) * stepped * min(tick.seconds, 1)
        np.copyto(self.change, change, where=fresh)
        # A reading stands in for a missing one until about when the next is due.
        self.share += 0.1 * (int(np.count_nonzero(fresh)) / fresh.size - self.share)
        self.weight *= min(1 - self.share / 2, 0.98)
        self.weight *= self.weight > 0.01
        np.maximum(self.weight, fresh, out=self.weight)
        return self._observation(model, step, stepped)

    def reassess(self, model: SiteModel, seen: Observation, people: Effect) -> Observation:
        """The same frame, after asking how well the background fits what ``people`` leave over."""
        known = self.weight > RECENT
        pairs = int(np.count_nonzero(known)) / len(known)
        self.offset = self.staleness = 0.0
        if pairs > SMALL_MESH:
            residual = self.change - people.mean
            self.offset = _common_change(residual[known], pairs)
            misfit = (residual - self.offset) ** 2 / MEDIAN_SQUARE
            self._find_stale(model, np.where(known, misfit, np.nan), people, pairs)
        return self._observation(model, seen.step, seen.stepped)

    def discounts(self, model: SiteModel, seen: Observation) -> bool:
        """Whether this is a scrap of a first round: often old readings from a radio's buffer."""
        if self.new_frames < NEW_FRAMES or seen.pairs > 0.7 * model.vacant.delivery.sum():
            return False
        self.new_frames -= 1
        return True

    def learn(
        self, model: SiteModel, rss: Floats, seen: Observation, seconds: float, shelter: Shelter
    ) -> None:
        """Follow what people do not explain. ``seconds`` have passed since the last time."""
        people = shelter.people
        residual = self.change - people.mean
        free = (self.weight > RECENT) & (shelter.still < SHELTER * model.body.sensitivity)
        scatter = SLOW_NOISE * self.noise + self.agitation + BODY_MEMORY * people.variance
        surprise = np.maximum(residual**2 / LINK_SURPRISE - seen.variance - scatter, 0) * free
        self._grow_doubt(model, seen, surprise, seconds, shelter.undecided)

        trust = self.doubt * min(seconds / MEMORY_SECONDS, 1)
        gain = np.minimum(trust / (trust + scatter), min(seconds / QUICKEST_SECONDS, 0.5)) * free
        residual *= gain
        self.level += residual[:, None]
        self.change -= residual
        self.doubt *= 1 - gain

        quiet = seen.stepped & (people.variance < 0.2 * self.noise)
        error = (np.minimum(seen.step**2 / 2, 9 * self.noise) - self.noise) * quiet
        self.noise = np.maximum(
            self.noise + min(seconds / NOISE_SECONDS, 0.05) * error, NOISE_FLOOR
        )
        self._balance(rss, seconds)

    def reconsider(self) -> None:
        """Allow that the whole of the present change is the background's own."""
        self.doubt = np.minimum(self.doubt + self.change**2, MOST_DOUBT)

    def _observation(self, model: SiteModel, step: Floats, stepped: np.ndarray) -> Observation:
        stale = self.staleness * model.body.sensitivity
        variance = SLOW_NOISE * self.noise + self.doubt + stale
        pairs = float(self.weight.sum()) / len(step)
        change = self.change - self.offset
        return Observation(change, self.weight, pairs, variance, stale, step, stepped, self.noise)

    def _adopt_new_links(self, rss: Floats, heard: np.ndarray) -> None:
        """A link that calibration never heard starts from its first reading."""
        new = heard & np.isnan(self.level)
        self.level[new] = (rss - self.change[:, None])[new]
        self.doubt[new.any(axis=1)] += MOST_DRIFT

    def _find_stale(self, model: SiteModel, misfit: Floats, people: Effect, pairs: float) -> None:
        """Find the extra variance that would make the mesh's median misfit usual.

        Only a steady misfit counts: a restless one is somebody passing. A node that fits worse
        than the mesh has probably been moved, and its links are doubted from now on.
        """
        mesh, sensitivity = model.grid.mesh, model.body.sensitivity
        sparseness = min(SPARSE_PAIRS / pairs, 1)
        expected = SLOW_NOISE * self.noise + self.doubt + people.variance
        # In a dense mesh most links are far from any walker, so that restlessness is no excuse.
        restless = RESTLESS * self.agitation
        overall = max(median((misfit - expected - restless * sparseness**2) / sensitivity), 0)
        self.staleness = overall * (1 - SMALL_MESH / pairs)
        beyond = (misfit / NODE_SURPRISE - expected - restless) / sensitivity - overall
        if np.count_nonzero(beyond > 0) >= pairs * len(misfit) / mesh.size:
            by_node = np.maximum(mesh.node_medians(beyond), 0) * NODE_SURPRISE
            self.doubt += np.maximum(by_node[mesh.first], by_node[mesh.second]) * sensitivity

    def _grow_doubt(
        self, model: SiteModel, seen: Observation, surprise: Floats, seconds: float, undecided: bool
    ) -> None:
        rate = min(seconds / STALE_SECONDS, 0.3)
        stale_rate = rate * (1 - undecided * seen.sparseness)
        if self.new_frames:
            self.new_frames -= 1
            stale_rate += 1 - seen.sparseness
        sensitivity = model.body.sensitivity
        drifted = np.minimum(self.doubt + DRIFT * seconds * sensitivity, MOST_DRIFT * sensitivity)
        doubt = np.maximum(self.doubt, drifted) + stale_rate * seen.stale + rate * surprise
        self.doubt = np.minimum(doubt, MOST_DOUBT)

    def _balance(self, rss: Floats, seconds: float) -> None:
        """A body changes both directions alike, so a lasting difference is the radios' own."""
        residual = rss - self.level
        apart = (residual[:, 0] - residual[:, 1]) * (min(seconds / BALANCE_SECONDS, 0.1) / 2)
        apart[np.maximum(rss[:, 0], rss[:, 1]) == NOT_HEARD] = 0
        self.level[:, 0] += apart
        self.level[:, 1] -= apart


def _common_change(residuals: Floats, pairs: float) -> float:
    """What rain or temperature adds to every link, as far as it stands out from chance."""
    ordered = np.sort(residuals)
    margin = int(len(ordered) * max(0.5 - 1.5 / pairs**0.5, 0))
    return max(float(ordered[margin]), 0.0) + min(float(ordered[-1 - margin]), 0.0)
