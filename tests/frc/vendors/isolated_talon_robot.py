"""The budget's safety invariants, on a whole robot of simulated Talons. test_isolated.py runs this file."""

import gc
import math
import weakref
from contextlib import closing
from functools import partial

import pytest
from phoenix6 import controls, signals

from .phoenix_devices import (
    create_configuration,
    read_configuration,
    read_limits,
    reset_talon,
    wait_for_firmware,
)
from .robot_harness import DRIVE_INERTIA, LOOP_PERIOD, WEAK_BATTERY, RobotHarness, Shaft

ARM_POSITION = 3.0  # rotations of the motor
DRIVE_REQUESTS = {
    "velocity": lambda stick: controls.VelocityVoltage(80 * stick),
    "torque_current": lambda stick: controls.VelocityTorqueCurrentFOC(80 * stick, slot=1),
}


class TalonMechanism:
    """The first Talon leads the others."""

    def __init__(self, device_ids, configuration, **shaft_options):
        self.motors = [reset_talon(device_id, configuration) for device_id in device_ids]
        self.leader, self.shaft = self.motors[0], Shaft("krakenX60FOC", **shaft_options)
        for follower in self.motors[1:]:
            follower.set_control(controls.Follower(device_ids[0], signals.MotorAlignmentValue.ALIGNED))

    def step(self, bus_voltage, enabled):
        currents = [talon.sim_state.torque_current for talon in self.motors]
        self.shaft.integrate(sum(currents) / len(currents), LOOP_PERIOD)
        for talon in self.motors:
            talon.sim_state.set_rotor_velocity(self.shaft.speed / math.tau)
            talon.sim_state.set_raw_rotor_position(self.shaft.position / math.tau)


class TalonRobot(RobotHarness):
    def __init__(self, battery, budget_enabled=True, mode="velocity"):
        super().__init__(battery)
        self.budget.enabled = budget_enabled
        configuration = create_configuration(70, 100, supply_current_lower_time=0)
        configuration.slot0.with_k_v(0.12).with_k_p(0.05)
        configuration.slot1.k_p = 5
        self.drive = TalonMechanism([1, 2, 3, 4], configuration, inertia=DRIVE_INERTIA)
        configuration = create_configuration(40, 80)
        configuration.slot0.with_k_g(0.75).with_k_p(0.5)
        self.arm = TalonMechanism([5], configuration, inertia=0.002, gravity_current=30)
        self.arm.shaft.position = ARM_POSITION * math.tau
        self.drive_load = self.add_mechanism("drive", self.drive)
        self.add_mechanism("arm", self.arm, priority=1)
        self._create_request = DRIVE_REQUESTS[mode]
        self.drive_limits, self.arm_positions = [], []

    def drive_for(self, duration, stick):
        def send_commands():
            self.drive.leader.set_control(self._create_request(stick))
            self.arm.leader.set_control(controls.PositionVoltage(ARM_POSITION))
            wait_for_firmware(self.drive.motors)
            self.drive_limits.append(self.drive_load.shown_limits[0])
            self.arm_positions.append(self.arm.shaft.position / math.tau)

        self.run(duration, on_loop=send_commands)


@pytest.mark.parametrize("mode", DRIVE_REQUESTS)
def test_budget_weak_battery_prevents_brownouts_holds_the_arm_and_restores(mode):
    with closing(TalonRobot(WEAK_BATTERY, budget_enabled=False, mode=mode)) as robot:
        robot.drive_for(1.2, 1)  # the monitor measures the battery meanwhile
        robot.drive_for(1, 0)
        initial_count = robot.battery.brownout_count
        assert initial_count > 0
        robot.budget.enabled = True
        talons = robot.drive.motors + robot.arm.motors
        originals = [read_configuration(talon).serialize() for talon in talons]
        robot.drive_for(0.2, 0)
        robot.arm_positions.clear()
        for stick in 1, -1, 1:
            robot.drive_for(1.2, stick)
            assert robot.drive.shaft.speed * stick > 200
        assert min(robot.arm_positions) > 0.9 * robot.arm_positions[0]

        robot.run(0.1, enabled=False)
        robot.drive_for(0.8, -1)  # a quick re-enable
        assert (robot.battery.brownout_count, robot.alerts) == (initial_count, set())
        assert read_limits(robot.drive.leader)[0] < 70
        assert [text for text in robot.get_alerts() if "loose" in text.lower()] == []
        robot.run(2, enabled=False)
        assert [read_configuration(talon).serialize() for talon in talons] == originals


