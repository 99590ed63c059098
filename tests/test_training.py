import itertools
import math

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from brownout import Dense, relu, softmax
from brownout.training import (
    Adam,
    Momentum,
    backpropagate,
    cross_entropy,
    predict,
    random_layer,
    squared_error,
    train,
)


def compute_numerical_gradient(loss, parameters, step=1e-6):
    gradient = np.zeros_like(parameters)
    for index in np.ndindex(parameters.shape):
        original_value = parameters[index]
        parameters[index] = original_value + step
        upper_loss = loss()
        parameters[index] = original_value - step
        gradient[index] = (upper_loss - loss()) / (2 * step)
        parameters[index] = original_value
    return gradient


def make_regression_data(row_count=60, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 3))
    return x, x @ [1.0, -2.0, 0.5] + 3 + rng.normal(size=row_count), rng.uniform(0, 3, row_count)


ACTIVATIONS = (None, relu, softmax)
STACKS = [stack for depth in (1, 2, 3) for stack in itertools.product(ACTIVATIONS, repeat=depth)]
CASES = [(s, squared_error) for s in STACKS] + [(s, cross_entropy) for s in STACKS if s[-1] is softmax]


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize(("activations", "loss"), CASES)
def test_train_gradients_match_finite_differences(activations, loss, bias):
    """One step at rate 1 subtracts the gradient from each parameter, so this checks all of `train`."""
    rng = np.random.default_rng(1)
    widths = [*(3, 5, 4)[: len(activations)], 3]
    layers = [
        Dense(rng.normal(size=(outputs, inputs)), rng.normal(size=outputs) if bias else None, activation)
        for inputs, outputs, activation in zip(widths, widths[1:], activations, strict=False)
    ]
    x, y, weights = rng.normal(size=(7, 3)), rng.dirichlet([1, 1, 1], 7), rng.uniform(0, 2, 7)

    def compute_data_loss():
        outputs = predict(layers, x)
        sample_losses = (outputs - y) ** 2 if loss is squared_error else -y * np.log(outputs)
        return np.average(sample_losses.sum(axis=1), weights=weights)

    def compute_objective():
        return compute_data_loss() + 0.3 / 2 * sum((layer.weights**2).sum() for layer in layers)

    expected = [
        layer.parameters - compute_numerical_gradient(compute_objective, layer.parameters) for layer in layers
    ]
    initial_loss = compute_data_loss()
    epoch_losses = train(layers, x, y, loss=loss, epochs=1, rate=1, sample_weights=weights, weight_decay=0.3)
    assert epoch_losses == pytest.approx([initial_loss])
    for layer, parameters in zip(layers, expected, strict=True):
        assert layer.parameters == pytest.approx(parameters, abs=1e-6)


def test_train_squared_error_matches_ridge_regression():
    x, y, weights = make_regression_data()
    layer = random_layer(3, 1, seed=0)
    train([layer], x, y, epochs=200, sample_weights=weights, weight_decay=2 * 5 / weights.sum())
    reference = Ridge(alpha=5).fit(x, y, weights)
    assert layer.parameters[0] == pytest.approx([*reference.coef_, reference.intercept_])


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        ({"epochs": 400, "rate": 1}, 1e-4),
        ({"epochs": 150, "rate": 0.05, "final_rate": 0, "optimizer": Adam, "batch_size": 16}, 0.01),
    ],
)
def test_train_cross_entropy_matches_logistic_regression(settings, tolerance):
    x, y, weights = make_regression_data()
    classes = np.digitize(y, [2, 4])
    layer = random_layer(3, 3, 0, softmax)
    train(
        [layer],
        x,
        classes,
        loss=cross_entropy,
        sample_weights=weights,
        weight_decay=1 / weights.sum(),
        **settings,
    )
    reference = LogisticRegression(tol=1e-9).fit(x, classes, weights)
    assert layer(x) == pytest.approx(reference.predict_proba(x), abs=tolerance)


def test_train_hidden_layer_fits_nonlinear_boundary():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2))
    same_sign = x[:, 0] * x[:, 1] > 0
    layers = [random_layer(2, 12, rng, relu), random_layer(12, 2, rng, softmax)]
    epoch_losses = train(
        layers,
        x[:2000],
        same_sign[:2000],
        loss=cross_entropy,
        optimizer=Adam,
        epochs=15,
        final_rate=0,
        batch_size=64,
    )
    assert epoch_losses[-1] < epoch_losses[0] / 3
    assert (predict(layers, x[2000:]).argmax(axis=1) == same_sign[2000:]).mean() > 0.96


def test_train_without_bias_matches_least_squares():
    x, y, _ = make_regression_data()
    layer = random_layer(3, 1, 0, bias=False)
    train([layer], x, y, epochs=200)
    assert layer.bias is None and layer([0, 0, 0]) == [0]
    assert layer.weights[0] == pytest.approx(np.linalg.lstsq(x, y)[0])


