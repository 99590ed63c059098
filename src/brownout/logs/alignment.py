"""Find the clock offset between two logs of one run, from the voltage that both recorded.

The clocks and names cannot be relied on: a robot's calendar is often wrong, and only a match has a number.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .trace import Trace

BIN_DURATION = 0.1  # s
SMOOTHING_BINS = 5  # longer than a bin's phase error plus the latency of a panel's voltage
MIN_LOAD_SAG = 0.5  # V below the idle voltage, at which the robot counts as loaded
MIN_OVERLAP_BINS = 50  # 5 s with the robot enabled
# Different real matches reach 0.74. One match gives 0.90 or more at 5 Hz, and 0.45 or more at 1 Hz.
MIN_CORRELATION = 0.85
MIN_SAME_MATCH_CORRELATION = 0.4  # for logs that name the same event and match
MAX_VOLTAGE_OFFSET = 0.5  # V between two sensors: a PDP reads about 0.15 V above the roboRIO
MIN_CONTAINED_FRACTION = 0.9  # of a log's loaded time, for another log to stand for it
DRIFT_WINDOW_SAMPLES = round(20.0 / SAMPLE_PERIOD)  # the offset is refined separately for each window
MAX_REFINEMENT_SAMPLES = round(0.5 / SAMPLE_PERIOD)  # covers one bin, and 0.2% of clock drift in a match


class VoltageProfile(NamedTuple):
    """A trace's smoothed voltage in bins: small enough to keep for every log of a season."""

    start_time: float  # s, on the trace's clock
    voltage: NDArray[np.float32]  # V, or NaN for a bin with no reading
    enabled: BoolArray
    is_loaded: BoolArray


class Alignment(NamedTuple):
    offset: float  # s: add it to a time on the second log's clock to get the first's
    contains_second: bool  # the first log covers nearly all of the time that the second was loaded
    contains_first: bool


def build_profile(trace: Trace) -> VoltageProfile:
    is_valid = np.isfinite(trace.voltage)
    bins = ((trace.time[is_valid] - trace.time[0] + SAMPLE_PERIOD / 2) / BIN_DURATION).astype(np.intp)
    counts, sums = (
        np.convolve(np.bincount(bins, weights), np.ones(SMOOTHING_BINS))[SMOOTHING_BINS // 2 :][
            : bins[-1] + 1
        ]
        for weights in (None, trace.voltage[is_valid])
    )
    voltage = sums / np.where(counts, counts, np.nan)
    enabled = np.bincount(bins, trace.enabled[is_valid]) > 0
    is_loaded = enabled & (voltage < np.percentile(voltage[counts > 0], 95) - MIN_LOAD_SAG)
    return VoltageProfile(float(trace.time[0]), voltage.astype(np.float32), enabled, is_loaded)


def align_profiles(
    first: VoltageProfile, second: VoltageProfile, is_same_match: bool = False
) -> Alignment | None:
    """Return the offset to within one bin, or None if the profiles are not of the same run."""
    first_count, second_count = len(first.voltage), len(second.voltage)
    size = 1 << (first_count + second_count).bit_length()
    first_spectrum, second_spectrum = (
        np.fft.rfft(_compute_steps(profile.voltage), size) for profile in (first, second)
    )
    shift = int(
        np.fft.irfft(first_spectrum * second_spectrum.conj(), size).argmax()
    )  # a circular correlation
    if shift >= first_count:
        shift -= size
    first_span = slice(max(shift, 0), max(min(first_count, second_count + shift), 0))
    second_span = slice(first_span.start - shift, first_span.stop - shift)
    mask = first.enabled[first_span] & second.enabled[second_span]
    first_voltage, second_voltage = first.voltage[first_span][mask], second.voltage[second_span][mask]
    min_correlation = MIN_SAME_MATCH_CORRELATION if is_same_match else MIN_CORRELATION
    if (
        len(first_voltage) < MIN_OVERLAP_BINS
        or _compute_correlation(first_voltage, second_voltage) < min_correlation
        or abs(np.mean(first_voltage - second_voltage)) > MAX_VOLTAGE_OFFSET
    ):
        return None
    return Alignment(
        offset=first.start_time - second.start_time + shift * BIN_DURATION,
        contains_second=second.is_loaded[second_span].sum()
        >= MIN_CONTAINED_FRACTION * second.is_loaded.sum(),
        contains_first=first.is_loaded[first_span].sum() >= MIN_CONTAINED_FRACTION * first.is_loaded.sum(),
    )


def refine_offsets(base: Trace, other: Trace, offset: float) -> FloatArray:
    """Return, the offset between the clocks at each sample of `base`, to within one sample."""
    window_times, window_offsets = [], []
    for start in range(0, len(base.time), DRIFT_WINDOW_SAMPLES):
        span = slice(start, start + DRIFT_WINDOW_SAMPLES)
        times, voltage = base.time[span], base.voltage[span]
        if np.count_nonzero(base.enabled[span]) * SAMPLE_PERIOD < MIN_OVERLAP_BINS * BIN_DURATION:
            continue
        steps = np.arange(-MAX_REFINEMENT_SAMPLES, len(times) + MAX_REFINEMENT_SAMPLES)
        other_times = times[0] - offset + steps * SAMPLE_PERIOD
        other_voltage = np.append(other.voltage, np.nan)[find_sample_indices(other, other_times)]
        # The correlation of the steps has a sharp peak, and ignores the sensors' offset.
        scores = np.correlate(_compute_steps(other_voltage), _compute_steps(voltage))
        lag = int(scores.argmax())
        aligned_voltage = other_voltage[lag : lag + len(times)]
        mask = np.isfinite(voltage + aligned_voltage)
        if mask.any() and _compute_correlation(voltage[mask], aligned_voltage[mask]) >= MIN_CORRELATION:
            window_times.append(times.mean())
            window_offsets.append(offset - (lag - MAX_REFINEMENT_SAMPLES) * SAMPLE_PERIOD)
    return np.interp(base.time, window_times or [0.0], window_offsets or [offset])


def find_sample_indices(trace: Trace, times: FloatArray) -> NDArray[np.intp]:
    """Return the index of the sample nearest to each time, or -1 for a time that `trace` does not cover."""
    indices = trace.time.searchsorted(times - SAMPLE_PERIOD / 2).clip(max=len(trace.time) - 1)
    return np.where(np.abs(trace.time[indices] - times) <= 0.6 * SAMPLE_PERIOD, indices, -1)


def _compute_steps(voltage: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.nan_to_num(np.diff(voltage, prepend=voltage[0]))


def _compute_correlation(first: NDArray[np.floating], second: NDArray[np.floating]) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = float(np.sqrt((first @ first) * (second @ second)))
    return float(first @ second) / scale if scale else 0.0
