"""The risk model's inputs. Voltages enter as headroom, so that one model fits any threshold."""

from __future__ import annotations

from math import dist, exp, inf, log, sqrt
from typing import TYPE_CHECKING

from .constants import FULL_CHARGE_VOLTAGE, WINDOW_DURATION, WINDOW_SIZE

if TYPE_CHECKING:
    from .voltage_model import LoadLine

# Chosen from about 80 candidates, by the log loss and the average precision on seasons left out.
FEATURES = (
    "proximity",  # exp(-headroom / PROXIMITY_SCALE), for the lowest sample of this window so far
    "voltage_drop",  # from the start of this window to that sample, as a fraction of the no-load headroom
    "recent_peak_sag",  # likewise a fraction; it includes that sample
    "match_peak_sag",  # likewise a fraction; it includes whole windows only
    "spare_capacity",  # log(capacity / MIN_CAPACITY); the capacity is the current at the threshold
    "voltage_jitter",  # V: the RMS change between samples
    "brownout_rate",  # the square root of the fraction of windows with a brownout
)
(
    PROXIMITY, VOLTAGE_DROP, RECENT_PEAK_SAG, MATCH_PEAK_SAG, SPARE_CAPACITY, VOLTAGE_JITTER, BROWNOUT_RATE,
) = range(len(FEATURES))  # fmt: skip

PROXIMITY_SCALE = 1.5  # V
MIN_HEADROOM = -0.7  # V: a deeper dip is an outlier, and says no more about the next one
MIN_NO_LOAD_HEADROOM = 1.0  # V: keeps the ratios bounded
MAX_JITTER = 0.7  # V: few real matches reach this, and its weight must not be extrapolated
# A: the range of the training robots. A robot with less capacity also draws less, and its sag shows its risk.
# An unmeasured capacity counts as the minimum.
MIN_CAPACITY, MAX_CAPACITY = 250.0, 600.0
RECENT_PEAK_DECAY = exp(-WINDOW_DURATION / 3.0)  # one manoeuvre
MATCH_PEAK_DECAY = exp(-WINDOW_DURATION / 180.0)  # one match
RATE_GAIN = 1.0 - exp(-WINDOW_DURATION / 10.0)  # one cycle of the game
RATE_FLOOR = 1e-12  # an average that decays for ever becomes subnormal, and arithmetic on it is slow


class RiskFeatures:
    """Writes FEATURES into `inputs`."""

    def __init__(self, inputs: memoryview[float]) -> None:
        self._inputs = inputs
        self._recent_peak_sag = self._match_peak_sag = 0.0  # V
        self._mean_squared_change = self._brownout_fraction = 0.0
        self._start_voltage = self._no_load_headroom = FULL_CHARGE_VOLTAGE  # V, until the first window ends
        self._min_voltage = inf  # V, in this window so far

    def add_sample(self, voltage: float, headroom: float) -> None:
        """Write the features that change within a window, if `voltage` is its lowest."""
        if voltage < self._min_voltage:
            self._min_voltage = voltage
            self._inputs[PROXIMITY] = exp(-headroom / PROXIMITY_SCALE)
            self._inputs[VOLTAGE_DROP] = (self._start_voltage - voltage) / self._no_load_headroom
            if (sag_fraction := 1.0 - headroom / self._no_load_headroom) > self._inputs[RECENT_PEAK_SAG]:
                self._inputs[RECENT_PEAK_SAG] = sag_fraction

    def add_window(
        self,
        buffered_voltages: list[float],
        min_voltage: float,
        load_line: LoadLine,
        threshold: float,
        is_measured: bool,
        had_brownout: bool,
    ) -> None:
        """Write the other features. `is_measured` is whether a live current gave `load_line`."""
        no_load_voltage, min_headroom = load_line.no_load_voltage, min_voltage - threshold
        sag = no_load_voltage - (min_voltage if min_headroom > MIN_HEADROOM else threshold + MIN_HEADROOM)
        recent_sag = self._recent_peak_sag * RECENT_PEAK_DECAY + RATE_FLOOR
        match_sag = self._match_peak_sag * MATCH_PEAK_DECAY + RATE_FLOOR
        self._recent_peak_sag = recent_sag = sag if sag > recent_sag else recent_sag
        self._match_peak_sag = match_sag = sag if sag > match_sag else match_sag
        change_norm = dist(buffered_voltages[-WINDOW_SIZE:], buffered_voltages[-WINDOW_SIZE - 1 : -1])
        self._mean_squared_change += RATE_GAIN * (
            change_norm * change_norm / WINDOW_SIZE + RATE_FLOOR - self._mean_squared_change
        )
        self._brownout_fraction += RATE_GAIN * (had_brownout + RATE_FLOOR - self._brownout_fraction)

        headroom = no_load_voltage - threshold
        if headroom < MIN_NO_LOAD_HEADROOM:
            headroom = MIN_NO_LOAD_HEADROOM
        self._start_voltage, self._min_voltage, self._no_load_headroom = buffered_voltages[-1], inf, headroom
        capacity = load_line.current_at(threshold) if is_measured else MIN_CAPACITY
        if capacity > MAX_CAPACITY:
            capacity = MAX_CAPACITY
        jitter = sqrt(self._mean_squared_change)
        inputs = self._inputs
        inputs[RECENT_PEAK_SAG] = recent_sag / headroom
        inputs[MATCH_PEAK_SAG] = match_sag / headroom
        inputs[SPARE_CAPACITY] = log(capacity / MIN_CAPACITY) if capacity > MIN_CAPACITY else 0.0
        inputs[VOLTAGE_JITTER] = jitter if jitter < MAX_JITTER else MAX_JITTER
        inputs[BROWNOUT_RATE] = sqrt(self._brownout_fraction)
