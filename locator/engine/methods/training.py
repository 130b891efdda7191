"""Gradient descent with JAX. Only training imports this module: JAX takes seconds to load.

A network is a hashable object whose methods take the array module first, so that the same code
is trained with ``jax.numpy`` and run with ``numpy``.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

Weights = dict[str, Any]
Loss = Callable[..., Any]
_PIECE = 36


def classification_loss(
    network: Any, weights: Weights, inputs: Any, labels: Any, importance: Any, *extra: Any
) -> Any:
    logits = network.logits(jnp, weights, inputs, *extra)
    return (optax.softmax_cross_entropy_with_integer_labels(logits, labels) * importance).mean()


def reconstruction_loss(network: Any, weights: Weights, inputs: Any) -> Any:
    return jnp.square(network.reconstruct(jnp, weights, inputs) - inputs).mean()


def balance(labels: NDArray) -> NDArray[np.float32]:
    """A weight for each frame that makes every cell count alike, however many frames it has."""
    counts = np.bincount(labels)
    return (counts.mean() / counts)[labels].astype(np.float32)


def batches(
    rng: np.random.Generator, count: int, size: int, epochs: int, report: Callable[[int], None]
) -> Iterator[NDArray]:
    """Shuffled rows in batches of about ``size``, all of one shape, so that a step compiles once.

    A batch is (pieces, rows). Its gradient is summed piece by piece, which keeps the layers' maps
    in the processor's cache and takes a third of the time.
    """
    steps = -(-count // size)
    pieces = -(-count // (steps * _PIECE))
    shape = (steps, pieces, -(-count // (steps * pieces)))
    for epoch in range(epochs):
        report(epoch)
        yield from np.resize(rng.permutation(count), shape)


def descend(
    loss: Loss, network: Any, weights: Weights, feed: Iterator[tuple], rate: float, epsilon: float
) -> dict[str, NDArray]:
    """The weights after one step of Adam for each batch of ``feed``."""
    state = optax.adam(rate).init(weights)
    for batch in feed:
        # Waiting keeps the progress true, and a cancelled job from computing on.
        weights, state = jax.block_until_ready(
            _step(loss, network, (rate, epsilon), weights, state, batch)
        )
    return {name: np.asarray(value) for name, value in weights.items()}


@partial(jax.jit, static_argnums=(0, 1, 2))
def _step(
    loss: Loss, network: Any, adam: tuple[float, float], weights: Weights, state: Any, batch: tuple
) -> tuple[Any, Any]:
    def add_piece(total: Weights, piece: tuple) -> tuple[Weights, None]:
        gradients = jax.grad(loss, argnums=1)(network, weights, *piece)
        return jax.tree.map(lambda old, new: old + new / len(batch[0]), total, gradients), None

    gradients, _ = jax.lax.scan(add_piece, jax.tree.map(jnp.zeros_like, weights), batch)
    updates, state = optax.adam(adam[0], eps=adam[1]).update(gradients, state)
    return optax.apply_updates(weights, updates), state
