"""Voltage as a function of current: the load line, and the two linear layers that set it."""

from __future__ import annotations

from math import exp, sqrt
from typing import TYPE_CHECKING, TypeVar

from ..layers import Dense
from ..numeric import FloatArray, as_memoryview
from .constants import FULL_CHARGE_VOLTAGE, MAX_VOLTAGE, NOMINAL_RESISTANCE, ROOM_TEMPERATURE, WINDOW_DURATION

if TYPE_CHECKING:
    from .parameters import EstimatorConfig

Current = TypeVar("Current", float, FloatArray)

# Real robots lose more volts per amp under a light load than under a heavy one. This is the current at
# which that extra drop reaches half its maximum; the logs fit 20 to 40 A equally well.
HALF_SATURATION_CURRENT = 30.0  # A
LIGHT_LOAD, HEAVY_LOAD = 20.0, 120.0  # A: `resistance` is the mean slope over this range, where robots drive
MAX_LOAD = 1e4  # A: far past a short circuit; keeps every result finite
MIN_TEXTBOOK_RESISTANCE = 1e-6  # ohm: likewise, if a student edits the weight to 0

# The adaptive layer's inputs, in order. `EstimatorConfig` has a weight and a standard deviation for each.
REGRESSORS = (
    "current",
    "temperature",  # the rise since the first reading; always 0 on a panel with no temperature sensor
    "saturation",  # compute_saturation(current)
    "interaction",  # current x the last minute's mean current: resistance grows under sustained load
    "voltage_ema",  # over about a second, less FULL_CHARGE_VOLTAGE: fast polarization, seen with no delay
    "current_ema",  # over about ten seconds: slow polarization
)
CURRENT, TEMPERATURE, SATURATION, INTERACTION, VOLTAGE_EMA, CURRENT_EMA, BIAS = range(len(REGRESSORS) + 1)


def compute_saturation(current: Current) -> Current:
    """Return 0 with no load, and nearly 1 under a heavy one."""
    return current / (current + HALF_SATURATION_CURRENT)


SATURATION_SLOPE = (compute_saturation(HEAVY_LOAD) - compute_saturation(LIGHT_LOAD)) / (
    HEAVY_LOAD - LIGHT_LOAD
)


class LoadLine:
    """voltage = no_load_voltage - series_resistance * current - saturation_voltage * saturation"""

    def __init__(self) -> None:
        self.no_load_voltage = FULL_CHARGE_VOLTAGE  # V: the Thevenin voltage, polarization included
        self.series_resistance = NOMINAL_RESISTANCE  # ohm; always positive
        self.saturation_voltage = 0.0  # V; never negative

    @property
    def resistance(self) -> float:
        return self.series_resistance + self.saturation_voltage * SATURATION_SLOPE

    def compute_voltage_drop(self, current: float) -> float:
        return current * (
            self.series_resistance + self.saturation_voltage / (current + HALF_SATURATION_CURRENT)
        )

    def voltage_at(self, current: float) -> float:
        if not 0.0 <= current <= MAX_LOAD:
            current = 0.0 if current < 0.0 else MAX_LOAD  # NaN counts as the worst case
        voltage = self.no_load_voltage - self.compute_voltage_drop(current)
        return voltage if 0.0 <= voltage <= MAX_VOLTAGE else MAX_VOLTAGE if voltage > 0.0 else 0.0

    def current_at(self, voltage: float) -> float:
        """Return the inverse of `voltage_at`: the positive root of a quadratic."""
        drop = self.no_load_voltage - voltage
        if not 0.0 < drop < MAX_LOAD:
            return MAX_LOAD if drop > 0.0 else 0.0
        a = self.series_resistance
        b = a * HALF_SATURATION_CURRENT + self.saturation_voltage - drop
        return (sqrt(b * b + 4.0 * a * drop * HALF_SATURATION_CURRENT) - b) / (2.0 * a)


