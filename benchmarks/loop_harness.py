"""Play a match into WPILib's simulated roboRIO and panel, for the loops that `benchmarks.loop` times."""

import math
import random
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import wpilib
from wpilib import RobotController, SmartDashboard
from wpilib.simulation import DriverStationSim, PowerDistributionSim, RoboRioSim, pauseTiming, stepTimingAsync
from wpimath.system.plant import DCMotor

from brownout import Predictor
from brownout.frc import BatteryMonitor
from brownout.logs import read

TRACES = Path(__file__).resolve().parents[2] / "shared" / "traces"
REAL_MATCHES = ["3459-20260328-q10", "1741-20240327", "1736-20160730", "3847-20220227"]  # two PDHs, two PDPs
FREE_SPEED = 600.0  # rad/s: about a Kraken X60's
# Name, motor count and priority. The first five have twelve motors.
LOADS = [("drive", 4, 0), ("flywheel", 2, 1), ("elevator", 2, 2), ("arm", 2, 2), ("intake", 2, 1)]
LOADS += [(name, 1, 1) for name in ("belt", "feeder", "kicker")]


def load_matches():
    """Each match is a list of (voltage, current, temperature), with 0.0 for no reading, as in hardware."""
    if not TRACES.is_dir():
        return "one synthetic match (other teams' logs are not in ../shared)", [generate_match()]
    matches = []
    for name in REAL_MATCHES:
        trace = read(TRACES / f"{name}.csv")
        table = np.nan_to_num(np.column_stack([trace.voltage, trace.current, trace.temperature]))
        matches.append([tuple(row) for row in table.tolist()])
    return f"{len(matches)} real matches", matches


def generate_match(loop_count=7500):
    rng = random.Random(0)
    currents, target = [0.0] * 4, 0.0
    for _ in range(loop_count):
        if rng.random() < 0.04:
            target = rng.choice([5.0, 40.0, 90.0, 220.0])
        currents.append(0.6 * currents[-1] + 0.4 * target)
    return [
        (
            12.6 - 0.02 * currents[index + 4] + rng.gauss(0.0, 0.05),
            2.0 * (currents[index - index % 4] // 2),
            0.0,
        )
        for index in range(loop_count)
    ]


class Hardware:
    def __init__(self):
        pauseTiming()
        self.panel = wpilib.PowerDistribution(1, wpilib.PowerDistribution.ModuleType.kRev)
        self._panel_sim = PowerDistributionSim(self.panel)
        DriverStationSim.setDsAttached(True)
        DriverStationSim.setEnabled(True)
        DriverStationSim.notifyNewData()
        self.readings = (0.0, None, None, None)  # as the predictor takes them
        self.duty = self.speed = 0.0
        self.supply_currents = [0.0] * len(LOADS)  # A per motor

    def step(self, voltage, current, temperature):
        RoboRioSim.setVInVoltage(voltage)
        self._panel_sim.setCurrent(0, current)
        self._panel_sim.setTemperature(temperature)
        stepTimingAsync(0.02)
        time = self.readings[0] + 0.02
        self.readings = (time, current, voltage, temperature or None)
        # The logs hold no commands or motor currents. Each mechanism runs a third of the time, on a tenth of
        # the real current, and the drive draws the rest.
        self.duty = math.tanh(current / 100.0)
        self.speed += 0.05 * (self.duty * FREE_SPEED - self.speed)
        drive_current = current
        for index, (_, count, _) in enumerate(LOADS[1:], 1):
            load_current = 0.1 * current * (time / (5.0 + index) % 1.0 < 1 / 3)
            self.supply_currents[index] = load_current / count
            drive_current -= load_current
        self.supply_currents[0] = drive_current / 4


def create_empty_loop(hardware):
    return (lambda: None), None


def create_textbook_loop(hardware):
    """What a team would write by itself: three readings, one sum, three numbers on the dashboard."""
    panel, weights, bias = hardware.panel, np.array([[-0.018, -0.025]]), np.array([12.6])

    def run_loop():
        current, temperature = panel.getTotalCurrent(), panel.getTemperature()
        voltage = RobotController.getBatteryVoltage()
        predicted = float((weights @ np.array([current, temperature]) + bias)[0])
        SmartDashboard.putNumber("Predicted", predicted)
        SmartDashboard.putNumber("Margin", predicted - 6.75)
        SmartDashboard.putNumber("Voltage", voltage)

    return run_loop, None


def create_predictor_loop(hardware):
    predictor = Predictor()
    return (lambda: predictor.update(*hardware.readings)), None


def create_monitor_loop(hardware):
    monitor = BatteryMonitor(hardware.panel)
    return monitor.update, monitor


def create_budget_loop(hardware):
    """The monitor with eight measured loads, whose getters and callbacks make no vendor calls."""
    monitor, currents = BatteryMonitor(hardware.panel), hardware.supply_currents
    for index, (name, count, priority) in enumerate(LOADS):
        monitor.budget.add(
            name,
            DCMotor.krakenX60(1),
            count,
            priority,
            stator_limit=80,
            supply_limit=60,
            set_limits=lambda supply, stator: None,
            get_supply_current=lambda index=index: currents[index],
            get_stator_current=lambda index=index: 2.0 * currents[index],
            get_speed=lambda: 300.0,
        )
    return monitor.update, monitor


def create_request_loop(hardware):
    """The monitor with eight loads that have no controller limits, each with a `limit_` call."""
    monitor = BatteryMonitor(hardware.panel)
    loads = [
        monitor.budget.add(name, DCMotor.krakenX60(1), count, priority, 60) for name, count, priority in LOADS
    ]

    def run_loop():
        for load in loads:
            load.limit_duty(hardware.duty, hardware.speed)
        monitor.update()

    return run_loop, monitor


def create_talons():
    """Return twelve simulated Talon FXs, as a list for each of five mechanisms."""
    from phoenix6 import hardware, unmanaged
    from phoenix6.configs import parent_configurator

    unmanaged.set_phoenix_diagnostics_start_time(-1)
    # On the wall clock, a match that is played this fast would make Phoenix report every configuration.
    parent_configurator.get_current_time_seconds = wpilib.Timer.getFPGATimestamp
    can_ids = iter(range(1, 13))
    return [[hardware.TalonFX(next(can_ids)) for _ in range(count)] for _, count, _ in LOADS[:5]]


def create_talon_loop(hardware, mechanisms):
    """Each getter reads its idle Talons, and returns the match's values, so that the limits change."""
    from brownout.frc.vendors import talon, talon_signals

    def create_getter(index, talons, signal_name, **options):
        read_talons = talon_signals.create_mean_getter(talons, signal_name, **options)
        factor = {"supply_current": 1.0, "stator_current": 2.0}.get(signal_name)

        def get_value():
            read_talons()
            return factor * hardware.supply_currents[index] if factor else 300.0

        return get_value

    monitor = BatteryMonitor(hardware.panel)
    for index, ((name, _, priority), talons) in enumerate(zip(LOADS, mechanisms, strict=False)):
        with patch.object(talon, "create_mean_getter", partial(create_getter, index)):
            monitor.add_motors(name, talons, priority)
    return monitor.update, monitor


def create_set_control_loop(hardware, mechanisms):
    from phoenix6.controls import VelocityVoltage

    talons, request = [talon for talons in mechanisms for talon in talons], VelocityVoltage(10.0)

    def run_loop():
        for talon in talons:
            talon.set_control(request)

    return run_loop, None
