"""With the budget on, a robot is never less safe than with it off."""

import math

import pytest

from brownout import Status
from sim.motor import KRAKEN_X60, NEO, NEO_VORTEX
from tests.budget.harness import RobotHarness

CONTROLLERS = {
    "talon": {"spec": KRAKEN_X60, "limits": (60, 80), "interface": "supply"},
    "spark_max": {"spec": NEO, "limits": (None, 60), "interface": "stator"},
    "spark_flex": {"spec": NEO_VORTEX, "limits": (None, 70), "interface": "stator"},
}


def measure_stop(enabled, controller, back_emf, feedback_gain, resistance):
    """Return the stopping distance over the initial speed squared, and the brownouts during the stop."""
    robot = RobotHarness(resistance, threshold=6.3, enabled=enabled)
    drive = robot.add_drive(**CONTROLLERS[controller])
    robot.add("shooter", count=2, priority=1, **CONTROLLERS[controller]).motor.set_coast()
    robot.run_loops(1.5, lambda: drive.set_velocity(min(8.0, 10.0 * robot.time), 1.0))
    robot.run_loops(1.5, lambda: drive.set_velocity(back_emf, feedback_gain))
    position, speed, brownout_count = drive.position, drive.motor.speed, robot.brownout_count
    robot.run_loops(1.0, lambda: drive.set_velocity(0.0, feedback_gain))
    return (drive.position - position) / speed**2, robot.brownout_count - brownout_count


@pytest.mark.parametrize("controller", CONTROLLERS)
@pytest.mark.parametrize("back_emf", [2.0, 4.0, 7.0, 10.0])
@pytest.mark.parametrize("feedback_gain", [0.2, 3.0])
@pytest.mark.parametrize("resistance", [0.02, 0.03])
def test_stopping_distance_grows_by_at_most_ten_percent(controller, back_emf, feedback_gain, resistance):
    (distance, _), (expected, _) = (
        measure_stop(enabled, controller, back_emf, feedback_gain, resistance) for enabled in (True, False)
    )
    assert distance <= 1.1 * expected


@pytest.mark.parametrize("controller", CONTROLLERS)
@pytest.mark.parametrize(("back_emf", "gravity_current"), [(3.0, 0.0), (6.0, 10.0), (-4.0, 20.0)])
def test_elevator_stopping_distance_grows_by_at_most_ten_percent(controller, back_emf, gravity_current):
    distances = []
    for enabled in (True, False):
        robot = RobotHarness(0.02, enabled=enabled)
        robot.add_drive()
        elevator = robot.add("elevator", count=2, inertia=0.0012, priority=1, **CONTROLLERS[controller])
        elevator.gravity_current = gravity_current
        feedforward = gravity_current * elevator.motor.resistance / 4.0
        elevator.set_velocity(back_emf + feedforward)
        robot.run_loops(1.5)
        position = elevator.position
        elevator.set_velocity(feedforward)
        robot.run_loops(0.6)
        distances.append(abs(elevator.position - position))
    assert distances[0] <= 1.1 * distances[1]


def test_stopping_distance_at_max_speed_during_flywheel_spin_up_is_within_tolerance():
    distances = []
    for enabled in (True, False):
        robot = RobotHarness(0.025, threshold=6.3, enabled=enabled)
        drive = robot.add_drive(**CONTROLLERS["spark_flex"])
        shooter = robot.add("shooter", count=2, inertia=0.05, priority=1, **CONTROLLERS["spark_flex"])
        drive.drag = 1.0
        shooter.motor.set_coast()
        for back_emf in (*range(1, 9), 8, 8, 8, 8, 8, 8, 8):
            drive.set_velocity(back_emf, 1.0)
            robot.run_loops(0.1)
        drive.set_velocity(10.5)
        robot.run_loops(0.7)
        shooter.set_velocity(7.0)
        robot.run_loops(0.1)
        position = drive.position
        drive.set_velocity(0.0)
        robot.run_loops(1.0)
        distances.append(drive.position - position)
    assert distances[0] <= 1.1 * distances[1]


def test_drive_without_getters_held_at_zero_speed_raises_no_alert():
    robot = RobotHarness(0.02)
    drive = robot.add_drive(**CONTROLLERS["spark_flex"], getters=False)
    robot.run_loops(3.0, lambda: drive.send_request("duty", 1.0))
    drive.inertia, drive.motor.speed = math.inf, 0.0  # against a wall
    robot.run_loops(3.0, lambda: drive.send_request("duty", 1.0))
    assert robot.budget.problems == ()


def test_robot_pushed_while_disabled_raises_no_alert():
    robot = RobotHarness()
    drive = robot.add_drive()
    robot.set_enabled(False)
    drive.motor.brake_mode = True
    robot.run_loops(3.0, lambda: setattr(drive.motor, "speed", 80.0))
    assert abs(drive.motor.stator_current) > 30.0
    assert robot.budget.problems == ()


@pytest.mark.parametrize("interface", ["stator", "command"])
@pytest.mark.parametrize("stop_count", [1, 2, 3])
def test_stop_sent_few_times_stops_the_drive(interface, stop_count):
    robot = RobotHarness(0.03, speed_delay=6)
    drive = robot.add_drive(NEO, (None, 80), interface=interface, getters=False)
    robot.run_loops(2.0, lambda: drive.send_request("velocity", 0.6))
    robot.run_loops(0.02 * stop_count, lambda: drive.send_request("velocity", 0.0))
    robot.run_loops(2.0)
    assert drive.motor.speed == pytest.approx(0.0, abs=0.1)


