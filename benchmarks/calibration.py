"""Simulated matches beside real ones: `python -m benchmarks.calibration [DIRECTORY]`.

One function measures both. DIRECTORY holds real traces as CSV, with an index.csv that gives each one's
brownout voltage. The simulated matches are the example robot's, with its budget off.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from brownout.analysis.evaluation import build_evaluation_windows, compute_rms, estimate_lag
from brownout.logs import Trace, read
from brownout.numeric import SAMPLE_PERIOD, BoolArray
from brownout.simulation.battery import BATTERY_PRESETS
from sim.match import Match

from .battery_presets import DATA_DIRECTORY, correct_current, get_idle_median, read_trace_index
from .matches import MatchConfig, play_matches

MIN_MATCH_DURATION = 100.0  # s enabled: a shorter log says little about discharge
HEAVY_CURRENT = 60.0  # A: the boundary between light and heavy loads
MIN_TRIP_COUNT = 5  # for a median over a log's brownout flags


def compute_metrics(trace: Trace, brownout_voltage: float) -> dict[str, float]:
    """Return the metrics that one log supports."""
    lag = estimate_lag(trace) or 0.0
    current = correct_current(trace, lag)
    windows = build_evaluation_windows(replace(trace, current=current), 0.0)
    charge = np.cumsum(current) * SAMPLE_PERIOD / 3600

    def fit_plane(mask: BoolArray) -> tuple[float, float, float]:
        """Regress voltage on current and charge. Return milliohms, volts per amp-hour and the residual."""
        regressors = np.column_stack([-windows.current, -charge[windows.indices], np.ones(len(mask))])[mask]
        weights = np.linalg.lstsq(regressors, windows.voltage[mask])[0]
        return 1000 * weights[0], weights[1], compute_rms(regressors @ weights - windows.voltage[mask])

    resistance, discharge_slope, residual = fit_plane(np.isfinite(windows.current))
    metrics = {
        "Voltage before the match, V": get_idle_median(trace, trace.voltage),
        "Resistance, milliohms": resistance,
    }
    if trace.enabled.sum() * SAMPLE_PERIOD > MIN_MATCH_DURATION:
        is_heavy = windows.current >= HEAVY_CURRENT
        metrics["  under 60 A less over 60 A"] = fit_plane(~is_heavy)[0] - fit_plane(is_heavy)[0]
        metrics["Voltage lost per Ah, V"] = discharge_slope
        metrics["Residual of that fit, V"] = residual
        metrics["Mean current, A"] = current[trace.enabled].mean()
        metrics["99th percentile of current, A"] = np.percentile(current[trace.enabled], 99)
        metrics["Charge used, Ah"] = charge[-1]
        metrics["Lowest sample, V"] = np.nanmin(trace.voltage)

    change_indices = np.flatnonzero(np.abs(np.diff(trace.current)) > 0)
    metrics["Panel: lag, ms"] = 1000 * lag
    metrics["Panel: time between readings, ms"] = 1000 * SAMPLE_PERIOD * np.median(np.diff(change_indices))

    edges = np.flatnonzero(np.diff(trace.browned_out, prepend=False, append=False)).reshape(-1, 2)
    if len(edges) >= MIN_TRIP_COUNT:
        minima = [np.nanmin(trace.voltage[max(start - 5, 0) : start + 5]) for start in edges[:, 0]]
        metrics["Brownout: flag duration, ms"] = 1000 * SAMPLE_PERIOD * np.median(np.diff(edges))
        metrics["Brownout: lowest sample over threshold, V"] = np.median(minima) - brownout_voltage
    return metrics


def compute_match_metrics(match: Match) -> dict[str, float]:
    return compute_metrics(match.trace, match.world.simulation.circuit.roborio.brownout_voltage)


def format_distribution(values: list[float]) -> str:
    if not values:
        return "-"
    precision = 0 if max(values) > 30 else 1 if max(values) > 15 else 2
    return f"{np.median(values):.{precision}f} ({min(values):.{precision}f} to {max(values):.{precision}f})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=DATA_DIRECTORY / "traces")
    directory = parser.parse_args().directory
    if not (directory / "index.csv").is_file():
        parser.error(f"{directory}/index.csv is missing: other teams' logs are not part of the project")
    real_metrics = [
        compute_metrics(read(directory / row["trace"]), float(row["brownout_voltage"]))
        for row in read_trace_index(directory)
    ]
    configs = [MatchConfig(battery, False, seed) for battery in BATTERY_PRESETS for seed in range(4)]
    simulated_metrics = play_matches(configs, compute_match_metrics)

    print(f"{'Median (range)':44}{f'{len(real_metrics)} real logs':26}{len(configs)} simulated matches")
    for name in dict.fromkeys(name for metrics in real_metrics for name in metrics):
        real, simulated = (
            format_distribution([metrics[name] for metrics in group if name in metrics])
            for group in (real_metrics, simulated_metrics)
        )
        print(f"{name:44}{real:26}{simulated}")


if __name__ == "__main__":
    main()
