"""Compare the power budget with fixed limits that are tuned for each load, on seeded simulated matches."""

import argparse
from functools import partial

from brownout.battery.breaker import DEFAULT_BREAKER_LEVEL, MAX_BREAKER_LEVEL, MIN_BREAKER_LEVEL

from .ablation import NEUTRAL_VALUES, print_ablation
from .healthy_battery import CASES, measure_start_loss
from .match import MatchResult, MethodFactory, compute_score, simulate_match
from .methods import BUDGET_METHODS, FixedLimits, Oracle, Unprotected
from .plant import DEFAULT_TRIP_CURVE_FRACTION
from .robots import ROBOTS
from .scenario import MATCH_DURATION, create_scenario
from .tuning import FIXED_LIMITS, TUNING_SEEDS, tune_fixed_limits

METHOD_NAMES = ["none", "fixed", *BUDGET_METHODS]


class Benchmark:
    """The matches that the command line selects."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.matches)
        self.scenarios = [create_scenario(seed, arguments.duration) for seed in seeds]

    def simulate_matches(self, robot_name: str, create_method: MethodFactory) -> list[MatchResult]:
        robot, fraction = ROBOTS[robot_name], self._arguments.trip_curve
        return [simulate_match(robot, scenario, create_method, fraction) for scenario in self.scenarios]

    def print_comparison(self, robot_name: str) -> None:
        factories = {"none": Unprotected, "fixed": partial(FixedLimits, limits=FIXED_LIMITS[robot_name])}
        for name, method in BUDGET_METHODS.items():
            factories[name] = partial(method, breaker_level=self._arguments.breaker_level)
        print(f"\n{robot_name} ({ROBOTS[robot_name].description}): {len(self.scenarios)} simulated matches")
        print(
            "  method          brownouts  matches  trips  drops  alerts  drive loss  mechanism loss    loss"
        )
        oracle_results = self.simulate_matches(robot_name, Oracle)
        for name in ["oracle", *self._arguments.method]:
            results = (
                oracle_results if name == "oracle" else self.simulate_matches(robot_name, factories[name])
            )
            score = compute_score(results, oracle_results)
            print(
                f"  {name:16}{score.brownout_count:9}{score.brownout_match_count:9}{score.trip_count:7}"
                f"{score.drop_count:7}{score.alert_match_count:8}{score.drive_loss:12.1%}"
                f"{score.mechanism_loss:16.1%}{score.loss:8.1%}",
                flush=True,
            )


def print_start_losses(robot_names: list[str]) -> None:
    print(f"{'Distance lost, simulated':28}" + "".join(f"{name:>14}" for name in robot_names))
    for label, phases in CASES.items():
        losses = [measure_start_loss(ROBOTS[name], phases) for name in robot_names]
        print(f"{label:28}" + "".join(f"{loss:14.1%}" for loss in losses))


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prevention", description=__doc__)
    add = parser.add_argument
    add("--matches", type=int, default=8, help="for each robot (default %(default)s)")
    add("--first-seed", type=int, default=100, help="of the first match (default %(default)s)")
    add("--duration", type=float, default=MATCH_DURATION, help="of a match, in s (default %(default)g)")
    add("--robot", nargs="+", choices=ROBOTS, default=list(ROBOTS))
    add("--method", nargs="+", choices=METHOD_NAMES, default=METHOD_NAMES, help="the oracle always runs")
    add(
        "--trip-curve",
        type=float,
        default=DEFAULT_TRIP_CURVE_FRACTION,
        help="the simulated breaker, from 0 (minimum trip times) to 1 (maximum) (default %(default)g)",
    )
    add(
        "--breaker-level",
        type=float,
        default=DEFAULT_BREAKER_LEVEL,
        help="the budget's (default %(default)g)",
    )
    add_mode = parser.add_mutually_exclusive_group().add_argument
    add_mode("--healthy", action="store_true", help="measure each start on a 0.015 ohm battery")
    add_mode("--tune", action="store_true", help="search for the fixed limits again, on the tuning seeds")
    add_mode(
        "--sweep",
        nargs="*",
        metavar="FIELD",
        help="switch off BudgetConfig's fields (default all)",
    )
    arguments = parser.parse_args(argv)
    if arguments.matches < 1 or arguments.first_seed < 0:
        parser.error("--matches must be at least 1, and --first-seed at least 0")
    if not 2.0 <= arguments.duration <= MATCH_DURATION:
        parser.error(f"--duration must be from 2 to {MATCH_DURATION:g}, not {arguments.duration:g}")
    if not 0.0 <= arguments.trip_curve <= 1.0:
        parser.error(f"--trip-curve must be from 0 to 1, not {arguments.trip_curve:g}")
    if not MIN_BREAKER_LEVEL <= arguments.breaker_level <= MAX_BREAKER_LEVEL:
        parser.error(f"--breaker-level must be from {MIN_BREAKER_LEVEL:g} to {MAX_BREAKER_LEVEL:g}")
    if unknown_fields := sorted(set(arguments.sweep or ()) - set(NEUTRAL_VALUES)):
        parser.error(f"--sweep got {', '.join(unknown_fields)}; the fields are {', '.join(NEUTRAL_VALUES)}")
    return arguments


def main(argv: list[str] | None = None) -> None:
    arguments = parse_arguments(argv)
    if arguments.tune:
        scenarios = [create_scenario(seed) for seed in TUNING_SEEDS]
        for name in arguments.robot:
            print(f'"{name}": {tune_fixed_limits(ROBOTS[name], scenarios)},', flush=True)
    elif arguments.healthy:
        print_start_losses(arguments.robot)
    elif arguments.sweep is not None:
        scenarios = Benchmark(arguments).scenarios
        for name in arguments.robot:
            print_ablation(ROBOTS[name], scenarios, arguments.sweep or list(NEUTRAL_VALUES))
    else:
        benchmark = Benchmark(arguments)
        for name in arguments.robot:
            benchmark.print_comparison(name)


if __name__ == "__main__":
    main()
