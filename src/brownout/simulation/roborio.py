"""The robot controller's brownout protection and voltage sensor. WPILib's simulator has neither."""

import math
import random

from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE, EPISODE_GAP
from ..compat import MIN_RECOVERY_GAP

RECOVERY_VOLTAGE = 7.5  # V: a roboRIO enables its outputs above this, from WPILib's documentation
# While a driver holds the stick through a brownout, real logs repeat one low sample and two high ones.
MIN_FLAG_DURATION = 0.039  # s
OUTPUT_LATENCY = 0.014  # s from a change of the flag to the motor controllers' response
DEFAULT_RIPPLE = 0.001  # V per A: the maximum dip that the sensor misses, set to match real brownouts


class RoboRio:
    """Call `step` at least every 5 ms. Motors may run only while `outputs_enabled` is set.

    The protection reacts to every transient, including the motors' ripple, but the sensor is low-pass
    filtered. So, as in real logs, the 20 ms samples miss the minimum of the dip that caused a brownout.
    """

    def __init__(
        self,
        brownout_voltage: float = DEFAULT_BROWNOUT_VOLTAGE,
        seed: int = 0,
        ripple: float = DEFAULT_RIPPLE,
        sensor_time_constant: float = 0.006,  # s
        noise_std_dev: float = 0.01,  # V
    ) -> None:
        self.brownout_voltage = brownout_voltage
        self.recovery_voltage = RECOVERY_VOLTAGE
        self.browned_out = False
        self.outputs_enabled = True
        self.trip_count = 0  # rising edges of `browned_out`
        self.trip_voltage = math.nan  # V, at the last rising edge
        self.brownout_count = 0  # episodes
        self.min_voltage = math.inf  # V, including ripple
        self.ripple = ripple
        self._sensor_time_constant = sensor_time_constant
        self._noise_std_dev = noise_std_dev
        self._rng = random.Random(seed)
        self._filtered_voltage = math.nan  # V
        self._time_since_edge = math.inf  # s since `browned_out` last changed

    def step(self, voltage: float, current: float, dt: float) -> None:
        """Advance by `dt` seconds at the battery's true `voltage` and `current`."""
        if math.isnan(self._filtered_voltage):
            self._filtered_voltage = voltage
        self._filtered_voltage += (voltage - self._filtered_voltage) * dt / (dt + self._sensor_time_constant)
        trough_voltage = voltage - self.ripple * abs(current) * self._rng.random()
        if trough_voltage < self.min_voltage:
            self.min_voltage = trough_voltage
        self._time_since_edge += dt
        if self._time_since_edge >= OUTPUT_LATENCY:
            self.outputs_enabled = not self.browned_out
        if self.browned_out:
            recovery_voltage = max(self.recovery_voltage, self.brownout_voltage + MIN_RECOVERY_GAP)
            if self._time_since_edge >= MIN_FLAG_DURATION and voltage > recovery_voltage:
                self.browned_out, self._time_since_edge = False, 0.0
        elif trough_voltage < self.brownout_voltage:
            self.trip_count += 1
            self.trip_voltage = trough_voltage
            self.brownout_count += self._time_since_edge >= EPISODE_GAP
            self.browned_out, self._time_since_edge = True, 0.0

    def reset_statistics(self) -> None:
        """Start `brownout_count` and `min_voltage` again. The next trip begins a new episode."""
        self.brownout_count, self.min_voltage, self._time_since_edge = 0, math.inf, math.inf

    def read_voltage(self) -> float:
        """Return a sample of the voltage sensor, as `RobotController.getBatteryVoltage()` would."""
        return self._filtered_voltage + self._rng.gauss(0.0, self._noise_std_dev)
