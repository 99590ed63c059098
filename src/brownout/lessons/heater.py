"""One neuron controls a heater, power = max(0, -1 x temperature + 18), to show what each term does."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..layers import Dense, relu
from ..numeric import FloatArray
from ..training import train

TARGET_WEIGHT, TARGET_BIAS = -1.0, 18.0  # one unit of power for each degree below 18 C
MIN_ROOM_TEMPERATURE, MAX_ROOM_TEMPERATURE = -10.0, 30.0  # degrees C: the range of the training samples
SAMPLE_COUNT = 16
INPUT_SCALE = 10.0  # degrees C: dividing by this makes the weight and the bias converge about equally fast
LEARNING_RATE = 0.05  # slow enough to animate
WARM_UP_STEP_COUNT = 25
STEP_COUNT = 125  # with the warm-up. The slowest of 1000 seeds is within 0.01 of the target after 111

TARGET_LAYER = Dense([[TARGET_WEIGHT]], bias=[TARGET_BIAS], activation=relu)


@dataclass
class HeaterLesson:
    temperature: float = 10.0  # degrees C: the query point
    use_weight: bool = True
    use_bias: bool = True
    use_relu: bool = True
    warm_up: bool = True
    seed: int = 0
    weight: float = TARGET_WEIGHT
    bias: float = TARGET_BIAS
    step: int | None = None  # training steps taken; None while `weight` and `bias` are the target's

    def build_layer(self) -> Dense:
        """Return the neuron without its disabled terms. A disabled weight is 0."""
        return Dense(
            [[self.weight if self.use_weight else 0.0]],
            bias=[self.bias] if self.use_bias else None,
            activation=relu if self.use_relu else None,
        )

    def generate_samples(self) -> tuple[FloatArray, FloatArray]:
        """Return one random temperature in each of SAMPLE_COUNT equal intervals, and its target power."""
        jitter = np.random.default_rng(self.seed).random(SAMPLE_COUNT)
        fractions = (np.arange(SAMPLE_COUNT) + jitter) / SAMPLE_COUNT
        temperature_range = MAX_ROOM_TEMPERATURE - MIN_ROOM_TEMPERATURE
        temperatures = (MIN_ROOM_TEMPERATURE + temperature_range * fractions)[:, None]
        return temperatures, TARGET_LAYER(temperatures)

    def compute_parameter_history(self) -> list[tuple[float, float]]:
        """Return (weight, bias) at a random initialization, and after each training step."""
        temperatures, targets = self.generate_samples()
        inputs = temperatures / INPUT_SCALE * self.use_weight
        rng = np.random.default_rng([self.seed, 1])
        initial_weight, initial_bias = rng.uniform(-1.0, 1.0, 2) * [INPUT_SCALE, 2 * INPUT_SCALE]
        layer = Dense([[initial_weight * self.use_weight]], bias=[initial_bias] if self.use_bias else None)
        history = []

        def record_parameters() -> None:
            bias = 0.0 if layer.bias is None else float(layer.bias[0])
            history.append((float(layer.weights[0, 0]) / INPUT_SCALE, bias))

        def run_steps(step_count: int) -> None:
            train(
                [layer],
                inputs,
                targets,
                epochs=step_count,
                rate=LEARNING_RATE,
                on_epoch_end=record_parameters,
            )

        record_parameters()
        # A ReLU that outputs 0 for every sample has zero gradient, so it never trains: a "dead ReLU".
        # A warm-up with no activation first moves the line to the samples.
        warm_up_step_count = WARM_UP_STEP_COUNT if self.warm_up else 0
        run_steps(warm_up_step_count)
        layer.activation = relu if self.use_relu else None
        run_steps(STEP_COUNT - warm_up_step_count)
        return history

    def fit_parameters(self, step: int = STEP_COUNT) -> None:
        """Set `weight` and `bias` to their values after `step` training steps."""
        self.step = step
        self.weight, self.bias = self.compute_parameter_history()[step]

    def reset_parameters(self) -> None:
        self.step, self.weight, self.bias = None, TARGET_WEIGHT, TARGET_BIAS

    def compute_results(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        layer = self.build_layer()
        temperatures, targets = self.generate_samples()
        outputs = layer(temperatures)
        return {
            "weight": float(layer.weights[0, 0]),
            "bias": self.bias if self.use_bias else None,
            "gate": self.use_relu,
            "temperature": self.temperature,
            "power": float(layer([self.temperature])[0]),
            "power_at": {str(temperature): float(layer([temperature])[0]) for temperature in (10, 18, 22)},
            "loss": float(np.mean((outputs - targets) ** 2)),
            "dead": self.use_relu and not outputs.any(),
            "seed": self.seed,
            "steps_learned": self.step,
        }
