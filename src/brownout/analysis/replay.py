"""Run the robot's Predictor over a log, and record its outputs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE, EPISODE_GAP
from ..battery.predictor import Predictor
from ..battery.status import UNTRUSTED_CURRENT
from ..battery.voltage_model import compute_saturation
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .evaluation import EvaluationWindows, build_evaluation_windows, compute_rms, estimate_lag, shift_samples
from .intervals import find_intervals, get_window, to_sample_count
from .threshold import FLAG_LATENCY

Reading = tuple[float, float | None, float | None, float | None, bool]

BATCH_SIZE = 4096  # samples converted to Python floats at a time, since those take four times the memory
# The sample's index, then six outputs. Packed rows take a third of the memory of tuples.
ROW_LENGTH = 7
OUTPUT_ROW = Struct(f"{ROW_LENGTH}d")
VOLTAGE_SENSOR_TOLERANCE = (
    0.15  # V: a real roboRIO logged down to 0.11 V under its threshold with no brownout
)


class Episode(NamedTuple):
    """A group of brownouts less than a second apart, while the robot was enabled."""

    start: int  # index of the first browned-out sample
    end: int  # index of the first sample after the last recovery
    warning_lead_time: float | None  # s for which the warning had been on; None if it was off


@dataclass
class Replay:
    """The predictor's outputs. Each array has one value per sample of the trace."""

    predicted_voltage: FloatArray  # as computed on the robot, from the delayed current
    aligned_prediction: FloatArray  # from the lag-compensated current
    risk: FloatArray
    warning: BoolArray
    current_limit: FloatArray  # this and `resistance` are sampled every 0.24 s
    resistance: FloatArray
    resting_voltage: FloatArray
    breaker_heat: FloatArray
    breaker_least_heat: FloatArray
    status: NDArray[np.int64]
    episodes: list[Episode]
    lag: float  # s
    rms_error: float | None  # V; see evaluation.py. None if there is no valid evaluation window
    predictor: Predictor  # in its state at the end of the log


def iter_readings(trace: Trace) -> Iterator[Reading]:
    """Yield the arguments of each call to `Predictor.update`."""

    def convert_values(values: FloatArray) -> list[float | None]:
        is_missing = np.isnan(values)
        if is_missing.all():
            return [None] * len(values)
        converted: list[float | None] = values.tolist()
        for index in np.flatnonzero(is_missing).tolist():
            converted[index] = None
        return converted

    def convert_batch(start: int) -> Iterator[Reading]:
        span = slice(start, start + BATCH_SIZE)
        current, voltage, temperature = (
            convert_values(column[span]) for column in (trace.current, trace.voltage, trace.temperature)
        )
        time, browned_out = trace.time[span].tolist(), trace.browned_out[span].tolist()
        return zip(time, current, voltage, temperature, browned_out, strict=True)

    return chain.from_iterable(map(convert_batch, range(0, len(trace.time), BATCH_SIZE)))


def compute_prediction_errors(
    predictor: Predictor, readings: Iterable[Reading], windows: EvaluationWindows
) -> FloatArray:
    """Update `predictor` with `readings`, and return predicted minus measured voltage for each window."""
    current_by_index = dict(zip(windows.indices.tolist(), windows.current.tolist(), strict=True))
    predictions = []
    for index, reading in enumerate(readings):
        predictor.update(*reading)
        if index in current_by_index:
            predictions.append(predictor.voltage_at(current_by_index[index]))
    return np.array(predictions, np.float64) - windows.voltage


def record_outputs(predictor: Predictor, trace: Trace) -> FloatArray:
    """Update `predictor` with every sample of `trace`, and return a row of samples for each output."""
    voltage_model, breaker, update = predictor.voltage_model, predictor.breaker, predictor.update
    sample_rows, window_rows, pack = bytearray(), bytearray(), OUTPUT_ROW.pack
    prediction = risk = warning = heat = None
    for index, (time, current, voltage, temperature, browned_out) in enumerate(iter_readings(trace)):
        update(time, current, voltage, temperature, browned_out)  # a call with * is slower
        # Most loops repeat the panel's last current and compute nothing. Any other assigns one of these.
        if (
            predictor.predicted_voltage is not prediction
            or predictor.risk is not risk
            or predictor.warning is not warning
        ):
            prediction, risk, warning = predictor.predicted_voltage, predictor.risk, predictor.warning
            sample_rows += pack(
                index, prediction, risk, warning,
                voltage_model.no_load_voltage, predictor.status._value_, predictor.browned_out,
            )  # fmt: skip
        if breaker.heat is not heat:  # once in each window, as the estimate is updated
            heat = breaker.heat
            window_rows += pack(
                index, predictor.current_limit, voltage_model.series_resistance,
                voltage_model.saturation_voltage, voltage_model.resistance, heat, breaker.least_heat,
            )  # fmt: skip
    return np.vstack([hold_rows(rows, len(trace.time)) for rows in (sample_rows, window_rows)])


