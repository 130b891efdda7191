"""What a body does to a link, given only the geometry and the link's vacant level.

Across the straight path it casts a *shadow*: a loss of uncertain depth. Further off it *scatters*:
the reading moves either way. Both fade with the excess path length. A link in a deep fade, whose
waves nearly cancel, scatters more and loses less.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .mesh import Floats

# For a link of REFERENCE_LENGTH metres at an average fade level. Widths are metres of excess path.
REFERENCE_LENGTH = 4.0
SHADOW_DB = 3.7
SHADOW_PER_FADE_DB = 0.22
SHADOW_SPREAD_DB = 3.0
SHADOW_WIDTH = 0.04
SHADOW_LENGTH_POWER = -0.8  # A body covers more of a short link's Fresnel zone.
SCATTER_DB = 2.0
SCATTER_WIDTH = 0.8
SCATTER_TAIL = 0.06  # Walls carry a little of the effect much further.
SCATTER_LENGTH_POWER = -0.3
FADE_SLOPE = 0.075  # Nepers of sensitivity for each dB of fade.
FREEDOM = 4  # Of Student's t: now and then a link does something quite different.


class Effect(NamedTuple):
    """The mean change of each link, in dB, and the variance about it, in dB squared.

    ``scatter`` is the part of ``variance`` that is not the shadow's.
    """

    mean: Floats
    variance: Floats
    scatter: Floats


class Body:
    """The model for (C, P) links with fade levels ``fade`` in dB and (P,) ``lengths``."""

    def __init__(self, fade: Floats, lengths: Floats) -> None:
        fade = np.clip(fade, -15, 10)
        relative = np.clip(lengths, 1.5, 10) / REFERENCE_LENGTH
        #: How much the variance of any disturbance is magnified on each link.
        self.sensitivity = np.exp(-2 * FADE_SLOPE * fade)
        self.nobody = Effect(*np.zeros((3, *fade.shape), np.float32))
        self._depth = -(SHADOW_DB + SHADOW_PER_FADE_DB * fade) * relative**SHADOW_LENGTH_POWER
        self._scatter = SCATTER_DB**2 * self.sensitivity * relative**SCATTER_LENGTH_POWER

    def effect(self, excess: Floats) -> Effect:
        """(..., C, P) arrays, for excess path lengths that broadcast to that shape."""
        # The cap keeps far links clear of denormal numbers, which are slow.
        shadow = np.exp(np.minimum(excess, 1) / -SHADOW_WIDTH)
        scatter = self._scatter * (np.exp(excess / -SCATTER_WIDTH) + SCATTER_TAIL / (1 + excess))
        return Effect(self._depth * shadow, SHADOW_SPREAD_DB**2 * shadow + scatter, scatter)

    def together(self, effects: Sequence[Effect]) -> Effect:
        total = effects[0] if effects else self.nobody
        for effect in effects[1:]:
            total = Effect(*map(np.add, total, effect))
        return total


def log_likelihood(residual: Floats, variance: Floats) -> Floats:
    """Of Student's t with the squared scale ``variance``, up to a constant.

    Both arguments are overwritten: this is the pipeline's innermost loop.
    """
    residual *= residual
    residual *= 1 / FREEDOM
    residual += variance
    np.log(residual, out=residual)
    np.log(variance, out=variance)
    residual *= (FREEDOM + 1) / 2
    variance *= FREEDOM / 2
    variance -= residual
    return variance
