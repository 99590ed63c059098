"""The contents of a .wpilog or a CSV before selection: named signals, each with its own timestamps."""

from dataclasses import dataclass, field

import numpy as np

from ..numeric import SAMPLE_PERIOD, FloatArray
from .signal_names import build_signal_key

MAX_ARRAY_LENGTH = 32  # elements: the largest panel has 24 channels
TIME_TOLERANCE = 5e-7  # s: logs count whole microseconds
# A periodic signal has a data gap when it has no sample for both of these.
MIN_GAP_DURATION = 1.0  # s
MIN_GAP_SAMPLE_COUNT = 5  # median intervals


@dataclass(eq=False)
class Signal:
    name: str  # as logged
    times: FloatArray  # s, ascending
    values: FloatArray
    key: str = ""  # the normalized name that `signal_patterns` matches

    def __post_init__(self) -> None:
        self.key = self.key or build_signal_key(self.name)
        if (self.times[1:] < self.times[:-1]).any():  # DataLogManager writes up to 50 s out of order
            order = np.argsort(self.times, kind="stable")
            self.times, self.values = self.times[order], self.values[order]

    def resample_hold(self, grid: FloatArray, is_periodic: bool = False) -> FloatArray:
        """Return the latest value at each time in `grid` (a zero-order hold), and NaN before the first.

        A value that is logged on change holds indefinitely. With `is_periodic`, a data gap gives NaN.
        """
        times, values = self.times, self.values
        intervals = np.diff(times, append=grid[-1]) if is_periodic and len(times) > 2 else times[:0]
        if intervals.max(initial=0.0) > MIN_GAP_DURATION:
            median_interval = max(float(np.median(intervals[:-1])), SAMPLE_PERIOD)
            gaps = np.flatnonzero(intervals > max(MIN_GAP_DURATION, MIN_GAP_SAMPLE_COUNT * median_interval))
            times = np.insert(times, gaps + 1, times[gaps] + median_interval)
            values = np.insert(values, gaps + 1, np.nan)
        bounds = np.concatenate([[0], grid.searchsorted(times - TIME_TOLERANCE), [len(grid)]])
        return np.repeat(np.concatenate([[np.nan], values]), bounds[1:] - bounds[:-1])


@dataclass(eq=False)
class TextSignal:
    name: str  # as logged
    times: FloatArray  # s, ascending
    values: list[str]
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = build_signal_key(self.name)
        order = np.argsort(self.times, kind="stable")
        self.times, self.values = self.times[order], [self.values[index] for index in order.tolist()]


@dataclass
class Recording:
    signals: list[Signal] = field(default_factory=list)  # the numeric signals that passed the name filter
    texts: list[TextSignal] = field(default_factory=list)  # the text signals that passed it
    names: list[str] = field(default_factory=list)  # every name in the log, for error messages
    notices: list[str] = field(default_factory=list)
    end_time: float = -np.inf  # s: the timestamp of the last record of any signal
    is_truncated: bool = False  # the file ends inside a record, or the parser stopped at corrupt data
    is_periodic: bool = False  # values are written at intervals, as in a team's own CSV, and not on change

    def add_signal(self, name: str, times: FloatArray, values: FloatArray, key: str = "") -> None:
        """Add one signal, or one for each column of `values`."""
        if not len(times):
            return
        if values.ndim == 1 or values.shape[1] == 1:
            self.signals.append(Signal(name, times, values.reshape(-1), key))
            return
        key = key or build_signal_key(name)
        for index, column in enumerate(values.T):
            self.signals.append(Signal(f"{name}/{index}", times, column, f"{key}/{index}"))


def stack_padded(rows: list[FloatArray]) -> FloatArray:
    """Return `rows` as a matrix, padding the short ones with NaN."""
    width = min(max(map(len, rows), default=0), MAX_ARRAY_LENGTH)
    if all(len(row) == width for row in rows):
        return np.array(rows, np.float64).reshape(len(rows), width)
    matrix = np.full((len(rows), width), np.nan)
    for matrix_row, row in zip(matrix, rows, strict=True):
        matrix_row[: len(row)] = row[:width]
    return matrix
