"""The pit test's error: python -m benchmarks.load_test [--trials 1200] [--seed 0]

Each simulated trial has a random battery, panel and load. The reference is the battery's true slope from
20 to 120 A. With other teams' logs in ../shared, the test also runs on the first load of each real match.
"""

import argparse
import math
import random
from pathlib import Path

import numpy as np

from brownout import Predictor
from brownout.battery.constants import MIN_LOAD_CURRENT
from brownout.battery.voltage_model import HEAVY_LOAD, LIGHT_LOAD
from brownout.frc.load_test import LoadTest
from brownout.numeric import SAMPLE_PERIOD
from brownout.simulation.battery import Battery, sample_battery_spec
from brownout.simulation.circuit import TIME_STEP, Circuit
from brownout.simulation.panel import Panel, sample_panel_spec
from brownout.simulation.roborio import RoboRio

SEASONS = Path(__file__).resolve().parents[2] / "shared" / "seasons"
PEAK_RANGES = [(40, 60), (60, 100), (100, 200)]  # A
REAL_MATCH_STEP = 3  # every third match, so that a run takes under a minute
TOLERANCE, TARGET_FRACTION = 0.10, 0.95


def create_spin_up(rng):
    """A flywheel under a supply limit: constant current, then an exponential decay."""
    hold_time, time_constant = rng.uniform(0.1, 0.6), rng.uniform(0.2, 0.8)
    return lambda time: 0.08 + 0.92 * math.exp(-max(time - hold_time, 0.0) / time_constant)


def create_stator_limited_spin_up(rng):
    """A flywheel under a stator limit: the supply current rises with speed, then decays."""
    rise_time, time_constant = rng.uniform(0.2, 1.0), rng.uniform(0.15, 0.6)
    return lambda time: (
        0.2 + 0.8 * time / rise_time
        if time < rise_time
        else 0.08 + 0.92 * math.exp((rise_time - time) / time_constant)
    )


def create_unlimited_spin_up(rng):
    """A flywheel with no limit: the current decays from the first instant."""
    time_constant = rng.uniform(0.3, 1.0)
    return lambda time: 0.08 + 0.92 * math.exp(-time / time_constant)


def create_stall(rng):
    """A mechanism held against its supply limit: one constant current."""
    duration = rng.uniform(0.5, 3.0)
    return lambda time: float(time < duration)


PROFILES = {
    "spin-up, supply limit": create_spin_up,
    "spin-up, stator limit": create_stator_limited_spin_up,
    "spin-up, no limit": create_unlimited_spin_up,
    "stall": create_stall,
}


def run_trial(rng, profile_name, peak_current):
    """Return the panel's name, and the relative error, which is NaN if the test gave no resistance."""
    battery, panel = Battery(sample_battery_spec(rng)), Panel(sample_panel_spec(rng))
    circuit = Circuit(battery, panel, RoboRio(seed=rng.randrange(2**32)))
    voltage_drop = battery.compute_voltage(LIGHT_LOAD) - battery.compute_voltage(HEAVY_LOAD)
    true_resistance = voltage_drop / (HEAVY_LOAD - LIGHT_LOAD)
    compute_load_fraction, start_time = PROFILES[profile_name](rng), rng.uniform(0.6, 1.2)
    idle_current, test, time = rng.uniform(1.0, 5.0), LoadTest(), 0.0
    while not test.is_finished:
        for _ in range(round(SAMPLE_PERIOD / TIME_STEP) + rng.choice((-1, 0, 0, 0, 0, 0, 0, 1))):  # jitter
            time += TIME_STEP
            load_fraction = compute_load_fraction(time - start_time) if time > start_time else 0.0
            circuit.base_current = idle_current + peak_current * load_fraction
            circuit.step()
        if time > 0.3:  # the panel's first frame has arrived
            test.update(time, panel.current, circuit.roborio.read_voltage(), True)
    panel_name = "PDH" if panel.temperature == 0.0 else "PDP"
    return panel_name, math.nan if test.resistance is None else test.resistance / true_resistance - 1


def print_errors(label, errors):
    errors = np.array(errors)
    print(
        f"  {label:24} {len(errors):6} {np.mean(np.abs(errors) <= TOLERANCE):10.1%}",
        f"{np.isnan(errors).mean():9.1%} {np.nanmedian(errors):+7.1%}",
        f"{np.nanpercentile(np.abs(errors), 95):7.1%}",
    )


def print_header(title):
    print(f"{title:26} trials within 10% no result  median    95th")


def run_simulated_trials(trial_count, seed):
    rng, groups = random.Random(seed), {"all": []}
    for index in range(trial_count):
        profile_name = list(PROFILES)[index % len(PROFILES)]
        low, high = PEAK_RANGES[index % len(PEAK_RANGES)]
        panel_name, error = run_trial(rng, profile_name, rng.uniform(low, high))
        for label in ("all", panel_name, f"peak {low:3} to {high} A", profile_name):
            groups.setdefault(label, []).append(error)
    print_header("Simulated")
    for label in sorted(groups):
        print_errors(label, groups[label])
    met = np.mean(np.abs(groups["all"]) <= TOLERANCE) >= TARGET_FRACTION
    print(f"  {'met' if met else 'NOT MET'}: within {TOLERANCE:.0%} in {TARGET_FRACTION:.0%} of trials")


def compare_real_match(table):
    """Return the test's error on a match's first load, against the match's median resistance under load."""
    predictor, test, resistances = Predictor(), LoadTest(), []
    for index, (voltage, current, _, enabled, browned_out) in enumerate(table.T.tolist()):
        voltage, current = (None if voltage < 0 else voltage / 256), (None if current < 0 else current / 8)
        predictor.update(index * SAMPLE_PERIOD, current, voltage, None, browned_out > 0)
        test.update(predictor.time, predictor.current, predictor.voltage, enabled > 0)
        if (predictor.current or 0.0) > MIN_LOAD_CURRENT and not predictor.status:
            resistances.append(predictor.resistance)
    if not resistances or (test.peak_current or 0.0) < PEAK_RANGES[0][0]:
        return None
    return math.nan if test.resistance is None else test.resistance / np.median(resistances) - 1


def run_real_matches():
    print_header("Real first loads")
    for path in sorted(SEASONS.glob("*.npz")):
        with np.load(path) as matches:
            errors = [compare_real_match(table) for table in list(matches.values())[::REAL_MATCH_STEP]]
        errors = [error for error in errors if error is not None]
        if np.isnan(errors).all():
            print(f"  {path.stem:24} {len(errors):6} no result")
        else:
            print_errors(path.stem, errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-real", action="store_true", help="skip the real matches")
    options = parser.parse_args()
    run_simulated_trials(options.trials, options.seed)
    if SEASONS.is_dir() and not options.no_real:
        run_real_matches()


if __name__ == "__main__":
    main()