def test_forward_after_training_uses_new_parameters():
    layer = Dense([[0]], [0])
    train([layer], [[-1], [1]], [1, 5])
    layer.inputs[0] = 2
    assert layer.forward() == pytest.approx([7])


def test_train_same_seeds_give_same_parameters():
    x, y, _ = make_regression_data()

    def train_parameters(layer_seed, shuffle_seed):
        layer = random_layer(3, 1, layer_seed)
        train([layer], x, y, epochs=2, batch_size=7, seed=shuffle_seed)
        return layer.parameters.tolist()

    assert train_parameters(0, 0) == train_parameters(0, 0)
    assert train_parameters(0, 1) != train_parameters(0, 0) != train_parameters(1, 0)


def test_train_uneven_batches_count_each_sample_once():
    x, y, weights = make_regression_data(row_count=23)
    epoch_losses = train(
        [Dense([[0, 0, 0]])], x, y, epochs=2, rate=1e-12, batch_size=5, sample_weights=weights
    )
    assert epoch_losses == pytest.approx([np.average(y**2, weights=weights)] * 2)


def test_train_final_rate_decays_linearly():
    layer, weight_history = Dense([[0]]), []
    train(
        [layer], [[1]], [1], epochs=3, rate=0.3, final_rate=0.1,
        optimizer=lambda _: np.sign, on_epoch_end=lambda: weight_history.append(layer.weights[0, 0]),
    )  # fmt: skip
    assert weight_history == pytest.approx([0.3, 0.5, 0.6])


def test_optimizers_constant_gradient_give_expected_updates():
    gradient = np.array([4.0, -0.01])
    momentum, adam = Momentum(gradient, momentum=0.5), Adam(gradient)
    assert [momentum(gradient)[0] for _ in range(3)] == [4, 6, 7]
    for _ in range(3):
        assert adam(gradient) == pytest.approx([1, -1], rel=1e-5)


def test_backpropagate_saturated_softmax_gives_finite_loss_and_gradient():
    layer = Dense([[1000], [-1000]], activation=softmax)
    ones = np.ones((1, 1))
    loss, (gradient,) = backpropagate([layer], ones, np.array([[0.0, 1.0]]), ones, cross_entropy)
    assert math.isfinite(loss) and gradient.tolist() == [[1], [-1]]


@pytest.mark.parametrize("max_input", [6, 1000], ids=["finite_loss", "overflow"])
def test_train_on_divergence_restores_parameters(max_input):
    layer = Dense([[1]], [2])
    with pytest.raises(ValueError, match=r"diverged with rate=0\.1"):
        train([layer], [[max_input - 1], [max_input]], [0, 1])
    assert layer.parameters.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"layers": []}, "list of one or more layers"),
        ({"layers": Dense([[1]])}, r"train\(\[layer\]"),
        ({"epochs": 1e3}, "epochs must be an integer, not 1000.0"),
        ({"batch_size": 1.5}, "batch_size must be an integer, not 1.5"),
        ({"layers": [Dense([[1]], activation=np.tanh)]}, "relu, softmax or None"),
        ({"layers": [Dense([[1], [1]])]}, "requires softmax"),
        ({"inputs": [1, 2]}, "one sample per row"),
        ({"inputs": np.zeros((0, 1))}, "one sample per row"),
        ({"inputs": [[1, 1], [2, 2]]}, "takes 1 inputs"),
        ({"inputs": [[1], [math.nan]]}, "missing value"),
        ({"targets": [0, 2]}, "class indices from 0 to 1"),
        ({"targets": [0, 0.5]}, "class indices from 0 to 1"),
        ({"targets": [[1, 1], [0, 1]]}, "sum to 1"),
        ({"targets": [0, 1, 1]}, r"shape \(2, 2\)"),
        ({"sample_weights": [1]}, "sample_weights"),
        ({"sample_weights": [2, -1]}, "sample_weights"),
        ({"sample_weights": [0, 0]}, "sample_weights"),
        ({"sample_weights": [1, math.nan]}, "sample_weights"),
        ({"rate": 0}, "rate"),
        ({"rate": math.nan}, "rate must be greater than 0, not nan"),
        ({"epochs": -1}, "epochs"),
        ({"batch_size": 0}, "batch_size"),
        ({"weight_decay": -1}, "weight_decay"),
    ],
)
def test_train_invalid_arguments_raise(overrides, message):
    valid_arguments = {"layers": [random_layer(1, 2, 0, softmax)], "inputs": [[1], [2]], "targets": [0, 1]}
    with pytest.raises(ValueError, match=message):
        train(**valid_arguments | overrides, loss=cross_entropy)
