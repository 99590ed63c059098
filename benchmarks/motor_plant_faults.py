"""Simulate the scenarios of `simulated_faults` on ../shared/repro/motor_plant.py, a second plant.

It has motors with stator limits and regeneration, a 2 ms step, a 40 ms brownout and an unfiltered panel.
"""

import random
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

from brownout.numeric import SAMPLE_PERIOD, FloatArray

from .simulated_faults import DISABLED_DURATION, OPEN_DURATION, OPEN_VOLTAGE, Scenario

PLANT_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "repro"
SERIES_FRACTION = 0.85  # of the plant's `ohms`: the rest is its RC branch
DRIVE_MOTOR_COUNT = 4
VOLTAGE_NOISE = 0.02  # V RMS


def simulate_log(scenario: Scenario, rng: random.Random) -> FloatArray:
    """Return a row of `simulated_faults.COLUMNS` for every 20 ms in which the robot had power."""
    if str(PLANT_DIRECTORY) not in sys.path:
        sys.path.append(str(PLANT_DIRECTORY))
    module = import_module("motor_plant")
    motor = getattr(module.DCMotor, rng.choice(["krakenX60", "falcon500", "NEO", "neoVortex"]))(1)
    inertia = module.DRIVE_INERTIA * rng.uniform(0.8, 1.2)
    drive = module.MotorGroup(
        motor, DRIVE_MOTOR_COUNT, inertia, rng.uniform(130, 160), scenario.supply_limit / DRIVE_MOTOR_COUNT
    )
    flywheel = module.MotorGroup(motor, 1, 0.002, 60, 25)
    plant = module.Plant([drive, flywheel], scenario.battery.open_circuit_voltage)
    rows, setpoints, next_change_time = [], (0.0, 0.0), 0.0
    for index in range(round((scenario.duration + 2 * DISABLED_DURATION) / SAMPLE_PERIOD)):
        time = index * SAMPLE_PERIOD - DISABLED_DURATION
        if time >= next_change_time:
            throttle = rng.choice((0.0, 1.0, -1.0, rng.uniform(-1, 1))) if next_change_time else 1.0
            setpoints, next_change_time = (throttle, rng.choice((0.0, 0.7))), time + rng.uniform(0.4, 2.0)
        is_enabled = 0.0 <= time < scenario.duration
        has_power = not scenario.outage[0] < time < scenario.outage[1]
        is_jammed = scenario.jam[0] < time < scenario.jam[1]
        drive.setpoint, flywheel.setpoint = np.multiply(setpoints, is_enabled and has_power).tolist()
        is_battery_open, is_fuse_open = (
            any(0.0 <= time - start < OPEN_DURATION for start in starts)
            for starts in (scenario.battery_opens, scenario.fuse_opens)
        )
        if is_battery_open or is_fuse_open:
            plant.brownout_until = plant.time + 2 * SAMPLE_PERIOD
        resistance = scenario.battery.series_resistance + scenario.step[1] * (time >= scenario.step[0])
        plant.ohms = resistance / SERIES_FRACTION
        for _ in range(round(SAMPLE_PERIOD / module.STEP_S)):
            if is_jammed:
                drive.setpoint, drive.speed = 1.0, 0.0
            plant.step_physics()
        panel_voltage = OPEN_VOLTAGE if is_battery_open else plant.bus_v
        voltage = (OPEN_VOLTAGE if is_fuse_open else panel_voltage) + rng.gauss(0.0, VOLTAGE_NOISE)
        if has_power:
            readings = voltage, panel_voltage, plant.current_history[0]
            rows.append((time + DISABLED_DURATION, *readings, is_enabled, plant.time < plant.brownout_until))
    return np.array(rows)
