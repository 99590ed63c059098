import copy
import math
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from brownout import Dense, relu, softmax
from brownout.numeric import as_memoryview

ACTIVATIONS = [None, relu, softmax, np.tanh]


def float_arrays(*shape):
    return arrays(float, shape, elements=st.floats(-10, 10))


def compute_reference_outputs(weights, bias, activation, inputs):
    """Evaluate the layer in plain Python, independently of `Dense`."""
    sums = [sum(w * x for w, x in zip(row, inputs, strict=True)) for row in weights]
    if bias is not None:
        sums = [total + b for total, b in zip(sums, bias, strict=True)]
    if activation is softmax:
        return [math.exp(total) / sum(map(math.exp, sums)) for total in sums]
    return [{None: float, relu: lambda s: max(0, s), np.tanh: math.tanh}[activation](s) for s in sums]


def measure_peak_bytes(function):
    function()
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_dense_and_activations_known_inputs_give_expected_outputs():
    assert Dense([[1, 2], [3, 4]])([1, 1]).tolist() == [3, 7]
    assert Dense([[-1]], bias=[18], activation=relu)([[10], [18], [22]]).tolist() == [[8], [0], [0]]
    assert Dense([[-0.018, -0.025]], bias=12.6)([120, 35]) == pytest.approx([9.565])
    assert relu([-2, 0, 3]).tolist() == [0, 0, 3]
    assert softmax([0, math.log(3)]) == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("activation", ACTIVATIONS)
@given(weights=float_arrays(2, 3), bias=st.none() | float_arrays(2), batch=float_arrays(4, 3))
def test_dense_call_batch_and_forward_match_reference(activation, weights, bias, batch):
    layer = Dense(weights, bias, activation)
    for row, batch_output in zip(batch, layer(batch), strict=True):
        expected = pytest.approx(compute_reference_outputs(weights, bias, activation, row), abs=1e-9)
        layer.inputs[:] = row
        assert layer.forward() == expected
        assert layer(row) == expected
        assert batch_output == expected


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_dense_grid_or_empty_batch_keeps_leading_dimensions(activation):
    layer = Dense([[1, 2], [3, -4], [0, 1]], [1, 2, 3], activation)
    grid = np.random.default_rng(0).normal(size=(4, 5, 2))
    assert layer(grid) == pytest.approx(np.array([[layer(point) for point in row] for row in grid]))
    assert layer(np.zeros((0, 2))).shape == (0, 3)


@given(weights=float_arrays(3, 2), x=float_arrays(2), u=float_arrays(2), k=st.floats(-10, 10))
def test_dense_without_bias_is_linear(weights, x, u, k):
    f = Dense(weights)
    assert not f([0, 0]).any()
    assert f(x + k * u) == pytest.approx(f(x) + k * f(u), abs=1e-9)


@given(logits=float_arrays(3, 4), shift=st.sampled_from([-1e6, 0, 1e6]))
def test_softmax_shifted_logits_give_same_probabilities(logits, shift):
    probabilities = softmax(logits + shift)
    assert probabilities.sum(axis=1) == pytest.approx([1, 1, 1])
    assert probabilities == pytest.approx(softmax(logits), abs=1e-8)


@pytest.mark.parametrize("activation", [relu, softmax])
def test_activation_without_out_leaves_input_unchanged(activation):
    values = np.array([-1.0, 2.0])
    activation(values)
    assert values.tolist() == [-1, 2]


