"""Estimate the current that the managed loads may draw together.

The loads see a source behind a resistance, so any operating point (voltage, current) gives

    capacity = current + (voltage - min_bus_voltage) / resistance

Unmanaged loads and battery sag both lower the voltage at a given current, so the estimator holds the
worst recent operating point. An error in the resistance matters little: it multiplies only the distance
from that point to `min_bus_voltage`.
"""

from __future__ import annotations

from collections import deque
from math import exp, inf, sqrt

from ..battery.breaker import MainBreaker
from ..battery.constants import MIN_CURRENT_LIMIT
from ..battery.predictor import Predictor
from ..battery.status import NOT_LEARNED
from .config import BudgetConfig

SIMULATOR_VOLTAGE = 12.0  # V: what WPILib's simulator reports until a battery model sets another
SIMULATOR_CAPACITY = 1e4  # A: more than 24 stalled motors draw
BEST_RESISTANCE = 0.012  # ohm: a new battery with short cables
MIN_RESISTANCE = BEST_RESISTANCE / 3.0
WINDOW_DURATION = 0.1  # s
WINDOW_COUNT = 4  # they span Phoenix's slowest default status frame, 0.25 s
MAX_RESERVE_FRACTION = 0.5  # of the battery's current: a loose terminal must not cripple the robot
MODEL_TOLERANCE = 1.35  # wiring, heat and late speeds make a modelled current up to this much too high
MEAN_TIME_CONSTANT = 2.0  # s: the regression sees changes faster than this, and so not discharge
MAX_VARIANCE = 1e5  # A^2 s in the regression: about 20 s of driving
BREAKER_HORIZON = 2.0  # s: twice the longest that a lower limit can be delayed


