"""Find from the logged currents, whatever a mechanism's name, the lowest limits at which it holds a load."""

from collections.abc import Sequence
from itertools import compress
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...numeric import BoolArray
from ..mechanisms.samples import BLOCK_DURATION, MatchSamples
from .demand import sum_load_currents
from .loads import Load

MIN_HOLD_DURATION = 1.0  # s: longer than most accelerations. Any current that lasts so long may be a hold
STEADY_HOLD_DURATION = 2.0  # s: longer than a flywheel stays at its limit
DRIVETRAIN_HOLD_DURATION = 5.0  # s: a push gives a steady current too, but is shorter
MIN_DRIVETRAIN_MOTOR_COUNT = 4
MIN_DRIVETRAIN_CORRELATION = 0.4  # between the currents of its parts: below the 0.65 that groups channels
SMOOTHING_BLOCKS = 3  # a position loop's current oscillates about the holding current
MAX_STEADY_RATIO = 1.25  # of the highest current in a window to the lowest
CURRENT_RESOLUTION = 1.0  # A: about that of a panel's channel
HOLDING_MARGIN = 1.25  # times the holding current: for a heavier game piece, and to decelerate the load
# At stall, stator current is sqrt(supply current * bus voltage / resistance), and at speed it is less.
# With these two values, that is an upper bound for any motor that a Spark drives.
MAX_BUS_VOLTAGE = 12.5  # V
MIN_MOTOR_RESISTANCE = 12.0 / 211.0  # ohm: a NEO Vortex's, from its stall current
MAX_HOLDING_SUPPLY_CURRENT = 20.0  # A: 240 W of heat in a stalled motor, so more is a roller or a jam


class HoldingLimits(NamedTuple):
    """The lowest limits to advise, in amps for each motor."""

    supply: float
    stator: float


class CurrentWindows(NamedTuple):
    """Each array has one value for each window of one motor's supply current."""

    currents: NDArray[np.floating]  # A: the lowest in the window
    is_steady: BoolArray


def compute_holding_limits(matches: Sequence[MatchSamples], loads: Sequence[Load]) -> list[HoldingLimits]:
    """`loads` are in descending order of charge."""
    drivetrain_loads = find_drivetrain_loads(matches, loads)
    limits = []
    for load in loads:
        supply_current = 0.0
        if load in drivetrain_loads:
            windows = measure_windows(matches, load, DRIVETRAIN_HOLD_DURATION)
            max_current = windows.currents[windows.is_steady].max(initial=0.0)
        else:
            max_current = measure_windows(matches, load, MIN_HOLD_DURATION).currents.max(initial=0.0)
            windows = measure_windows(matches, load, STEADY_HOLD_DURATION)
            is_hold = windows.is_steady & (windows.currents <= MAX_HOLDING_SUPPLY_CURRENT)
            supply_current = windows.currents[is_hold].max(initial=0.0)
        stator_current = sqrt(max_current * MAX_BUS_VOLTAGE / MIN_MOTOR_RESISTANCE)
        limits.append(HoldingLimits(HOLDING_MARGIN * supply_current, HOLDING_MARGIN * stator_current))
    return limits


def find_drivetrain_loads(matches: Sequence[MatchSamples], loads: Sequence[Load]) -> list[Load]:
    """Return the loads that are a drivetrain by their currents too: the largest, and those that follow it."""
    if not loads[0].is_drivetrain:
        return []
    candidates = [load for load in loads if load.is_drivetrain]
    currents = np.hstack([sum_load_currents(match, candidates) for match in matches], dtype=float)
    currents -= currents.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(currents, axis=1)
    is_correlated = currents @ currents[0] >= MIN_DRIVETRAIN_CORRELATION * norms * norms[0]
    parts = list(compress(candidates, is_correlated))
    return parts if sum(load.motor_count for load in parts) >= MIN_DRIVETRAIN_MOTOR_COUNT else []


def measure_windows(matches: Sequence[MatchSamples], load: Load, duration: float) -> CurrentWindows:
    """Return every window of `duration` seconds, for each channel of `load`: only one may hold the load."""
    width = round(duration / BLOCK_DURATION)
    rows = [  # each ends with 0 A, so that no hold spans two logs
        np.append(currents, np.float32(0.0)) / (branch.motor_count or 1)
        for match in matches
        for branch, currents in zip(match.branches, match.branch_currents, strict=True)
        if branch.channel in load.channels
    ]
    currents = np.concatenate([*rows, np.zeros(width, np.float32)])
    lows = highs = np.convolve(currents, np.full(SMOOTHING_BLOCKS, 1 / SMOOTHING_BLOCKS, np.float32), "valid")
    for _ in range(width - SMOOTHING_BLOCKS):  # each pass widens the windows by one block
        lows, highs = np.minimum(lows[1:], lows[:-1]), np.maximum(highs[1:], highs[:-1])
    return CurrentWindows(lows, highs <= MAX_STEADY_RATIO * lows + CURRENT_RESOLUTION)
