"""Check `brownout limits` end to end in simulation: python -m benchmarks.limits [ROBOT ...]

Each robot plays 24 matches with its configured limits, which are saved as log files. The command reads
those, and the robot plays 24 other matches with its advice. Needs the simulated plant in ../shared/referee,
and takes about a minute for each robot.
"""

import argparse
import io
import json
import random
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brownout import cli
from tests.logs import writers

REFEREE_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "referee"
MATCH_COUNT = 24
LOG_SEED, TEST_SEED = 7, 0  # the fixed limits were tuned on TEST_SEED, with hindsight
MIN_REDUCTION, MAX_LOSS_RATIO = 0.95, 1.25
PANEL_DELAY = 4  # samples
MAX_CHANNEL_CURRENT = 127.875  # A
HELD_OUT_FIXED_LIMITS = {100: (35, 30), 101: (26, 40), 102: (26, 20), 103: (30, 60)}  # A, by the robot's seed
MECHANISM_KINDS = {
    "shooter": "flywheel",
    "elevator": "elevator",
    "arm": "elevator",
    "intake": "roller",
    "feeder": "roller",
}
MOTOR_INERTIAS = {"flywheel": 0.002, "elevator": 0.0005, "roller": 0.0005}  # kg m^2 for each motor


class Case(NamedTuple):
    robot: Any  # a RobotSpec
    suffix: str  # a .dslog has panel channels, and a .wpilog has each motor's supply current and the total
    panel_period: int = 4  # samples between the updates of a .dslog's channels
    has_priorities: bool = True


def sample_case(seed, fixed_limits, plant, prevention):
    """Draw a robot whose controllers are, for seeds in turn, CTRE's, REV's, CTRE's and mixed."""
    rng, vendor = random.Random(seed), ("ctre", "rev", "ctre", "mixed")[seed % 4]

    def sample_motor(is_rev, stator_limits, supply_limits):
        if is_rev:
            return rng.choice(["NEO", "neoVortex"]), rng.choice([40, 50, 60, 80]), None
        return rng.choice(["krakenX60", "falcon500"]), rng.choice(stator_limits), rng.choice(supply_limits)

    motor, stator, supply = sample_motor(vendor == "rev", [80, 100, 120], [50, 60, 70])
    stator = rng.choice([50, 60, 80]) if vendor == "rev" else stator
    loads = [prevention.make_drive(motor, stator, supply, rng.uniform(50, 68))]
    mechanisms = rng.sample(list(MECHANISM_KINDS.items()), rng.randint(2, 4))
    if all(kind == "roller" for _, kind in mechanisms):
        mechanisms.append(("arm", "elevator"))
    for name, kind in mechanisms:
        is_rev = vendor == "rev" or (vendor == "mixed" and rng.random() < 0.6)
        motor, stator, supply = sample_motor(is_rev, [60, 80, 100], [40, 50, 60])
        count = rng.choice([1, 2, 2, 3] if kind == "flywheel" else [1, 2])
        inertia = MOTOR_INERTIAS[kind] * count * rng.uniform(0.7, 1.3)
        priority = 1 if kind == "roller" else rng.choice([1, 2, 2])
        timing = rng.uniform(6, 14), rng.uniform(2, 4)
        gravity = rng.uniform(0.1, 0.45) * min(stator, 50) if kind == "elevator" else 0
        loads.append(
            plant.LoadSpec(name, kind, motor, count, priority, stator, supply, inertia, *timing, gravity)
        )
    min_resistance = rng.uniform(0.012, 0.016)
    robot = plant.RobotSpec(
        tuple(loads),
        rng.choice([6.3, 6.75, 6.75]),
        rng.uniform(15, 40),
        battery_ohms=(min_resistance, min_resistance + rng.uniform(0.005, 0.012)),
        fixed_limits=fixed_limits,
        linked_loads=(1, 2) if rng.random() < 0.5 else (),
    )
    return Case(robot, rng.choice([".dslog", ".wpilog"]))


