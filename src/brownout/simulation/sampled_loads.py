"""Loads that are simulated elsewhere, and whose current is known only from samples.

A sample was computed at an earlier bus voltage. Drawing it as a fixed current is an explicit Euler step,
which diverges once the load's incremental resistance is under the battery's: four Krakens at full output
have a quarter of it. So each sample is extended to a line, current = sample + conductance x change in
voltage, and the circuit solves for its intersection with the battery's curve.
"""

import math
from collections.abc import Callable
from typing import Protocol, SupportsFloat

from .circuit import Circuit

# These two regularize the conductance estimate. Halving or doubling either changes little.
MIN_VOLTAGE_STEP = 0.3  # V: a smaller change in voltage says little about the conductance
MIN_LOAD_RESISTANCE = 0.002  # ohms, a dozen Krakens: a steeper change in current is a change of command
MAX_VOLTAGE_STEP = 3.0  # V: half of the way from a full charge to a brownout
TAPER_VOLTAGE = 0.05  # V over which a load tapers off above its minimum voltage, so that it is continuous


class MotorDevice(Protocol):
    """A vendor's simulated motor controller."""

    winding_resistance: float  # ohms

    def read_output(self, dt: float) -> tuple[float, float]:
        """Return the supply current and the duty cycle. `dt` is the time since the last call."""

    def write_inputs(self, bus_voltage: float, outputs_enabled: bool) -> None: ...


class DeviceLoad:
    """A motor controller. At a fixed duty cycle its conductance is duty^2 / winding resistance."""

    def __init__(self, device: MotorDevice) -> None:
        self.device = device
        self.enabled = True
        self.supply_current = 0.0  # A, at the last operating point
        self._sample = self._sample_voltage = self._conductance = 0.0

    def sample_current(self, bus_voltage: float, dt: float) -> None:
        current, duty = self.device.read_output(dt)
        if math.isfinite(current + duty):
            self._sample, self._sample_voltage = current, bus_voltage
            self._conductance = min(duty * duty, 1.0) / self.device.winding_resistance

    def compute_supply_current(self, bus_voltage: float) -> float:
        current = self._sample + self._conductance * (bus_voltage - self._sample_voltage)
        self.supply_current = current if self.enabled else 0.0
        return self.supply_current


class FunctionLoad:
    """A user's function that returns a current. A normalized LMS filter estimates its conductance.

    The filter has two taps, because the function may respond to the latest voltage or to the one before.

    One sample cannot tell a constant 500 A from spinning motors that stop drawing it 1.5 V lower. So, as in a
    trust-region method, the load may pull the bus only MAX_VOLTAGE_STEP under the voltage that the function
    has responded to. It causes a brownout only if it still overloads the battery at the minimum safe voltage.
    """

    def __init__(self, get_total_current: Callable[[], float | None], circuit: Circuit) -> None:
        self.enabled = True  # ignored: only the user's physics can disable this load
        self.supply_current = 0.0  # A, at the last operating point
        self._get_total_current, self._circuit = get_total_current, circuit
        self._sample = 0.0  # A
        self._voltages = (circuit.battery.voltage,) * 2  # V at the last two samples, newest first
        self._conductances = (0.0, 0.0)  # A per V of each
        self._min_voltage = 0.0  # V: the lower bound of the trust region
        self._fallback_current = 0.0  # A: the most that the load draws under `_min_voltage`

    def sample_current(self, bus_voltage: float, dt: float) -> None:
        """A sample that is None, NaN or infinite is skipped."""
        sample = self._get_total_current()
        if sample is not None and not isinstance(sample, SupportsFloat):
            raise TypeError(
                f"get_total_current returned a {type(sample).__name__}, not a number of amps: "
                "add up a list with sum(), and take .value from a Phoenix 6 signal"
            )
        current = math.nan if sample is None else float(sample)
        if not math.isfinite(current):
            return
        self._update_conductances(current - self._sample, bus_voltage)
        # A constant load keeps its current when another load pulls the bus down. A motor may not.
        self._fallback_current = self.supply_current if current == self._sample else 0.0
        self._sample, self._voltages = current, (bus_voltage, self._voltages[0])
        self._min_voltage = self._compute_min_voltage()

    def compute_supply_current(self, bus_voltage: float) -> float:
        (recent_tap, earlier_tap), (recent_voltage, earlier_voltage) = self._conductances, self._voltages
        current = (
            self._sample
            + recent_tap * (bus_voltage - recent_voltage)
            + earlier_tap * (bus_voltage - earlier_voltage)
        )
        taper = min((self._min_voltage - bus_voltage) / TAPER_VOLTAGE + 1.0, 1.0)
        if taper > 0.0 and current > self._fallback_current:
            current -= taper * (current - self._fallback_current)
        self.supply_current = current
        return current

    def _update_conductances(self, current_step: float, bus_voltage: float) -> None:
        recent_step, earlier_step = bus_voltage - self._voltages[0], self._voltages[0] - self._voltages[1]
        recent_tap, earlier_tap = self._conductances
        if current_step == 0.0:  # a constant current: each voltage that changed had no effect
            self._conductances = (0.0 if recent_step else recent_tap, 0.0 if earlier_step else earlier_tap)
            return
        error = current_step - recent_tap * recent_step - earlier_tap * earlier_step
        gain = (
            error / math.hypot(recent_step, earlier_step, MIN_VOLTAGE_STEP, MIN_LOAD_RESISTANCE * error) ** 2
        )
        self._conductances = (
            max(recent_tap + gain * recent_step, 0.0),
            max(earlier_tap + gain * earlier_step, 0.0),
        )

    def _compute_min_voltage(self) -> float:
        input_voltage = max(self._voltages)  # the highest that the sample can have been computed at
        safe_voltage = self._circuit.compute_min_safe_voltage()
        if input_voltage > safe_voltage + 2 * TAPER_VOLTAGE:
            return max(input_voltage - MAX_VOLTAGE_STEP, safe_voltage)
        return input_voltage - MAX_VOLTAGE_STEP
