"""The dense layer and its two activations. The robot, the simulator and the lessons all run this code."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .numeric import FloatArray

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Activation = Callable[..., FloatArray]

_ZERO = np.zeros(())  # numpy would wrap a plain 0.0 in a new array on every call


def relu(values: ArrayLike, out: FloatArray | None = None) -> FloatArray:
    """Return max(0, value) for each element: the rectified linear unit."""
    rectified: FloatArray = np.maximum(values, _ZERO, out=out)
    return rectified


def softmax(
    values: ArrayLike, out: FloatArray | None = None, scratch: FloatArray | None = None
) -> FloatArray:
    """Convert each row of logits to probabilities that sum to 1.

    Given `out`, and a `scratch` array with one element per row, it allocates no array.
    """
    # Subtracting the maximum changes no probability, and keeps exp() from overflowing.
    row_max = np.maximum.reduce(values, axis=-1, dtype=float, out=scratch, keepdims=True)
    probabilities: FloatArray = np.subtract(values, row_max, out=out)
    np.exp(probabilities, out=probabilities)
    probabilities /= np.add.reduce(probabilities, axis=-1, out=row_max, keepdims=True)
    return probabilities


class Dense:
    """outputs = activation(weights @ inputs + bias), with one row of weights per output.

    Calling it returns a new array: `layer([1, 1])`, or a batch with one sample per row.
    In a robot's loop, write into `inputs`, call `forward()` and read `outputs`: no array is allocated.
    With `bias=None` the layer has no bias, and training does not add one.
    """

    forward: Callable[[], FloatArray]
    """Compute `outputs` from `inputs` in place, and return `outputs`."""

    def __init__(
        self, weights: ArrayLike, bias: ArrayLike | None = None, activation: Activation | None = None
    ) -> None:
        weight_matrix = _to_finite_array("weights", weights)
        if weight_matrix.ndim != 2 or weight_matrix.size == 0:
            raise ValueError(
                f"weights must have one row per output, like [[1, 2]], not shape {weight_matrix.shape}"
            )
        output_count, input_count = weight_matrix.shape
        # The bias is an extra column of weights whose input is always 1, so forward() is one dot product.
        self._parameters = np.zeros((output_count, input_count + (bias is not None)))
        self._augmented_inputs = np.ones(self._parameters.shape[1])
        self._weights = self._parameters[:, :input_count]
        self._bias = None if bias is None else self._parameters[:, input_count]
        self._inputs = self._augmented_inputs[:input_count]
        self._outputs = np.zeros(output_count)
        self._inputs[:] = 0.0
        self._weights[:] = weight_matrix
        self.bias = bias
        self.activation = activation

    def __call__(self, inputs: ArrayLike) -> FloatArray:
        batch = np.asarray(inputs, dtype=float)
        if batch.shape[-1:] != self._inputs.shape:
            raise ValueError(f"this layer takes {len(self._inputs)} inputs per row, not shape {batch.shape}")
        # Column-major ("F") order makes the bias addition and the softmax about twice as fast.
        outputs: FloatArray = np.matmul(batch, self._weights.T, order="F")
        if self._bias is not None:
            outputs += self._bias
        return outputs if self._activation is None else self._activation(outputs, out=outputs)

    def connect_to(self, next_layer: Dense) -> None:
        """Use `next_layer.inputs` as this layer's `outputs`, so nothing is copied between the two."""
        if next_layer.inputs.shape != self._outputs.shape:
            raise ValueError(
                f"cannot connect {len(self._outputs)} outputs to {len(next_layer.inputs)} inputs"
            )
        self._outputs = next_layer.inputs
        self._bind_forward()

    # Assigning to `weights`, `bias` or `inputs` copies into the arrays that forward() is bound to.

    @property
    def weights(self) -> FloatArray:
        return self._weights

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        _copy_values("weights", self._weights, _to_finite_array("weights", values))

    @property
    def bias(self) -> FloatArray | None:
        return self._bias

    @bias.setter
    def bias(self, values: ArrayLike | None) -> None:
        if (values is None) != (self._bias is None):
            raise ValueError("cannot add or remove the bias of an existing layer: create a new Dense")
        if values is not None and self._bias is not None:
            _copy_values("bias", self._bias, np.atleast_1d(_to_finite_array("bias", values)))

    @property
    def parameters(self) -> FloatArray:
        """The trainable parameters as one matrix: `weights`, then `bias` as the last column."""
        return self._parameters

    @property
    def inputs(self) -> FloatArray:
        return self._inputs

    @inputs.setter
    def inputs(self, values: ArrayLike) -> None:
        _copy_values("inputs", self._inputs, np.asarray(values, dtype=float))

    @property
    def outputs(self) -> FloatArray:
        return self._outputs

    @property
    def activation(self) -> Activation | None:
        """`relu`, `softmax`, None, or any function of an array that takes `out=`, such as `np.tanh`."""
        return self._activation

    @activation.setter
    def activation(self, activation: Activation | None) -> None:
        if activation is not None and not callable(activation):
            raise TypeError(f"activation must be relu, softmax or None, not {activation!r}")
        self._activation = activation
        self._bind_forward()

    def _bind_forward(self) -> None:
        """Bind forward() to its arrays. At these sizes, attribute lookups cost more than the arithmetic."""
        apply_weights = partial(self._parameters.dot, self._augmented_inputs, self._outputs)
        outputs, activation = self._outputs, self._activation
        if activation is None:
            self.forward = apply_weights
            return
        apply_activation = partial(softmax, scratch=np.zeros(1)) if activation is softmax else activation
        self.forward = lambda: apply_activation(apply_weights(), out=outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Give a copy its own arrays, and a forward() that is bound to them."""
        return Dense, (self._weights, self._bias, self._activation)

    def __repr__(self) -> str:
        bias = None if self._bias is None else self._bias.tolist()
        activation = getattr(self._activation, "__name__", self._activation)
        return f"Dense({self._weights.tolist()}, bias={bias}, activation={activation})"


def _to_finite_array(name: str, values: ArrayLike) -> FloatArray:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, in rows of equal length") from error
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, not {array[~np.isfinite(array)][0]}")
    return array


def _copy_values(name: str, destination: FloatArray, values: FloatArray) -> None:
    if values.shape != destination.shape:
        raise ValueError(f"this layer's {name} must have shape {destination.shape}, not {values.shape}")
    destination[...] = values
