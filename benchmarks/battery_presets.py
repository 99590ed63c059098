"""The simulated batteries on real currents: `python -m benchmarks.battery_presets [--fit]`.

Each real match's current is drawn from each preset and from WPILib's `BatterySim`. The error is the RMS
difference from the real voltage over 0.24 s windows. Both models are also fitted with each season left out in
turn. `--fit` estimates the `fresh` preset again, on TRAINING_SEASONS only.
"""

import argparse
import csv
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from brownout.analysis.evaluation import compute_rms, estimate_lag, shift_samples
from brownout.battery.constants import MAX_VOLTAGE, NOMINAL_RESISTANCE, NOMINAL_VOLTAGE, WINDOW_SIZE
from brownout.logs import Trace, read
from brownout.numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from brownout.simulation.battery import BATTERY_PRESETS, FRESH, Battery, BatterySpec

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"
SEASONS = ("2018", "2019", "2022")  # 2020 is unusable: its current was logged once a second
TRAINING_SEASONS = ("2018", "2019")
IDLE_CURRENT = 2.0  # A that a disabled robot draws. A PDP reads from 0 to 80 A instead
STEP_SIZE = 3  # samples in each simulation step: a PDP's frame period
MIN_WINDOW_COUNT = 100  # 24 s of driving
FITTED_FIELDS = ("activation_voltage", "fast_rc_resistance", "slow_rc_resistance", "capacity")
FIT_STRIDE = 8  # the shared parameters are fitted on every eighth training match
WINDOW_GROUP_SIZES = (1, 4)  # a mean over four windows removes most of the error from the panel's sampling


class Replay(NamedTuple):
    current: FloatArray  # A in each step, with the panel's lag and offset removed
    voltage: FloatArray  # V: the mean of each valid window
    valid_mask: BoolArray  # windows that are enabled, with no brownout and no missing sample
    idle_voltage: float  # V before the first enable

    def average_windows(self, step_values: FloatArray) -> FloatArray:
        return step_values.reshape(len(self.valid_mask), -1).mean(axis=1)[self.valid_mask]


def get_idle_median(trace: Trace, signal: FloatArray) -> float:
    """Return the median before the first enable, or the first reading if there is none by then."""
    values = signal[: max(trace.enabled.argmax(), np.isfinite(signal).argmax() + 1)]
    return float(np.nanmedian(values))


def correct_current(trace: Trace, lag: float) -> FloatArray:
    """Return the panel's current without its `lag` and its idle offset."""
    offset = get_idle_median(trace, trace.current) - IDLE_CURRENT
    return shift_samples(np.nan_to_num(trace.current - offset, nan=IDLE_CURRENT), lag / SAMPLE_PERIOD)


def build_replay(trace: Trace) -> Replay:
    sample_count = len(trace.time) // WINDOW_SIZE * WINDOW_SIZE
    current = correct_current(trace, estimate_lag(trace) or 0.0)[:sample_count]
    is_valid = trace.enabled & ~trace.browned_out & (trace.voltage < MAX_VOLTAGE) & np.isfinite(trace.current)
    valid_mask = is_valid[:sample_count].reshape(-1, WINDOW_SIZE).all(axis=1)
    voltage = trace.voltage[:sample_count].reshape(-1, WINDOW_SIZE).mean(axis=1)[valid_mask]
    step_current = current.reshape(-1, STEP_SIZE).mean(axis=1)
    return Replay(step_current, voltage, valid_mask, get_idle_median(trace, trace.voltage))


def load_season(directory: Path, season: str) -> list[Trace]:
    traces = []
    with np.load(directory / "seasons" / f"3847-{season}.npz") as archive:
        for rows in archive.values():
            voltage, current, temperature = np.where(rows[:3] < 0, np.nan, rows[:3] / [[256], [8], [8]])
            time = np.arange(rows.shape[1]) * SAMPLE_PERIOD
            traces.append(Trace(time, voltage, current, temperature, rows[3] > 0, rows[4] > 0))
    return traces


