"""The links of a layout. Both directions between two nodes are one *pair*."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_ZERO = np.float32(0)


class Mesh:
    """The P pairs of N nodes at (N, 2) ``positions``, in metres."""

    def __init__(self, positions: NDArray[np.float64]) -> None:
        self.positions = positions
        self.size = len(positions)
        first, second = self.first, self.second = np.triu_indices(self.size, 1)
        self.lengths = np.hypot(*(positions[first] - positions[second]).T).astype(np.float32)
        self._places = np.array([first * self.size + second, second * self.size + first])
        pair_of = np.zeros((self.size, self.size), np.intp)
        pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
        #: (N, N - 1): the pairs that each node is part of.
        self.pairs_of = pair_of[~np.eye(self.size, dtype=bool)].reshape(self.size, -1)

    def __len__(self) -> int:
        return len(self.first)

    def split(self, matrices: NDArray) -> NDArray:
        """(..., N, N) by receiver and transmitter as (..., 2, P) by direction and pair."""
        return matrices.reshape(*matrices.shape[:-2], self.size**2).take(self._places, axis=-1)

    def join(self, directed: NDArray) -> Floats:
        """The reverse of ``split``, with NaN on the diagonal."""
        lead = directed.shape[:-2]
        matrices = np.full((*lead, self.size**2), np.nan, np.float32)
        matrices[..., self._places] = directed
        return matrices.reshape(*lead, self.size, self.size)

    def excess(self, places: NDArray) -> Floats:
        """(..., P): how much longer each pair's way is by each of (..., 2) places, in metres."""
        offsets = places[..., None, :] - self.positions
        reach = np.hypot(offsets[..., 0], offsets[..., 1]).astype(np.float32)
        detour = reach.take(self.first, axis=-1) + reach.take(self.second, axis=-1)
        return np.maximum(detour - self.lengths, 0)

    def node_medians(self, values: Floats) -> Floats:
        """(N,): the median of (C, P) ``values`` over the links of each node, leaving out NaN.

        It is 0 for a node with values for fewer than three pairs.
        """
        ordered = np.sort(values.T.take(self.pairs_of, axis=0).reshape(self.size, -1))
        counts = (~np.isnan(ordered)).sum(axis=1)
        middle = ordered[np.arange(self.size), (counts - 1) // 2]
        return np.where(counts > 2 * len(values), middle, 0)

    def without_best_node(self, support: Floats) -> float:
        """The sum of (P,) ``support`` over the pairs that remain without the most helpful node."""
        return float(support.sum() - max(support.take(self.pairs_of).sum(axis=1).max(), 0))


def fold(directed: Floats, heard: NDArray[np.bool_]) -> tuple[Floats, NDArray[np.bool_]]:
    """The mean of the directions of (..., 2, P) that were heard, or 0; and whether any was."""
    values = np.where(heard, directed, _ZERO)
    one, other = heard[..., 0, :], heard[..., 1, :]
    total = values[..., 0, :] + values[..., 1, :]
    np.multiply(total, 0.5, out=total, where=one & other)
    return total, one | other


def median(values: Floats) -> float:
    """Of what is not NaN; many times quicker than NumPy's on small arrays."""
    ordered = np.sort(values, axis=None)
    return float(ordered[(int(ordered.searchsorted(np.float32("nan"))) - 1) // 2])