def build_cases(plant, prevention):
    """Each `fixed_limits` is the pair with the least loss and at most 2 brownouts, from a grid search."""
    load, robot, drive, intake = plant.LoadSpec, plant.RobotSpec, prevention.make_drive, prevention.INTAKE
    kraken, falcon = "krakenX60", "falcon500"
    six_loads = (
        drive(kraken, 100, 60, 64),
        load("shooter", "flywheel", falcon, 2, 2, 90, 60, 0.004, 10, 4),
        load("elevator", "elevator", kraken, 2, 2, 70, 50, 0.001, 12, 3, 10),
        load("wrist", "elevator", falcon, 1, 2, 40, 30, 0.0003, 8, 2, 6),
        intake,
        load("indexer", "roller", falcon, 1, 1, 40, 30, 0.0004, 10, 4),
    )
    mild_loads = (
        drive(kraken, 80, 50, 55),
        load("launcher", "flywheel", kraken, 1, 1, 80, 50, 0.002, 12, 3),
        load("lift", "elevator", kraken, 2, 2, 60, 40, 0.0008, 14, 3, 10),
    )
    mixed_loads = (
        drive(falcon, 80, 60, 58),
        load("flywheel", "flywheel", "neoVortex", 2, 1, 80, None, 0.003, 10, 3),
        load("arm", "elevator", "NEO", 2, 2, 50, None, 0.0008, 9, 3, 18),
        intake,
    )
    heavy_loads = (
        drive(kraken, 120, 70, 68),
        load("shooter", "flywheel", kraken, 4, 2, 80, 50, 0.008, 7, 4),
        load("intake", "roller", kraken, 2, 1, 60, 40, 0.001, 5, 2),
    )
    turret_loads = (
        drive(falcon, 110, 65, 60),
        load("climber", "elevator", kraken, 2, 2, 90, 60, 0.0015, 15, 3, 15),
        load("turret", "elevator", falcon, 1, 1, 60, 40, 0.0004, 5, 2),
        load("flywheel", "flywheel", kraken, 3, 1, 90, 50, 0.004, 11, 5),
        load("hopper", "roller", falcon, 2, 0, 50, 30, 0.001, 11, 5),
    )
    six = robot(
        six_loads, 6.75, 30, 2, battery_ohms=(0.013, 0.021), fixed_limits=(26, 25), linked_loads=(1, 5)
    )
    mild = robot(mild_loads, 6.75, 20, 1, battery_ohms=(0.014, 0.020), fixed_limits=(37, 60))
    mixed = robot(mixed_loads, 6.3, 25, 1, battery_ohms=(0.015, 0.024), fixed_limits=(23, 40))
    heavy = robot(heavy_loads, 6.75, 40, 4, battery_ohms=(0.012, 0.020), fixed_limits=(25, 20))
    turret = robot(
        turret_loads, 6.75, 35, 4, battery_ohms=(0.016, 0.028), fixed_limits=(13, 15), linked_loads=(3, 4)
    )
    return {
        "shooter": Case(prevention.ROBOTS["shooter"], ".dslog"),
        "elevator": Case(prevention.ROBOTS["elevator"], ".wpilog"),
        "rev": Case(prevention.ROBOTS["rev"], ".dslog"),
        "six": Case(six, ".wpilog", has_priorities=False),
        "mild": Case(mild, ".dslog"),
        "mixed": Case(mixed, ".wpilog"),
        "heavy": Case(heavy, ".dslog", panel_period=10),
        "turret": Case(turret, ".dslog", has_priorities=False),
        # Held out: no constant was tuned on these.
        **{
            f"random{seed}": sample_case(seed, fixed_limits, plant, prevention)
            for seed, fixed_limits in HELD_OUT_FIXED_LIMITS.items()
        },
    }


def record_matches(robot, plant, prevention):
    """Return an array by match, signal and sample. The signals: total, voltage, flag, then each motor."""
    samples, motor_counts = [], [load.count for load in robot.loads]

    def make_policy(robot, match_count):
        limits = prevention.get_configured_limits(robot, match_count)

        def step(time, total_current, voltage, browned_out, readings):
            samples.append(
                np.vstack([total_current, voltage, browned_out, np.repeat(readings[0], motor_counts, 0)])
            )
            return limits

        return step

    plant.run_matches(robot, make_policy, MATCH_COUNT, LOG_SEED)
    return np.array(samples).T


