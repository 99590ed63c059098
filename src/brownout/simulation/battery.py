"""An equivalent-circuit model of a lead-acid battery and its cables.

    voltage = open-circuit voltage - series resistance x current - activation overpotential - two RC branches

It shares no equations with the predictor. Resistance rises with depth of discharge and falls with
temperature, the overpotential is nonlinear in current, capacity follows Peukert's law, and charging
meets more resistance than discharging.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

MIN_VOLTAGE = 0.5  # V: the drop in the load's own wiring, at a short circuit
MAX_VOLTAGE = 14.5  # V: gassing absorbs any more charge. The highest sample of 435 real matches is 14.3
VOLTAGE_TOLERANCE = 0.001  # V: an eighth of the finest sensor resolution
AMBIENT_TEMPERATURE = 25.0  # C
ACTIVATION_CURRENT = 20.0  # A: twice the exchange current of the Butler-Volmer term
# The data sheet gives 18 Ah at 0.9 A and 6.3 Ah at 54 A, which fixes Peukert's exponent at 1.256.
RATED_CURRENT, PEUKERT_EXCESS = 54.0, 0.256  # A, and the exponent less 1
DISCHARGE_VOLTAGE_DROP = 0.7  # V of open-circuit voltage between full and empty
TEMPERATURE_COEFFICIENT = -0.007  # relative change in resistance per degree
MAX_DEPTH_OF_DISCHARGE = 1.5  # keeps the resistance finite in a long simulation


@dataclass(frozen=True)
class BatterySpec:
    """A battery's parameters. With only the first two, it is an ideal source behind a resistor."""

    open_circuit_voltage: float = 12.6  # V, at the start of the match
    series_resistance: float = 0.020  # ohms: plates, cables, connectors and breaker
    activation_voltage: float = 0.0  # V: the scale of the Butler-Volmer overpotential
    fast_rc_resistance: float = 0.0  # ohms
    fast_rc_time_constant: float = 1.5  # s
    slow_rc_resistance: float = 0.0  # ohms
    slow_rc_time_constant: float = 25.0  # s
    capacity: float = math.inf  # Ah, at RATED_CURRENT
    heat_capacity: float = math.inf  # J per degree
    charging_resistance: float = 0.0  # ohms added while motors regenerate

    def __post_init__(self) -> None:
        if not MIN_VOLTAGE < self.open_circuit_voltage <= MAX_VOLTAGE:
            raise ValueError(
                f"open_circuit_voltage must be {MIN_VOLTAGE:g} to {MAX_VOLTAGE:g} V, "
                f"not {self.open_circuit_voltage!r}"
            )
        if not 0.0 < self.series_resistance < 1.0:
            raise ValueError(
                f"series_resistance must be in ohms, such as 0.02, not {self.series_resistance!r}"
            )


# From `python -m benchmarks.battery_presets --fit`, the median of 267 matches that team 3847 published.
# The time constants are assumed.
FRESH = BatterySpec(
    open_circuit_voltage=12.63,
    series_resistance=0.0151,
    activation_voltage=0.147,
    fast_rc_resistance=0.0015,
    slow_rc_resistance=0.0008,
    capacity=7.3,
    heat_capacity=4500.0,  # 5.7 kg at 0.8 J/g per degree
    charging_resistance=0.010,  # assumed: a panel cannot measure a charging current
)
# Each of these is one class of real log: see docs/benchmarks/simulator.md. A comment gives the resistance
# from 20 to 120 A, which the pit test measures, and its verdict. FRESH has 0.018 ohms, and is "good".
USED = replace(FRESH, open_circuit_voltage=12.55, series_resistance=0.0214)  # 0.024 ohms: "good"
WORN = replace(FRESH, open_circuit_voltage=12.55, series_resistance=0.0324)  # 0.035 ohms: "worn"
WEAK = replace(FRESH, open_circuit_voltage=12.1, series_resistance=0.0326)  # 0.035 ohms: "charge it"
BATTERY_PRESETS = {"fresh": FRESH, "used": USED, "worn": WORN, "weak": WEAK}

# The 0.5th percentile of those matches' voltages, and the 99.5th of their resistances: 0.029 ohms.
MARGINAL = replace(FRESH, open_circuit_voltage=12.11, series_resistance=0.0264)

# The half-width of each parameter's uniform distribution, relative to its value.
RELATIVE_SPREADS = {
    "open_circuit_voltage": 0.015,
    "series_resistance": 0.08,
    "activation_voltage": 0.6,
    "fast_rc_resistance": 0.4,
    "fast_rc_time_constant": 0.6,
    "slow_rc_resistance": 0.4,
    "slow_rc_time_constant": 0.5,
    "capacity": 0.1,
    "charging_resistance": 0.5,
}


def sample_battery_spec(
    rng: random.Random, wear: float | None = None, parameter_variation: float = 1.0
) -> BatterySpec:
    """Interpolate between FRESH (`wear` 0) and MARGINAL (`wear` 1), then perturb each parameter."""
    fraction = rng.random() if wear is None else wear

    def sample_parameter(name: str, spread: float) -> float:
        fresh: float = getattr(FRESH, name)
        marginal: float = getattr(MARGINAL, name)
        value = fresh + fraction * (marginal - fresh)
        return value * (1 + parameter_variation * rng.uniform(-spread, spread))

    return replace(
        FRESH, **{name: sample_parameter(name, spread) for name, spread in RELATIVE_SPREADS.items()}
    )


