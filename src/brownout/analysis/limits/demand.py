"""Estimate from one log what each load tried to draw, and the current that the battery had for them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...numeric import FloatArray
from ..mechanisms.samples import BLOCK_DURATION, MatchSamples
from .loads import Load

Float32Array = NDArray[np.float32]

TREND_RADIUS = round(7.5 / BLOCK_DURATION)  # blocks: long beside an acceleration, short beside a discharge
DIP_PERCENTILE = 4.0  # of the voltage about its trend: about the time that a swerve spends on steering
PEAK_LOOKBACK = 2  # blocks before a brownout that may hold the last reading of its cause
BROWNOUT_OVERLOAD = 1.1  # times the capacity: the least demand that is assumed at a logged brownout
MAX_MISSED_PEAK_RATIO = 2.5  # a short peak may be this many times a panel's reading of it


class MatchDemand(NamedTuple):
    currents: Float32Array  # A, summed over motors, with one row for each load and one column for each block
    capacity: Float32Array  # A that the loads could draw together without a brownout, for each block
    resistance: float  # ohm
    explained_count: int  # logged brownouts at a load that is heavy enough to have caused them


def sum_load_currents(match: MatchSamples, loads: Sequence[Load]) -> Float32Array:
    """Return the logged amps, summed over motors, with one row for each load."""
    membership = np.array([[branch.channel in load.channels for branch in match.branches] for load in loads])
    return membership.astype(np.float32) @ match.branch_currents.astype(np.float32)


def build_demand(match: MatchSamples, loads: Sequence[Load]) -> MatchDemand:
    currents = sum_load_currents(match, loads)
    capacity = estimate_capacity(match, currents.sum(axis=0))
    max_currents = np.array([load.motor_count * load.peak_current for load in loads])
    explained_count = sum(
        restore_peak(currents, index, capacity[index], max_currents) for index in match.brownout_blocks
    )
    return MatchDemand(currents, capacity, match.resistance, explained_count)


def estimate_capacity(match: MatchSamples, total_current: Float32Array) -> Float32Array:
    """Return the `total_current` that would bring the voltage to the threshold.

    The loads that get no limit are found from the voltage, because they may not be logged. Limits change
    the timing of every move, so a dip from those loads is assumed to be possible at any time.
    """
    unloaded_voltage = np.pad(match.voltage + match.resistance * total_current, TREND_RADIUS, "symmetric")
    width = 2 * TREND_RADIUS + 1
    trend = np.convolve(unloaded_voltage, np.full(width, 1.0 / width), "valid")
    # A step in current is seen up to one panel frame early or late, which must not count as a dip.
    padded_current = np.pad(total_current, 1, "edge")
    nearby_current = np.maximum(np.maximum(padded_current[:-2], padded_current[2:]), total_current)
    dip = min(np.percentile(match.voltage + match.resistance * nearby_current - trend, DIP_PERCENTILE), 0.0)
    capacity: Float32Array = ((trend + dip - match.brownout_voltage) / match.resistance).astype(np.float32)
    return capacity


def restore_peak(currents: Float32Array, index: int, capacity: float, max_currents: FloatArray) -> bool:
    """Raise column `index` of `currents` to a demand that causes a brownout. Return False if implausible.

    A panel misses short peaks, and a brownout cuts off the load that caused it. No load is raised above its
    entry in `max_currents`, which may be a limit that it already has.
    """
    peaks = currents[:, max(index - PEAK_LOOKBACK, 0) : index + 2].max(axis=1)
    ratio = BROWNOUT_OVERLOAD * capacity / max(peaks.sum(), 1e-9)
    if not 0.0 < ratio <= MAX_MISSED_PEAK_RATIO:
        return False
    currents[:, index] = np.minimum(peaks * max(ratio, 1.0), max_currents)
    return True
