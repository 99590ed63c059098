"""The example robot over many simulated matches: `python -m benchmarks.matches [--seeds N]`.

It fails if the robot ever browns out with its budget on or on a fresh battery, or if a weak battery
with no budget ever does not.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple, TypeVar

from brownout.simulation.battery import BATTERY_PRESETS
from sim.match import Match, play_match
from sim.program import capture_console

Result = TypeVar("Result")


class MatchConfig(NamedTuple):
    battery: str
    budget_enabled: bool
    seed: int  # even seeds have a PDP, and odd ones a PDH


class MatchMetrics(NamedTuple):
    brownout_count: int
    min_voltage: float  # V
    distance: float  # m
    shot_count: int


def play_matches(configs: Iterable[MatchConfig], measure_match: Callable[[Match], Result]) -> list[Result]:
    """Play each match in a new process, as WPILib requires, and call `measure_match` there."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return [pool.submit(_play_and_measure, config, measure_match).result() for config in configs]


def _play_and_measure(config: MatchConfig, measure_match: Callable[[Match], Result]) -> Result:
    panel_type = "pdh" if config.seed % 2 else "pdp"
    with tempfile.TemporaryDirectory() as directory, capture_console():
        log_path = Path(directory) / "match.wpilog"
        return measure_match(
            play_match(config.battery, panel_type, config.seed, config.budget_enabled, log_path)
        )


def compute_metrics(match: Match) -> MatchMetrics:
    world, simulation = match.world, match.world.simulation
    return MatchMetrics(
        simulation.brownout_count, simulation.min_voltage, world.chassis.distance, world.flywheel.shot_count
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.matches", description=__doc__)
    parser.add_argument("--seeds", type=int, default=4, choices=range(1, 1001), metavar="N")
    seeds = range(parser.parse_args().seeds)
    print("battery  budget  matches with a brownout  brownouts  lowest V  mean metres  mean shots")
    failures = []
    for battery, budget_enabled in product(BATTERY_PRESETS, (False, True)):
        results = play_matches(
            (MatchConfig(battery, budget_enabled, seed) for seed in seeds), compute_metrics
        )
        brownout_counts, min_voltages, distances, shot_counts = zip(*results, strict=True)
        brownout_seeds = [seed for seed in seeds if brownout_counts[seed]]
        print(
            f"{battery:9}{'on' if budget_enabled else 'off':8}{f'{len(brownout_seeds)} of {len(seeds)}':>23}"
            f"{sum(brownout_counts):11}{min(min_voltages):10.2f}{mean(distances):13.0f}{mean(shot_counts):12.0f}",
            flush=True,
        )
        if brownout_seeds and (budget_enabled or battery == "fresh"):
            failures.append(f"the {battery} battery browned out with seeds {brownout_seeds}")
        if battery in ("worn", "weak") and not budget_enabled and len(brownout_seeds) < len(seeds):
            failures.append(f"the {battery} battery completed a match with no budget and no brownout")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
