"""Score `risk` and `warning` on real brownouts: `python -m benchmarks.warning [--voltage-only]`.

Each season is scored with a risk model that was trained without it. No other team's log trains it.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brownout import Predictor
from brownout.analysis.replay import iter_readings
from brownout.analysis.risk_calibration import count_episodes, fit_risk_offsets
from brownout.battery.breaker import DEFAULT_BREAKER_LEVEL, STRICT_BREAKER_LEVEL
from brownout.battery.parameters import load_parameters
from brownout.errors import InputError
from brownout.numeric import FloatArray
from rebuild.augmentation import remove_current
from rebuild.corpus import (
    HELD_OUT_DIRECTORY,
    Match,
    add_logs_option,
    load_seasons,
    load_traces,
    load_voltage_only_logs,
)

from .scoring import BrownoutScorer, hold_maximum, print_table

BASELINES = {"the voltage": 1, "lowest of the last 2 s": 100, "lowest of the last 10 s": 500}  # samples
RISK, WARNING, HEAT = range(3)


def record_outputs(match: Match, override_path: Path | None) -> FloatArray:
    """Return the rows RISK, WARNING and HEAT."""
    predictor = Predictor(match.brownout_voltage, parameters=load_parameters(override_path))
    outputs: list[float] = []
    for reading in iter_readings(match.trace):
        predictor.update(*reading)
        outputs += predictor.risk, predictor.warning, predictor.breaker.heat
    return np.reshape(outputs, (-1, 3)).T


def score_group(title: str, matches: Sequence[Match], outputs: Sequence[FloatArray]) -> None:
    scorer = BrownoutScorer([m.trace.browned_out for m in matches], [m.trace.enabled for m in matches])
    risks = [rows[RISK] for rows in outputs]
    rows = {"warning": scorer.score_alarm([rows[WARNING] > 0 for rows in outputs])}
    if len(scorer.onsets):
        for name, sample_count in BASELINES.items():
            series = [hold_maximum(np.nan_to_num(-m.trace.voltage, nan=-13.0), sample_count) for m in matches]
            rows[name] = scorer.score_at_alarm_time(series, rows["warning"]["alarm_time"])
            rows[name]["precision"] = scorer.score_ranking(series)
        precision = scorer.score_ranking(risks)
        rows["risk"] = {
            "precision": precision,
            "over_best": precision / max(rows[name]["precision"] for name in BASELINES),
            "calibration": scorer.select_scored(risks).mean() / scorer.labels.mean(),
        }
        if len(matches) > 1:
            rows["risk, with `brownout fit` on the other half"] = {
                "calibration": score_calibration(matches, risks)
            }
    counts = f"{len(matches)} logs, {len(scorer.onsets)} brownouts, {scorer.is_first.sum()} of them first"
    print_table(f"{title}: {counts}", rows)


def score_calibration(matches: Sequence[Match], risks: Sequence[FloatArray]) -> float:
    """Return expected / observed brownouts, with alternate matches calibrating each other."""
    counts = [
        count_episodes(m.trace, risk, m.brownout_voltage) for m, risk in zip(matches, risks, strict=True)
    ]
    expected = sum(
        np.sum(counts[fold::2], axis=0)[1] @ np.exp(fit_risk_offsets(counts[1 - fold :: 2]))
        for fold in (0, 1)
    )
    return expected / sum(each.observed.sum() for each in counts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.warning", description=__doc__)
    add_logs_option(parser)
    parser.add_argument("--voltage-only", action="store_true", help="give the predictor no current")
    args = parser.parse_args()
    try:
        seasons, others = load_seasons(args.logs), load_traces(args.logs) + load_voltage_only_logs(args.logs)
    except InputError as error:
        raise SystemExit(str(error)) from None
    if args.voltage_only:
        seasons, others = list(map(remove_current, seasons)), list(map(remove_current, others))

    peak_heats = []
    for season in sorted({match.group for match in seasons}):
        matches = [match for match in seasons if match.group == season]
        path = HELD_OUT_DIRECTORY / f"{season}.json"  # a season with no brownout has none
        outputs = [record_outputs(match, path if path.exists() else None) for match in matches]
        score_group(f"Season {season}, {'left out' if path.exists() else 'as shipped'}", matches, outputs)
        peak_heats += [rows[HEAT].max() for rows in outputs]

    groups = {"Other teams' logs with no brownout": [match for match in others if not match.has_brownout]}
    teams = {match.group for match in others if match.has_brownout}
    groups |= {f"Team {team}": [match for match in others if match.group == team] for team in sorted(teams)}
    groups["The teams with no brownout"] = [match for match in others if match.group not in teams]
    for title, matches in groups.items():
        score_group(title, matches, [record_outputs(match, None) for match in matches])
    if not args.voltage_only:
        print()
        for level in STRICT_BREAKER_LEVEL, DEFAULT_BREAKER_LEVEL:
            fraction = np.mean(np.greater(peak_heats, level))
            print(f"Breaker level {level:g}: reached in {fraction:.1%} of the matches")


if __name__ == "__main__":
    main()
