"""The team's own limits: when they come back, and what the switches change."""

import math

import pytest

from tests.budget.harness import RobotHarness

CONFIGURED_LIMITS = (70, 120)


def create_limited_robot(**options):
    robot = RobotHarness(**options)
    drive = robot.add_drive()
    robot.run_reversals(2, lambda stick: drive.set_velocity(10.5 * stick))
    return robot, drive


def test_limits_never_exceed_configured_and_are_whole_amps():
    _, drive = create_limited_robot()
    assert all(supply == int(supply) and supply < 70 and stator == 120 for _, supply, stator in drive.calls)


def test_disable_restores_configured_limits():
    robot, drive = create_limited_robot()
    robot.set_enabled(False)
    robot.run_loops(1.1)
    assert drive.calls[-1][1:] == drive.load.shown_limits == CONFIGURED_LIMITS


@pytest.mark.parametrize("disabled_time", [0.02, 0.5, 1.0, 1.5, 3.0])
def test_reenable_with_full_stick_does_not_brown_out(disabled_time):
    robot, drive = create_limited_robot(limit_delay=0)
    robot.set_enabled(False)
    robot.run_loops(disabled_time, lambda: drive.set_velocity(0.0))
    robot.set_enabled(True)
    robot.run_loops(0.6, lambda: drive.set_velocity(10.5))
    assert robot.brownout_count == 0


@pytest.mark.parametrize(("switch", "value"), [("enabled", False), ("watch_only", True), ("suspended", True)])
def test_switch_restores_configured_limits_at_next_update(switch, value):
    robot, drive = create_limited_robot()
    setattr(robot.budget, switch, value)
    robot.run_loops(0.02)
    assert drive.calls[-1][1:] == CONFIGURED_LIMITS
    setattr(robot.budget, switch, not value)
    robot.run_loops(0.02)
    assert drive.calls[-1][1] < 70


def test_close_restores_configured_limits():
    robot, drive = create_limited_robot()
    robot.budget.close()
    assert drive.calls[-1][1:] == CONFIGURED_LIMITS


def test_watch_only_shows_limits_and_sets_none():
    robot, drive = create_limited_robot(watch_only=True)
    robot.run_loops(2.0, lambda: drive.set_velocity(0.0))
    robot.run_loops(0.1, lambda: drive.set_velocity(10.5))
    assert drive.calls == []
    assert drive.load.shown_limits[0] < 60 and drive.load.limited
    assert (drive.load.supply_limit, drive.load.stator_limit) == CONFIGURED_LIMITS


@pytest.mark.parametrize("watch_only", [False, True])
def test_set_configured_limits_applies_at_next_update_and_outlasts_disable(watch_only):
    robot, drive = create_limited_robot(watch_only=watch_only)
    drive.load.set_configured_limits(stator=10)
    robot.run_loops(0.02)
    assert drive.calls[-1][2] == 10
    robot.set_enabled(False)
    robot.run_loops(2.0)
    assert drive.calls[-1][1:] == drive.load.configured_limits == (70, 10)


def test_set_configured_limits_invalid_value_is_ignored_and_reported():
    robot, drive = create_limited_robot()
    drive.load.set_configured_limits(supply=math.nan)
    assert drive.load.configured_limits == CONFIGURED_LIMITS
    assert "set_configured_limits was ignored" in robot.budget.problems[0]


def test_repeated_enables_do_not_ratchet_limits_down():
    robot, drive = create_limited_robot()
    available = robot.budget.available
    for _ in range(5):
        robot.set_enabled(False)
        robot.run_loops(1.5)
        robot.set_enabled(True)
        robot.run_reversals(2, lambda stick: drive.set_velocity(10.5 * stick))
    assert robot.budget.available == pytest.approx(available, rel=0.1)


def test_amp_hours_count_each_load_and_the_rest_since_enable():
    robot = RobotHarness(0.015)
    roller = robot.add("roller", count=2, limits=(20, 120), inertia=1e6)
    compressor = robot.budget.add_measured("compressor", lambda: 6.0)
    robot.circuit.base_current = 16.0
    for _ in range(2):
        robot.set_enabled(False)
        robot.run_loops(0.1)
        robot.set_enabled(True)
        robot.run_loops(3.6, lambda: roller.set_velocity(10.0))
    assert (roller.load.supply_current, compressor.supply_current) == pytest.approx((20.0, 6.0))
    assert (roller.load.amp_hours, compressor.amp_hours) == pytest.approx((0.040, 0.006), rel=0.01)
    assert robot.budget.measured_current == pytest.approx(46.0)
    assert robot.budget.unmanaged_current == pytest.approx(10.0, abs=2.0)
    assert robot.budget.unmanaged_amp_hours == pytest.approx(0.010, abs=0.003)
