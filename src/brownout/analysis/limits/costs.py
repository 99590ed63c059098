"""What each candidate limit costs a mechanism, and how low a limit it can be given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric import FloatArray
from ..mechanisms.samples import BLOCK_DURATION
from .demand import Float32Array
from .loads import Load
from .search import CANDIDATE_LIMITS

MIN_RUNNING_CURRENT = 2.0  # A for each motor: less is an idle controller, or an arm that only holds still
# Running current at the 30th percentile over that at the 99th: an arm can spend nine tenths of its time at a
# constant holding current. In simulation it is about 0.7 for rollers, and under 0.4 for other mechanisms.
MIN_STEADY_RATIO = 0.4
# The weights of a second's delay, chosen in simulation (docs/benchmarks/limits.md).
STEADY_WEIGHT = 0.05  # a capped roller turns more slowly, but has no target that the robot waits for
DRIVE_WEIGHT = 0.3  # a capped drivetrain is still moving, at a torque that falls only with the square root
TOP_PRIORITY_WEIGHT = 2.0  # the highest priority's delay counts this many times the lowest's
MIN_RUNNING_FRACTION = 0.5  # of a mechanism's median running current: a lower limit could stall it


class LoadProfile(NamedTuple):
    """Each array has one value for each of CANDIDATE_LIMITS."""

    charge: float  # A s for each motor
    excess_charge: FloatArray  # A s for each motor that was drawn above the limit
    limited_fraction: FloatArray  # of the running time, that was above the limit
    is_steady: bool
    min_limit: float  # A for each motor


def profile_load(currents: Float32Array) -> LoadProfile:
    """`currents` has one motor's amps in each block."""
    running = np.sort(currents[currents > MIN_RUNNING_CURRENT]).astype(float)
    counts = len(running) - np.searchsorted(running, CANDIDATE_LIMITS, "right")
    sums = np.append(0.0, np.cumsum(running[::-1]))[counts]
    low, median, high = np.percentile(running, [30, 50, 99]) if len(running) else np.zeros(3)
    return LoadProfile(
        charge=float(currents.sum()) * BLOCK_DURATION,
        excess_charge=(sums - counts * CANDIDATE_LIMITS) * BLOCK_DURATION,
        limited_fraction=counts / max(len(running), 1),
        is_steady=bool(low > MIN_STEADY_RATIO * high),
        min_limit=float(MIN_RUNNING_FRACTION * median),
    )


def compute_costs(loads: Sequence[Load], profiles: Sequence[LoadProfile]) -> FloatArray:
    """Return the weighted seconds that each load would need, at each limit, to draw the charge above it."""
    priorities = sorted({load.priority or 0 for load in loads})
    costs = []
    for load, profile in zip(loads, profiles, strict=True):
        weight = DRIVE_WEIGHT if load.is_drivetrain else STEADY_WEIGHT if profile.is_steady else 1.0
        rank = priorities.index(load.priority or 0) / max(len(priorities) - 1, 1)
        costs.append(weight * TOP_PRIORITY_WEIGHT**rank * profile.excess_charge / CANDIDATE_LIMITS)
    return np.array(costs)
