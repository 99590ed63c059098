"""The budget prevents brownouts through each interface, in simulation."""

import math
from collections import deque
from itertools import pairwise

import pytest

from brownout.simulation.breaker import Breaker
from sim.motor import KRAKEN_X60, NEO
from tests.budget.harness import RobotHarness

DRIVES = {
    "supply": {},
    "supply_without_getters": {"getters": False},
    "polled": {"interface": "polled", "getters": False},
    "stator": {"spec": NEO, "limits": (None, 70), "interface": "stator"},
    "stator_without_getters": {"spec": NEO, "limits": (None, 70), "interface": "stator", "getters": False},
    "command": {"limits": (None, 120), "interface": "command", "getters": False},
}


def run_reversals(drive_name, mode, count=6, has_panel=True, **options):
    robot = RobotHarness(**{"resistance": 0.026, **options})
    robot.has_panel = has_panel
    drive = robot.add_drive(**DRIVES[drive_name])
    if mode is None:
        robot.run_reversals(count, lambda stick: drive.set_velocity(10.5 * stick))
    else:
        robot.run_reversals(count, lambda stick: drive.send_request(mode, stick))
    return robot, drive


@pytest.mark.parametrize(
    ("drive_name", "mode"),
    [("supply", None), ("stator", None), ("supply_without_getters", None)]
    + [(name, mode) for name in DRIVES for mode in ("duty", "volts", "velocity")],
)
def test_budget_reversals_brown_out_only_when_disabled(drive_name, mode):
    (robot, drive), (unprotected, _) = (run_reversals(drive_name, mode, enabled=on) for on in (True, False))
    assert robot.brownout_count == 0 < unprotected.brownout_count
    assert drive.motor.speed * drive.kv < -9.0
    assert robot.budget.problems == ()


@pytest.mark.parametrize("drive_name", ["supply", "stator", "command"])
@pytest.mark.parametrize(
    "options",
    [{"has_panel": False}, {"speed_delay": 6}, {"threshold": 4.6}, {"threshold": 8.0}],
    ids=["no_panel", "late_speeds", "low_threshold", "high_threshold"],
)
def test_budget_other_conditions_prevent_brownouts(drive_name, options):
    robot, drive = run_reversals(drive_name, "duty", **options)
    assert robot.brownout_count == 0
    assert drive.motor.speed * drive.kv < -9.0


@pytest.mark.parametrize("getters", [True, False])
@pytest.mark.parametrize("period", [2.3, 3.1])
def test_budget_position_controlled_elevator_prevents_brownouts(getters, period):
    robot = RobotHarness(0.024)
    drive = robot.add_drive(limits=(70, 100), getters=getters)
    elevator = robot.add("elevator", count=2, inertia=0.0012, priority=1, getters=getters)
    elevator.gravity_current, positions = 12.0, []

    def send_stick(stick):
        drive.send_request("duty", stick)
        elevator.set_position(300.0 * (int(robot.time / period) % 2))
        positions.append(elevator.position)

    robot.run_reversals(12, send_stick)
    assert robot.brownout_count == 0
    assert max(positions) == pytest.approx(300.0, abs=10.0)


def test_budget_collision_between_loops_prevents_brownout():
    robot, drive = run_reversals("supply", None, count=3)
    drive.motor.speed *= 0.2
    robot.run_loops(0.5)
    assert robot.brownout_count == 0


@pytest.mark.parametrize("shooter_priority", [1, -1])
def test_budget_priority_decides_which_load_is_limited(shooter_priority):
    robot = RobotHarness(0.024)
    drive, shooter = robot.add_drive(), robot.add("shooter", count=2, priority=1)
    shooter.load.priority, shooter.drag, drive.drag = shooter_priority, 4.0, 5.0
    robot.run_loops(2.0, lambda: (drive.set_velocity(10.0), shooter.set_velocity(10.0)))
    first, second = (shooter, drive) if shooter_priority > 0 else (drive, shooter)
    assert first.count * first.motor.supply_current > 1.4 * second.count * second.motor.supply_current
    assert second.load.limited and second.load.asked > second.load.granted
    assert robot.brownout_count == 0


def test_budget_minimum_holds_against_higher_priority():
    robot = RobotHarness(0.024)
    drive, shooter = robot.add_drive(minimum=30), robot.add("shooter", count=2, inertia=0.05, priority=1)
    drive.drag = 50.0
    robot.run_loops(2.0, lambda: (drive.set_velocity(10.0), shooter.set_velocity(10.0)))
    assert min(supply for _, supply, _ in drive.calls) == 30


def test_budget_unmanaged_load_lowers_available_current():
    robot, drive = run_reversals("supply", None, count=4, resistance=0.02)
    robot.run_loops(1.0, lambda: drive.set_velocity(0.0))
    available = robot.budget.available
    robot.circuit.base_current += 70.0
    robot.run_loops(1.5)
    assert available - robot.budget.available == pytest.approx(55.0, abs=20.0)
    robot.run_reversals(4, lambda stick: drive.set_velocity(10.5 * stick))
    assert robot.brownout_count == 0


