"""Where a frame says that somebody is, and how much the change there looks like a person."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .body import Body, Effect, log_likelihood
from .fingerprints import Fingerprints, Matcher
from .grid import SCATTER_KNOTS, SHADOW_KNOTS, Grid
from .mesh import Floats

# The links of a frame are far from independent, so their log-likelihoods are scaled down.
TEMPER = 0.8
MAP_CHANNEL_POWER = -0.85
SIGN_CHANNEL_POWER = -0.4
SCATTER_PAIRS = 25  # The scatter on any number of pairs is worth that on this many.
DENSE_PAIRS = 250  # With more, the scatter counts for little.
# With no walls about, a body has only this share of its scatter, and has to be found by its shadow.
OPEN_AIR = 0.15
OPEN_COST = 1.0
SPARSE_PAIRS = 90  # With no more than this, a body's shadow often falls on no link.
FULL_LINKS = 60  # A smaller mesh cannot give as much evidence, so less is asked of it.
# Anything that affects one radio looks like a body beside it, where people seldom are.
NODE_ODDS = -2.5
NODE_REACH = 1.0  # Metres.
# The share of a body's variance that shows from one frame to the next.
SWAY, STRIDE = 0.02, 0.4
MISSING_SHADOW = 0.1  # The most that it costs, for each pair of the mesh.
LEAST_STEP_NOISE = 0.09
OTHERS_MARGIN = 3.0  # Somebody already known may scatter this much more than the model says.


class Observation(NamedTuple):
    """A frame against the background. The arrays are (C, P).

    ``change`` is each link's latest reading less its level, and ``weight`` falls from 1 as that
    reading ages; ``pairs`` is the sum of a channel's weights. ``variance`` is what the change would
    have with nobody there, of which ``stale`` is owed to the background fitting badly just now.
    ``step`` is the difference from the reading before, where ``stepped`` is true; with nobody
    there, its variance is twice ``noise``.
    """

    change: Floats
    weight: Floats
    pairs: float
    variance: Floats
    stale: Floats
    step: Floats
    stepped: np.ndarray
    noise: Floats

    @property
    def sparseness(self) -> float:
        """1 where presence has to rest on motion, and towards 0 where shadows can decide."""
        return min(SPARSE_PAIRS / max(self.pairs, 1), 1)

    @property
    def scatter_share(self) -> float:
        return min(SCATTER_PAIRS / max(self.pairs, 1), 1)

    @property
    def strength(self) -> float:
        """The evidence that this mesh can give, as a share of a large one's."""
        links = self.pairs * len(self.change) ** (1 + SIGN_CHANNEL_POWER)
        return min(max(links, 4) / FULL_LINKS, 1) ** 0.5


class Signs(NamedTuple):
    """Log-odds for a person at one place.

    ``fit`` is against nobody. ``shadow`` is against something that disturbs the same links without
    dimming them, and leaves out the node that helps most. ``motion`` is that those links are
    moving, and ``match`` that the change is like the fingerprint of the place. ``doubt`` is no
    log-odds: it is the mean variance of the background, in dB squared.
    """

    fit: float
    shadow: float
    motion: float
    match: float
    doubt: float


