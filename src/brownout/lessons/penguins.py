"""A softmax layer classifies three species of penguin by bill length and flipper length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..layers import Dense, softmax
from ..numeric import FloatArray
from ..training import cross_entropy, train
from .penguin_data import SPECIES, IndexArray, load_dataset, split_dataset
from .standardization import Standardizer

METHODS = ("softmax", "no-bias", "nearest-average")
DEFAULT_STEP_COUNT = 18  # on average, more steps gain less than 0.1 correct test samples


def fit_softmax(
    inputs: FloatArray, labels: IndexArray, step_count: int = DEFAULT_STEP_COUNT, use_bias: bool = True
) -> tuple[Dense, list[float]]:
    """Train on standardized `inputs`. Return the layer, and the loss before each step."""
    layer = Dense(np.zeros((len(SPECIES), 2)), np.zeros(len(SPECIES)) if use_bias else None, softmax)
    weight_decay = 1 / len(inputs)  # fewer samples need more regularization to avoid overconfidence
    rate = (len(inputs) / 30) ** 0.5  # empirical: more samples allow a higher rate without overshoot
    return layer, train(
        [layer], inputs, labels, loss=cross_entropy, epochs=step_count, rate=rate, weight_decay=weight_decay
    )


def build_nearest_centroid_layer(centroids: FloatArray) -> Dense:
    """Return a layer whose largest output belongs to the nearest centroid. It needs no training.

    The squared distance from x to a centroid m is x.x - 2 m.x + m.m. As x.x is the same for every
    species, the nearest centroid has the largest m.x - m.m / 2: weights m, and a bias.
    """
    return Dense(centroids, bias=-(centroids**2).sum(axis=1) / 2)


class Experiment:
    """One train/test split, with all three methods fitted to its training set."""

    def __init__(self, train_count: int, seed: int, step_count: int) -> None:
        self.features, self.labels = load_dataset()
        self.train_indices, self.test_indices = split_dataset(train_count, seed)
        features, labels = self.features[self.train_indices], self.labels[self.train_indices]
        self.standardizer = Standardizer.from_samples(features)  # using the test set would be data leakage
        self.centroids = np.array([features[labels == label].mean(axis=0) for label in range(len(SPECIES))])
        self.layers: dict[str, Dense] = {}
        self.losses: dict[str, list[float]] = {}
        for method, use_bias in (("softmax", True), ("no-bias", False)):
            self.layers[method], losses = fit_softmax(
                self.standardizer(features), labels, step_count, use_bias
            )
            label_probabilities = self.compute_outputs(method, features)[np.arange(train_count), labels]
            self.losses[method] = [*losses, float(-np.log(label_probabilities).mean())]
        self.layers["nearest-average"] = build_nearest_centroid_layer(self.standardizer(self.centroids))

    def compute_outputs(self, method: str, features: ArrayLike) -> FloatArray:
        return self.layers[method](self.standardizer(features))

    def find_misclassified(self, method: str) -> IndexArray:
        """Return the indices of the test samples that `method` misclassifies."""
        predictions = self.compute_outputs(method, self.features[self.test_indices]).argmax(axis=1)
        misclassified: IndexArray = self.test_indices[predictions != self.labels[self.test_indices]]
        return misclassified

    def compute_accuracy(self, method: str) -> float:
        return 1 - len(self.find_misclassified(method)) / len(self.test_indices)


@dataclass
class PenguinLesson:
    train_count: int = 12
    seed: int = 0
    step_count: int = DEFAULT_STEP_COUNT
    method: str = "softmax"
    bill_length: float = 40.6  # mm: with `flipper_length`, the query point
    flipper_length: float = 193.0  # mm

    def run_experiment(self) -> Experiment:
        return Experiment(self.train_count, self.seed, self.step_count)

    def compute_results(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        experiment = self.run_experiment()
        layer, standardizer = experiment.layers[self.method], experiment.standardizer
        outputs = experiment.compute_outputs(self.method, [self.bill_length, self.flipper_length])
        train_labels = experiment.labels[experiment.train_indices]
        return {
            "method": self.method,
            "accuracy": experiment.compute_accuracy(self.method),
            "train_rows": len(experiment.train_indices),
            "held_out_rows": len(experiment.test_indices),
            "seed": self.seed,
            "train_rows_by_species": _key_by_species(np.bincount(train_labels)),
            "accuracy_by_method": {method: experiment.compute_accuracy(method) for method in METHODS},
            "bird": {
                "bill_length_mm": self.bill_length,
                "flipper_length_mm": self.flipper_length,
                "species": SPECIES[outputs.argmax()] if np.ptp(outputs) else None,  # None: all three tie
                "probabilities": _key_by_species(outputs) if layer.activation is softmax else None,
            },
            "scaling": {"mean": standardizer.mean.tolist(), "spread": standardizer.std_dev.tolist()},
            "weights": layer.weights.tolist(),
            "bias": None if layer.bias is None else layer.bias.tolist(),
            "loss": experiment.losses.get(self.method),
        }


def _key_by_species(values: FloatArray | IndexArray) -> dict[str, float]:
    return dict(zip(SPECIES, values.tolist(), strict=True))