def read_trace_index(directory: Path) -> list[dict[str, str]]:
    with (directory / "index.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def build_replays(traces: list[Trace]) -> list[Replay]:
    return [replay for replay in map(build_replay, traces) if len(replay.voltage) >= MIN_WINDOW_COUNT]


def compute_errors(spec: BatterySpec, replay: Replay) -> FloatArray:
    battery, dt = Battery(spec), STEP_SIZE * SAMPLE_PERIOD
    voltage = np.array([battery.draw_current(current, dt) for current in replay.current.tolist()])
    return replay.average_windows(voltage) - replay.voltage


def fit_match(spec: BatterySpec, replay: Replay) -> BatterySpec:
    """Return `spec` with one match's open-circuit voltage and series resistance, which enter linearly."""
    slope, intercept = np.polyfit(replay.average_windows(replay.current), compute_errors(spec, replay), 1)
    return replace(
        spec,
        open_circuit_voltage=spec.open_circuit_voltage - float(intercept),
        series_resistance=spec.series_resistance + float(slope),
    )


def fit_resistance(spec: BatterySpec, replay: Replay) -> FloatArray:
    """Return the residuals with the measured idle voltage, which identifies the curvature at low current."""
    idle_drop = spec.open_circuit_voltage - Battery(spec).compute_voltage(IDLE_CURRENT)
    errors = compute_errors(replace(spec, open_circuit_voltage=replay.idle_voltage + idle_drop), replay)
    current = replay.average_windows(replay.current)
    return errors - current * (current @ errors) / (current @ current)


def fit_line(replay: Replay, voltage: FloatArray) -> BatterySpec:
    """Return the setting of WPILib's BatterySim that best gives `voltage` at the replay's currents."""
    slope, intercept = np.polyfit(replay.average_windows(replay.current), voltage, 1)
    return BatterySpec(float(intercept), float(-slope))


def compute_median_spec(specs: list[BatterySpec]) -> BatterySpec:
    return replace(
        specs[0],
        open_circuit_voltage=median(spec.open_circuit_voltage for spec in specs),
        series_resistance=median(spec.series_resistance for spec in specs),
    )


def fit_shared_parameters(replays: list[Replay]) -> BatterySpec:
    """Fit FITTED_FIELDS, with each match's own open-circuit voltage and series resistance."""

    def build_spec(log_values: FloatArray) -> BatterySpec:
        return replace(FRESH, **dict(zip(FITTED_FIELDS, np.exp(log_values).tolist(), strict=True)))

    def compute_residuals(log_values: FloatArray) -> FloatArray:
        return np.concatenate([fit_resistance(build_spec(log_values), replay) for replay in replays])

    initial_values = np.log([getattr(FRESH, name) for name in FITTED_FIELDS])
    result = least_squares(compute_residuals, initial_values, loss="soft_l1", f_scale=0.2, ftol=1e-4)
    return build_spec(result.x)


def fit_battery(replays: list[Replay]) -> BatterySpec:
    """Return the battery of the median match."""
    spec = fit_shared_parameters(replays[::FIT_STRIDE])
    return compute_median_spec([fit_match(spec, replay) for replay in replays])


def compute_linear_errors(spec: BatterySpec, replay: Replay) -> FloatArray:
    """WPILib's BatterySim: a fixed voltage behind a fixed resistance."""
    voltage = spec.open_circuit_voltage - spec.series_resistance * replay.average_windows(replay.current)
    return voltage - replay.voltage


def fit_preset_line(spec: BatterySpec, replays: list[Replay]) -> BatterySpec:
    """Return the setting of BatterySim that is closest to the preset `spec`."""
    return compute_median_spec(
        [fit_line(replay, replay.voltage + compute_errors(spec, replay)) for replay in replays[::FIT_STRIDE]]
    )


def compare_models(replays: list[Replay], training_replays: list[Replay]) -> list[dict[str, FloatArray]]:
    """Return each model's errors in each of `replays`. A pair of rows gives both models the same freedom."""
    default_line = BatterySpec(NOMINAL_VOLTAGE, NOMINAL_RESISTANCE)
    fitted_line = compute_median_spec([fit_line(replay, replay.voltage) for replay in training_replays])
    preset_lines = [fit_preset_line(spec, training_replays) for spec in BATTERY_PRESETS.values()]
    fitted_spec, results = fit_battery(training_replays), []
    for replay in replays:
        preset_errors = {name: compute_errors(spec, replay) for name, spec in BATTERY_PRESETS.items()}
        line_errors = [compute_linear_errors(line, replay) for line in preset_lines]
        results.append(
            {
                "BatterySim, default": compute_linear_errors(default_line, replay),
                **preset_errors,
                "Fitted on other seasons: BatterySim": compute_linear_errors(fitted_line, replay),
                "Fitted on other seasons: ours": compute_errors(fitted_spec, replay),
                "Best preset per match: BatterySim": min(line_errors, key=compute_rms),
                "Best preset per match: ours": min(preset_errors.values(), key=compute_rms),
                "Fitted per match: BatterySim": compute_linear_errors(
                    fit_line(replay, replay.voltage), replay
                ),
                "Fitted per match: ours": compute_errors(fit_match(FRESH, replay), replay),
            }
        )
    return results


def print_errors(results: dict[str, list[dict[str, FloatArray]]], group_size: int) -> None:
    """Print the median RMS of the mean error in each `group_size` consecutive windows."""

    def compute_group_rms(errors: FloatArray) -> float:
        return compute_rms(errors[len(errors) % group_size :].reshape(-1, group_size).mean(axis=1))

    title = f"Median RMS error over {group_size * WINDOW_SIZE * SAMPLE_PERIOD:g} s, V"
    print(f"{title:36}", *(f"{f'{name} ({len(matches)})':>17}" for name, matches in results.items()))
    for model in results[SEASONS[0]][0]:
        errors = (
            median(compute_group_rms(match[model]) for match in matches) for matches in results.values()
        )
        print(f"{model:36}", *(f"{error:17.3f}" for error in errors))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.battery_presets", description=__doc__)
    parser.add_argument(
        "directory", nargs="?", type=Path, default=DATA_DIRECTORY, help="has seasons/ and traces/"
    )
    parser.add_argument("--fit", action="store_true", help="print a new fresh preset")
    options = parser.parse_args()
    directory = options.directory
    if not (directory / "seasons").is_dir():
        parser.error(f"{directory}/seasons is missing: other teams' logs are not part of the project")
    seasons = {season: build_replays(load_season(directory, season)) for season in SEASONS}
    if options.fit:
        spec = fit_battery([replay for season in TRAINING_SEASONS for replay in seasons[season]])
        print(*(f"{field}={value:.4g}" for field, value in asdict(spec).items()))
        return
    other_rows = [row for row in read_trace_index(directory / "traces") if row["team"] != "3847"]
    other_replays = build_replays([read(directory / "traces" / row["trace"]) for row in other_rows])
    results = {}
    for name, replays in (seasons | {"Other teams": other_replays}).items():
        training_replays = [replay for season in SEASONS if season != name for replay in seasons[season]]
        results[name] = compare_models(replays, training_replays)
    for group_size in WINDOW_GROUP_SIZES:
        print_errors(results, group_size)


if __name__ == "__main__":
    main()
