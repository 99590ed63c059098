"""Score the verdicts: on simulated logs with known causes, and on real matches that had no brownout.

    python -m benchmarks.verdicts [--first-seed N] [--cases N] [--rates HZ ...] [--motor-plant]

The rules were tuned on seeds below 1000. The real matches are read from ../shared/seasons, if it exists.
"""

import argparse
import csv
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np

from brownout.analysis.diagnosis import diagnose_match, thresholds
from brownout.analysis.diagnosis.findings import Verdict
from brownout.analysis.match import Match, analyze_trace
from brownout.analysis.metrics import MatchMetrics
from brownout.analysis.threshold import get_year
from brownout.logs import Trace, read
from brownout.numeric import SAMPLE_PERIOD, FloatArray

from . import motor_plant_faults
from .simulated_faults import CAUSES, COLUMNS, Scenario, simulate_log

Simulator = Callable[[Scenario, random.Random], FloatArray]

SEASONS = Path(__file__).resolve().parents[2] / "shared" / "seasons"
SAMPLE_RATES = (50, 25, 10, 5)  # Hz
MIN_ACCURACY, MAX_OVERLOAD_FRACTION = 0.95, 0.05
STALL_PERCENTILE, HEAT_PERCENTILE = 99.0, 97.5  # of matches with no brownout: how the thresholds were set


def analyze_simulated_logs(
    simulate: Simulator, seeds: range, rates: Sequence[int]
) -> Iterator[tuple[str, int, Match]]:
    """Yield the cause, the sample rate and the analysis of each log, which is read from a CSV."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "match.csv")
        for cause, (_, sample_scenario) in CAUSES.items():
            for seed in seeds:
                rng = random.Random(f"{cause} {seed}")
                rows = simulate(sample_scenario(rng), rng)
                for rate in rates:
                    stride = round(1 / (rate * SAMPLE_PERIOD))
                    np.savetxt(path, rows[::stride], "%.3f", ",", header=COLUMNS, comments="")
                    yield cause, rate, analyze_trace(read(path), path)[0]


def read_real_matches() -> Iterator[Trace]:
    with (SEASONS / "index.csv").open() as index:
        for row in csv.DictReader(index):
            with np.load(SEASONS / f"3847-{row['season']}.npz") as archive:
                counts = archive[row["name"]]
            voltage, current, temperature = np.where(counts[:3] < 0, np.nan, counts[:3] / [[256], [8], [8]])
            yield Trace(
                time=np.arange(len(voltage)) * SAMPLE_PERIOD,
                voltage=voltage,
                current=current,
                temperature=temperature,
                enabled=counts[3] > 0,
                browned_out=counts[4] > 0,
                name=row["name"],
                start=datetime(int(row["season"]), 3, 1, tzinfo=UTC),
                has_brownout_flag=True,
            )


def print_table(title: str, counts_by_row: dict[str, Counter[Verdict]]) -> None:
    verdicts = [verdict for verdict in Verdict if any(counts[verdict] for counts in counts_by_row.values())]
    print(f"| {title} | {' | '.join(verdicts)} |\n|{'---|' * (len(verdicts) + 1)}")
    for name, counts in counts_by_row.items():
        print(f"| {name} | {' | '.join(str(counts[verdict] or '') for verdict in verdicts)} |")
    print()


def score_simulated_logs(simulate: Simulator, seeds: range, rates: Sequence[int]) -> bool:
    """Print the confusion table and the accuracy at each rate. Return whether the target is met."""
    counts_by_cause: dict[str, Counter[Verdict]] = defaultdict(Counter)
    outcomes_by_rate = defaultdict(list)
    undecided_counts = Counter[int]()
    for cause, rate, match in analyze_simulated_logs(simulate, seeds, rates):
        verdict = match.findings[0].verdict
        counts_by_cause[cause][verdict] += 1
        outcomes_by_rate[rate].append(verdict == CAUSES[cause][0])
        undecided_counts[rate] += verdict == Verdict.INSUFFICIENT_DATA
    print_table("Simulated cause", counts_by_cause)
    for rate, outcomes in outcomes_by_rate.items():
        print(f"{rate} Hz: {sum(outcomes)} of {len(outcomes)} right, {undecided_counts[rate]} undecided")
    accuracy = float(np.mean(list(outcomes_by_rate.values())))
    print(f"All rates: {accuracy:.1%} right (target: at least {MIN_ACCURACY:.0%})\n")
    return accuracy >= MIN_ACCURACY


def count_held_out_overloads(metrics_by_season: dict[int, list[MatchMetrics]], season: int) -> int:
    """Set the overload thresholds from the other seasons, print them, and count `season`'s overloads."""
    loads = [
        (metrics.peak_mean_load.current, metrics.breaker_heat)
        for other_season, matches in metrics_by_season.items()
        for metrics in matches
        if other_season != season and metrics.peak_mean_load
    ]
    currents, heats = np.array(loads, float).T
    stall_current, heat = np.percentile(currents, STALL_PERCENTILE), np.percentile(heats, HEAT_PERCENTILE)
    matches = metrics_by_season[season]
    with patch.multiple(thresholds, STALL_CURRENT=stall_current, HIGH_BREAKER_HEAT=heat):
        count = sum(diagnose_match(metrics)[0].verdict == Verdict.OVERLOAD for metrics in matches)
    print(f"{season} left out, at {stall_current:.0f} A and {heat:.0%} heat: {count} of {len(matches)}")
    return count


def score_real_matches() -> bool:
    """Print the verdicts of the real matches. Return whether the target is met."""
    with_brownout, without_brownout = Counter[Verdict](), Counter[Verdict]()
    metrics_by_season = defaultdict(list)  # of the matches with no brownout
    for trace in read_real_matches():
        match, _ = analyze_trace(trace, Path(trace.name))
        if (trace.enabled & trace.browned_out).any():
            with_brownout[match.findings[0].verdict] += 1
        else:
            without_brownout[match.findings[0].verdict] += 1
            metrics_by_season[get_year(trace) or 0].append(match.metrics)
    print_table("Real matches", {"No brownout flagged": without_brownout, "With a brownout": with_brownout})
    count, total = without_brownout[Verdict.OVERLOAD], without_brownout.total()
    print(
        f"{Verdict.OVERLOAD} with no brownout: {count} of {total}, {count / total:.1%} "
        f"(target: at most {MAX_OVERLOAD_FRACTION:.0%})"
    )
    held_out_count = sum(count_held_out_overloads(metrics_by_season, season) for season in metrics_by_season)
    print(f"With each season left out: {held_out_count} of {total}, {held_out_count / total:.1%}")
    return count / total <= MAX_OVERLOAD_FRACTION


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=12, help="simulated matches for each cause")
    parser.add_argument("--rates", type=int, nargs="+", default=SAMPLE_RATES, metavar="HZ")
    parser.add_argument("--motor-plant", action="store_true", help="score only the second plant's logs")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.cases)
    if args.motor_plant:
        return 0 if score_simulated_logs(motor_plant_faults.simulate_log, seeds, args.rates) else 1
    targets_met = [score_simulated_logs(simulate_log, seeds, args.rates)]
    if SEASONS.is_dir():
        targets_met.append(score_real_matches())
    else:
        print("The real matches are skipped: ../shared/seasons does not exist.")
    return 0 if all(targets_met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
