"""Evaluate voltage predictions against a log: RMS error over 0.24 s windows, with lag compensation.

Sample by sample, the delay of the current sensor alone gives any model an error of about 1 V. So every
0.24 s, `voltage_at` is evaluated at the lag-compensated mean current of the next 0.24 s, and compared
with the mean voltage of that window.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..battery.constants import MAX_DELAY_SAMPLES, WINDOW_SIZE
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, FloatArray

LAG_RESOLUTION = 0.25  # samples
DIFFERENCE_SPAN = 10  # samples over which a difference is taken: covers the slowest panel's frame period


class EvaluationWindows(NamedTuple):
    indices: NDArray[np.intp]  # each prediction is made just after this sample
    current: FloatArray  # A: the lag-compensated mean of each window
    voltage: FloatArray  # V: the measured mean of each window


def shift_samples(values: FloatArray, offset: float) -> FloatArray:
    """Return `values` advanced by `offset` samples, with linear interpolation."""
    indices = np.arange(len(values), dtype=float)
    return np.interp(indices + offset, indices, values)


def estimate_lag(trace: Trace) -> float | None:
    """Return the current's delay in seconds, by cross-correlation, or None if there is no correlation."""
    current_change, voltage_change = (
        np.nan_to_num(signal[DIFFERENCE_SPAN:] - signal[:-DIFFERENCE_SPAN])
        for signal in (trace.current, trace.voltage)
    )
    mask = (trace.enabled & ~trace.browned_out)[DIFFERENCE_SPAN : -MAX_DELAY_SAMPLES - 1]
    if not mask.any():
        return None
    # The sums over `mask` at each whole lag. Those of an interpolated current follow from them.
    weights = mask.astype(float)
    products = np.correlate(current_change, -voltage_change[: len(mask)] * weights).tolist()
    squares = np.correlate(current_change**2, weights).tolist()
    neighbor_products = np.correlate(current_change[:-1] * current_change[1:], weights).tolist()

    def compute_correlation(lag: float) -> float:
        """Correlate the voltage drop with the change in current `lag` samples later."""
        index, late, early = int(lag), lag % 1.0, 1.0 - lag % 1.0
        square = early**2 * squares[index] + late**2 * squares[index + 1]
        square += 2.0 * early * late * neighbor_products[index]
        product: float = early * products[index] + late * products[index + 1]
        return product / sqrt(square) if square > 0.0 else 0.0

    coarse_lag = max(range(MAX_DELAY_SAMPLES + 1), key=compute_correlation)
    if not compute_correlation(coarse_lag) > 0.0:
        return None
    min_lag, max_lag = max(coarse_lag - 1, 0), min(coarse_lag + 1, MAX_DELAY_SAMPLES)
    fine_lags = np.arange(min_lag, max_lag + LAG_RESOLUTION, LAG_RESOLUTION).tolist()
    return float(max(fine_lags, key=compute_correlation)) * SAMPLE_PERIOD


def build_evaluation_windows(trace: Trace, lag: float, stride: int = WINDOW_SIZE) -> EvaluationWindows:
    """Return the windows, `stride` samples apart, that are enabled and have no brownout or missing value."""
    indices = np.arange(0, len(trace.time) - WINDOW_SIZE - MAX_DELAY_SAMPLES, stride)
    if not len(indices):
        return EvaluationWindows(indices, np.zeros(0), np.zeros(0))
    windows = indices[:, None] + np.arange(1, WINDOW_SIZE + 1)
    current = shift_samples(trace.current, lag / SAMPLE_PERIOD)[windows].mean(axis=1)
    voltage = trace.voltage[windows].mean(axis=1)
    valid_mask = (trace.enabled & ~trace.browned_out)[windows].all(axis=1) & np.isfinite(current + voltage)
    return EvaluationWindows(indices[valid_mask], current[valid_mask], voltage[valid_mask])


def compute_rms(errors: FloatArray) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))
