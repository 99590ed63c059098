"""Build the 20 ms grid of a .wpilog or a CSV, and find its corrupt timestamps and data gaps."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .signals import MIN_GAP_SAMPLE_COUNT, TIME_TOLERANCE, Recording, Signal
from .trace import MAX_UNIX_TIME
from .validation import MAX_LOG_DURATION, check_duration

MAX_LIVE_INTERVAL = 0.25  # s: the median time between changes in a live voltage is well under this
MAX_REGULAR_RATIO = 1.2  # of that median to the lower quartile, in a slow log whose every sample differs
DATA_TIMEOUT = 5.0  # s: an enabled robot none of whose readings change for this long is disconnected
MAX_GAP_DURATION = 120.0  # s of a data gap that are kept on the grid: enough for a robot to restart
MAX_OUTLIER_COUNT = 10  # timestamps: a robot that really came back after a gap logs 50 each second
MIN_RUN_LENGTH = (
    2 * MAX_OUTLIER_COUNT
)  # samples of voltage, before a few late timestamps can be called outliers


class TimeGrid:
    """`times` runs from the first voltage to the end of the log, without the middle of any very long gap."""

    def __init__(self, recording: Recording, voltage: Signal) -> None:
        """Also remove from `recording` and `voltage` the last records, if their timestamps are corrupt."""
        intervals = np.diff(voltage.times)
        median_interval = float(np.median(intervals)) if len(intervals) else np.inf
        if recording.is_periodic:
            _check_time_resolution(voltage, intervals)
        # A value that is logged on change skips loops, so the shorter intervals show the rate.
        interval = median_interval if recording.is_periodic else _compute_lower_quartile(intervals)
        self.sample_interval = max(round(interval, 3), SAMPLE_PERIOD) if len(intervals) else SAMPLE_PERIOD

        end_time = max(float(voltage.times[-1]), recording.end_time)
        if end_time > voltage.times[0] + MAX_LOG_DURATION:  # an outlier on another signal is ignored
            end_time = float(voltage.times[-1])
        self._gaps = np.empty((0, 2))  # the times of the records before and after each data gap
        is_regular = len(intervals) >= MIN_RUN_LENGTH and median_interval <= MAX_REGULAR_RATIO * interval
        is_live = median_interval <= MAX_LIVE_INTERVAL or is_regular
        if (is_live or recording.is_periodic) and max(
            intervals.max(initial=0), end_time - voltage.times[-1]
        ) > DATA_TIMEOUT:
            record_times = np.unique(np.concatenate([signal.times for signal in recording.signals]))
            if is_live and len(intervals) >= MIN_RUN_LENGTH:
                record_times = _drop_final_outliers(record_times, recording, voltage)
                end_time = min(end_time, float(record_times[-1]))
            timeout = max(DATA_TIMEOUT, MIN_GAP_SAMPLE_COUNT * median_interval)
            indices = np.flatnonzero(np.diff(record_times) > timeout)
            self._gaps = np.column_stack([record_times[indices], record_times[indices + 1]])
        self.times = self._build_times(float(voltage.times[0]), end_time)

    def _build_times(self, start_time: float, end_time: float) -> FloatArray:
        check_duration(start_time, end_time)
        if abs(start_time) > MAX_UNIX_TIME:  # so large that steps of 20 ms would be lost in rounding
            raise InputError(
                f"its times start at {start_time:.10g} s, which no clock reads: is their unit wrong?"
            )
        gaps = self._gaps.clip(start_time, end_time)
        omitted = gaps[gaps[:, 1] - gaps[:, 0] > MAX_GAP_DURATION] + np.array([1, -1]) * MAX_GAP_DURATION / 2
        bounds = np.concatenate([[start_time], omitted.ravel(), [end_time + SAMPLE_PERIOD]])
        steps = ((bounds - start_time + TIME_TOLERANCE) / SAMPLE_PERIOD).astype(np.int64).reshape(-1, 2)
        times: FloatArray = start_time + SAMPLE_PERIOD * np.concatenate([np.arange(*span) for span in steps])
        return times.round(6)

    def find_disconnected(self, enabled: BoolArray) -> BoolArray:
        """Return a mask of the data gaps that begin while `enabled`, as when a robot loses power."""
        is_disconnected = np.zeros(len(self.times), bool)
        for start, end in self.times.searchsorted(self._gaps - TIME_TOLERANCE):
            if start < end and enabled[start]:
                is_disconnected[start + 1 : end] = True
        return is_disconnected


def _compute_lower_quartile(values: FloatArray) -> float:
    return float(np.partition(values, len(values) // 4)[len(values) // 4]) if len(values) else np.inf


def _check_time_resolution(voltage: Signal, intervals: FloatArray) -> None:
    is_overwritten = (intervals == 0.0) & (np.abs(np.diff(voltage.values)) > 0.0)
    if np.count_nonzero(is_overwritten) > len(voltage.times) / 3:
        raise InputError(
            "many rows share one time: the times were rounded, as a spreadsheet does when it saves. "
            "Use the original file"
        )


def _drop_final_outliers(record_times: FloatArray, recording: Recording, voltage: Signal) -> FloatArray:
    """Remove the last few records if they follow a very long gap. Return the remaining `record_times`."""
    final_times = record_times[-MAX_OUTLIER_COUNT - 1 :]
    gap_indices = np.flatnonzero(np.diff(final_times) > MAX_GAP_DURATION)
    if not len(gap_indices):
        return record_times
    end_time = final_times[gap_indices[0]]
    signals = [replace(signal) for signal in recording.signals if signal.times[0] <= end_time]
    for signal in (voltage, *signals):
        sample_count = signal.times.searchsorted(end_time, "right")
        signal.times, signal.values = signal.times[:sample_count], signal.values[:sample_count]
    recording.signals, recording.end_time = signals, float(end_time)
    recording.notices.append(
        f"Records with corrupt timestamps were dropped: they reach {record_times[-1]:.10g} s, "
        f"and the rest of the log ends at {end_time:.10g} s."
    )
    return record_times[: record_times.searchsorted(end_time, "right")]
