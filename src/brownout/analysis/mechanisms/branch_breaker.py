"""A thermal model of a panel's branch breakers, at the minimum trip time on their data sheets.

Heat is a weighted sum of first-order lags of (current / rating) squared. At 1, a breaker may trip.
The trip times are the makers', as digitized by Hindsight (github.com/kevinclark/hindsight).
"""

from typing import NamedTuple

import numpy as np

from ...logs import Trace
from ...numeric import SAMPLE_PERIOD, FloatArray

DEFAULT_BREAKER_RATING = 40  # A: the largest that the rules allow, and the usual one for a motor
PDP_CHANNEL_COUNT = 16
STEP_SIZE = 5  # samples in each step of the model: short beside every time constant
STEP_DURATION = STEP_SIZE * SAMPLE_PERIOD  # s
CHUNK_LENGTH = 20.0  # time constants filtered at a time: exp(CHUNK_LENGTH) must leave a float its precision


class ThermalStage(NamedTuple):
    weight: float
    time_constant: float  # s


TripCurve = tuple[ThermalStage, ...]

# Snap Action MX5, in a CTRE PDP: 3.9 s at 150%, 1.5 s at 200%, 0.5 s at 300%. Fitted within 3% of the current
SNAP_ACTION_CURVE = (ThermalStage(0.54, 2.3),)
# REV ATO, in the other panels: 18 s at 150%, 4.6 s at 200%, 1.3 s at 300%. Fitted within 3% of the current
ATO_CURVE = (ThermalStage(0.2, 2.2), ThermalStage(0.8, 50.0))


def select_trip_curve(trace: Trace) -> TripCurve:
    is_pdp = trace.has_panel_channels and len(trace.channels) == PDP_CHANNEL_COUNT
    return SNAP_ACTION_CURVE if is_pdp else ATO_CURVE


def filter_low_pass(values: FloatArray, time_constant: float) -> FloatArray:
    """Return the first-order lag of each row of `values`, sampled every STEP_DURATION, starting at 0."""
    chunk_size = min(round(CHUNK_LENGTH * time_constant / STEP_DURATION), values.shape[1]) or 1
    decay = np.exp(-STEP_DURATION / time_constant)
    decays = decay ** np.arange(1, chunk_size + 1)
    output, state = np.empty(values.shape), np.zeros((len(values), 1))
    for start in range(0, values.shape[1], chunk_size):
        chunk = values[:, start : start + chunk_size]
        chunk_decays = decays[: chunk.shape[1]]
        filtered = (state + np.cumsum(chunk * ((1.0 - decay) / chunk_decays), axis=1)) * chunk_decays
        output[:, start : start + chunk_size], state = filtered, filtered[:, -1:]
    return output


def compute_peak_heats(loads: FloatArray, curve: TripCurve) -> FloatArray:
    """Return the highest heat of breakers that start cold. `loads` has a row of current / rating for each."""
    squares = np.fmax(np.square(loads[:, : loads.shape[1] // STEP_SIZE * STEP_SIZE]), 0.0)  # NaN becomes 0
    means = (
        sum((squares[:, offset::STEP_SIZE] for offset in range(1, STEP_SIZE)), squares[:, ::STEP_SIZE])
        / STEP_SIZE
    )
    heat = np.sum([weight * filter_low_pass(means, time_constant) for weight, time_constant in curve], axis=0)
    peaks: FloatArray = heat.max(axis=1, initial=0.0)
    return peaks
