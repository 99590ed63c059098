"""Choose the brownout voltage of a logged robot.

Where no log states it, it is inferred from which voltage dips the robot controller flagged as brownouts.
One dip proves little: the voltage sensor has an offset, and a flag can be lost with its packet. So the
result is the most probable setting, given every dip in all of the robot's logs.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE
from ..logs import Trace
from .intervals import dilate_mask, find_intervals

ROBORIO_1_THRESHOLD = 6.3  # V, not configurable
ROBORIO_2_FIRST_SEASON, SYSTEMCORE_FIRST_SEASON = 2022, 2027
REBOOT_VOLTAGE = 4.5  # V: a roboRIO restarts below this, so no team sets a lower threshold
# The settings that are considered, and their prior weights: a custom setting is rare, a low one more so.
CUSTOM_THRESHOLDS = np.arange(62, REBOOT_VOLTAGE * 10 - 1, -1) / 10  # V
PRIOR_WEIGHTS = {
    DEFAULT_BROWNOUT_VOLTAGE: 1.0,
    ROBORIO_1_THRESHOLD: 0.03,  # little more than FLAG_ERROR_RATE, so that one dip cannot decide
    **{voltage: 0.002 * 0.75**index for index, voltage in enumerate(CUSTOM_THRESHOLDS.tolist())},
}
LOGGED_PRIOR_WEIGHT = 10.0  # of a setting that another log of the same robot states
# A dip is flagged with a probability that is logistic in its lowest sample. The curve differs between robots,
# and each of these midpoints and scales is taken to be equally likely. Two real robots had midpoints 0.03 and
# 0.36 V above the setting, and scales of about 0.1 V. If the samples catch the bottom of each dip, the curve
# is a step at the setting, plus the voltage sensor's offset.
MIDPOINT_OFFSETS = np.array([-0.04, -0.02, 0.0, 0.02, 0.04, 0.08, 0.14, 0.2, 0.28, 0.36])  # V
LOGISTIC_SCALES = np.array([0.02, 0.05, 0.1])  # V
FLAG_ERROR_RATE = 0.02  # of dips whose flag is lost, or is set by a loose wire
MAX_DIP_VOLTAGE = 7.5  # V: a higher dip is as likely under every setting
FLAG_LATENCY = 0.1  # s within which a dip's flag is logged


class Threshold(NamedTuple):
    voltage: float  # V
    reason: str  # completes "The brownout voltage is 6.75 V, ..."


class ThresholdEstimator:
    """Accumulates the evidence in one robot's logs."""

    def __init__(self) -> None:
        self._dip_counts: Counter[tuple[float, bool]] = Counter()  # by lowest voltage, to 0.01 V, and flag
        self._logged_counts: Counter[float] = Counter()

    def add_log(self, trace: Trace) -> None:
        if trace.brownout_voltage is not None:
            self._logged_counts[trace.brownout_voltage] += 1
        elif trace.has_brownout_flag:
            dip_mask = trace.enabled & (trace.voltage < MAX_DIP_VOLTAGE)
            for start, end in find_intervals(dilate_mask(dip_mask, FLAG_LATENCY + trace.sample_interval)):
                min_voltage = float(trace.voltage[start:end].min())
                if min_voltage > REBOOT_VOLTAGE and end < len(dip_mask):  # false for NaN: a power loss
                    self._dip_counts[round(min_voltage, 2), bool(trace.browned_out[start:end].any())] += 1

    def estimate_voltage(self) -> float:
        """Return the setting with the highest posterior probability."""
        weights = PRIOR_WEIGHTS | {
            voltage: LOGGED_PRIOR_WEIGHT for voltage, _ in self._logged_counts.most_common(1)
        }
        midpoints = np.add.outer(list(weights), MIDPOINT_OFFSETS)  # one row per setting
        voltages, flags = np.reshape(list(self._dip_counts), (-1, 2)).T
        margins = (voltages - midpoints[..., None, None]) / LOGISTIC_SCALES[:, None]
        probability = FLAG_ERROR_RATE + (1.0 - 2.0 * FLAG_ERROR_RATE) / (1.0 + np.exp(margins))
        log_likelihood = np.log(np.where(flags, probability, 1.0 - probability)) @ list(
            self._dip_counts.values()
        )
        log_evidence = np.logaddexp.reduce(log_likelihood.reshape(len(weights), -1), axis=1)
        log_posterior = log_evidence + np.log(list(weights.values()))
        return list(weights)[int(log_posterior.argmax())]

    def choose_threshold(
        self, override: float | None, logged_voltage: float | None, year: int | None
    ) -> Threshold:
        """Return the threshold for a log of `year` that states `logged_voltage`."""
        if override is not None:
            return Threshold(override, "as you set it")
        if logged_voltage is not None:
            return Threshold(logged_voltage, "as logged")
        if year is not None and year < ROBORIO_2_FIRST_SEASON:
            return Threshold(ROBORIO_1_THRESHOLD, "a roboRIO 1's: the log is older than the roboRIO 2")
        voltage = self.estimate_voltage()
        if voltage == DEFAULT_BROWNOUT_VOLTAGE:
            is_systemcore = year is not None and year >= SYSTEMCORE_FIRST_SEASON
            reason = "the default" if is_systemcore else "a roboRIO 2's default"
        elif voltage in self._logged_counts:
            reason = "as this robot's other logs state"
        else:
            reason = "inferred from the dips that this robot did and did not flag as brownouts"
        return Threshold(voltage, f"{reason}. For another, use --brownout-voltage")


def get_year(trace: Trace) -> int | None:
    return trace.start.year if trace.start else None


def get_controller_name(trace: Trace) -> str:
    is_systemcore = trace.recovery_voltage is not None or (get_year(trace) or 0) >= SYSTEMCORE_FIRST_SEASON
    return "Systemcore" if is_systemcore else "roboRIO"


def choose_threshold(trace: Trace, override: float | None = None) -> Threshold:
    """Return the threshold for `trace` on its own."""
    estimator = ThresholdEstimator()
    estimator.add_log(trace)
    return estimator.choose_threshold(override, trace.brownout_voltage, get_year(trace))
