"""Replace invalid readings with NaN, and apply the plausibility checks that every format shares."""

import numpy as np
from numpy.typing import NDArray

from ..battery.constants import (
    MAX_CURRENT,
    MAX_TEMPERATURE,
    MAX_VOLTAGE,
    MIN_CURRENT,
    MIN_TEMPERATURE,
    MIN_VOLTAGE,
    NOMINAL_VOLTAGE,
)
from ..errors import InputError
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .trace import PanelChannels, Trace

MAX_LOG_DURATION = 24 * 3600.0  # s
MIN_MAGNITUDE = 1e-6  # in any unit: uninitialized memory reads as 1e-313 and the like
MAX_DROPOUT_SAMPLES = round(1.0 / SAMPLE_PERIOD)  # a robot keeps its mode through a loss of up to 1 s
HEAVY_LOAD_CURRENT = 60.0  # A above the lightest load: this lowers a real battery's voltage by about 1 V
MIN_RESISTANCE = 0.003  # ohms: a new battery alone has 0.011, and real robots 0.018 or more
SLOW_UPDATE_SAMPLES = round(0.5 / SAMPLE_PERIOD)  # a panel sends a new current every 60 to 80 ms
MIN_EVIDENCE_COUNT = 25  # samples or changes that a check of the current needs
MIN_SIMULATION_SAMPLES = round(5.0 / SAMPLE_PERIOD)  # no real battery reads exactly 12 V for this long
# A panel is frozen if its current is constant while the voltage keeps recovering from loads. In 435 real
# matches, a working panel had at most 50 such samples at one current, and the one frozen panel had 745.
RECOVERY_SAMPLES = round(0.5 / SAMPLE_PERIOD)
MIN_RECOVERY_VOLTAGE = 0.5  # V of rise in RECOVERY_SAMPLES
MIN_RECOVERY_COUNT = 100  # samples
MIN_RECOVERY_FRACTION = 0.1  # of the enabled samples at that current

NO_CURRENT_NOTICE = "There is no total current"  # how each such notice begins
STATOR_CURRENT_NOTICE = (
    "The channels are currents that were logged by name. A motor's stator current "
    "can be much larger than its draw from the battery."
)


def validate_voltage(values: FloatArray) -> FloatArray:
    return np.where((values > MIN_VOLTAGE) & (values < MAX_VOLTAGE), values, np.nan)


def validate_current(values: FloatArray) -> FloatArray:
    current = np.where((values > MIN_CURRENT) & (values < MAX_CURRENT), values, np.nan)
    current[(current < MIN_MAGNITUDE) & (current > -MIN_MAGNITUDE)] = 0.0
    return current


def validate_temperature(values: FloatArray) -> FloatArray:
    """Also reject 0.0, which a REV PDH (no thermometer) reports and a CTRE PDP cannot encode."""
    is_valid = (values > MIN_TEMPERATURE) & (values < MAX_TEMPERATURE) & (np.abs(values) > MIN_MAGNITUDE)
    return np.where(is_valid, values, np.nan)


def validate_flag(values: FloatArray) -> FloatArray:
    """Reject a signal with a value outside 0 to 1: it is a count or a threshold named like a flag."""
    return np.full(len(values), np.nan) if ((values > 1.0) | (values < 0.0)).any() else values


def check_duration(start_time: float, end_time: float) -> None:
    if not end_time - start_time <= MAX_LOG_DURATION:
        raise InputError(
            f"its times run from {start_time:.10g} s to {end_time:.10g} s, and the limit is 24 hours"
        )


def find_long_losses(is_lost: BoolArray) -> BoolArray:
    """Return a mask of the runs in `is_lost` that are longer than MAX_DROPOUT_SAMPLES."""
    if not is_lost.any():
        return is_lost
    edges = np.flatnonzero(np.diff(is_lost, prepend=False, append=False))  # each run's start, then its end
    run_lengths = np.diff(edges, prepend=0, append=len(is_lost))
    is_long = run_lengths > MAX_DROPOUT_SAMPLES
    is_long[::2] = False  # the even runs have readings
    return np.repeat(is_long, run_lengths)


def find_outages(voltage: FloatArray) -> list[list[int]]:
    """Return the start and end index of each long loss of readings that has readings before and after it."""
    edges = np.flatnonzero(np.diff(find_long_losses(np.isnan(voltage)), prepend=False, append=False))
    return [[start, end] for start, end in edges.reshape(-1, 2).tolist() if start > 0 and end < len(voltage)]


