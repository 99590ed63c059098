"""Replay the demand under every candidate limit, and search for the cheapest set that avoids brownouts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...battery.constants import EPISODE_GAP
from ...numeric import FloatArray
from ..mechanisms.samples import BLOCK_DURATION
from .demand import Float32Array, MatchDemand

Choice = NDArray[np.intp]  # an index into CANDIDATE_LIMITS for each load

NO_LIMIT = 0  # the index of the candidate that no motor reaches
# A for each motor, about 10% apart. The last still allows a Kraken about 50 A of stator current at stall.
CANDIDATE_LIMITS = np.array(
    [1e4, 80, 70, 60, 55, 50, 45, 40, 36, 33, 30, 28, 26, 24, 22, 20, 18, 17, 16, 15, 14, 13, 12, 11, 10],
    np.float32,
)
EPISODE_GAP_BLOCKS = round(EPISODE_GAP / BLOCK_DURATION)
MAX_RANKING_BLOCK_COUNT = 300  # overloaded blocks by which changes are ranked: more are thinned out
EXCHANGE_STEPS = (len(CANDIDATE_LIMITS), 3, 1)  # candidates by which a limit is raised on trial


class Goal(NamedTuple):
    margin: float  # V above the brownout voltage. A block below that counts toward an episode
    remaining_fraction: float  # of the episodes with no limits, that may remain


def cap_demand(currents: Float32Array, motor_count: int) -> Float32Array:
    """Return one load's draw under each of CANDIDATE_LIMITS, one row for each.

    A capped load stays at its limit until it has caught up with the work that it did in the log. Near
    stall, torque goes with the square root of the supply current, so the backlog is kept in those units.
    """
    limits = motor_count * CANDIDATE_LIMITS[:, None]
    capped = np.repeat(currents[None], len(limits), axis=0)
    first = int(np.count_nonzero(limits >= currents.max()))  # higher limits change nothing
    surplus = np.cumsum(np.sqrt(currents) - np.sqrt(limits[first:]), axis=1)
    has_backlog = surplus > np.minimum.accumulate(np.minimum(surplus, 0.0), axis=1)
    np.copyto(capped[first:], limits[first:], where=has_backlog)
    return capped


class LimitSearch:
    """The logs' blocks in which some choice of limits could come within `max_margin` volts of a brownout."""

    def __init__(
        self, demands: Sequence[MatchDemand], motor_counts: Sequence[int], max_margin: float
    ) -> None:
        currents, capacities, conductances, blocks = [], [], [], []
        offset = 0
        for demand in demands:
            capped = list(map(cap_demand, demand.currents, motor_counts))
            worst_total = np.sum([each.max(axis=0) for each in capped], axis=0)
            indices = np.flatnonzero(worst_total > demand.capacity - max_margin / demand.resistance)
            currents.append(np.array([each[:, indices] for each in capped]))
            capacities.append(demand.capacity[indices])
            conductances.append(np.full(len(indices), 1.0 / demand.resistance, np.float32))
            blocks.append(indices + offset)
            offset += len(demand.capacity) + EPISODE_GAP_BLOCKS
        self._currents = np.concatenate(currents, axis=2)  # A, by load, candidate and block
        self._capacity = np.concatenate(capacities)
        self._conductance = np.concatenate(conductances)
        self._blocks = np.concatenate(blocks)
        self._loads = np.arange(len(motor_counts))

    def count_episodes(self, choice: Choice, margin: float = 0.0) -> int:
        return self._count_overloads(self._compute_overload(choice, margin))

    def find_limits(self, costs: FloatArray, goal: Goal, highest: Choice, lowest: Choice) -> Choice:
        """Return a cheap choice between the limits `highest` and `lowest` that meets `goal`.

        `costs` has one row for each load and one column for each candidate. The episodes that remain even
        at `lowest` do not count against the goal.
        """
        min_count = self.count_episodes(lowest, goal.margin)
        avoidable_count = self.count_episodes(np.full_like(lowest, NO_LIMIT), goal.margin) - min_count
        max_count = min_count + int(goal.remaining_fraction * max(avoidable_count, 0))
        descent = self._lower_limits(highest, costs, lowest, goal.margin, max_count)
        choice = lowest if descent is None else descent
        # That descent is greedy, so try raising each limit and lowering the others to make up for it.
        for step in EXCHANGE_STEPS:
            for load in np.flatnonzero(choice > highest):
                start, bounds = choice.copy(), lowest.copy()
                start[load] = bounds[load] = max(choice[load] - step, highest[load])
                cost = costs[self._loads, choice].sum()
                trial = self._lower_limits(start, costs, bounds, goal.margin, max_count, cost)
                choice = choice if trial is None else trial
        return np.where(costs[self._loads, choice] > 0.0, choice, NO_LIMIT)

    def _compute_overload(self, choice: Choice, margin: float) -> Float32Array:
        """Return the amps by which each block exceeds the capacity at `margin` volts above the threshold."""
        total_current: Float32Array = self._currents[self._loads, choice].sum(axis=0)
        return total_current - self._capacity + np.float32(margin) * self._conductance

    def _count_overloads(self, overload: Float32Array) -> int:
        blocks = self._blocks[overload > 0.0]
        return int(np.count_nonzero(blocks[1:] - blocks[:-1] > EPISODE_GAP_BLOCKS)) + bool(len(blocks))

    def _lower_limits(
        self,
        start: Choice,
        costs: FloatArray,
        lowest: Choice,
        margin: float,
        max_count: int,
        max_cost: float = np.inf,
    ) -> Choice | None:
        """Make the change that removes the most overload for its cost, until `max_count` episodes remain.

        Return None on reaching `lowest` or `max_cost` first.
        """
        choice, candidates = start.copy(), np.arange(len(CANDIDATE_LIMITS))
        overload = self._compute_overload(choice, margin)
        while costs[self._loads, choice].sum() < max_cost:
            if self._count_overloads(overload) <= max_count:
                return choice
            added_costs = costs - costs[self._loads, choice][:, None]
            allowed_mask = (added_costs > 0.0) & (candidates <= lowest[:, None])
            if not allowed_mask.any():
                break
            blocks = np.flatnonzero(overload > 0.0)
            blocks = blocks[:: len(blocks) // MAX_RANKING_BLOCK_COUNT + 1]
            currents = self._currents[:, :, blocks]
            gains = np.minimum(currents[self._loads, choice][:, None] - currents, overload[blocks]).sum(
                axis=2
            )
            ratios = np.divide(gains, added_costs, out=np.full(costs.shape, -np.inf), where=allowed_mask)
            load, candidate = divmod(int(ratios.argmax()), len(candidates))
            overload += self._currents[load, candidate] - self._currents[load, choice[load]]
            choice[load] = candidate
        return None
