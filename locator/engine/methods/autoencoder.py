"""The BE-CNN paper's deep baseline: an autoencoder whose encoder is then tuned to classify."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Progress
from .links import Frames
from .network import NeuralMethod, Weights, affine, layer, output_layer
from .options import option


@dataclass(frozen=True)
class Encoder:
    """Fully connected tanh layers. The decoder runs the same weights backwards."""

    depth: int

    def encode(self, xp: Any, weights: Weights, values: Any) -> Any:
        for depth in range(self.depth):
            values = xp.tanh(affine(weights, f"hidden{depth}", values))
        return values

    def reconstruct(self, xp: Any, weights: Weights, inputs: Any) -> Any:
        values = self.encode(xp, weights, inputs)
        for depth in range(self.depth - 1, 0, -1):
            values = xp.tanh(values @ weights[f"hidden{depth}"].T)
        return values @ weights["hidden0"].T

    def logits(self, xp: Any, weights: Weights, inputs: Any) -> Any:
        return affine(weights, "out", self.encode(xp, weights, inputs))


@dataclass(eq=False, repr=False)
class Autoencoder(NeuralMethod):
    layers: tuple[int, ...] = option((200, 100, 50), "The encoder's layer widths.", 1, 2000)
    epochs: int = option(50, "Passes to reconstruct, and as many again to classify.", 1, 2000)
    batch: int = option(100, "About how many frames make a step.", 1, 2000)
    learning_rate: float = option(1e-3, "Adam's step size.", 1e-6, 1)

    def _fit(self, frames: Frames, labels: NDArray, progress: Progress) -> None:
        from . import training

        vectors = self._learn_images(frames)[:, self.heard_]
        rng = np.random.default_rng(self.seed)
        widths = [vectors.shape[1], *np.ravel(self.layers).tolist()]
        network, weights = Encoder(len(widths) - 1), output_layer(widths[-1], len(self.trained_))
        for depth, (inputs, outputs) in enumerate(pairwise(widths)):
            weights |= layer(rng, f"hidden{depth}", inputs, outputs, gain=0.3)

        batch = min(self.batch, len(vectors) // 8 + 1)  # A short survey needs its steps too.

        def feed(stage: str, done: float, *columns: NDArray) -> Iterator[tuple]:
            def report(epoch: int) -> None:
                share = done + epoch / self.epochs / 2
                progress(share, f"Learning to {stage}, epoch {epoch + 1} of {self.epochs}")

            for rows in training.batches(rng, len(vectors), batch, self.epochs, report):
                yield tuple(column[rows] for column in columns)

        for loss, batches in (
            (training.reconstruction_loss, feed("reconstruct", 0, vectors)),
            (
                training.classification_loss,
                feed("classify", 0.5, vectors, labels, training.balance(labels)),
            ),
        ):
            weights = training.descend(loss, network, weights, batches, self.learning_rate, 1e-8)
        self._keep(weights)

    def _logits(self, weights: Weights, images: Frames) -> NDArray:
        return Encoder(np.size(self.layers)).logits(np, weights, images[:, self.heard_])