class Battery:
    """Call `supply_load` or `draw_current` for each time step, then read `voltage` and `current`."""

    def __init__(self, spec: BatterySpec = FRESH) -> None:
        self.spec = spec
        self.voltage = spec.open_circuit_voltage  # V, at the panel
        self.current = 0.0  # A, positive while discharging
        self.charge_used = 0.0  # Ah
        self.temperature = AMBIENT_TEMPERATURE  # C
        self.connection_resistance = 0.0  # ohms: set it at any time to simulate a loose terminal
        self._depth_of_discharge = 0.0
        self._fast_rc_voltage = self._slow_rc_voltage = 0.0  # V
        self._source_voltage = spec.open_circuit_voltage  # V, behind the series resistance
        self._resistance = spec.series_resistance  # ohms, at the present charge and temperature

    def compute_voltage(self, current: float) -> float:
        """Return the terminal voltage at `current`, in the present state."""
        spec = self.spec
        resistance = self._resistance + self.connection_resistance
        if current < 0:
            resistance += spec.charging_resistance
        overpotential = spec.activation_voltage * math.asinh(current / ACTIVATION_CURRENT)
        return min(self._source_voltage - resistance * current - overpotential, MAX_VOLTAGE)

    def compute_current(self, voltage: float) -> float:
        """Return the current at which the terminal voltage is `voltage`, by Newton's method."""
        spec, resistance, current = self.spec, self._resistance + self.connection_resistance, 0.0
        for _ in range(5):
            slope = resistance + spec.activation_voltage / math.hypot(ACTIVATION_CURRENT, current)
            slope += spec.charging_resistance * (current < 0)
            current += (self.compute_voltage(current) - voltage) / slope
        return current

    def supply_load(self, compute_load_current: Callable[[float], float], dt: float) -> float:
        """Supply a load, given as a function from voltage to current, for `dt` seconds. Return the voltage.

        The function's last call is at that voltage. If it returns NaN, the step is skipped.
        """
        voltage, current = self._solve_operating_point(compute_load_current)
        if math.isfinite(current):
            self.voltage, self.current = voltage, current
            self._update_state(current, dt)
        return self.voltage

    def draw_current(self, current: float, dt: float) -> float:
        """Supply `current`, up to the short-circuit current, for `dt` seconds. Return the voltage."""
        return self.supply_load(lambda _voltage: current, dt)

    def _solve_operating_point(self, compute_load_current: Callable[[float], float]) -> tuple[float, float]:
        """Return the voltage and current at which the battery's and the load's curves intersect.

        An explicit step from the previous current would diverge once the load's resistance is under the
        battery's. This is the secant method, with bisection whenever it leaves the bracket.
        """
        voltage, lower_bound, upper_bound = self.voltage, MIN_VOLTAGE, 2 * MAX_VOLTAGE
        previous_voltage = previous_residual = math.nan
        for _ in range(40):
            current = compute_load_current(voltage)
            residual = self.compute_voltage(current) - voltage
            if not math.isfinite(residual):
                return voltage, math.nan
            if abs(residual) < VOLTAGE_TOLERANCE:
                break
            lower_bound, upper_bound = (voltage, upper_bound) if residual > 0 else (lower_bound, voltage)
            if upper_bound - lower_bound < VOLTAGE_TOLERANCE / 100:
                return voltage, self.compute_current(voltage)  # a short circuit, or a step in the load
            slope = (residual - previous_residual) / (voltage - previous_voltage)  # NaN in iteration 0
            previous_voltage, previous_residual = voltage, residual
            voltage += -residual / slope if slope < 0 else residual
            if not lower_bound < voltage < upper_bound:
                voltage = (lower_bound + upper_bound) / 2
        return voltage, current

    def _update_state(self, current: float, dt: float) -> None:
        spec = self.spec
        fast_gain = -math.expm1(-dt / spec.fast_rc_time_constant)
        slow_gain = -math.expm1(-dt / spec.slow_rc_time_constant)
        self._fast_rc_voltage += (spec.fast_rc_resistance * current - self._fast_rc_voltage) * fast_gain
        self._slow_rc_voltage += (spec.slow_rc_resistance * current - self._slow_rc_voltage) * slow_gain
        charge = current * dt / 3600
        self.charge_used += charge
        self._depth_of_discharge += charge * (abs(current) / RATED_CURRENT) ** PEUKERT_EXCESS / spec.capacity
        self.temperature += current * current * self._resistance * dt / spec.heat_capacity
        depth = min(self._depth_of_discharge, MAX_DEPTH_OF_DISCHARGE)
        open_circuit_voltage = spec.open_circuit_voltage - DISCHARGE_VOLTAGE_DROP * depth
        self._source_voltage = open_circuit_voltage - self._fast_rc_voltage - self._slow_rc_voltage
        temperature_factor = math.exp(TEMPERATURE_COEFFICIENT * (self.temperature - AMBIENT_TEMPERATURE))
        self._resistance = spec.series_resistance * (1 + depth**4) * temperature_factor  # doubled when empty
