"""Search for each robot's fixed limits: the least loss with at most one fault in twelve matches."""

from collections.abc import Sequence
from functools import cache, partial
from math import inf

from .match import compute_score, simulate_match
from .methods import FixedLimits, Oracle
from .robots import RobotSpec
from .scenario import Scenario

TUNING_SEEDS = range(1000, 1024)  # the reported matches count from 100
MATCHES_PER_FAULT = 12
MIN_LIMIT = 4  # A
STEP_RATIOS = (1.5, 1.2)  # between neighbouring limits of a mechanism: a coarse search, then a fine one

# Amps per motor in the order of `RobotSpec.loads`, from `python -m benchmarks.prevention --tune`.
FIXED_LIMITS = {
    "ctre-open": (17, 40, 27, 14),
    "ctre-closed": (16, 33, 12, 22),
    "rev-open": (27, 45, 32, 30),
    "rev-closed": (22, 40, 20, 40),
}


def tune_fixed_limits(robot: RobotSpec, scenarios: Sequence[Scenario]) -> tuple[int, ...]:
    """Run a coordinate descent on the mechanisms' limits. Each trial gives the drive all that it can take."""
    scenarios = sorted(scenarios, key=lambda scenario: -scenario.battery.series_resistance)
    oracle_results = [simulate_match(robot, scenario, Oracle) for scenario in scenarios]
    max_drive_limit, *max_limits = [int(min(spec.supply_limit, spec.stator_limit)) for spec in robot.loads]

    @cache
    def compute_loss(limits: tuple[int, ...]) -> float:
        """Return inf as soon as `limits` have too many faults. The weakest batteries come first."""
        results, fault_count = [], 0
        for scenario in scenarios:
            results.append(result := simulate_match(robot, scenario, partial(FixedLimits, limits=limits)))
            fault_count += result.brownout_count + result.has_tripped + result.drop_count
            if fault_count > len(scenarios) // MATCHES_PER_FAULT:
                return inf
        return compute_score(results, oracle_results).loss

    def maximize_drive_limit(drive_limit: int, mechanism_limits: Sequence[int]) -> tuple[int, ...]:
        """Search from `drive_limit`, downward where possible, because a failed trial stops early."""
        while drive_limit < max_drive_limit and compute_loss((drive_limit, *mechanism_limits)) < inf:
            drive_limit = min(drive_limit + 4, max_drive_limit)
        while drive_limit > MIN_LIMIT and compute_loss((drive_limit, *mechanism_limits)) == inf:
            drive_limit -= 1
        return (drive_limit, *mechanism_limits)

    initial_fraction = 0.3 if robot.has_supply_limits else 0.5
    best = maximize_drive_limit(max_drive_limit // 2, [round(initial_fraction * top) for top in max_limits])
    for ratio in STEP_RATIOS:
        previous_best = None
        while best != previous_best:
            previous_best = best
            for index, max_limit in enumerate(max_limits):
                for factor in (ratio, 1.0 / ratio):
                    drive_limit, *limits = best
                    limits[index] = min(max(round(limits[index] * factor), MIN_LIMIT), max_limit)
                    best = min(best, maximize_drive_limit(drive_limit + 3, limits), key=compute_loss)
    return best
