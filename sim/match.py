"""Plays a whole match of the example robot's own program, in stepped time."""

import importlib
import random
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from wpilib import DataLogManager, RobotController, Timer
from wpilib.simulation import DriverStationSim, XboxControllerSim, stepTiming

from brownout.logs.trace import Trace
from brownout.numeric import SAMPLE_PERIOD

from .driver import DriverInput, generate_cycles
from .program import start_program
from .world import World

ROBOT_DIRECTORY = Path(__file__).resolve().parent.parent / "robot"
LOG_FLUSH_TIMEOUT = 60.0  # s


class MatchPeriod(NamedTuple):
    duration: float  # s
    enabled: bool = False
    autonomous: bool = False


MATCH_PERIODS = (  # the 2026 match, with a wait before and after it
    MatchPeriod(5, autonomous=True),
    MatchPeriod(20, enabled=True, autonomous=True),
    MatchPeriod(3),
    MatchPeriod(140, enabled=True),
    MatchPeriod(2),
)


@dataclass
class Match:
    trace: Trace  # what a real robot would have logged
    world: World  # the true state at the end
    resistance: float  # ohms, as the robot estimated it
    warning_duration: float  # s for which the controller rumbled
    limited_duration: float  # s for which the budget limited a load


def play_match(battery: str, panel_type: str, seed: int, budget_enabled: bool, log_path: Path) -> Match:
    """Play one match, and write the robot's own log to `log_path`. A process can do this only once."""
    log_path = log_path.resolve()

    def create_robot() -> Any:
        DataLogManager.start(str(log_path.parent), log_path.name, period=0.05)  # the robot's call is a no-op
        sys.path.insert(0, str(ROBOT_DIRECTORY))
        return importlib.import_module("robot").Robot()

    log_path.unlink(missing_ok=True)  # or WPILib would choose another name
    # The robot program and the vendor's library keep state files in the working directory.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory, chdir(directory):
        with start_program(create_robot) as robot:
            robot.battery.budget.enabled = budget_enabled
            match = _run_periods(robot, World(robot, battery, panel_type, seed), random.Random(seed))
        _close_log(log_path)
        robot.battery.close()
    return match


def _run_periods(robot: Any, world: World, rng: random.Random) -> Match:
    controller, driver = XboxControllerSim(0), generate_cycles(world.chassis, rng)
    simulation, budget = world.simulation, robot.battery.budget
    panel = simulation.circuit.panel
    rows, warning_count, limited_count = [], 0, 0
    for duration, enabled, autonomous in MATCH_PERIODS:
        DriverStationSim.setEnabled(enabled)
        DriverStationSim.setAutonomous(autonomous)
        for _ in range(round(duration / SAMPLE_PERIOD)):
            driver_input = next(driver) if enabled and not autonomous else DriverInput()
            controller.setLeftY(-driver_input.forward)
            controller.setRightX(-driver_input.turn)
            controller.setAButton(driver_input.shoot)
            DriverStationSim.notifyNewData()
            stepTiming(SAMPLE_PERIOD)  # returns once the robot has run its loop
            readings = RobotController.getBatteryVoltage(), panel.current, panel.temperature or np.nan
            rows.append((Timer.getFPGATimestamp(), *readings, enabled, simulation.browned_out))
            warning_count += controller.getRumble(robot.controller.RumbleType.kLeftRumble) > 0
            limited_count += budget.enabled and budget.limited
            world.step(SAMPLE_PERIOD)

    timestamps, voltage, current, temperature, enabled_flags, brownout_flags = np.array(rows).T
    trace = Trace(timestamps, voltage, current, temperature, enabled_flags > 0, brownout_flags > 0)
    resistance = robot.battery.predictor.resistance
    return Match(trace, world, resistance, warning_count * SAMPLE_PERIOD, limited_count * SAMPLE_PERIOD)


def _close_log(log_path: Path) -> None:
    """WPILib writes on its own thread, and stop() discards whatever that has not yet written."""
    end_marker = "The simulated match is over."
    DataLogManager.log(end_marker)
    DataLogManager.getLog().flush()
    deadline = time.monotonic() + LOG_FLUSH_TIMEOUT
    while not (log_path.exists() and end_marker.encode() in log_path.read_bytes()):
        if time.monotonic() > deadline:
            raise OSError(f"WPILib did not finish writing its log in {log_path.parent}: is the disk full?")
        time.sleep(0.01)
    DataLogManager.stop()
