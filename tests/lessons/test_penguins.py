import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid

from brownout.lessons import penguin_data, penguins
from brownout.lessons.penguin_data import load_dataset, split_dataset
from brownout.lessons.penguins import DEFAULT_STEP_COUNT, Experiment, PenguinLesson


def test_load_dataset_returns_342_complete_records():
    features, labels = load_dataset()
    assert np.bincount(labels).tolist() == [151, 68, 123]
    assert features.mean(axis=0) == pytest.approx([43.92, 200.92], abs=0.005)


def test_wheel_data_path_matches_build_configuration():
    root = Path(__file__).resolve().parents[2]
    wheel = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert penguin_data.WHEEL_DATA_PATH.match(wheel["force-include"]["data/penguins.csv"])


def test_penguins_defaults_train_on_12_balanced_samples(run_lesson):
    results = run_lesson("penguins")
    assert (results["train_rows"], results["held_out_rows"]) == (12, 102)
    assert results["train_rows_by_species"] == {"Adelie": 4, "Chinstrap": 4, "Gentoo": 4}
    assert results["loss"][0] == pytest.approx(np.log(3)) and results["loss"][-1] < results["loss"][0] / 2
    assert sum(results["bird"]["probabilities"].values()) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_split_dataset_any_train_count_is_balanced_and_disjoint(seed):
    _, labels = load_dataset()
    pool_indices, test_indices = split_dataset(240, seed)
    assert sorted([*pool_indices, *test_indices]) == list(range(342))
    for train_count in range(3, 241):
        train_indices, repeated_test_indices = split_dataset(train_count, seed)
        assert len(set(train_indices)) == train_count and set(train_indices) <= set(pool_indices)
        assert (repeated_test_indices == test_indices).all()
        counts = np.bincount(labels[train_indices])
        exhausted = counts == np.bincount(labels[pool_indices])
        assert (exhausted | (counts >= counts.max() - 1)).all()


def test_penguins_seed_determines_split(run_lesson):
    assert set(split_dataset(12, 0)[1]) != set(split_dataset(12, 1)[1])
    assert run_lesson("penguins", "--seed", 1) == run_lesson("penguins", "--seed", 1)
    assert run_lesson("penguins", "--seed", 1)["weights"] != run_lesson("penguins", "--seed", 2)["weights"]


def test_penguins_corrupted_test_set_leaves_model_unchanged(monkeypatch):
    expected = PenguinLesson().compute_results()
    features, labels = load_dataset()
    train_indices, _ = split_dataset(12, 0)
    corrupted_features = features * 3
    corrupted_features[train_indices] = features[train_indices]
    monkeypatch.setattr(penguins, "load_dataset", lambda: (corrupted_features, labels))
    results = PenguinLesson().compute_results()
    assert all(results[name] == expected[name] for name in ("scaling", "weights", "bias", "loss"))
    assert results["accuracy"] < 0.6


@pytest.mark.parametrize(("train_count", "min_accuracy"), [(12, 0.93), (240, 0.945)])
def test_penguins_mean_accuracy_matches_logistic_regression(train_count, min_accuracy):
    accuracies, reference_accuracies = [], []
    for seed in range(30):
        results, experiment = (
            PenguinLesson(train_count, seed).compute_results(),
            Experiment(train_count, seed, DEFAULT_STEP_COUNT),
        )
        x, y = experiment.standardizer(experiment.features), experiment.labels
        reference = LogisticRegression().fit(x[experiment.train_indices], y[experiment.train_indices])
        reference_accuracies.append(reference.score(x[experiment.test_indices], y[experiment.test_indices]))
        accuracies.append(results["accuracy"])
        assert results["bird"]["species"] == "Adelie", seed  # 40.6 mm and 193 mm
    assert np.mean(accuracies) >= max(min_accuracy, np.mean(reference_accuracies) - 0.01)


def test_nearest_centroid_layer_matches_sklearn():
    experiment = Experiment(30, 0, DEFAULT_STEP_COUNT)
    x = experiment.standardizer(experiment.features)
    reference = NearestCentroid().fit(
        x[experiment.train_indices], experiment.labels[experiment.train_indices]
    )
    assert (
        experiment.compute_outputs("nearest-average", experiment.features).argmax(axis=1)
        == reference.predict(x)
    ).all()


def test_penguins_without_bias_gives_equal_probabilities_at_mean(run_lesson):
    feature_means = run_lesson("penguins", "--rows", 240)["scaling"]["mean"]
    options = ("penguins", "--rows", 240, "--bird", *feature_means)
    results = run_lesson(*options, "--method", "no-bias")
    assert results["bias"] is None and list(results["bird"]["probabilities"].values()) == pytest.approx(
        [1 / 3] * 3
    )
    assert max(run_lesson(*options)["bird"]["probabilities"].values()) > 0.36