@pytest.mark.parametrize(
    "create_request",
    [controls.MotionMagicVoltage, partial(controls.MotionMagicTorqueCurrentFOC, slot=1)],
    ids=["voltage", "torque_current"],
)
def test_budget_with_motion_magic_reaches_and_holds_each_target(create_request):
    """The elevator starts together with the drive. A first launch depends on the firmware's real timing."""
    configuration = create_configuration(60, 100)
    configuration.slot0.with_k_g(0.5).with_k_v(0.124).with_k_a(0.004).with_k_p(1)
    configuration.slot1.with_k_g(20).with_k_a(0.16).with_k_p(15).with_k_d(1.5)
    configuration.motion_magic.with_motion_magic_cruise_velocity(55).with_motion_magic_acceleration(300)
    with closing(TalonRobot(WEAK_BATTERY)) as robot:
        elevator = TalonMechanism([6, 7], configuration, inertia=0.0005, gravity_current=20)
        for talon in elevator.motors:
            talon.get_rotor_velocity().set_update_frequency(4)  # the default on a roboRIO's bus
        robot.add_mechanism("elevator", elevator, priority=2)
        elevator.leader.set_control(create_request(0))
        robot.drive_for(1.2, 0.6)  # the budget measures the battery meanwhile
        robot.drive_for(1, 0)
        initial_count = robot.battery.brownout_count
        for target, stick in (40, 1), (5, -1), (5, 1):
            elevator.leader.set_control(create_request(target))
            robot.drive_for(1.4, stick)
            assert elevator.shaft.position / math.tau == pytest.approx(target, abs=1)
        assert min(robot.drive_limits) < 70
        assert (robot.battery.brownout_count, robot.alerts) == (initial_count, set())
        assert [text for text in robot.get_alerts() if "browned out" not in text] == []


def test_stop_while_limited_takes_at_most_a_tenth_longer():
    distances = []
    for budget_enabled in False, True:
        with closing(TalonRobot(WEAK_BATTERY, budget_enabled)) as robot:
            robot.drive_for(0.5, 0.3)
            robot.drive_for(1.5, 0.6)
            assert (min(robot.drive_limits) < 70) == budget_enabled
            shaft = robot.drive.shaft
            cruise_speed = shaft.speed
            while shaft.speed > 0.99 * cruise_speed:  # the request reaches the firmware in real time
                position = shaft.position
                robot.drive_for(LOOP_PERIOD, 0)
            robot.drive_for(1, 0)
            assert abs(shaft.speed) < 5
            distances.append(shaft.position - position)
    assert distances[1] <= 1.1 * distances[0]


def test_budget_constant_12_volts_never_limits():
    with closing(TalonRobot(None)) as robot:
        for stick in 1, -1:
            robot.drive_for(0.6, stick)
            assert [read_limits(talon) for talon in (robot.drive.leader, robot.arm.leader)] == [
                (70, 100),
                (40, 80),
            ]
        assert (robot.limited_loop_count, robot.alerts, min(robot.drive_limits)) == (0, set(), 70)
        assert robot.drive_load.amp_hours > 0.01


def test_watch_only_writes_no_configuration(monkeypatch):
    with closing(TalonRobot(WEAK_BATTERY)) as robot:
        robot.budget.watch_only = True
        writes = []
        for talon in robot.drive.motors + robot.arm.motors:
            monkeypatch.setattr(talon.configurator.apply, "original_apply", writes.append)
        robot.drive_for(0.8, 1)
        assert min(robot.drive_limits) < 70
    assert writes == []


def test_discarded_robot_frees_its_monitor():
    robot = TalonRobot(WEAK_BATTERY)
    robot.drive_for(0.5, 1)
    references = [weakref.ref(value) for value in (robot.monitor, robot.budget, robot.drive_load)]
    del robot
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
