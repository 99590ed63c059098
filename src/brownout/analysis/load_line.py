"""Measure a logged robot's resistance and no-load voltage, block by block, in hindsight.

The predictor needs seconds of driving at 50 Hz to learn a resistance. A verdict also needs one for a robot
that browns out at its first move, and for a log with a few rows a second.

Each block's resistance is the ratio of the standard deviations of voltage and current (geometric mean
regression). Unlike a least-squares slope, it does not shrink when the two are sampled at different instants.
"""

from math import exp, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..battery.constants import LOOSE_RESISTANCE_RATIO, WINDOW_DURATION
from ..battery.voltage_model import compute_saturation
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .evaluation import shift_samples
from .intervals import dilate_mask, to_sample_count

MIN_READINGS_PER_WINDOW = 2  # a window is WINDOW_DURATION, or longer in a log with a low sample rate
WINDOWS_PER_BLOCK = 12  # about 3 s, in which the no-load voltage changes little
IDLE_PADDING = 1.0  # s of disabled time on either side of a drive, which give its first block a baseline
# A battery's voltage falls faster over its first 30 A. Without this term, light driving reads too high.
SATURATION_CURRENT = 15.0  # A: the saturating drop of a typical robot, over its resistance
REFERENCE_CURRENTS = np.array([20.0, 120.0])  # A: resistance is the slope between these, as in Predictor
MIN_RESTING_VOLTAGE = 9.0  # V: less is a robot that is being switched on or off
MIN_CURRENT_DEVIATION = 8.0  # A within a block: four steps of a PDH
FULL_WEIGHT_DEVIATION = 30.0  # A: a block with a smaller load change is less precise, and counts for less
MIN_BLOCK_CORRELATION = 0.7  # below this, the block's voltage has another cause than its current
MIN_CYCLING_FRACTION = 0.1  # of a block within brownouts: more than one dip
IDLE_PERCENTILE = 2  # of the current in such a block: the lowest, apart from outliers
PERSISTENCE_BLOCKS = 3  # consecutive blocks that a result needs: one alone scatters by 20% in real logs
COMPARISON_BLOCKS = 8  # for which a rise must last, if the log is that long
STANDARD_ERROR_FACTOR = 1.3  # of a median of normal samples, per median difference between two of them
MIN_STEP_RATIO = 1.3  # across one block: depletion is slower, even at its steepest
MIN_RISE_SCATTERS = 2.0  # times `measure_scatter`: aliased blocks can rise by less with no fault
MAX_BASELINE_BLOCKS = 40  # 2 minutes of driving, after which depletion raises a healthy resistance


class ResistanceRise(NamedTuple):
    """A lasting increase in resistance, by LOOSE_RESISTANCE_RATIO or more."""

    time: float  # s, at which it had first risen so far
    before: float  # ohm
    after: float  # ohm: just after a step, or else at its highest
    is_step: bool  # it rose at once, as when a lug works loose, and not gradually


class LoadLine(NamedTuple):
    """Arrays with one value for each block in which the load varied and the voltage followed it."""

    time: FloatArray  # s, at the start of the block
    resistance: FloatArray  # ohm
    no_load_voltage: FloatArray  # V, extrapolated from the lightest load
    current_deviation: FloatArray  # A: the load change that `resistance` was measured over
    correlations: (
        FloatArray  # of current with voltage drop, in each block with a load change and no brownouts
    )
    block_duration: float  # s

    def compute_resistance(self, span: slice = slice(None)) -> float | None:
        """Return the weighted median resistance of the blocks in `span`, or None if there are none."""
        resistance, weights = (
            self.resistance[span],
            np.minimum(self.current_deviation[span], FULL_WEIGHT_DEVIATION),
        )
        if not len(resistance):
            return None
        order = resistance.argsort()
        cumulative = weights[order].cumsum()
        return float(resistance[order[np.searchsorted(cumulative, cumulative[-1] / 2)]])

    def is_level_after(self, time: float) -> bool:
        """Return whether the blocks that are mostly after `time` exist, and show no rise over the others."""
        index = int(np.searchsorted(self.time, time - self.block_duration / 2))
        before, after = self.compute_resistance(slice(index)), self.compute_resistance(slice(index, None))
        return after is not None and after < LOOSE_RESISTANCE_RATIO * (before or np.inf)

    def estimate_relative_error(self) -> float:
        """Return the standard error of `compute_resistance()` as a fraction; 0 with too few blocks."""
        if len(self.time) < PERSISTENCE_BLOCKS:
            return 0.0
        return self.measure_scatter() * STANDARD_ERROR_FACTOR / sqrt(len(self.time))

    def measure_scatter(self) -> float:
        """Return the median log ratio of neighboring blocks' resistances, which ignores a step or a trend."""
        return float(np.median(np.abs(np.diff(np.log(self.resistance)))))

    def compute_min_no_load_voltage(self) -> float | None:
        if len(self.time) < PERSISTENCE_BLOCKS:
            return None
        return float(np.median(sliding_window_view(self.no_load_voltage, PERSISTENCE_BLOCKS), axis=1).min())

    def find_rise(self) -> ResistanceRise | None:
        """Return the first rise above the median of the earlier blocks that lasts, or None."""
        if len(self.time) < 2 * PERSISTENCE_BLOCKS:
            return None
        levels = sliding_window_view(self.resistance, PERSISTENCE_BLOCKS).min(axis=1)
        candidates = np.flatnonzero(levels >= LOOSE_RESISTANCE_RATIO * self.resistance.min())
        min_ratio = max(LOOSE_RESISTANCE_RATIO, exp(MIN_RISE_SCATTERS * self.measure_scatter()))
        for index in candidates[candidates >= PERSISTENCE_BLOCKS].tolist():
            before = self.compute_resistance(slice(min(index, MAX_BASELINE_BLOCKS))) or np.inf
            if levels[index] < LOOSE_RESISTANCE_RATIO * before:
                continue
            after = self.compute_resistance(slice(index, index + COMPARISON_BLOCKS)) or 0.0
            if after < min_ratio * before:
                continue
            # The block just before `index` may contain the step, so it is skipped.
            previous = (
                self.compute_resistance(slice(max(index - 1 - PERSISTENCE_BLOCKS, 0), index - 1)) or before
            )
            if levels[index] >= MIN_STEP_RATIO * previous:
                return ResistanceRise(float(self.time[index]), previous, after, is_step=True)
            highest = max(after, float(levels[index:].max()))
            return ResistanceRise(float(self.time[index]), before, highest, is_step=False)
        return None