class TextbookVoltageModel(LoadLine):
    """The fixed neuron: voltage = 12.60 - 0.018 x current - 0.025 x temperature."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = Dense([[-0.018, -0.025]], bias=[12.60])
        self._inputs, self._outputs = as_memoryview(self.layer.inputs), as_memoryview(self.layer.outputs)
        self._weights = as_memoryview(self.layer.weights[0])
        self.predict_voltage(0.0, None)

    def predict_voltage(self, current: float, temperature: float | None) -> float:
        """Run the layer on this loop's readings, and update the load line."""
        self._inputs[0] = current
        self._inputs[1] = ROOM_TEMPERATURE if temperature is None else temperature
        self.layer.forward()
        voltage = self._outputs[0]
        self.series_resistance = max(-self._weights[0], MIN_TEXTBOOK_RESISTANCE)
        self.no_load_voltage = voltage + self.series_resistance * current
        return voltage

    def predict_for_current(self, current: float) -> float:
        """Run the layer when only the current has changed."""
        return self.predict_voltage(current, self._inputs[1])


class AdaptiveVoltageModel(LoadLine):
    """A linear model of the voltage in REGRESSORS. `ParameterEstimator` sets its weights and averages."""

    def __init__(self, config: EstimatorConfig) -> None:
        super().__init__()
        self._current_ema_decay = exp(-WINDOW_DURATION / config.current_ema_time_constant)
        self._long_term_decay = exp(-WINDOW_DURATION / config.interaction_time_constant)
        self.layer = Dense([config.get_weights()], bias=[FULL_CHARGE_VOLTAGE])
        self._inputs, self._outputs = as_memoryview(self.layer.inputs), as_memoryview(self.layer.outputs)
        self._parameters = as_memoryview(self.layer.parameters[0])
        self.voltage_ema = FULL_CHARGE_VOLTAGE  # V
        self.long_term_current_ema = 0.0  # A
        self._current_ema = 0.0  # A
        self._initial_temperature: float | None = None
        self._temperature_rise = 0.0
        self.set_parameters(self._parameters)
        self.predict_voltage(0.0, None)

    def write_regressors(self, regressors: memoryview[float], current: float, voltage_ema: float) -> None:
        regressors[CURRENT] = current
        regressors[TEMPERATURE] = self._temperature_rise
        regressors[SATURATION] = current / (current + HALF_SATURATION_CURRENT)
        regressors[INTERACTION] = current * self.long_term_current_ema
        regressors[VOLTAGE_EMA] = voltage_ema - FULL_CHARGE_VOLTAGE
        regressors[CURRENT_EMA] = self._current_ema

    def predict_voltage(self, current: float, temperature: float | None) -> float:
        """Run the layer on this loop's readings, and update the load line."""
        if temperature is not None:
            if self._initial_temperature is None:
                self._initial_temperature = temperature
            self._temperature_rise = temperature - self._initial_temperature
        self.write_regressors(self._inputs, current, self.voltage_ema)
        self.layer.forward()
        voltage = self._outputs[0]
        self.no_load_voltage = voltage + self.compute_voltage_drop(current)
        return voltage

    def predict_for_current(self, current: float) -> float:
        """Run the layer when only the current has changed, which leaves the load line as it is."""
        inputs = self._inputs
        inputs[CURRENT] = current
        inputs[SATURATION] = current / (current + HALF_SATURATION_CURRENT)
        inputs[INTERACTION] = current * self.long_term_current_ema
        self.layer.forward()
        return self._outputs[0]

    def update_averages(self, current: float) -> None:
        """Advance the two moving averages of the current by one window at `current`."""
        self._current_ema = current + (self._current_ema - current) * self._current_ema_decay
        self.long_term_current_ema = current + (self.long_term_current_ema - current) * self._long_term_decay

    def decay_averages(self, duration: float) -> None:
        """Advance them by `duration` s with no load."""
        self._current_ema *= self._current_ema_decay ** (duration / WINDOW_DURATION)
        self.long_term_current_ema *= self._long_term_decay ** (duration / WINDOW_DURATION)

    def compute_series_resistance(self, parameters: memoryview[float]) -> float:
        return -parameters[CURRENT] - parameters[INTERACTION] * self.long_term_current_ema

    def set_parameters(self, parameters: memoryview[float]) -> None:
        """`parameters` has a weight for each of REGRESSORS, then the bias."""
        self._parameters[:] = parameters
        self.series_resistance = self.compute_series_resistance(parameters)
        self.saturation_voltage = -parameters[SATURATION]