class Evidence:
    """The body model and the fingerprints of a site, laid out on its grid.

    Both methods ask about one more person than ``others``, the effect of those already known.
    """

    def __init__(self, grid: Grid, body: Body, prints: Fingerprints) -> None:
        self._grid, self._nobody, self._sensitivity = grid, body.nobody, body.sensitivity
        self._matcher = Matcher(prints, grid, body) if len(prints.places) else None
        near = body.effect(SHADOW_KNOTS[:, None, None])
        scatter = body.effect(SCATTER_KNOTS[:, None, None]).scatter
        self._means = np.concatenate([near.mean, np.zeros_like(scatter)])
        self._variances = np.concatenate([near.variance - near.scatter + scatter[0], scatter])
        to_node = cdist(grid.places, grid.mesh.positions).min(axis=1).reshape(grid.shape)
        self._prior = (NODE_ODDS * np.exp(-to_node / NODE_REACH)).astype(np.float32)

    def map(self, seen: Observation, others: Effect, brief: bool = False) -> Floats:
        """The log-likelihood of a person at each pixel, up to a constant.

        ``brief`` leaves out the scatter.
        """
        change, variance = self._remainder(seen, others)
        rows = len(SHADOW_KNOTS) + 1 if brief else None
        table = log_likelihood(change - self._means[:rows], variance + self._variances[:rows])
        table *= seen.weight * (TEMPER * len(change) ** MAP_CHANNEL_POWER)
        table = table.sum(axis=1) if len(change) > 1 else table[:, 0]
        shadow, scatter = table[: len(SHADOW_KNOTS)], table[len(SHADOW_KNOTS) :]
        shadow -= scatter[0]
        evidence = self._grid.shadow_map(shadow)
        if not brief:
            evidence += self._grid.scatter_map(scatter * seen.scatter_share)
        evidence += self._prior * seen.strength**2
        if self._matcher:
            evidence += self._matcher.map(change * seen.weight, seen.pairs)
        return evidence

    def signs(self, seen: Observation, others: Effect, place: list[float], person: Effect) -> Signs:
        """For somebody at ``place``, whose effect is ``person``."""
        change, variance = self._remainder(seen, others)
        if others is self._nobody:
            # One body disturbs most of a sparse mesh, which would pass for a stale background.
            variance = variance - seen.stale * seen.sparseness
        dimmed, disturbed = change - person.mean, variance + person.variance
        diffuse, unscattered = variance + person.scatter, (1 - OPEN_AIR) * person.scatter
        louder = variance + (OTHERS_MARGIN - 1) * others.scatter
        hypotheses = [
            (dimmed, disturbed),
            (change, disturbed),
            (change, diffuse),
            (dimmed, disturbed - unscattered),
            (change, diffuse - unscattered),
            (change, variance),
            (change, louder),
        ]
        by_pair = log_likelihood(*map(np.array, zip(*hypotheses, strict=True)))
        by_pair = np.einsum("kcp,cp->kp", by_pair, seen.weight)
        body, _, scatter, open_body, open_scatter, *nobody = by_pair.sum(axis=1).tolist()
        fit = _fit(body, scatter, max(nobody), seen)
        if others is self._nobody and seen.pairs < DENSE_PAIRS:
            # At least half of this has to be shadow, or any faint change would pass for a body.
            open_fit = _fit(open_body, open_scatter, max(nobody), seen) - OPEN_COST
            fit = max(fit, min(open_fit, 2 * (open_body - open_scatter) - OPEN_COST))
        shadow = self._grid.mesh.without_best_node(by_pair[0] - (by_pair[1] + by_pair[2]) / 2)
        match = 0.0
        if self._matcher:
            match = self._matcher.match(
                change * seen.weight, seen.pairs, self._grid.pixel_at(place)
            )
        worth = len(change) ** SIGN_CHANNEL_POWER
        doubt = float(np.vdot(seen.weight, np.minimum(seen.variance / self._sensitivity, 10)))
        doubt /= max(seen.pairs, 1) * len(change)
        motion = _motion(seen, others, person)
        return Signs(fit * worth, shadow * worth, motion * worth, match, doubt)

    def _remainder(self, seen: Observation, others: Effect) -> tuple[Floats, Floats]:
        if others is self._nobody:
            return seen.change, seen.variance
        return seen.change - others.mean, seen.variance + others.variance


def _fit(body: float, scatter: float, nobody: float, seen: Observation) -> float:
    """From the log-likelihoods of a body, of its scatter alone, and of nobody."""
    # On a few links, whether a shadow shows is much a matter of luck.
    dimming = max(body - scatter, -MISSING_SHADOW * seen.pairs)
    return dimming + seen.scatter_share * (scatter - nobody)


def _motion(seen: Observation, others: Effect, person: Effect) -> float:
    # For Gaussian steps, the best scale of Student's t is three quarters of their variance.
    resting = 1.5 * np.maximum(seen.noise, LEAST_STEP_NOISE) + STRIDE * others.variance
    variances = [resting, resting + SWAY * person.variance, resting + STRIDE * person.variance]
    table = log_likelihood(np.array([seen.step] * 3), np.array(variances))
    still, *moving = (table.reshape(3, -1) @ seen.stepped.ravel()).tolist()
    return max(moving) - still
