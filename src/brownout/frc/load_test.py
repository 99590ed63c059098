"""The pit test: wait for the team to run a mechanism, then grade the battery. It needs no WPILib."""

from __future__ import annotations

from collections import deque
from enum import StrEnum
from math import inf

from ..battery.constants import (
    LOW_BATTERY_VOLTAGE,
    MIN_LOAD_CURRENT,
    WORN_RESISTANCE,
    WORN_RESISTANCE_IF_DISCHARGED,
)
from .load_test_estimator import Sample, estimate_resistance

RECORDING_TIME = 1.5  # s after the load is detected: a spin-up, and the current's decay
HISTORY_TIME = 2.0  # s of samples kept from before it
SMALL_LOAD_CURRENT = 5.0  # A over idle: more than a PDH's noise of one 2 A step
SMALL_LOAD_TIMEOUT = 8.0  # s: a compressor may start before the team runs its mechanism
ENABLED_TIMEOUT = 60.0  # s enabled with no load at all
MIN_PLAUSIBLE_RESISTANCE = 0.009  # ohm: a new battery alone has about 0.012, before cables and breaker
MAX_RELATIVE_STD_DEV = 0.15  # a less certain estimate cannot separate a sound battery from a worn one

WAITING_MESSAGE = f"Enable, and run a mechanism that draws over {MIN_LOAD_CURRENT + 10:g} A."
NO_READINGS_MESSAGE = "No current readings. Give BatteryMonitor a panel, or add motors to it."


class Verdict(StrEnum):
    GOOD = "good"
    CHARGE = "charge it"
    WORN = "worn or bad connection"
    TOO_LITTLE_LOAD = "too little load to tell"


class LoadTest:
    """One pit test. The results are None until `is_finished`, and stay None if it is cancelled."""

    def __init__(self) -> None:
        self.is_finished = False
        self.verdict: Verdict | None = None
        self.resistance: float | None = None  # ohm, on the scale of `Predictor.resistance`
        self.resting_voltage: float | None = None  # V
        self.peak_current: float | None = None  # A over idle
        self.message = WAITING_MESSAGE  # an instruction, then the result
        self._samples: deque[Sample] = deque()
        self._min_current, self._max_current = inf, -inf  # A, since the start
        self._load_detected = self._was_enabled = False
        self._deadline = inf  # s

    def update(self, time: float, current: float | None, voltage: float | None, enabled: bool) -> None:
        """Process one loop's readings; None is no reading."""
        if self.is_finished:
            return
        if current is not None and voltage is not None:
            self._add_sample(Sample(time, current, voltage))
        if enabled:
            self._was_enabled = True
            if not self._load_detected:
                self.message = WAITING_MESSAGE if self._samples else NO_READINGS_MESSAGE
            self._deadline = min(self._deadline, time + ENABLED_TIMEOUT)
        elif self._was_enabled:
            self._deadline = min(self._deadline, time + RECORDING_TIME)
        if time >= self._deadline:
            self._compute_result()

    def cancel(self) -> None:
        if not self.is_finished:
            self.is_finished, self.message = True, "Cancelled."

    def _add_sample(self, sample: Sample) -> None:
        samples = self._samples
        samples.append(sample)
        self._min_current = min(self._min_current, sample.current)
        self._max_current = max(self._max_current, sample.current)
        if self._load_detected:
            return
        while samples[0].time < sample.time - HISTORY_TIME:
            samples.popleft()
        current_range = self._max_current - self._min_current
        if current_range >= MIN_LOAD_CURRENT:
            self._load_detected, self.message = True, "Measuring."
            self._deadline = sample.time + RECORDING_TIME
        elif current_range >= SMALL_LOAD_CURRENT:
            self._deadline = min(self._deadline, sample.time + SMALL_LOAD_TIMEOUT)

    def _compute_result(self) -> None:
        self.is_finished, self.verdict = True, Verdict.TOO_LITTLE_LOAD
        if not self._samples:
            self.message = NO_READINGS_MESSAGE
            return
        self.peak_current = self._max_current - self._min_current
        if not self._load_detected:
            self.message = f"The load was only {self.peak_current:.0f} A. {WAITING_MESSAGE}"
            return
        resistance, std_dev, resting_voltage = estimate_resistance(self._samples, self._min_current)
        if not (resistance >= MIN_PLAUSIBLE_RESISTANCE and std_dev <= MAX_RELATIVE_STD_DEV * resistance):
            self.message = "The voltage did not follow the current. Try a longer load, or check the panel."
            return
        self.resistance, self.resting_voltage = resistance, resting_voltage
        self.verdict = classify_battery(resistance, resting_voltage)
        self.message = (
            f"{self.verdict.capitalize()}: {1000 * resistance:.1f} milliohms, "
            f"{resting_voltage:.1f} V at rest."
        )


def classify_battery(resistance: float, resting_voltage: float) -> Verdict:
    """Apply the report's limits. A discharged battery has a higher resistance without being worn."""
    discharged = resting_voltage < LOW_BATTERY_VOLTAGE
    if resistance >= (WORN_RESISTANCE_IF_DISCHARGED if discharged else WORN_RESISTANCE):
        return Verdict.WORN
    return Verdict.CHARGE if discharged else Verdict.GOOD
