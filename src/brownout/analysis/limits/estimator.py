"""Find the limits that meet a goal, and estimate what any set of limits would have done."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from ..mechanisms.branch_breaker import DEFAULT_BREAKER_RATING
from ..mechanisms.samples import MatchSamples
from .advice import LimitLevel, MechanismLimit
from .costs import compute_costs, profile_load
from .demand import build_demand
from .holding import HoldingLimits, compute_holding_limits
from .loads import Load
from .roles import Role
from .search import CANDIDATE_LIMITS, NO_LIMIT, Choice, Goal, LimitSearch

# The margin covers what a new match does differently. Within it a few episodes may remain, because the
# last of them are rare coincidences that cost far more than the rest. Chosen in simulation.
RECOMMENDED_GOAL = Goal(margin=0.15, remaining_fraction=0.025)
LIGHT_GOAL = Goal(margin=0.0, remaining_fraction=0.25)
STRICT_GOAL = Goal(margin=0.5, remaining_fraction=0.0)
# Under a stator limit, the supply current reaches the same value only for an instant of each acceleration.
STATOR_GOAL = Goal(margin=0.15, remaining_fraction=0.05)
MIN_SUPPLY_LIMITS = {  # A
    Role.DRIVE: 15.0,  # four motors then give about 500 W
    Role.STEER: 20.0,  # a module that steers late drives the robot the wrong way
}
MIN_STATOR_LIMIT = 25.0  # A: torque goes with stator current, and with less a drivetrain can barely turn
MIN_EXERCISED_CURRENT = 10.0  # A: a motor that stayed below this did no real work in the logs


class LimitEstimator:
    """Replays one robot's logs under any choice of limits."""

    def __init__(self, matches: Sequence[MatchSamples], loads: Sequence[Load]) -> None:
        self.loads = loads
        demands = [build_demand(match, loads) for match in matches]
        motor_counts = [load.motor_count for load in loads]
        currents = np.concatenate([demand.currents for demand in demands], axis=1)
        self.profiles = [profile_load(row / count) for row, count in zip(currents, motor_counts, strict=True)]
        self.brownout_count = sum(len(match.brownout_blocks) for match in matches)
        self.explained_count = sum(demand.explained_count for demand in demands)
        self.unlimited = np.full(len(loads), NO_LIMIT)
        self._costs = compute_costs(loads, self.profiles)
        # With no brownout to avoid, no limit is lowered.
        self._holding_limits = (
            compute_holding_limits(matches, loads)
            if self.explained_count
            else [HoldingLimits(0.0, 0.0)] * len(loads)
        )
        self._search = (
            LimitSearch(demands, motor_counts, STRICT_GOAL.margin) if self.explained_count else None
        )

    def find_supply_limits(
        self, goal: Goal, highest: Choice | None = None, lowest: Choice | None = None
    ) -> Choice:
        """`highest` and `lowest` bound each load's limit, so that the levels of a trade-off are in order."""
        if self._search is None:
            return self.unlimited
        if lowest is None:
            roles = (Role.DRIVE if load.is_drivetrain else load.role for load in self.loads)
            min_limits = [MIN_SUPPLY_LIMITS.get(role, 0.0) for role in roles]
            lowest = self._get_lowest(min_limits, [limits.supply for limits in self._holding_limits])
        return self._search.find_limits(
            self._costs, goal, self.unlimited if highest is None else highest, lowest
        )

    def find_stator_limits(self) -> Choice:
        """Supply current never exceeds stator current, so a stator limit is replayed as a supply limit."""
        min_limits = [np.inf if load.role is Role.LOAD_BEARING else MIN_STATOR_LIMIT for load in self.loads]
        lowest = self._get_lowest(min_limits, [limits.stator for limits in self._holding_limits])
        return self.find_supply_limits(STATOR_GOAL, lowest=lowest)

    def _get_lowest(self, min_limits: list[float], holding_limits: list[float]) -> Choice:
        """Return the lowest candidates that are at least both limits, and that keep each load running."""
        bounds = np.max(
            [min_limits, holding_limits, [profile.min_limit for profile in self.profiles]], axis=0
        )
        lowest: Choice = np.maximum(
            np.count_nonzero(bounds[:, None] <= CANDIDATE_LIMITS, axis=1) - 1, NO_LIMIT
        )
        return lowest

    def estimate_brownouts(self, choice: Choice) -> int:
        """Scale the logged count by the replay's reduction, since the replay finds more than were flagged."""
        if self._search is None:
            return self.brownout_count
        fraction = self._search.count_episodes(choice) / max(self._search.count_episodes(self.unlimited), 1)
        return self.brownout_count - round(self.explained_count * max(1.0 - fraction, 0.0))

    def build_level(self, name: str, choice: Choice) -> LimitLevel:
        rows = list(zip(self.loads, self.profiles, choice, strict=True))
        charge = sum(load.motor_count * profile.charge for load, profile, _ in rows)
        excess = sum(load.motor_count * profile.excess_charge[index] for load, profile, index in rows)
        limits = {load.name: get_limit(index) for load, _, index in rows}
        return LimitLevel(name, limits, self.estimate_brownouts(choice), float(excess) / max(charge, 1e-9))

    def build_limits(self, supply_choice: Choice, stator_choice: Choice) -> list[MechanismLimit]:
        return [
            MechanismLimit(
                name=load.name,
                channels=load.channels,
                motor_count=load.motor_count,
                priority=load.priority,
                supply_limit=get_limit(supply_index) or get_unreached_limit(load),
                peak_current=load.peak_current,
                limited_fraction=float(profile.limited_fraction[supply_index]),
                smart_current_limit=get_limit(stator_index),
                may_hold_load=load.role is Role.LOAD_BEARING or holding_limits.stator > MIN_STATOR_LIMIT,
            )
            for load, profile, holding_limits, supply_index, stator_index in zip(
                self.loads, self.profiles, self._holding_limits, supply_choice, stator_choice, strict=True
            )
        ]


def get_limit(candidate_index: int) -> int | None:
    return None if candidate_index == NO_LIMIT else int(CANDIDATE_LIMITS[candidate_index])


def get_unreached_limit(load: Load) -> int:
    return ceil(load.peak_current) if load.peak_current >= MIN_EXERCISED_CURRENT else DEFAULT_BREAKER_RATING
