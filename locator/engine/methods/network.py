"""What the two neural networks share: their input, and weights that are stored as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .links import CompleteLinks, Frames
from .options import option

Weights = dict[str, Any]
_PREFIX = "weight_"


@dataclass(eq=False, repr=False)
class NeuralMethod(CompleteLinks):
    inputs: str = option(
        "symmetric",
        "Frames as they are (plain), less each link's mean and scaled (centred), or also with a "
        "link's two directions averaged (symmetric).",
        choices=("plain", "centred", "symmetric"),
    )
    seed: int = option(0, "Seeds the first weights and the batches.", 0, 2**32 - 1)

    def _logits(self, weights: Weights, images: Frames) -> NDArray:
        raise NotImplementedError

    def _learn_images(self, frames: Frames) -> Frames:
        self._learn_links(frames)
        self.scale_ = np.array(1, np.float32)
        if self.inputs != "plain":
            self.scale_ = np.array(self._images(frames)[:, self.heard_].std() + 1e-6, np.float32)
        return self._images(frames)

    def _images(self, frames: Frames) -> Frames:
        if self.inputs == "plain":
            return self._centred(frames) + self.link_means_
        return self._centred(frames, both_ways=self.inputs == "symmetric") / self.scale_

    def _keep(self, weights: Weights) -> None:
        for name in [name for name in vars(self) if name.startswith(_PREFIX)]:
            delattr(self, name)
        vars(self).update({f"{_PREFIX}{name}_": value for name, value in weights.items()})

    def _prepare(self) -> None:
        stored = {name: value for name, value in vars(self).items() if name.startswith(_PREFIX)}
        self._weights = {name[len(_PREFIX) : -1]: value for name, value in stored.items()}

    def _scores(self, frames: Frames) -> NDArray:
        return self._logits(self._weights, self._images(frames))


def layer(rng: np.random.Generator, name: str, inputs: int, outputs: int, gain: float) -> Weights:
    """A layer's first weights, which multiply its inputs' scale by ``gain``."""
    matrix = rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs)).astype(np.float32)
    return {name: matrix, f"{name}_bias": np.zeros(outputs, np.float32)}


def output_layer(inputs: int, cells: int) -> Weights:
    """Zeros: a few hundred small steps would not wash a random start out of the scores."""
    return {"out": np.zeros((inputs, cells), np.float32), "out_bias": np.zeros(cells, np.float32)}


def affine(weights: Weights, name: str, inputs: Any) -> Any:
    return inputs @ weights[name] + weights[f"{name}_bias"]
