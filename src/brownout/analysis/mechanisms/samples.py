"""A compact copy of a match's enabled time, from which channels are grouped and limits are estimated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...battery.constants import MIN_LOAD_CURRENT
from ...battery.status import DEAD_CURRENT, NOT_LEARNED
from ...logs import Trace
from ...numeric import SAMPLE_PERIOD
from ..replay import Replay
from .selection import Mechanism

BLOCK_SIZE = 5  # samples: a panel refreshes every 60 to 80 ms, so a shorter block adds no information
BLOCK_DURATION = BLOCK_SIZE * SAMPLE_PERIOD  # s


class BranchInfo(NamedTuple):
    channel: int | str
    mechanism: str
    is_named: bool
    priority: int | None
    motor_count: int | None
    peak_current: float  # A, summed over its motors


@dataclass(eq=False)
class MatchSamples:
    """Each array has one value for each block of BLOCK_SIZE enabled samples."""

    branches: list[BranchInfo]
    branch_currents: NDArray[np.float16]  # A: block means with the delay removed, one row for each branch
    voltage: NDArray[np.float32]  # V: block means
    brownout_blocks: list[int]  # the index of the block in which each brownout began
    brownout_voltage: float  # V
    resistance: float  # ohm: the predictor's median under load. NaN if it did not learn one
    is_grouped: bool = False  # its unnamed mechanisms are already the groups of a whole season


def extract_samples(
    trace: Trace,
    mechanisms: list[Mechanism],
    delay: int,
    brownout_starts: list[int],
    brownout_voltage: float,
    resistance: float,
) -> MatchSamples | None:
    """Return None if less than a block is enabled and has readings. `delay` is the currents', in samples."""
    pairs = [(mechanism, branch) for mechanism in mechanisms for branch in mechanism.branches]
    currents = np.array([branch.current for _, branch in pairs], np.float32)
    mask = trace.enabled & np.isfinite(trace.voltage) & np.isfinite(currents).any(axis=0)
    indices = np.flatnonzero(mask)
    blocks = indices[: len(indices) // BLOCK_SIZE * BLOCK_SIZE].reshape(-1, BLOCK_SIZE).T
    if not blocks.size:
        return None
    np.fmax(currents, 0.0, out=currents)  # regeneration and missing readings count as 0
    peak_currents = (currents * mask).max(axis=1).tolist()
    block_currents = currents.take(blocks + delay, axis=1, mode="clip").mean(axis=1)
    starts = [
        start for start in brownout_starts if start <= blocks[-1, -1] + BLOCK_SIZE
    ]  # a panel can freeze
    return MatchSamples(
        branches=[
            BranchInfo(
                branch.channel,
                mechanism.name,
                mechanism.is_named,
                mechanism.priority,
                branch.motor_count,
                peak,
            )
            for (mechanism, branch), peak in zip(pairs, peak_currents, strict=True)
        ],
        branch_currents=block_currents.astype(np.float16),
        voltage=trace.voltage[blocks].mean(axis=0).astype(np.float32),
        brownout_blocks=np.maximum(np.searchsorted(blocks[0], starts, "right") - 1, 0).tolist(),
        brownout_voltage=brownout_voltage,
        resistance=resistance,
    )


def measure_resistance(trace: Trace, replay: Replay) -> float:
    """Return the predictor's median resistance under load, or NaN if it did not learn one."""
    mask = (
        trace.enabled
        & (trace.current >= MIN_LOAD_CURRENT)
        & (replay.status & (NOT_LEARNED | DEAD_CURRENT) == 0)
    )
    return float(np.median(replay.resistance[mask])) if mask.any() and not trace.slow_current else np.nan
