"""Reject invalid readings, and impute missing ones. Real panels and logs give NaN, 1100 A and 1e223."""

from ..numeric import NEVER, to_float
from .clock import MAX_LOOP_PERIOD
from .constants import (
    MAX_CURRENT,
    MAX_TEMPERATURE,
    MAX_VOLTAGE,
    MIN_CURRENT,
    MIN_TEMPERATURE,
    MIN_VOLTAGE,
    NOMINAL_RESISTANCE,
    NOMINAL_VOLTAGE,
)
from .sample_buffer import SampleBuffer
from .status import BAD_READING, NO_CURRENT, NO_VOLTAGE
from .voltage_model import LoadLine

SPIKE_CURRENT = 80.0  # A: a rise this large in one frame must appear in the voltage
# A lost frame reads as exactly 0 A, so a fall to 0 from over DROPOUT_CURRENT must also appear in the voltage.
# A smaller fall can be real in a sum of motor currents, while an unmeasured load hides the response.
DROPOUT_CURRENT = 50.0  # A
MAX_DROPOUT_LOOPS = 25  # a longer run of zeros is valid, and `CurrentSensorCheck` judges the sensor
MIN_VOLTAGE_RESPONSE = 0.004  # V for each A of a step: a fifth of what real robots show

SAMPLE_HOLD_TIMEOUT = 0.11  # s: for this long a missing reading equals the last, as with a slow panel
RESTART = 1 << 16  # returned with the status bits: the first voltage reading, or the first after a gap


class InputValidator:
    def __init__(self, buffer: SampleBuffer, load_line: LoadLine, cross_check: bool) -> None:
        """With `cross_check`, a step in current is valid only if the voltage responded to it."""
        self.voltage: float | None = None  # this loop's readings: None if missing or invalid
        self.current: float | None = None
        self.temperature: float | None = None
        self.last_current = 0.0  # the last valid readings; the current is clamped to 0 or more
        self.last_voltage = load_line.no_load_voltage
        self.last_current_time = self.last_voltage_time = NEVER
        self.current_gap_time = self.voltage_gap_time = NEVER  # when a held reading last timed out
        self.gap_duration = 0.0  # s without a voltage before the last RESTART
        self.spike_current = 0.0  # this loop's current if it is in range but had no voltage response, else 0
        self._cross_check = cross_check
        self._buffer, self._load_line = buffer, load_line
        self._dropout_count = 0

    def accept_readings(self, time: float, current: float, voltage: float) -> None:
        """Store readings that the caller has found to be valid."""
        self.last_current, self.last_voltage = current if current > 0.0 else 0.0, voltage
        self.last_current_time = self.last_voltage_time = time
        self._dropout_count = 0

    def validate_readings(
        self, time: float, current: float | None, voltage: float | None, temperature: float | None
    ) -> int:
        """Store the valid readings, and return the status bits."""
        flags, self.spike_current = 0, 0.0
        if voltage is None:
            flags = NO_VOLTAGE
        else:
            if type(voltage) is not float:
                voltage = to_float(voltage)
            if MIN_VOLTAGE < voltage < MAX_VOLTAGE:
                if time - self.last_voltage_time > MAX_LOOP_PERIOD:
                    flags = RESTART
                    self.gap_duration, self.voltage_gap_time = time - self.last_voltage_time, time
                self.last_voltage, self.last_voltage_time = voltage, time
            else:
                voltage, flags = None, NO_VOLTAGE | BAD_READING
        if current is None:
            flags |= NO_CURRENT
        else:
            if type(current) is not float:
                current = to_float(current)
            if current == self.last_current:  # most loops repeat the panel's last frame
                self.last_current_time = time
            elif self._is_plausible(current, time):
                self.last_current, self.last_current_time = current if current > 0.0 else 0.0, time
                self._dropout_count = 0
            else:
                current, flags = None, flags | NO_CURRENT | BAD_READING
        if temperature is not None:
            if type(temperature) is not float:
                temperature = to_float(temperature)
            if not MIN_TEMPERATURE < temperature < MAX_TEMPERATURE:
                temperature, flags = None, flags | BAD_READING
        self.voltage, self.current, self.temperature = voltage, current, temperature
        return flags

    def impute_missing(self, time: float, is_untrusted: bool) -> tuple[float, float]:
        """Return (current, voltage): the last readings, or after SAMPLE_HOLD_TIMEOUT each from the other."""
        current, voltage = self.last_current, self.last_voltage
        current_timed_out = time - self.last_current_time > SAMPLE_HOLD_TIMEOUT
        voltage_timed_out = time - self.last_voltage_time > SAMPLE_HOLD_TIMEOUT
        if current_timed_out:
            self.current_gap_time = time
        if current_timed_out or is_untrusted:
            current = 0.0 if voltage_timed_out else self._load_line.current_at(voltage)
        if voltage_timed_out:
            self.voltage_gap_time = time
            voltage = self._load_line.voltage_at(current)
        return current, voltage

    def _is_plausible(self, current: float, time: float) -> bool:
        """The voltage has no delay, so it has responded to a step before the panel reports that step."""
        if not MIN_CURRENT < current < MAX_CURRENT:
            return False
        if self._cross_check and time - self.last_voltage_time <= SAMPLE_HOLD_TIMEOUT:
            if current > self.last_current + SPIKE_CURRENT:
                self.spike_current = 0.0 if self._has_voltage_fallen(current) else current
                return not self.spike_current
            if current == 0.0 and self.last_current > DROPOUT_CURRENT:
                self._dropout_count += 1
                return self._has_voltage_risen() or self._dropout_count > MAX_DROPOUT_LOOPS
        return True

    def _has_voltage_fallen(self, current: float) -> bool:
        # The nominal battery is a lower bound, in case the load line is too low, as after a start under load.
        nominal_voltage = NOMINAL_VOLTAGE - NOMINAL_RESISTANCE * self.last_current
        initial_voltage = max(self._load_line.voltage_at(self.last_current), nominal_voltage)
        fall = initial_voltage - min(self.last_voltage, *self._buffer.get_recent_voltages())
        return fall > MIN_VOLTAGE_RESPONSE * (current - self.last_current)

    def _has_voltage_risen(self) -> bool:
        initial_voltage = self._load_line.voltage_at(self.last_current)
        rise = max(self.last_voltage, *self._buffer.get_recent_voltages()) - initial_voltage
        return rise > MIN_VOLTAGE_RESPONSE * self.last_current