def encode_dslog(signals, panel_period, start):
    """The steering and the electronics are on no channel, so only the voltage shows them."""
    _, voltage, browned_out, *motor_currents = signals
    indices = np.maximum(np.arange(len(voltage)) // panel_period * panel_period - PANEL_DELAY, 0)
    channels = np.minimum(motor_currents, MAX_CHANNEL_CURRENT).T.tolist()
    blocks = {index: writers.encode_rev_block(channels[index]) for index in set(indices.tolist())}
    records = (
        writers.encode_dslog_record(volts, blocks[index], writers.BROWNOUT if flag else writers.TELEOP)
        for volts, flag, index in zip(voltage.tolist(), browned_out, indices.tolist(), strict=True)
    )
    return writers.encode_dslog(records, start=start)


def encode_wpilog(signals, motor_signal_names):
    total_current, voltage, browned_out, *motor_currents = signals.tolist()
    return writers.encode_wpilog(
        {
            "/SystemStats/BatteryVoltage": voltage,
            "/SystemStats/BrownedOut": list(map(bool, browned_out)),
            "/DriverStation/Enabled": [True],
            "/PowerDistribution/TotalCurrent": total_current,
            **dict(zip(motor_signal_names, motor_currents, strict=True)),
        }
    )


def write_logs(case, matches, directory):
    """Write one log for each of `matches`, and their channels.csv."""
    motors = [load for load in case.robot.loads for _ in range(load.count)]
    channels = list(range(len(motors)))
    if case.suffix == ".wpilog":
        channels = [f"/RealOutputs/Motor{number}/SupplyCurrent" for number in channels]
    for number, signals in enumerate(matches):
        if case.suffix == ".wpilog":
            data = encode_wpilog(signals, channels)
        else:
            data = encode_dslog(signals, case.panel_period, writers.NOON + 600 * number)
        (directory / f"match{number}{case.suffix}").write_bytes(data)
    rows = [
        f"{channel},{load.name},{load.priority if case.has_priorities else ''}"
        for channel, load in zip(channels, motors, strict=True)
    ]
    (directory / "channels.csv").write_text("\n".join(["channel,name,priority", *rows]))


def request_advice(robot, directory):
    """Return each load's advised limit, by row suffix: the supply limit, or a Spark's stator limit.

    A robot with Sparks gets a second set, in which their supply figures are misapplied as stator limits.
    """
    with redirect_stdout(io.StringIO()) as output:
        exit_code = cli.main(
            ["limits", str(directory), "--channels", str(directory / "channels.csv"), "--json"]
        )
    if exit_code:
        sys.exit(exit_code)
    advice = json.loads(output.getvalue())
    supply_limits = [advice["limits"][load.name] for load in robot.loads]
    limits = [
        limit
        if load.supply_limit
        else advice["mechanisms"][load.name]["smart_current_limit"] or load.stator_limit
        for load, limit in zip(robot.loads, supply_limits, strict=True)
    ]
    return {"": limits} | ({", misapplied": supply_limits} if supply_limits != limits else {})


def score_advice(robot, limit_sets, prevention):
    """Return the scores with no new limits, with the tuned fixed pair, and with each of `limit_sets`."""

    def make_policy(advised_limits, robot, match_count):
        limits = prevention.get_configured_limits(robot, match_count)
        for index, limit in enumerate(advised_limits):
            prevention.set_limit(limits, robot, index, limit)
        return lambda *inputs: limits

    policies = [partial(make_policy, limits) for limits in limit_sets]
    return prevention.score_robot(robot, ("none", "fixed", *policies), MATCH_COUNT, TEST_SEED).values()


def print_row(label, limits, unlimited, fixed, advised):
    reduction, ratio = 1.0 - advised["brownouts"] / unlimited["brownouts"], advised["loss"] / fixed["loss"]
    is_met = reduction >= MIN_REDUCTION and ratio <= MAX_LOSS_RATIO and not advised["drops"]
    print(
        f"| {label} | {', '.join(map(str, limits))} | {unlimited['brownouts']} to {advised['brownouts']} "
        f"| {reduction:.1%} | {advised['loss']:.1%} | {fixed['loss']:.1%} | {ratio:.2f} "
        f"| {unlimited['drops']} to {advised['drops']} | {'met' if is_met else 'NOT MET'} |",
        flush=True,
    )


def main():
    if not REFEREE_DIRECTORY.is_dir():
        sys.exit(f"This benchmark needs the simulated plant in {REFEREE_DIRECTORY}")
    sys.path.append(str(REFEREE_DIRECTORY))
    plant, prevention = import_module("plant"), import_module("prevention")
    cases = build_cases(plant, prevention)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="*", metavar="ROBOT", help=f"of {', '.join(cases)} (default: all)")
    names = parser.parse_args().robots or list(cases)
    if unknown_names := set(names) - set(cases):
        parser.error(f"unknown robot: {', '.join(sorted(unknown_names))}")
    print("| Robot | Advice (A) | Brownouts | Fewer | Loss | Fixed limits' loss | Ratio | Drops | Goal |")
    print("|---" * 9 + "|")
    for name in names:
        case = cases[name]
        with tempfile.TemporaryDirectory() as directory:
            write_logs(case, record_matches(case.robot, plant, prevention), Path(directory))
            limit_sets = request_advice(case.robot, Path(directory))
        unlimited, fixed, *scores = score_advice(case.robot, limit_sets.values(), prevention)
        for (suffix, limits), advised in zip(limit_sets.items(), scores, strict=True):
            print_row(name + suffix, limits, unlimited, fixed, advised)


if __name__ == "__main__":
    main()