@pytest.mark.parametrize("bias", [None, [1, 2]])
@pytest.mark.parametrize("activation", [None, relu, np.tanh])
def test_forward_elementwise_activation_allocates_nothing(activation, bias):
    layer = Dense([[1, 2], [3, 4]], bias, activation)
    assert measure_peak_bytes(layer.forward) == 0
    assert measure_peak_bytes(lambda: layer([1, 1])) > 0  # the measurement detects an allocation


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_forward_large_layer_allocates_no_array(activation):
    """numpy's max and sum, which softmax uses, allocate about 1 kB for any array size."""
    size = 5000
    for shape in ((size, 2), (2, size)):
        layer = Dense(np.ones(shape), np.ones(shape[0]), activation)
        assert measure_peak_bytes(layer.forward) < size  # an array would take 8 bytes per element
        assert measure_peak_bytes(lambda layer=layer: layer(layer.inputs + 0)) > 8 * size


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_dense_forward_reuses_outputs_and_call_returns_new_array(activation):
    layer = Dense([[1, 2], [3, 4]], [1, 1], activation)
    outputs = layer.outputs
    call_result = layer([0.1, 0.2])
    expected = call_result.copy()
    assert not outputs.any() and not layer.inputs.any()
    layer.inputs = [-1, 0.5]
    assert layer.forward() is outputs is layer.outputs
    assert layer.inputs.tolist() == [-1, 0.5]
    assert (call_result == expected).all()


def test_forward_after_assignment_uses_new_values():
    layer = Dense([[1, 2]], [3])
    layer.inputs = [1, 1]
    layer.weights = [[2, 2]]
    assert layer.forward() == [7]
    layer.weights[0, 0] = 3
    layer.bias += 1
    assert layer.forward() == [9]
    layer.parameters[0] = [1, 1, -5]
    assert layer.forward() == [-3]
    layer.activation = relu
    assert layer.forward() == [0]
    layer.activation = None
    as_memoryview(layer.inputs)[1] = 10
    assert layer.forward() == [6]


def test_dense_constructor_copies_weights():
    weights = np.ones((1, 2))
    layer = Dense(weights)
    weights[0, 0] = 100
    assert layer([1, 1]) == [2]


def test_connect_to_next_layer_shares_output_buffer():
    first, second = Dense([[1], [-1]], [0, 1], relu), Dense([[2, 3]], [10])
    first.connect_to(second)
    for x, expected in ((4, 18), (-4, 25)):
        first.inputs[0] = x
        first.forward()
        assert second.forward() == [expected]
    assert measure_peak_bytes(first.forward) == 0
    with pytest.raises(ValueError, match="cannot connect 1 outputs to 2 inputs"):
        second.connect_to(Dense([[1, 1]]))


@pytest.mark.parametrize(
    "copy_layer", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)), lambda x: eval(repr(x))]
)
def test_dense_copy_is_independent(copy_layer):
    layer = Dense([[1, 2]], [3], relu)
    layer_copy = copy_layer(layer)
    layer_copy.weights[0, 0] = 10
    layer_copy.inputs = [1, 1]
    assert layer_copy.forward() == [15] and layer_copy.activation is relu
    assert layer([1, 1]) == [6] and not layer.inputs.any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2],), "one row per output"),
        (([[]],), "one row per output"),
        (([[1, 2], [3]],), "equal length"),
        (([["a"]],), "must be numbers"),
        (([[math.nan]],), "finite"),
        (([[1]], [math.inf]), "finite"),
        (([[1], [2]], [1]), r"shape \(2,\)"),
        (([[1]], relu), "bias must be numbers"),
        (([[1]], None, "relu"), "must be relu, softmax or None"),
    ],
)
def test_dense_invalid_arguments_raise(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Dense(*arguments)


@pytest.mark.parametrize("inputs", [1, [1], [1, 2, 3], [[1], [2]]])
def test_dense_wrong_input_count_raises(inputs):
    with pytest.raises(ValueError, match="takes 2 inputs"):
        Dense([[1, 2]])(inputs)


@pytest.mark.parametrize(
    ("name", "value"),
    [("weights", [[1]]), ("weights", [[9, math.nan]]), ("bias", None), ("bias", [1, 2]), ("inputs", 1)],
)
def test_dense_invalid_assignment_raises_and_keeps_parameters(name, value):
    layer = Dense([[1, 2]], [3])
    with pytest.raises(ValueError, match=name):
        setattr(layer, name, value)
    assert layer.parameters.tolist() == [[1, 2, 3]]


def test_dense_adding_bias_raises():
    with pytest.raises(ValueError, match="add or remove the bias"):
        Dense([[1]]).bias = [1]
