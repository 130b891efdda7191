"""Proximal gradient descent, the ISCPO paper's iteration, for solutions with many groups."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks, Vector, duality_gap

_CHECK_EVERY = 5


class ProximalGradient:
    """The iteration with momentum and restarts (FISTA), on many signals at once."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks

    @cached_property
    def _curvature(self) -> Vector:
        """Each group's largest eigenvalue, scaled so that together they bound the Gram matrix."""
        blocks = self.blocks
        scale = blocks.spread(np.sqrt(blocks.power[blocks.starts]))
        vector = np.random.default_rng(0).standard_normal((1, len(scale)))
        for _ in range(30):
            vector = blocks.times_gram(vector / np.linalg.norm(vector) / scale) / scale
        return 1.05 * np.linalg.norm(vector) * blocks.power[blocks.starts]

    def solve(
        self, correlations: NDArray, codes: NDArray, lams: Vector, allowed: float, steps: int
    ) -> tuple[NDArray, NDArray[np.bool_]]:
        """Improve (k, n') ``codes`` for signals of length 1; also tell which reached the gap."""
        blocks, curvature = self.blocks, self._curvature
        step_sizes = blocks.spread(1 / curvature)
        result, solved = codes.copy(), np.zeros(len(codes), bool)
        rows, lams, age = np.arange(len(codes)), lams[:, None], np.zeros((len(codes), 1))
        forward = last_forward = codes + step_sizes * (correlations - blocks.times_gram(codes))
        for step in range(1, steps + 1):
            # The gradient step is linear, so momentum can be applied after it.
            target = forward + age / (age + 3) * (forward - last_forward)
            norms = blocks.norms(target)
            lengths = np.maximum(norms - lams / curvature, 0)
            last_codes = codes
            codes = target * blocks.spread(lengths / np.maximum(norms, 1e-300))
            remaining = correlations - blocks.times_gram(codes)
            last_forward, forward = forward, codes + step_sizes * remaining
            age += 1
            if step % _CHECK_EVERY and step < steps:
                continue
            slope = remaining - (target - codes) / step_sizes
            age[np.vecdot(slope, codes - last_codes) < 0] = 0
            explained = np.vecdot(codes, remaining)
            misfit = 1 - np.vecdot(codes, correlations) - explained
            excess = (blocks.norms(remaining) / lams).max(axis=1)
            going = duality_gap(misfit, explained, (lams * lengths).sum(axis=1), excess) > allowed
            result[rows], solved[rows] = codes, ~going
            if not going.any():
                break
            state = rows, lams, age, codes, correlations, forward, last_forward
            rows, lams, age, codes, correlations, forward, last_forward = (a[going] for a in state)
        return result, solved
