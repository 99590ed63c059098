"""The penguin lesson's accuracy and training time, beside scikit-learn's logistic regression.

Run `python -m benchmarks.training`. Both get the same standardized samples, and alternate on one thread.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from brownout import relu, softmax
from brownout.lessons.penguins import DEFAULT_STEP_COUNT, METHODS, Experiment, fit_softmax
from brownout.training import Adam, cross_entropy, random_layer, train

SEEDS = range(30)
REPEAT_COUNT = 20  # fits per timing, to exceed the clock's resolution


def measure_cpu_time(function: Callable[[], object], repeat_count: int = REPEAT_COUNT) -> float:
    start_time = time.process_time()
    for _ in range(repeat_count):
        function()
    return (time.process_time() - start_time) / repeat_count


def benchmark_penguins(train_count: int) -> str:
    accuracies, fit_times, reference_times = [], [], []
    for seed in SEEDS:
        experiment = Experiment(train_count, seed, DEFAULT_STEP_COUNT)
        inputs, labels = experiment.standardizer(experiment.features), experiment.labels
        x, y = inputs[experiment.train_indices], labels[experiment.train_indices]
        reference = LogisticRegression().fit(x, y)
        reference_accuracy = reference.score(inputs[experiment.test_indices], labels[experiment.test_indices])
        accuracies.append([*map(experiment.compute_accuracy, METHODS), reference_accuracy])
        fit_times.append(measure_cpu_time(partial(fit_softmax, x, y)))
        reference_times.append(measure_cpu_time(partial(reference.fit, x, y)))
    fit_time, reference_time = statistics.median(fit_times), statistics.median(reference_times)
    accuracy_cells = " | ".join(f"{accuracy:.3f}" for accuracy in np.mean(accuracies, axis=0))
    time_cells = f"{fit_time * 1e3:.2f} ms | {reference_time * 1e3:.2f} ms | {fit_time / reference_time:.2f}"
    return f"| {train_count} | {accuracy_cells} | {time_cells} |"


def benchmark_large_dataset() -> str:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1_000_000, 25))
    layers = [random_layer(25, 24, rng, relu), random_layer(24, 2, rng, softmax)]
    labels = x[:, 0] * x[:, 1] > 1
    train_epoch = partial(train, loss=cross_entropy, optimizer=Adam, epochs=1, rate=0.01, batch_size=512)
    duration = measure_cpu_time(lambda: train_epoch(layers, x, labels), repeat_count=1)
    return f"One epoch of a million generated rows, 25 -> 24 -> 2, in batches of 512: {duration:.2f} s"


def main() -> None:
    with threadpool_limits(1):
        print("| Rows | Softmax | No bias | Nearest centroid | scikit-learn | Time | Its time | Ratio |")
        print("|---" * 8 + "|")
        for train_count in (12, 240):
            print(benchmark_penguins(train_count))
        print(f"\n{benchmark_large_dataset()}")


if __name__ == "__main__":
    main()
