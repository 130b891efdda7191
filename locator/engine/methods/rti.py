"""Radio tomographic imaging (Wilson and Patwari, 2010): the classic method that needs no survey."""

import dataclasses
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .base import Progress
from .links import CompleteLinks
from .options import option

MOST_PIXELS = 2000  # A larger area gets larger pixels.


@dataclasses.dataclass(eq=False, repr=False)
class Rti(CompleteLinks):
    """An image of attenuation by regularised least squares; a person is at its peak.

    Each link's loss is taken to be the mean of the image over an ellipse round it, and the image
    to be a Gaussian field. The defaults are those of Neal Patwari's reference script.
    """

    pixel: float = option(0.2, "The side of a pixel, in metres.", 0.05, 5)
    excess: float = option(0.1, "The excess path length of a link's ellipse, in metres.", 0.005, 5)
    variance: float = option(0.5, "The prior variance of a pixel.", 1e-4, 1000)
    correlation: float = option(1.0, "The prior's correlation distance, in metres.", 0.01, 50)
    channels: int = option(3, "How many of a link's strongest channels are used.", 1, 32)

    def fit_vacant(self, level: ArrayLike) -> Self:
        """Get ready to locate, from the (C, N, N) vacant dBm alone; NaN where never heard."""
        strength = np.nan_to_num(np.asarray(level, np.float32), nan=-np.inf)
        rank = np.argsort(np.argsort(-strength, axis=0, kind="stable"), axis=0)
        self.frame_shape_ = np.array(strength.shape)
        self._invert(rank < self.channels)
        return self

    def _places(self, frame: NDArray[np.float32], count: int) -> NDArray[np.float64]:
        """The highest peak, then the highest that is a correlation distance from those before."""
        image = self._images(frame)[0]
        found: list[NDArray] = []
        while len(found) < count and image.max() > -np.inf:
            found.append(self.pixels_[image.argmax()])
            image[np.hypot(*(self.pixels_ - found[-1]).T) < self.correlation] = -np.inf
        return np.array(found).reshape(-1, 2)

    def _fit(self, frames: NDArray[np.float32], labels: NDArray, progress: Progress) -> None:
        if self.cells is None:
            raise InputError("rti needs the positions of the cells to tell them apart")
        self._learn_links(frames)
        # Changes alone do not say which channels are the strongest.
        self._invert(np.ones(frames.shape[1:], bool))

    def _scores(self, frames: NDArray[np.float32]) -> NDArray:
        """The image at each cell, less the training frames' mean image, which holds the drift."""
        nearest = _distances(np.asarray(self.cells)[self.trained_], self.pixels_).argmin(axis=1)
        return self._images(self._centred(frames))[:, nearest]

    def _images(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        loss = -(np.nan_to_num(frames) * self.used_).sum(axis=1)
        first, second = self.pairs_
        return (loss[:, first, second] + loss[:, second, first]) @ self.projection_

    def _invert(self, used: NDArray[np.bool_]) -> None:
        if self.nodes is None:
            raise InputError("rti needs the positions of the nodes")
        nodes = np.asarray(self.nodes, np.float64)
        self.used_, self.pixels_ = used, self._pixels(nodes)
        first, second = self.pairs_ = np.array(np.triu_indices(len(nodes), 1))
        reach = _distances(nodes, self.pixels_)
        lengths = _distances(nodes, nodes)[first, second, None]
        inside = reach[first] + reach[second] - lengths < self.excess
        weights = inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
        prior = self.variance * np.exp(_distances(self.pixels_, self.pixels_) / -self.correlation)
        # (2 W'W + C^-1)^-1 W', with each pair standing for two links, in its smaller form.
        spread = weights @ prior
        if len(weights) <= len(prior):
            projection = np.linalg.solve(2 * spread @ weights.T + np.eye(len(weights)), spread)
        else:
            projection = np.linalg.solve(2 * spread.T @ weights + np.eye(len(prior)), spread.T).T
        self.projection_ = np.ascontiguousarray(projection, np.float32)

    def _pixels(self, nodes: NDArray[np.float64]) -> NDArray[np.float64]:
        low, sides = nodes.min(axis=0), np.ptp(nodes, axis=0)
        pixel = max(self.pixel, np.sqrt(sides.prod() / MOST_PIXELS), 2 * sides.max() / MOST_PIXELS)
        axes = [np.arange(0, max(side, pixel / 2), pixel) for side in sides]
        return low + np.dstack(np.meshgrid(*axes)).reshape(-1, 2)


def _distances(these: NDArray, those: NDArray) -> NDArray[np.float64]:
    return np.hypot(*(these.T[:, :, None] - those.T[:, None]))
