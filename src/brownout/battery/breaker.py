"""A thermal model of the 120 A main breaker, as the band between its minimum and maximum trip curves.

Each curve is a weighted sum of two first-order lags of (current / 120 A) squared, and trips at 1.
The weights and time constants are fitted to the Bussmann data sheet's trip times from cold (132 to
600 A): within 25% of the minimum trip times and 10% of the maximum.
"""

from math import exp, sqrt

from ..numeric import to_float

RATED_CURRENT = 120.0  # A
STRICT_BREAKER_LEVEL = 0.85  # at 240 A from cold, 2 s before the data sheet's minimum trip time
# 4% of one team's 435 matches passed this, and no breaker tripped. At 240 A from cold it comes after 16 s,
# and the data sheet's maximum trip time is 37 s.
DEFAULT_BREAKER_LEVEL = 1.35
MIN_BREAKER_LEVEL, MAX_BREAKER_LEVEL = 0.1, 2.0
WARNING_HYSTERESIS = 0.1  # of heat
MAX_RMS_CURRENT = 1e4  # A: keeps every result finite
MIN_DURATION = 1e-3  # s: likewise


class TripCurveModel:
    def __init__(
        self, fast_weight: float, fast_time_constant: float, slow_weight: float, slow_time_constant: float
    ) -> None:
        self._fast_weight, self._fast_time_constant = fast_weight, fast_time_constant
        self._slow_weight, self._slow_time_constant = slow_weight, slow_time_constant
        self._fast_state = self._slow_state = 0.0

    def apply_load(self, load: float, duration: float) -> float:
        """Apply `load`, which is (current / RATED_CURRENT) squared, for `duration` s. Return the heat."""
        self._fast_state = load + (self._fast_state - load) * exp(-duration / self._fast_time_constant)
        self._slow_state = load + (self._slow_state - load) * exp(-duration / self._slow_time_constant)
        return self._fast_weight * self._fast_state + self._slow_weight * self._slow_state

    def solve_load(self, heat: float, duration: float) -> float:
        """Return the load for which `apply_load(load, duration)` would return `heat`."""
        fast_residual = self._fast_weight * exp(-duration / self._fast_time_constant)
        slow_residual = self._slow_weight * exp(-duration / self._slow_time_constant)
        heat_headroom = heat - fast_residual * self._fast_state - slow_residual * self._slow_state
        return heat_headroom / (self._fast_weight - fast_residual + self._slow_weight - slow_residual)


class MainBreaker:
    def __init__(self, level: float = DEFAULT_BREAKER_LEVEL) -> None:
        """`level` is the `heat` that sets `warning`, and that `compute_safe_current` stays under."""
        self.level = to_float(level)
        if not MIN_BREAKER_LEVEL <= self.level <= MAX_BREAKER_LEVEL:
            raise ValueError(
                f"breaker_level must be between {MIN_BREAKER_LEVEL:g} and {MAX_BREAKER_LEVEL:g}, not "
                f"{level!r}. The default is {DEFAULT_BREAKER_LEVEL:g}, and {STRICT_BREAKER_LEVEL:g} stays "
                "under the data sheet's minimum trip time"
            )
        self._min_trip_curve = TripCurveModel(0.012, 0.3, 0.865, 33.0)
        self._max_trip_curve = TripCurveModel(0.130, 16.2, 0.758, 200.0)
        self.heat = 0.0  # 1 at the minimum trip time: a breaker may trip
        self.least_heat = 0.0  # 1 at the maximum trip time: every breaker has tripped
        self.warning = False

    def update(self, rms_current: float, duration: float) -> None:
        """Apply `rms_current` for `duration` s. Invalid values are ignored."""
        if not (-MAX_RMS_CURRENT < rms_current < MAX_RMS_CURRENT and duration > 0.0):
            return
        load = rms_current * rms_current / (RATED_CURRENT * RATED_CURRENT)
        self.heat = self._min_trip_curve.apply_load(load, duration)
        self.least_heat = self._max_trip_curve.apply_load(load, duration)
        self.warning = self.heat > (self.level - WARNING_HYSTERESIS if self.warning else self.level)

    def compute_safe_current(self, duration: float) -> float:
        """Return the current that can be held for `duration` s without `heat` passing `level`."""
        load = self._min_trip_curve.solve_load(
            self.level, duration if duration > MIN_DURATION else MIN_DURATION
        )
        return RATED_CURRENT * sqrt(load) if load > 0.0 else 0.0