def hold_mode(mode: BoolArray, browned_out: BoolArray, is_lost: BoolArray) -> BoolArray:
    """Hold `mode` through brownouts and short packet losses, where the Driver Station logs "disabled"."""
    is_disconnected = find_long_losses(is_lost)
    is_unknown = (browned_out | is_lost) & ~is_disconnected
    edges = np.flatnonzero(np.diff(is_unknown, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    held_mode = mode & ~is_disconnected & ~is_unknown
    held_mode[is_unknown] = np.repeat(held_mode[(starts - 1).clip(0)], ends - starts)
    return held_mode


def mask_readings(trace: Trace, mask: BoolArray) -> None:
    """Mark the samples in `mask` as having no reading of any kind, and as disabled."""
    if mask.any():
        _mask_panel_readings(trace, mask)
        for values in (trace.voltage, trace.unmanaged_current, *(load.current for load in trace.loads)):
            if values is not None:
                values[mask] = np.nan
        trace.enabled[mask] = trace.browned_out[mask] = False


def _mask_panel_readings(trace: Trace, mask: BoolArray | slice) -> None:
    if isinstance(trace.channels, PanelChannels):
        channels = [trace.channels.scale]
    else:
        channels = list(trace.get_panel_channels().values())
    for values in (trace.current, trace.temperature, trace.panel_voltage, *channels):
        if values is not None:
            values[mask] = np.nan


def validate_trace(trace: Trace) -> Trace:
    if (trace.browned_out & ~trace.enabled).any():
        trace.browned_out &= trace.enabled
        trace.notices.append(
            "The brownout flag was set while the robot was disabled, as it is when switched off. "
            "That is not counted as a brownout."
        )
    voltage = trace.voltage[np.isfinite(trace.voltage)]
    if len(voltage) >= MIN_SIMULATION_SAMPLES and (voltage == NOMINAL_VOLTAGE).all():
        trace.is_simulation = True
        trace.notices.append(
            "The voltage is a constant 12.000 V, so this is a simulation with no battery model."
        )
    _validate_total_current(trace)
    return trace


def _validate_total_current(trace: Trace) -> None:
    has_both = np.isfinite(trace.current) & np.isfinite(trace.voltage)
    current, voltage = trace.current[has_both], trace.voltage[has_both]
    if not len(current):
        return
    if reason := _find_rejection_reason(current, voltage):
        trace.current = np.full(len(trace.time), np.nan)
        trace.channels, trace.panel_voltage = {}, None
        trace.notices.append(f"{NO_CURRENT_NOTICE}: the logged one is rejected, because {reason}.")
        return
    change_indices = np.flatnonzero(current[1:] != current[:-1])
    _mask_frozen_panel(trace, np.flatnonzero(has_both), change_indices + 1)
    intervals = np.diff(change_indices)
    is_slow = len(intervals) >= MIN_EVIDENCE_COUNT and intervals.min() >= SLOW_UPDATE_SAMPLES
    if is_slow and _has_many_levels(current[change_indices]):
        trace.slow_current, trace.panel_voltage = True, None
        period = np.sort(intervals)[len(intervals) // 10] * SAMPLE_PERIOD  # most changes are one period apart
        trace.notices.append(f"The current changes only every {period:.1f} s, so it misses short peaks.")


def _mask_frozen_panel(trace: Trace, valid_indices: NDArray[np.intp], run_starts: NDArray[np.intp]) -> None:
    """`run_starts` are the positions in `valid_indices` at which the current changes."""
    bounds = np.concatenate([[0], run_starts, [len(valid_indices)]])
    for run in np.flatnonzero(np.diff(bounds) >= MIN_RECOVERY_COUNT + RECOVERY_SAMPLES):
        span = slice(valid_indices[bounds[run]], valid_indices[bounds[run + 1] - 1] + 1)
        voltage, enabled = trace.voltage[span], trace.enabled[span][RECOVERY_SAMPLES:]
        if not enabled.any():
            continue
        is_recovering = voltage[RECOVERY_SAMPLES:] - voltage[:-RECOVERY_SAMPLES] > MIN_RECOVERY_VOLTAGE
        min_count = max(MIN_RECOVERY_COUNT, MIN_RECOVERY_FRACTION * np.count_nonzero(enabled))
        if np.count_nonzero(is_recovering & enabled) >= min_count:
            trace.notices.append(
                f"The current is frozen at {trace.current[span.start]:.1f} A "
                f"from {trace.time[span.start]:.1f} s to {trace.time[span.stop - 1]:.1f} s while the voltage "
                "changes, so it counts as no reading. Check the power panel's CAN wires."
            )
            _mask_panel_readings(trace, span)


def _find_rejection_reason(current: FloatArray, voltage: FloatArray) -> str | None:
    """Return why `current` cannot be the battery's, or None if it is plausible."""
    if not current.any():
        return "it reads 0 A throughout, as it does when the panel does not respond on the CAN bus"
    is_heavy = current > current.min() + HEAVY_LOAD_CURRENT
    if np.count_nonzero(is_heavy) >= MIN_EVIDENCE_COUNT:
        # The minimum voltage, not the mean, so that a current with latency is not rejected.
        sag = voltage[~is_heavy].mean() - voltage[is_heavy].min()
        if sag < MIN_RESISTANCE * (current[is_heavy].mean() - current[~is_heavy].mean()):
            return f"it reaches {current.max():.0f} A with no sag in the voltage, which no battery can do"
    return None


def _has_many_levels(current: FloatArray) -> bool:
    """Distinguish a robot's current from a bench load, which steps between a few levels."""
    return len(set(current.tolist())) >= MIN_EVIDENCE_COUNT
