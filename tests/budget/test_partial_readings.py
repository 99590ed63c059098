"""Loads with missing getters, lost readings or no clear role are never less safe than with no budget."""

import math

import pytest

from sim.motor import NEO
from tests.budget.harness import RobotHarness

SPARK = {"spec": NEO, "limits": (None, 60), "interface": "stator"}
SUPPLY_GETTER_ONLY = {"get_stator_current": None, "get_speed": None}


@pytest.mark.parametrize(
    ("options", "holding_current", "supply_factor"),
    [
        ({"getters": False}, 75.0, 1.0),
        (SUPPLY_GETTER_ONLY, 65.0, 1.0),
        ({**SUPPLY_GETTER_ONLY, "interface": "command", "limits": (None, 80)}, 50.0, 1.0),
        ({}, 65.0, math.nan),
        ({**SPARK, "count": 4, "priority": 0}, 35.0, 1.0),
    ],
    ids=["no_getters", "supply_getter", "supply_getter_and_requests", "lost_reading", "tied_with_drive"],
)
def test_arm_holds_its_weight_while_a_shooter_starts(options, holding_current, supply_factor):
    robot, positions = RobotHarness(0.025), []
    robot.add_drive()
    arm = robot.add("arm", inertia=0.0006 * options.get("count", 1), **{"priority": 1, **options})
    shooter = robot.add("shooter", count=2, inertia=0.05, priority=2)
    shooter.motor.set_coast()
    for name in ("elevator", "intake", "feeder"):
        robot.add(name, count=2, priority=1, limits=(40, 60))

    def hold_position():
        arm.gravity_current = holding_current * min(robot.time, 1.0)
        if arm.interface == "command":
            feedback = -arm.kv * (20.0 * arm.position + arm.motor.speed)
            voltage = feedback + arm.gravity_current * arm.motor.resistance
            arm.motor.set_voltage(arm.load.limit_volts(voltage, arm.get_speed()))
        else:
            arm.set_position(0.0)
        positions.append(arm.position)

    robot.run_loops(2.0, hold_position)
    arm.supply_factor = supply_factor
    robot.run_loops(1.0, hold_position)
    shooter.set_velocity(8.0)
    robot.run_loops(3.0, hold_position)
    assert min(positions) > -1.0  # rad at the motor: a degree of a 60:1 arm


def test_flywheel_with_no_reading_is_not_limited():
    robot = RobotHarness(0.025)
    robot.add_drive()
    flywheel = robot.add("flywheel", count=2, priority=1)
    flywheel.supply_factor = math.nan
    robot.run_loops(3.0)
    assert flywheel.load.shown_limits == flywheel.load.configured_limits


def test_drive_with_stator_callback_alone_is_reported():
    robot = RobotHarness()
    robot.add_drive(**SPARK, getters=False)
    robot.run_loops(2.0)
    assert [problem[:27] for problem in robot.budget.problems] == ["drive: it cannot be limited"]


@pytest.mark.parametrize("disabled_duration", [4.0, 4.2, 4.4])
def test_drive_polled_only_while_enabled_is_limited_at_its_first_poll(disabled_duration):
    robot = RobotHarness(0.025, limit_delay=0)
    drive = robot.add_drive(interface="none")
    robot.set_enabled(False)
    robot.run_loops(disabled_duration)
    drive.interface = "polled"
    robot.set_enabled(True)
    robot.run_loops(0.04)
    robot.run_loops(1.0, lambda: drive.set_velocity(10.5))
    assert robot.brownout_count == 0