def test_budget_power_interruption_at_idle_keeps_capacity():
    robot, drive = run_reversals("supply", None, count=2, resistance=0.02)
    robot.run_loops(1.0, lambda: drive.set_velocity(0.0))
    available, robot.constant_voltage = robot.budget.available, 5.0
    robot.run_loops(0.1)
    robot.constant_voltage = None
    robot.run_loops(2.0)
    assert robot.budget.available > 0.9 * available


@pytest.mark.parametrize("has_panel", [True, False])
def test_budget_sustained_push_stays_under_strict_breaker_level(has_panel):
    results = []
    for enabled in (True, False):
        robot = RobotHarness(0.013, enabled=enabled, breaker_level=0.8)
        robot.circuit.breaker, robot.has_panel = Breaker(0.0), has_panel
        drive = robot.add_drive()
        drive.drag = 50.0
        robot.run_loops(25.0, lambda drive=drive: drive.set_velocity(10.0))
        results.append((robot.circuit.breaker.tripped, robot.circuit.battery.current > 90.0))
    assert results == [(False, True), (True, False)]


def test_budget_busy_mechanisms_keep_phoenix_rate_rule():
    robot = RobotHarness(0.026)
    drive = robot.add_drive()
    rollers = [robot.add(f"roller {index}", inertia=0.001, priority=1) for index in range(3)]

    def send_stick(stick):
        drive.set_velocity(10.5 * stick)
        for index, roller in enumerate(rollers):
            roller.set_velocity(8.0 * (math.sin(robot.time * (3.0 + index)) > 0.0))

    robot.run_reversals(14, send_stick)
    for mechanism in (drive, *rollers):
        times = [time for time, _, _ in mechanism.calls]
        burst_start_time = times[0]
        assert len(times) > 10
        for previous_time, time in pairwise(times):
            burst_start_time = time if time - previous_time >= 1.0 - 1e-6 else burst_start_time
            assert time - burst_start_time < 3.0


def test_budget_stator_limit_above_declared_survives_and_reports():
    robot = RobotHarness(0.02)
    drive = robot.add_drive(KRAKEN_X60, (None, 120), interface="command", getters=False, stator_limit=60)
    robot.run_reversals(4, lambda stick: drive.send_request("volts", stick))
    drive.drag = 30.0
    robot.run_loops(3.0, lambda: drive.send_request("volts", 1.0))
    assert robot.brownout_count == 0
    assert [problem[:52] for problem in robot.budget.problems] == [
        "drive: it draws more than its stator_limit and suppl"
    ]


def test_budget_first_launch_with_a_late_voltage_prevents_a_brownout():
    """In a team's simulation, the battery's voltage follows the motors' currents by a loop."""
    robot = RobotHarness(0.026)
    drive, roborio = robot.add_drive(), robot.circuit.roborio
    voltages, read_voltage = deque(maxlen=2), roborio.read_voltage
    roborio.read_voltage = lambda: voltages.append(read_voltage()) or voltages[0]
    robot.run_loops(0.5)
    robot.run_loops(1.0, lambda: drive.set_velocity(10.5))
    assert robot.brownout_count == 0


def test_budget_after_a_brownout_at_the_first_launch_only_lowers_the_limit():
    robot = RobotHarness(0.036)
    drive = robot.add_drive()
    robot.run_loops(0.5)
    drive.calls.clear()
    robot.run_loops(0.4, lambda: drive.set_velocity(10.5))
    limits = [supply for _, supply, _ in drive.calls]
    assert robot.brownout_count == 1
    assert limits and limits == sorted(limits, reverse=True)


@pytest.mark.parametrize("resistance", [0.033, 0.04])
def test_budget_with_overstated_current_ends_a_brownout_within_a_second(resistance):
    """The outputs cycle in a brownout, and each surge would make the battery look stronger."""
    robot = RobotHarness(resistance, limit_delay=2)
    drive, roborio = robot.add_drive(), robot.circuit.roborio
    robot.circuit.base_current, drive.drag, drive.supply_factor = 40.0, 20.0, 1.2
    robot.run_loops(0.5)
    robot.run_loops(0.7, lambda: drive.set_velocity(10.0))
    trip_count = roborio.trip_count
    robot.run_loops(2.0, lambda: drive.set_velocity(10.0))
    assert roborio.trip_count == trip_count > 0


def test_budget_first_launch_of_drive_and_elevator_on_a_weak_battery_prevents_a_brownout():
    robot = RobotHarness(0.03)
    drive = robot.add_drive(limits=(70, 100))
    elevator = robot.add("elevator", count=2, inertia=0.001, limits=(60, 100), priority=2)
    elevator.gravity_current = 20.0
    robot.run_loops(0.3, lambda: elevator.set_position(0.0))
    robot.run_loops(1.4, lambda: (drive.set_velocity(10.5), elevator.set_position(250.0)))
    assert elevator.position == pytest.approx(250.0, abs=6.0)
    assert (robot.brownout_count, robot.budget.problems) == (0, ())