@pytest.mark.parametrize("controller", CONTROLLERS)
@pytest.mark.parametrize("getters", [True, False])
@pytest.mark.parametrize("gravity_fraction", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("priority", [0, 1])
def test_holding_arm_does_not_fall(controller, getters, gravity_fraction, priority):
    robot = RobotHarness(0.03)
    drive = robot.add_drive()
    arm = robot.add("arm", inertia=0.0006, priority=priority, getters=getters, **CONTROLLERS[controller])
    robot.add("shooter", count=2, inertia=0.05, priority=2).set_velocity(8.0)
    positions = []

    def send_stick(stick):
        drive.set_velocity(10.5 * stick)
        # The weight comes on over 1 s, as when an arm swings out.
        arm.gravity_current = gravity_fraction * min(45.0, 45.0 * robot.time)
        arm.set_position(0.0)
        positions.append(arm.position)

    robot.run_reversals(4, send_stick)
    assert math.degrees(min(positions)) / 60.0 > -2.0  # through a 60:1 gearbox


def measure_distance(
    enabled, drive_options, mode=None, fault=None, resistance=0.013, constant_voltage=None, launch_count=1
):
    """Return the distance in the first second of the last launch, with the robot and its drive."""
    robot = RobotHarness(resistance, enabled=enabled)
    robot.constant_voltage = constant_voltage
    drive = robot.add_drive(**drive_options)
    robot.add("shooter", count=2, limits=(30, 60), priority=1).motor.set_coast()
    vars(drive).update(fault or {})

    def hold_stick(stick, duration):
        robot.run_loops(
            duration, lambda: drive.send_request(mode, stick) if mode else drive.set_velocity(10.5 * stick)
        )

    for _ in range(launch_count - 1):
        hold_stick(1.0, 3.0)
        hold_stick(0.0, 1.5)
    hold_stick(0.0, 0.3)
    position = drive.position
    hold_stick(1.0, 1.0)
    return drive.position - position, robot, drive


@pytest.mark.parametrize(
    ("controller", "launch_count", "min_ratio"),
    [
        ("talon", 1, 0.99),
        ("spark_max", 1, 0.98),
        ("spark_flex", 1, 0.98),
        *[(name, 2, 0.999) for name in CONTROLLERS],
    ],
)
def test_healthy_battery_launch_is_not_slowed(controller, launch_count, min_ratio):
    """A stator limit costs torque at once, so the launch that measures the battery loses a little."""
    (distance, *_), (expected, robot, _) = (
        measure_distance(enabled, CONTROLLERS[controller], launch_count=launch_count)
        for enabled in (True, False)
    )
    assert robot.brownout_count == 0
    assert distance > min_ratio * expected


@pytest.mark.parametrize(
    "drive_options", [{}, {"interface": "command", "getters": False}], ids=["limits", "commands"]
)
def test_constant_12_volts_changes_nothing(drive_options):
    (distance, robot, drive), (expected, *_) = (
        measure_distance(enabled, drive_options, "volts", resistance=0.005, constant_voltage=12.0)
        for enabled in (True, False)
    )
    assert distance == expected
    assert {call[1:] for call in drive.calls} <= {(70, 120)}
    assert robot.budget.problems == ()


def test_constant_12_volts_leaves_the_limits_of_twenty_motors():
    robot = RobotHarness(0.002)
    robot.constant_voltage = 12.0
    loads = [robot.add(str(index), count=4, limits=(70, 120), priority=index) for index in range(5)]
    robot.run_loops(1.0, lambda: [load.set_velocity(10.5) for load in loads])
    assert {call[1:] for load in loads for call in load.calls} == {(70, 120)}


@pytest.mark.parametrize(
    ("drive_options", "mode", "fault"),
    [
        *[
            ({**options, "getters": False}, "duty", {"speed_factor": factor})
            for options in (*CONTROLLERS.values(), {"interface": "command", "limits": (None, 80)})
            for factor in (0.0, -1.0, math.tau, math.nan)
        ],
        *[
            (options, None, fault)
            for options in CONTROLLERS.values()
            for fault in (
                {"speed_factor": 0.0},
                {"speed_factor": 60.0},
                {"supply_factor": math.nan},
                {"supply_factor": 0.1},
            )
        ],
    ],
    ids=lambda value: str(value.get("interface", value) if isinstance(value, dict) else value),
)
def test_sensor_fault_drives_as_without_budget_and_names_the_load(drive_options, mode, fault):
    (distance, robot, _), (expected, *_) = (
        measure_distance(enabled, drive_options, mode, fault, launch_count=2) for enabled in (True, False)
    )
    assert distance > 0.995 * expected
    assert [problem.partition(":")[0] for problem in robot.budget.problems] == ["drive"]


@pytest.mark.parametrize("right_factor", [0.0, -1.0])
def test_command_scaling_with_one_wrong_encoder_keeps_the_sides_equal(right_factor):
    robot = RobotHarness(0.03)
    drive, outputs = robot.add_drive(interface="command", getters=False), []

    def send_duty():
        left, right = drive.load.limit_duty((1.0, 1.0), (drive.get_speed(), right_factor * drive.get_speed()))
        drive.motor.set_duty(left)
        outputs.append((left, right))

    robot.run_loops(2.0, send_duty)
    assert all(left == right for left, right in outputs)
    assert min(outputs)[0] < 1.0 == outputs[-1][0]


def test_limiting_constant_power_drive_raises_no_loose_connection():
    robot, statuses = RobotHarness(0.032), set()
    drive = robot.add_drive()

    def send_stick(stick):
        drive.set_velocity(
            10.5 * stick, feedback_gain=50.0
        )  # always at a current limit, as in torque control
        statuses.add(robot.predictor.status)

    robot.run_reversals(24, send_stick, period=0.9)
    assert len({call[1] for call in drive.calls}) > 1
    assert not any(Status.LOOSE_CONNECTION in status for status in statuses)