def hold_rows(rows: bytearray, sample_count: int) -> FloatArray:
    """Return each output in `rows` at every sample, by holding it until the next row."""
    columns = np.frombuffer(rows).reshape(-1, ROW_LENGTH).T
    return np.repeat(columns[1:], np.diff(columns[0], append=sample_count).astype(int), axis=1)


def replay_trace(
    trace: Trace, brownout_voltage: float = DEFAULT_BROWNOUT_VOLTAGE, model: str | PathLike[str] | None = None
) -> Replay:
    # --brownout-voltage can exceed the logged recovery voltage, which then no longer applies.
    recovery_voltage = trace.recovery_voltage if (trace.recovery_voltage or 0.0) > brownout_voltage else None
    predictor = Predictor(brownout_voltage, model, recovery_voltage=recovery_voltage)
    (
        predicted_voltage, risk, warning, no_load_voltage, status_bits, browned_out,
        current_limit, series_resistance, saturation_voltage, resistance, breaker_heat, breaker_least_heat,
    ) = record_outputs(predictor, trace)  # fmt: skip
    status = status_bits.astype(np.int64)
    current_valid = status & UNTRUSTED_CURRENT == 0

    def predict_voltage(current: FloatArray, indices: NDArray[np.intp] | slice) -> FloatArray:
        current = np.maximum(current, 0.0)
        linear_voltage = no_load_voltage[indices] - series_resistance[indices] * current
        voltage: FloatArray = linear_voltage - saturation_voltage[indices] * compute_saturation(current)
        return np.maximum(voltage, 0.0)

    # Brownouts are excluded from the error. If the log flags none, use those detected from the voltage.
    flagged_trace = trace if trace.browned_out.any() else replace(trace, browned_out=browned_out > 0)
    lag = estimate_lag(flagged_trace)
    lag = predictor.lag if lag is None else lag
    windows = build_evaluation_windows(flagged_trace, lag)
    errors = predict_voltage(windows.current, windows.indices) - windows.voltage
    errors = errors[current_valid[windows.indices]]
    aligned_prediction = predicted_voltage
    if len(trace.time):
        aligned_prediction = predict_voltage(shift_samples(trace.current, lag / SAMPLE_PERIOD), slice(None))
    aligned_prediction[~current_valid] = np.nan
    return Replay(
        predicted_voltage=predicted_voltage,
        aligned_prediction=aligned_prediction,
        risk=risk,
        warning=warning > 0,
        current_limit=current_limit,
        resistance=resistance,
        resting_voltage=no_load_voltage,
        breaker_heat=breaker_heat,
        breaker_least_heat=breaker_least_heat,
        status=status,
        episodes=find_episodes(trace, brownout_voltage, browned_out > 0, warning > 0),
        lag=lag,
        rms_error=compute_rms(errors) if len(errors) else None,
        predictor=predictor,
    )


def find_episodes(
    trace: Trace, brownout_voltage: float, browned_out: BoolArray, warning: BoolArray
) -> list[Episode]:
    """Group the runs of `browned_out` into episodes, each from its first sample while enabled.

    Switching the robot off while disabled is no brownout. Nor is a marginal dip that a logged flag denies.
    """
    active_mask = trace.enabled | np.append(False, trace.enabled[:-1])
    episodes: list[Episode] = []
    for first, end in find_intervals(browned_out):
        start = first + int(active_mask[first:end].argmax())
        is_confirmed = (
            not trace.has_brownout_flag
            or trace.browned_out[get_window(start, 0.0, (end - start) * SAMPLE_PERIOD + FLAG_LATENCY)].any()
            or (trace.voltage[start:end] < brownout_voltage - VOLTAGE_SENSOR_TOLERANCE).any()
        )
        if episodes and first - episodes[-1].end + 1 < to_sample_count(EPISODE_GAP):
            episodes[-1] = episodes[-1]._replace(end=end)
        elif active_mask[start] and is_confirmed:
            lead_samples = int(np.append(warning[:start][::-1], False).argmin())
            episodes.append(Episode(start, end, lead_samples * SAMPLE_PERIOD if lead_samples else None))
    return episodes