def linearize_current(current: FloatArray) -> FloatArray:
    """Return the current that would cause the same voltage drop in a plain resistor."""
    low, high = compute_saturation(REFERENCE_CURRENTS)
    scale = 1.0 + SATURATION_CURRENT * (high - low) / np.ptp(REFERENCE_CURRENTS)
    linearized: FloatArray = (current + SATURATION_CURRENT * compute_saturation(current)) / scale
    return linearized


def clip_regeneration(trace: Trace) -> FloatArray:
    """Return the voltage, capped at its highest value before the first enable, if there is one.

    Braking motors raise it further, with a negative current that a panel reads as 0.
    """
    resting_voltage = np.fmax.reduce(trace.voltage[: trace.enabled.argmax()], initial=0.0)
    clipped: FloatArray = np.minimum(
        trace.voltage, resting_voltage if resting_voltage > MIN_RESTING_VOLTAGE else np.inf
    )
    return clipped


def fit_load_line(trace: Trace, current: FloatArray, lag: float, brownout_mask: BoolArray) -> LoadLine:
    """`current` is the total, which is not negative, and is delayed by `lag` seconds."""
    width = to_sample_count(max(WINDOW_DURATION, MIN_READINGS_PER_WINDOW * trace.sample_interval))

    def split_windows(values: NDArray[Any]) -> NDArray[Any]:
        return values[: len(values) // width * width].reshape(-1, width)

    currents = split_windows(linearize_current(shift_samples(current, lag / SAMPLE_PERIOD)))
    voltages = split_windows(clip_regeneration(trace))
    is_driving = split_windows(dilate_mask(trace.enabled, IDLE_PADDING)).all(axis=1)
    indices = np.flatnonzero(is_driving & np.isfinite(currents + voltages).all(axis=1))
    block_numbers = (indices - indices[:1].sum()) // WINDOWS_PER_BLOCK
    _, first_indices, blocks, counts = np.unique(
        block_numbers, return_index=True, return_inverse=True, return_counts=True
    )

    def average_blocks(values: FloatArray) -> FloatArray:
        return np.bincount(blocks, values, len(counts)) / counts

    is_cycling = average_blocks(split_windows(brownout_mask)[indices].mean(axis=1)) >= MIN_CYCLING_FRACTION

    window_current, window_voltage = currents[indices].mean(axis=1), voltages[indices].mean(axis=1)
    mean_current, mean_voltage = average_blocks(window_current), average_blocks(window_voltage)
    current_change, voltage_drop = (
        window_current - mean_current[blocks],
        mean_voltage[blocks] - window_voltage,
    )
    current_deviation = np.sqrt(average_blocks(current_change**2))
    voltage_deviation = np.sqrt(average_blocks(voltage_drop**2))
    covariance = average_blocks(current_change * voltage_drop)
    correlation = covariance / np.maximum(current_deviation * voltage_deviation, 1e-9)
    # In a run of brownouts the motors cycle faster than the panel samples them, so only the block's mean
    # current is reliable. It is compared with the instants at which the motors are off.
    for block in np.flatnonzero(is_cycling):
        members = indices[first_indices[block] : first_indices[block] + counts[block]]
        current_deviation[block] = mean_current[block] - np.percentile(currents[members], IDLE_PERCENTILE)
        voltage_deviation[block] = (
            np.percentile(voltages[members], 100 - IDLE_PERCENTILE) - mean_voltage[block]
        )
    has_load_change = (counts >= WINDOWS_PER_BLOCK // 2) & (current_deviation >= MIN_CURRENT_DEVIATION)
    mask = has_load_change & (voltage_deviation > 0.0) & (is_cycling | (correlation >= MIN_BLOCK_CORRELATION))
    resistance = voltage_deviation[mask] / current_deviation[mask]
    max_voltage = np.maximum.reduceat(voltages[indices].max(axis=1), first_indices)
    min_current = np.minimum.reduceat(currents[indices].min(axis=1), first_indices)
    return LoadLine(
        time=trace.time[indices[first_indices[mask]] * width],
        resistance=resistance,
        no_load_voltage=max_voltage[mask] + resistance * min_current[mask],
        current_deviation=current_deviation[mask],
        correlations=correlation[has_load_change & ~is_cycling],
        block_duration=width * WINDOWS_PER_BLOCK * SAMPLE_PERIOD,
    )
