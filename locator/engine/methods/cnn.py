"""BE-CNN: convolutions over the frame as an image, every layer's maps concatenated, softmax."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Progress
from .links import Frames
from .network import NeuralMethod, Weights, affine, output_layer
from .options import option

# The first layer's gain is this over the number of nodes, so that a small image's few features
# learn as fast as a large one's many. Later layers start faint, having nothing new to say yet.
_FIRST_GAIN, _LATER_GAIN = 80, 0.3


@dataclass(frozen=True)
class Convolutions:
    """The network. Each layer halves the image, by its stride or by 2 x 2 max pooling."""

    kernels: tuple[int, ...]
    pooling: bool
    dropout: float

    def logits(self, xp: Any, weights: Weights, maps: Any, draws: Any = None) -> Any:
        """``maps`` is (n, N, N, C). In training, ``draws`` has a random byte for each feature."""
        features = []
        for depth, kernel in enumerate(self.kernels):
            windows = _windows(xp, maps, kernel, 1 if self.pooling else 2)
            rows = affine(weights, f"conv{depth}", windows.reshape(-1, windows.shape[-1]))
            maps = xp.where(rows > 0, rows, 0).reshape(*windows.shape[:-1], -1)
            if self.pooling:
                maps = _pool(xp, maps)
            features.append(maps.reshape(len(maps), -1))
        joined = xp.concatenate(features, axis=1)
        if draws is not None:
            joined = xp.where(draws >= round(256 * self.dropout), joined / (1 - self.dropout), 0)
        return affine(weights, "out", joined)


def _windows(xp: Any, maps: Any, kernel: int, stride: int) -> Any:
    """(n, H', W', kernel^2 C): the zero-padded windows, which make a convolution one product."""
    size = maps.shape[1]
    margin = ((kernel - 1) // 2, kernel // 2)
    padded = xp.pad(maps, ((0, 0), margin, margin, (0, 0)))
    strips = xp.concatenate([padded[:, :, k : k + size : stride] for k in range(kernel)], axis=-1)
    return xp.concatenate([strips[:, k : k + size : stride] for k in range(kernel)], axis=-1)


def _first_filters(rng: np.random.Generator, kernel: int, channels: int, filters: int) -> NDArray:
    """Filters that start as an orthogonal map of the 2 x 2 block at their centre, in +/- pairs.

    Subsampling and the ReLU then lose nothing of a faint image before training has begun.
    """
    block, half, middle = min(kernel, 2), (filters + 1) // 2, (kernel - 1) // 2
    inputs = block * block * channels
    left, _, right = np.linalg.svd(rng.normal(size=(inputs, half)), full_matrices=False)
    centre = np.hstack([left @ right, -left @ right])[:, :filters]
    centre /= np.linalg.norm(centre, axis=0)
    taps = np.zeros((kernel, kernel, channels, filters), np.float32)
    taps[middle:, middle:][:block, :block] = centre.reshape(block, block, channels, filters)
    return taps.reshape(-1, filters)


def _pool(xp: Any, maps: Any) -> Any:
    count, size, _, filters = maps.shape
    half, edge = (size + 1) // 2, (0, size % 2)
    padded = xp.pad(maps, ((0, 0), edge, edge, (0, 0)))
    return padded.reshape(count, half, 2, half, 2, filters).max(axis=(2, 4))


@dataclass(eq=False, repr=False)
class Cnn(NeuralMethod):
    """The defaults are the paper's Table 3. A site's radio channels are the image's channels."""

    kernels: tuple[int, ...] = option((9, 3), "Each layer's kernel size; so also the depth.", 1, 15)
    filters: int = option(32, "Filters in each layer.", 1, 128)
    subsampling: str = option("stride", "How a layer halves the image.", choices=("stride", "pool"))
    dropout: float = option(0.4, "The share of features dropped in training.", 0, 0.95)
    epochs: int = option(100, "Passes over the training frames.", 1, 2000)
    batch: int = option(300, "About how many frames make a step.", 1, 2000)
    learning_rate: float = option(1e-4, "Adam's step size.", 1e-6, 1)
    # With the usual 1e-8 every weight moves equally fast, the many that see only noise included.
    epsilon: float = option(0.1, "Adam's epsilon.", 1e-9, 10)

    @property
    def _network(self) -> Convolutions:
        # A wider kernel than this would only ever see padding with its edges.
        widest = 2 * int(self.frame_shape_[-1]) - 1
        kernels = tuple(min(int(kernel), widest) for kernel in np.ravel(self.kernels))
        return Convolutions(kernels, self.subsampling == "pool", self.dropout)

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        from . import training

        images = np.moveaxis(self._learn_images(frames), 1, -1)
        rng = np.random.default_rng(self.seed)
        weights = self._first_weights(rng)
        importance, features = training.balance(labels), len(weights["out"])

        def report(epoch: int) -> None:
            progress(epoch / self.epochs, f"Training, epoch {epoch + 1} of {self.epochs}")

        def feed() -> Iterator[tuple]:
            for rows in training.batches(rng, len(images), self.batch, self.epochs, report):
                words = rng.bit_generator.random_raw((*rows.shape, features // 8 + 1))
                draws = words.view(np.uint8)[..., :features]
                yield images[rows], labels[rows], importance[rows], draws

        loss, adam = training.classification_loss, (self.learning_rate, self.epsilon)
        self._keep(training.descend(loss, self._network, weights, feed(), *adam))

    def _first_weights(self, rng: np.random.Generator) -> Weights:
        channels, size, _ = self.frame_shape_.tolist()
        weights, features = {}, 0
        for depth, kernel in enumerate(self._network.kernels):
            gain = _LATER_GAIN if depth else _FIRST_GAIN / size
            weights[f"conv{depth}"] = gain * _first_filters(rng, kernel, channels, self.filters)
            weights[f"conv{depth}_bias"] = np.zeros(self.filters, np.float32)
            channels, size = self.filters, (size + 1) // 2
            features += size * size * channels
        return weights | output_layer(features, len(self.trained_))

    def _logits(self, weights: Weights, images: Frames) -> NDArray:
        return self._network.logits(np, weights, np.moveaxis(images, 1, -1))
