"""Constants, array types and conversions that every package shares."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

# Importing numpy.typing for its NDArray would add a millisecond to a robot's start.
FloatArray = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
BoolArray = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]

SAMPLE_PERIOD = 0.02  # s: the default robot loop, and the step of every resampled log
NEVER = -1e9  # s: the timestamp of an event that has not occurred


def to_float(value: Any) -> float:
    """Return `value` as a float, or NaN if it cannot be converted."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return float("nan")


def as_memoryview(array: FloatArray) -> memoryview[float]:
    """Return a view of `array` whose elements Python reads and writes three times as fast."""
    return cast("memoryview[float]", array.data)