class CapacityEstimator:
    def __init__(self, predictor: Predictor, config: BudgetConfig) -> None:
        self._predictor, self._config = predictor, config
        self._breaker = MainBreaker(predictor.breaker.level)  # unlike the predictor's, it needs no panel
        # Each window's lowest voltage, highest measured current, and highest with modelled loads too.
        self._windows: deque[tuple[float, float, float]] = deque(maxlen=WINDOW_COUNT)
        self._min_voltage = inf
        self._max_measured = self._max_modelled = self._squared_charge = self._unmanaged_charge = 0.0
        self._mean_voltage = self._mean_current = self._covariance = self._variance = 0.0
        self._worst_point: tuple[float, float] | None = None
        self._unmanaged_current = self._breaker_capacity = 0.0
        self._brownout_capacity = 0.0  # the capacity that was in force at the last brownout
        self._resting_voltage = self._prior = 0.0
        self._has_modelled = self._is_learned = False
        self.is_ideal_source = True  # the voltage has never left SIMULATOR_VOLTAGE
        self.resistance = self.min_bus_voltage = self.capacity = 0.0
        self.close_window(0.0, False, 0.0)
        self.update_capacity()

    def add_sample(self, voltage: float, measured: float, modelled: float, total: float, dt: float) -> bool:
        """Record one loop's currents: of managed loads with getters, of those with requests, and of all.

        Return whether `update_capacity` is due at once: after a new low under `min_bus_voltage`, or while
        the first load of the match is the best evidence of the resistance.
        """
        if measured > self._max_measured:
            self._max_measured = measured
        if modelled > MODEL_TOLERANCE * self._max_modelled:
            # A request that causes no sag draws nothing: its motor may be unplugged.
            max_modelled = (self._resting_voltage - voltage) / BEST_RESISTANCE - measured
            self._max_modelled = max(self._max_modelled, min(modelled / MODEL_TOLERANCE, max_modelled))
        self._squared_charge += total * total * dt
        self._unmanaged_charge += (total - measured - modelled) * dt
        threshold = self._predictor.brownout_voltage
        if self._predictor.browned_out or voltage <= threshold:
            voltage = threshold  # the samples of so brief a dip do not match those of its current
            if self._min_voltage > threshold:
                self._brownout_capacity = self.capacity
        if voltage >= self._min_voltage:
            return False
        self._min_voltage = voltage
        return voltage < self.min_bus_voltage or measured * measured * WINDOW_DURATION > self._variance + 1.0

    def close_window(self, dt: float, robot_enabled: bool, unmeasured_limit: float) -> None:
        """Learn from the last `dt` s. Loads without getters may be drawing up to `unmeasured_limit`."""
        predictor = self._predictor
        self._resting_voltage, self._prior = predictor.resting_voltage, predictor.resistance
        self._is_learned = not predictor.status.value & NOT_LEARNED
        if not self._is_learned:
            self._prior = max(self._prior, self._config.initial_resistance)
        # Below half its resting voltage, a battery delivers less power for more current.
        self.min_bus_voltage = max(
            predictor.brownout_voltage + predictor.dip_margin, 0.5 * self._resting_voltage
        )
        self._estimate_resistance()
        if dt > 0.0 and self._min_voltage < inf:
            self._breaker.update(sqrt(self._squared_charge / dt), dt)
            charge_error = self._unmanaged_charge - self._unmanaged_current * dt
            self._unmanaged_current += charge_error / (dt + BREAKER_HORIZON)
            self._learn_window(dt if robot_enabled else 0.0, unmeasured_limit)
        breaker_current = self._breaker.compute_safe_current(BREAKER_HORIZON)
        self._breaker_capacity = breaker_current - max(self._unmanaged_current, 0.0)

    def update_capacity(self) -> float:
        """Set and return `capacity`."""
        voltage, current, floor = self._min_voltage, self._max_measured, self.min_bus_voltage
        if voltage < inf:
            self._estimate_resistance()
        resistance = self.resistance
        worst_voltage, worst_current = self._get_worst_point()
        capacity = max(
            worst_current + (worst_voltage - floor) / resistance,
            (1.0 - MAX_RESERVE_FRACTION) * (self._resting_voltage - floor) / resistance,
        )
        for window in self._windows:
            voltage, current = min(voltage, window[0]), max(current, window[1])
        if voltage < floor:  # a dip that is too recent to be the worst point yet
            capacity = min(capacity, max(current, capacity) + (voltage - floor) / resistance)
        if voltage <= self._predictor.brownout_voltage:  # the outputs switch faster than the readings
            capacity = min(capacity, self.capacity)
        self.capacity = max(min(capacity, self._breaker_capacity), MIN_CURRENT_LIMIT)
        if self.is_ideal_source and voltage == SIMULATOR_VOLTAGE:
            self.capacity = SIMULATOR_CAPACITY
        return self.capacity

    def _estimate_resistance(self) -> None:
        """The open window counts too, so the first load shows at once."""
        weight = self._config.resistance_prior_weight
        covariance, variance = self._covariance + weight * self._prior, self._variance + weight
        current_change = self._max_measured - self._mean_current
        voltage_drop = self._mean_voltage - self._min_voltage
        # A smaller `voltage_drop` means that the voltage sample is late.
        if self._windows and 0.0 < current_change * MIN_RESISTANCE < voltage_drop:
            covariance += voltage_drop * current_change * WINDOW_DURATION
            variance += current_change * current_change * WINDOW_DURATION
        resistance = min(covariance / variance, 2.0 * self._prior)
        if self._has_modelled:  # a wrong speed must not make the battery look weak, nor better than measured
            resistance = self._prior if self._is_learned else min(resistance, self._prior)
        self.resistance = max(resistance, MIN_RESISTANCE)

    def _get_worst_point(self) -> tuple[float, float]:
        return self._worst_point or (self._resting_voltage, -self._config.initial_reserve)

    def reset_worst_point(self) -> None:
        """Forget the operating points, which may come from a faulty reading or an earlier match."""
        if self._worst_point is not None:
            self._worst_point = None
            self._windows.clear()

    def _learn_window(self, dt: float, unmeasured_limit: float) -> None:
        windows, threshold = self._windows, self._predictor.brownout_voltage
        self.is_ideal_source &= self._min_voltage == SIMULATOR_VOLTAGE
        self._has_modelled |= self._max_modelled > 0.0
        window = (self._min_voltage, self._max_measured, self._max_measured + self._max_modelled)
        is_first = not windows
        windows.extend([window] * (WINDOW_COUNT if is_first else 1))
        self._min_voltage, self._max_measured, self._max_modelled = inf, 0.0, 0.0
        self._squared_charge = self._unmanaged_charge = 0.0
        voltages, measured_currents, load_currents = zip(*windows, strict=True)
        if is_first or not dt:
            self._mean_voltage, self._mean_current = voltages[-1], load_currents[-1]
            return
        if min(voltages) > threshold:  # around a brownout, the outputs switch faster than the readings
            self._update_regression(min(voltages[-2:]), max(load_currents[-2:]), dt)

        # A current can arrive a loop before its voltage or a status frame after it, so take the peak nearby.
        voltage, current = voltages[1], max(measured_currents)
        if unmeasured_limit:
            implied_current = (self._resting_voltage - voltage) / self.resistance
            current = max(current, min(implied_current, current + unmeasured_limit))
        if voltage <= threshold:  # the peak may be the surge as the outputs return
            earlier_current = measured_currents[0] if voltages[0] > threshold else 0.0
            current = min(current, max(self._brownout_capacity, earlier_current))
        worst_voltage, worst_current = self._get_worst_point()
        if voltage < self.min_bus_voltage and current < MIN_CURRENT_LIMIT:
            return  # no limit could have prevented this dip: it is a loose terminal, or a load not added
        if voltage - worst_voltage < (worst_current - current) * self.resistance:
            self._worst_point = voltage, current
        elif self._worst_point is not None:
            weight = dt / (dt + self._config.capacity_time_constant)
            self._worst_point = (
                worst_voltage + weight * (voltage - worst_voltage),
                worst_current + weight * (current - worst_current),
            )

    def _update_regression(self, voltage: float, current: float, dt: float) -> None:
        """Regress voltage on current. Old samples are forgotten only as new ones replace them."""
        voltage_change, current_change = voltage - self._mean_voltage, current - self._mean_current
        weight = dt / (dt + MEAN_TIME_CONSTANT)
        self._mean_voltage += weight * voltage_change
        self._mean_current += weight * current_change
        variance = current_change * current_change * dt
        decay = exp(-variance / MAX_VARIANCE)
        self._covariance = decay * self._covariance - voltage_change * current_change * dt
        self._variance = decay * self._variance + variance
