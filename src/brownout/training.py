"""Train a sequence of `Dense` layers by gradient descent.

Each step computes the loss (the error of the outputs), backpropagates its gradient with respect to every
parameter, and moves each parameter a small distance against that gradient.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from .layers import Activation, Dense, relu, softmax
from .numeric import FloatArray

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# (outputs, targets, normalized sample weights) -> (loss, gradient with respect to the outputs)
LossFunction = Callable[[FloatArray, FloatArray, FloatArray], tuple[float, FloatArray]]
# A layer's parameters -> a function from their gradient to their update, before the learning rate
OptimizerFactory = Callable[[FloatArray], Callable[[FloatArray], FloatArray]]

LOG_EPSILON = 1e-300  # near the smallest float: avoids log(0)
DIVERGENCE_RATIO = 100.0  # final loss / (initial loss + 1): far above any mini-batch noise
# Adam's 1 - beta1, 1 - beta2 and epsilon: Kingma and Ba, 2015.
FIRST_MOMENT_RATE, SECOND_MOMENT_RATE, ADAM_EPSILON = 0.1, 0.001, 1e-8


def squared_error(
    outputs: FloatArray, targets: FloatArray, sample_weights: FloatArray
) -> tuple[float, FloatArray]:
    """Return the regression loss and its gradient with respect to `outputs`. `sample_weights` sum to 1."""
    errors = outputs - targets
    return float((sample_weights * errors**2).sum()), 2 * sample_weights * errors


def cross_entropy(
    outputs: FloatArray, targets: FloatArray, sample_weights: FloatArray
) -> tuple[float, FloatArray]:
    """Return the mean of -log(target class's probability), and its gradient with respect to the *logits*."""
    loss = -float((sample_weights * targets * np.log(outputs + LOG_EPSILON)).sum())
    return loss, sample_weights * (outputs - targets)


class Momentum:
    """Add `momentum` times the previous update to each gradient. Suits full-batch training."""

    def __init__(self, parameters: FloatArray, momentum: float = 0.5) -> None:
        self.momentum = momentum
        self.velocity = np.zeros_like(parameters)

    def __call__(self, gradient: FloatArray) -> FloatArray:
        self.velocity = self.momentum * self.velocity + gradient
        return self.velocity


class Adam:
    """Divide each parameter's mean gradient by its root mean square. Suits mini-batch training."""

    def __init__(self, parameters: FloatArray) -> None:
        self.first_moment = np.zeros_like(parameters)
        self.second_moment = np.zeros_like(parameters)
        self.step_count = 0

    def __call__(self, gradient: FloatArray) -> FloatArray:
        self.step_count += 1
        self.first_moment += FIRST_MOMENT_RATE * (gradient - self.first_moment)
        self.second_moment += SECOND_MOMENT_RATE * (gradient * gradient - self.second_moment)
        # Both averages start at 0: correct for that bias.
        mean = self.first_moment / (1 - (1 - FIRST_MOMENT_RATE) ** self.step_count)
        mean_square = self.second_moment / (1 - (1 - SECOND_MOMENT_RATE) ** self.step_count)
        update: FloatArray = mean / (np.sqrt(mean_square) + ADAM_EPSILON)
        return update


def random_layer(
    inputs: int,
    outputs: int,
    seed: int | np.random.Generator,
    activation: Activation | None = None,
    bias: bool = True,
) -> Dense:
    """Return a layer with He initialization (He and others, 2015), which suits inputs in about [-1, 1]."""
    weights = np.random.default_rng(seed).normal(0.0, math.sqrt(2 / inputs), (outputs, inputs))
    return Dense(weights, np.zeros(outputs) if bias else None, activation)


def predict(layers: Sequence[Dense], inputs: ArrayLike) -> FloatArray:
    """Pass one sample, or a batch with one sample per row, through every layer in order."""
    activations = np.asarray(inputs, dtype=float)
    for layer in layers:
        activations = layer(activations)
    return activations


def backpropagate(
    layers: Sequence[Dense],
    inputs: FloatArray,
    targets: FloatArray,
    sample_weights: FloatArray,
    loss: LossFunction,
) -> tuple[float, list[FloatArray]]:
    """Return the loss, and one gradient per layer with the shape of `layer.parameters`."""
    activations = [inputs]
    for layer in layers:
        activations.append(layer(activations[-1]))
    batch_loss, output_gradients = loss(activations[-1], targets, sample_weights)
    gradients = [np.empty_like(layer.parameters) for layer in layers]
    for index in reversed(range(len(layers))):
        layer, outputs = layers[index], activations[index + 1]
        # Chain rule through the activation. cross_entropy's gradient already includes the last softmax.
        if layer.activation is relu:
            output_gradients *= outputs > 0
        elif layer.activation is softmax and not (loss is cross_entropy and index == len(layers) - 1):
            mean_gradient = (output_gradients * outputs).sum(axis=1, keepdims=True)
            output_gradients = outputs * (output_gradients - mean_gradient)
        # Gradients of the weights, the bias, and the previous layer's outputs.
        gradients[index][:, : len(layer.inputs)] = output_gradients.T.dot(activations[index])
        if layer.bias is not None:
            gradients[index][:, -1] = output_gradients.sum(axis=0)
        if index:
            output_gradients = output_gradients.dot(layer.weights)
    return batch_loss, gradients


def train(
    layers: Sequence[Dense],
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    loss: LossFunction = squared_error,
    epochs: int = 100,
    rate: float = 0.1,
    final_rate: float | None = None,
    optimizer: OptimizerFactory = Momentum,
    batch_size: int | None = None,
    sample_weights: ArrayLike | None = None,
    weight_decay: float = 0.0,
    seed: int = 0,
    on_epoch_end: Callable[[], object] | None = None,
) -> list[float]:
    """Update `layers` in place, and return the mean loss of each epoch (one pass over the samples).

    `inputs` and `targets` have one sample per row. For `cross_entropy` a target is a class index, or a row
    of probabilities. The learning rate changes linearly from `rate` to `final_rate`. Each step uses
    `batch_size` samples, shuffled by `seed`; the default is all of them. A sample of weight 2 counts as two.
    `weight_decay` adds the L2 penalty weight_decay / 2 * sum(weights**2), which excludes the biases.
    If training diverges, the parameters are restored and ValueError is raised.
    """
    _validate_layers(layers, loss)
    x, y = _validate_samples(inputs, targets, len(layers[-1].outputs), loss)
    normalized_weights = _validate_sample_weights(sample_weights, len(x))
    final_rate = rate if final_rate is None else final_rate
    batch_size = len(x) if batch_size is None else min(batch_size, len(x))
    _validate_hyperparameters(epochs, batch_size, rate, final_rate, weight_decay)

    batch_count = math.ceil(len(x) / batch_size)
    normalized_weights = normalized_weights * (batch_count / normalized_weights.sum())  # about 1 per batch
    learning_rates = iter(np.linspace(rate, final_rate, epochs * batch_count).tolist())
    optimizers = [optimizer(layer.parameters) for layer in layers]
    rng = np.random.default_rng(seed) if batch_count > 1 else None
    initial_parameters = [layer.parameters.copy() for layer in layers]
    epoch_losses = [0.0] * epochs
    with np.errstate(all="ignore"):  # divergence is detected after the loop
        for epoch in range(epochs):
            for rows in np.array_split(rng.permutation(len(x)), batch_count) if rng else [slice(None)]:
                batch_loss, gradients = backpropagate(
                    layers, x[rows], y[rows], normalized_weights[rows], loss
                )
                epoch_losses[epoch] += batch_loss / batch_count
                learning_rate = next(learning_rates)
                for layer, gradient, compute_update in zip(layers, gradients, optimizers, strict=True):
                    if weight_decay:
                        gradient[:, : len(layer.inputs)] += weight_decay * layer.weights
                    layer.parameters[...] -= learning_rate * compute_update(gradient)
            if on_epoch_end:
                on_epoch_end()

    if epoch_losses and _has_diverged(layers, epoch_losses):
        for layer, parameters in zip(layers, initial_parameters, strict=True):
            layer.parameters[...] = parameters
        raise ValueError(
            f"training diverged with rate={rate:g}: loss went from {epoch_losses[0]:.3g} to "
            f"{epoch_losses[-1]:.3g}. Parameters were restored. Reduce rate, or scale inputs to [-1, 1] "
            f"(max |input| is {np.abs(x).max():g})."
        )
    return epoch_losses


def _has_diverged(layers: Sequence[Dense], epoch_losses: list[float]) -> bool:
    loss_is_bounded = epoch_losses[-1] < DIVERGENCE_RATIO * (epoch_losses[0] + 1)
    return not (loss_is_bounded and all(np.isfinite(layer.parameters).all() for layer in layers))


def _validate_layers(layers: Sequence[Dense], loss: LossFunction) -> None:
    if isinstance(layers, Dense) or not layers:
        raise ValueError("layers must be a list of one or more layers: train([layer], ...)")
    for layer in layers:
        if layer.activation not in (None, relu, softmax):
            raise ValueError(f"to train, activation must be relu, softmax or None, not {layer.activation!r}")
    if loss is cross_entropy and layers[-1].activation is not softmax:
        raise ValueError("cross_entropy requires softmax as the last layer's activation")


def _validate_samples(
    inputs: ArrayLike, targets: ArrayLike, output_count: int, loss: LossFunction
) -> tuple[FloatArray, FloatArray]:
    """Return `inputs` and `targets` as matrices with one sample per row."""
    x, y = np.asarray(inputs, dtype=float), np.asarray(targets, dtype=float)
    if x.ndim != 2 or len(x) == 0:
        raise ValueError(f"inputs must have one sample per row, like [[10], [18]], not shape {x.shape}")
    if loss is cross_entropy:
        if y.ndim == 1:
            y = (y[:, None] == np.arange(output_count)).astype(float)  # one-hot: class 1 of 3 is [0, 1, 0]
        if y.ndim == 2 and ((y < 0).any() or (abs(y.sum(axis=1) - 1) > 1e-6).any()):
            raise ValueError(
                f"targets must be class indices from 0 to {output_count - 1}, or probabilities that sum to 1"
            )
    elif y.ndim == 1:
        y = y[:, None]
    if y.shape != (len(x), output_count):
        raise ValueError(f"targets must have shape {(len(x), output_count)}, not {y.shape}")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise ValueError("inputs and targets must be finite: remove rows with a missing value")
    return x, np.asfortranarray(y)  # column-major, like a layer's outputs for a batch


def _validate_sample_weights(sample_weights: ArrayLike | None, sample_count: int) -> FloatArray:
    """Return `sample_weights` as a column; the default is all ones."""
    weights = np.ones(sample_count) if sample_weights is None else np.asarray(sample_weights, dtype=float)
    if weights.shape != (sample_count,) or weights.min() < 0 or not 0 < weights.sum() < math.inf:
        raise ValueError(f"sample_weights must be {sample_count} finite numbers, none negative and not all 0")
    return weights[:, None]


def _validate_hyperparameters(
    epochs: int, batch_size: int, rate: float, final_rate: float, weight_decay: float
) -> None:
    for name, count in (("epochs", epochs), ("batch_size", batch_size)):
        if not isinstance(count, Integral):
            raise ValueError(f"{name} must be an integer, not {count!r}")
    for name, value in (("rate", rate), ("batch_size", batch_size)):
        if not value > 0:
            raise ValueError(f"{name} must be greater than 0, not {value}")
    for name, value in (("epochs", epochs), ("final_rate", final_rate), ("weight_decay", weight_decay)):
        if not value >= 0:
            raise ValueError(f"{name} must be at least 0, not {value}")
