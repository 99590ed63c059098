"""Find when the robot was enabled, when it was in autonomous, and when it browned out."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from . import signal_patterns as patterns
from .signal_names import quote_name
from .signal_selection import (
    find_requested_signals,
    find_signal,
    rank_signals,
    rank_valid_signals,
    select_signal,
    validate_groups,
)
from .signals import TIME_TOLERANCE, Recording, Signal
from .trace import Trace
from .validation import HEAVY_LOAD_CURRENT, MAX_DROPOUT_SAMPLES, find_long_losses, hold_mode, validate_flag

# For each packed status word: a mask, and the masked value at which the state is true.
BitFields = dict[re.Pattern[str], tuple[int, int]]
ENABLED_BITS: BitFields = {
    patterns.FMS_CONTROL_DATA: (0x01, 0x01),
    patterns.DS_CONTROL_WORD: (0x01, 0x01),
    patterns.DS_STATUS_WORD: (0x04, 0x04),
}
AUTONOMOUS_BITS: BitFields = {
    patterns.FMS_CONTROL_DATA: (0x02, 0x02),
    patterns.DS_CONTROL_WORD: (0x06, 0x02),
    patterns.DS_STATUS_WORD: (0x03, 0x01),
}
BROWNOUT_BITS: BitFields = {patterns.DS_STATUS_WORD: (0x10, 0x10)}
AUTONOMOUS_WORDS = {"autonomous", "auto"}
MODE_WORDS = AUTONOMOUS_WORDS | {"teleoperated", "teleop"}

# A disabled robot's motors are off, so an enabled signal is stale if it misses this many heavy loads.
MIN_MISSED_LOAD_COUNT = 5
MIN_LOAD_SAG = 1.0  # V within LOAD_MARGIN_SAMPLES: HEAVY_LOAD_CURRENT through a good battery
LOAD_MARGIN_SAMPLES = round(1.0 / SAMPLE_PERIOD)  # covers a load's rise time and a panel's latency
MIN_LOAD_SPACING = round(0.2 / SAMPLE_PERIOD)  # samples between two separate loads


def find_enabled(recording: Recording, requested_name: str | None, trace: Trace) -> BoolArray:
    """Return the first enabled signal that is not stale, on the grid of `trace`."""
    if requested_name:
        signal = select_signal([find_requested_signals(recording, "enabled", requested_name)], "enabled")
        if np.isnan(signal.values).all():
            raise InputError(f"--enabled: {quote_name(signal.name)} holds neither numbers nor true and false")
        return _resample_enabled(signal, trace)
    stale_names = []
    is_connected = ~find_long_losses(np.isnan(trace.voltage))
    for group in rank_valid_signals(recording.signals, patterns.ENABLED, np.asarray):
        signal = select_signal([group], "enabled")
        enabled = _resample_enabled(signal, trace)
        missed_indices = _find_missed_loads(enabled, trace)
        if len(missed_indices) < MIN_MISSED_LOAD_COUNT:
            return enabled
        stale_names.append(signal.name)
        active_indices = np.concatenate([missed_indices, np.flatnonzero(enabled)])
    if not stale_names:
        recording.notices.append("The log does not say when the robot was enabled, so all of it counts.")
        return is_connected
    recording.notices.append(
        f"{quote_name(stale_names[0])} is stale: it reads disabled under heavy load. The robot counts as "
        "enabled from its first heavy load to its last. --enabled selects another signal."
    )
    is_connected[: max(active_indices.min() - LOAD_MARGIN_SAMPLES, 0)] = False
    is_connected[active_indices.max() + 2 * LOAD_MARGIN_SAMPLES :] = False
    return is_connected


def _resample_enabled(signal: Signal, trace: Trace) -> BoolArray:
    is_lost = np.isnan(trace.voltage)
    values = _decode_bits(signal, ENABLED_BITS).resample_hold(trace.time)
    if patterns.DISABLED.fullmatch(signal.key):  # as in an export of a .dslog
        return hold_mode(values == 0.0, trace.browned_out, is_lost)
    if patterns.DS_STATUS_WORD.fullmatch(signal.key):
        return hold_mode(values > 0.0, trace.browned_out, is_lost)
    return (values > 0.0) & ~find_long_losses(is_lost)


def _find_missed_loads(enabled: BoolArray, trace: Trace) -> NDArray[np.intp]:
    """Return the indices at which a heavy load begins while the robot is supposedly disabled."""
    has_current = not np.isnan(trace.current).all()
    # Voltage alone cannot tell a load from a loose wire, so then only a signal that is never set is checked.
    is_loaded = ~enabled & (trace.current > HEAVY_LOAD_CURRENT if has_current else not enabled.any())
    indices = np.flatnonzero(is_loaded)
    sag = trace.voltage[(indices - LOAD_MARGIN_SAMPLES).clip(0)] - trace.voltage[indices]
    indices = indices[sag > MIN_LOAD_SAG]
    is_onset = np.diff(indices, prepend=-MIN_LOAD_SPACING) >= MIN_LOAD_SPACING
    onset_indices: NDArray[np.intp] = indices[is_onset]
    return onset_indices


def find_autonomous(recording: Recording, trace: Trace) -> BoolArray | None:
    """Return where the robot was enabled in autonomous, or None if no signal gives the mode."""
    signals = [signal for signal in recording.signals if not patterns.ROBOT_MODE.fullmatch(signal.key)]
    for text in recording.texts:
        words = [value.lower() for value in text.values]
        if patterns.ROBOT_MODE.fullmatch(text.key) and not MODE_WORDS.isdisjoint(words):
            values = np.array([word in AUTONOMOUS_WORDS for word in words], np.float64)
            signals.append(Signal(text.name, text.times, values, text.key))
    signal = find_signal(signals, patterns.AUTONOMOUS)
    if not signal or (patterns.FMS_CONTROL_DATA.fullmatch(signal.key) and len(signal.times) == 1):
        return None
    autonomous = _decode_bits(signal, AUTONOMOUS_BITS).resample_hold(trace.time) == 1.0
    if trace.is_driver_station_log or "dslog/" in signal.key:
        autonomous = hold_mode(autonomous, trace.browned_out, np.isnan(trace.voltage))
    is_enabled_in_autonomous: BoolArray = autonomous & trace.enabled
    return is_enabled_in_autonomous


def find_brownout_flag(signals: list[Signal], grid: FloatArray) -> BoolArray | None:
    """Return the robot controller's flag on `grid`, or None if it was not logged."""
    groups = rank_signals(signals, patterns.BROWNED_OUT)
    groups = [[_decode_bits(signal, BROWNOUT_BITS) for signal in group] for group in groups]
    if not (groups := validate_groups(groups, validate_flag)):
        return None
    signal = groups[0][0]
    if not signal.values.any():
        return np.zeros(len(grid), bool)
    flags = signal.resample_hold(grid) > 0.0
    # A flag can rise and fall between two samples. Keep such a pulse if no sample near it is set.
    indices = np.searchsorted(grid, signal.times[signal.values > 0.0] - TIME_TOLERANCE).clip(0, len(grid) - 1)
    cumulative_counts = np.append(0, np.cumsum(flags))
    counts_after = cumulative_counts[(indices + MAX_DROPOUT_SAMPLES).clip(0, len(grid))]
    counts_before = cumulative_counts[(indices - MAX_DROPOUT_SAMPLES).clip(0)]
    flags[indices[counts_after == counts_before]] = True
    return flags


def _decode_bits(signal: Signal, bit_fields: BitFields) -> Signal:
    """Return `signal` as 0 and 1 if it is one of the packed words in `bit_fields`, or else unchanged."""
    for pattern, (mask, expected_bits) in bit_fields.items():
        if pattern.fullmatch(signal.key):
            words = np.nan_to_num(signal.values % 256.0).astype(np.uint8)
            return replace(signal, values=(words & mask == expected_bits).astype(np.float64))
    return signal
