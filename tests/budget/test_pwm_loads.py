"""Loads that only the `limit_` methods can limit, on a simulated robot."""

import math

import pytest

from sim.motor import CIM, NEO
from tests.budget.harness import DRIVE_INERTIA, RobotHarness


def add_pwm_load(robot, name, spec, count, inertia=DRIVE_INERTIA, **options):
    return robot.add(
        name, spec, count, inertia, (None, math.inf), "command", False, stator_limit=None, **options
    )


@pytest.mark.parametrize(("count", "resistance"), [(4, 0.012), (4, 0.016), (2, 0.016)])
def test_reversals_on_a_battery_that_can_stall_the_drive_cause_no_brownout(count, resistance):
    robot = RobotHarness(resistance)
    drive = add_pwm_load(robot, "drive", CIM, count)
    robot.run_reversals(4, lambda stick: drive.send_request("duty", stick), 2.5)
    assert robot.brownout_count == 0


@pytest.mark.parametrize("duties", [(1.0, -1.0), (-1.0, 1.0)])
def test_turn_from_full_speed_is_scaled_in_either_direction(duties):
    robot = RobotHarness(0.028)
    drive = add_pwm_load(robot, "drive", CIM, 4)

    def send_duties():
        drive.motor.set_duty(drive.load.limit_duty((1.0, 1.0), (drive.get_speed(),) * 2)[0])

    robot.run_loops(3.0, send_duties)
    assert max(drive.load.limit_duty(duties, (drive.get_speed(),) * 2)) < 0.6


def test_disable_while_scaled_raises_no_alert_and_the_next_launch_is_scaled():
    robot = RobotHarness(0.028)
    drive = add_pwm_load(robot, "drive", CIM, 4)
    robot.run_reversals(1, lambda stick: drive.send_request("duty", stick), 0.1)
    robot.set_enabled(False)
    robot.run_loops(3.0)
    assert robot.budget.problems == ()
    robot.set_enabled(True)
    robot.run_loops(1.0, lambda: drive.send_request("duty", 1.0))
    assert robot.brownout_count == 0


@pytest.mark.parametrize("is_enabled", [False, True], ids=["disabled", "unplugged"])
def test_request_that_draws_nothing_leaves_the_drive_protected(is_enabled):
    robot = RobotHarness(0.027)
    drive, elevator = robot.add_drive(), add_pwm_load(robot, "elevator", NEO, 2, priority=1)
    robot.run_loops(0.5)
    robot.set_enabled(is_enabled)
    robot.run_loops(4.0, lambda: elevator.load.limit_volts(12.0, 0.0))
    robot.set_enabled(True)
    robot.run_reversals(4, lambda stick: drive.set_velocity(10.5 * stick))
    assert robot.brownout_count == 0


def test_first_launch_does_not_overestimate_the_battery():
    robot, capacities = RobotHarness(0.027), []
    drive = add_pwm_load(robot, "drive", CIM, 4)
    robot.run_loops(1.2, lambda: drive.send_request("duty", 0.0))
    robot.run_loops(0.6, lambda: (drive.send_request("duty", 1.0), capacities.append(robot.budget.available)))
    assert max(capacities) < (12.5 - 6.75) / 0.027


def test_reversed_flywheel_raises_no_alert():
    robot = RobotHarness(0.025)
    robot.add_drive()
    flywheel = robot.add("flywheel", NEO, 1, 0.01, (None, 40), "command", False, priority=1)
    flywheel.drag = 0.05
    robot.run_loops(8.0, lambda: flywheel.send_request("duty", 1.0))
    robot.run_loops(3.0, lambda: flywheel.send_request("duty", -0.1))
    assert robot.budget.problems == ()
