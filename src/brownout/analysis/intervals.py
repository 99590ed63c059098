"""Index ranges of a trace: runs of a mask, time windows and power cycles."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, BoolArray

if TYPE_CHECKING:
    from .replay import Replay

DISPLAY_PADDING = 3.0  # s shown on either side of the enabled time
ENABLED_LOOKBACK = 0.1  # s before a data gap in which an enabled sample counts
MIN_POWER_CYCLE_GAP = 20.0  # s with no data: swapping a battery and booting a roboRIO takes longer


def to_sample_count(duration: float) -> int:
    return round(duration / SAMPLE_PERIOD)


def find_intervals(mask: BoolArray) -> list[tuple[int, int]]:
    """Return the half-open range (start, end) of each run of True in `mask`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def dilate_mask(mask: BoolArray, radius: float) -> BoolArray:
    """Return `mask` with each run of True extended by `radius` seconds at both ends."""
    count = to_sample_count(radius)
    cumulative = np.cumsum(np.pad(mask, (count + 1, count)))
    dilated: BoolArray = cumulative[2 * count + 1 :] > cumulative[: len(mask)]
    return dilated


def get_window(index: int, before: float, after: float) -> slice:
    """Return the slice from `before` seconds before `index` to `after` seconds after it, inclusive."""
    return slice(max(index - to_sample_count(before), 0), index + to_sample_count(after) + 1)


def get_display_range(trace: Trace) -> slice:
    """Return the enabled time padded by DISPLAY_PADDING, or the whole trace if it is never enabled."""
    enabled_indices = np.flatnonzero(trace.enabled)
    if not len(enabled_indices):
        return slice(0, len(trace.time))
    padding = to_sample_count(DISPLAY_PADDING)
    return slice(max(int(enabled_indices[0]) - padding, 0), int(enabled_indices[-1]) + padding + 1)


def was_enabled_before(trace: Trace, index: int) -> bool:
    """Return whether the robot was enabled within ENABLED_LOOKBACK before `index`."""
    return bool(index and trace.enabled[get_window(index - 1, ENABLED_LOOKBACK, 0.0)].any())


def split_power_cycles(trace: Trace) -> list[Trace]:
    """Split `trace` at each power-off between two enabled periods, where the battery may have changed."""
    boundaries = [0]
    for start, end in find_intervals(np.isnan(trace.voltage)):
        if end - start < to_sample_count(MIN_POWER_CYCLE_GAP) or was_enabled_before(trace, start):
            continue  # a gap that begins while enabled is a fault, and is diagnosed with the data before it
        if trace.enabled[boundaries[-1] : start].any() and trace.enabled[end:].any():
            boundaries.append(end)
    parts = [
        trace.slice_samples(slice(start, end)) for start, end in pairwise([*boundaries, len(trace.time)])
    ]
    time_ranges = pairwise([-np.inf, *trace.time[boundaries[1:]], np.inf])
    for part, (start_time, end_time) in zip(parts, time_ranges, strict=True):
        part.load_tests = [test for test in trace.load_tests if start_time <= test.time < end_time]
    return parts


def build_brownout_mask(replay: "Replay") -> BoolArray:
    mask = np.zeros_like(replay.warning)
    for episode in replay.episodes:
        mask[episode.start : episode.end] = True
    return mask
