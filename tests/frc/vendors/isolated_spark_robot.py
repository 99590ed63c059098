"""The budget's safety invariants, on a whole robot of simulated Sparks. test_isolated.py runs this file."""

import gc
import itertools
import math
import weakref
from collections import deque
from contextlib import closing

import pytest

from brownout.compat import get_attribute

from .rev_devices import (
    SparkSimulation,
    create_spark,
    read_limit,
    reset_simulated_devices,
    set_duty,
    set_limit,
)
from .robot_harness import FRESH_BATTERY, LOOP_PERIOD, WEAK_BATTERY, RobotHarness, Shaft

__all__ = ["reset_simulated_devices"]
SUBSTEP_COUNT = 4
ENCODER_LATENCY = 5  # loops
device_ids = itertools.cycle(range(1, 63))


class SparkMechanism:
    def __init__(self, count, limit, encoder_gain=1, **shaft_options):
        self.motors = [create_spark(next(device_ids), (limit,)) for _ in range(count)]
        self.shaft = Shaft("NEO", **shaft_options)
        self._simulations = [SparkSimulation(spark) for spark in self.motors]
        self._encoder_gain = encoder_gain
        self._rpm_history = deque([0.0], maxlen=ENCODER_LATENCY)

    def set_duty(self, duty):
        for spark in self.motors:
            set_duty(spark, duty)

    def set_voltage(self, voltage):
        for spark in self.motors:
            get_attribute(spark, "setVoltage")(voltage)

    def get_limit(self):
        return read_limit(self.motors[0])[0]

    def step(self, bus_voltage, enabled):
        dt = LOOP_PERIOD / SUBSTEP_COUNT
        for _ in range(SUBSTEP_COUNT):
            rpm = self.shaft.speed * 60 / math.tau
            for simulation in self._simulations:
                simulation.call("enable" if enabled else "disable")
                simulation.sim.iterate(rpm, bus_voltage, dt)
            self.shaft.integrate(self._simulations[0].call("getMotorCurrent"), dt)
        self._rpm_history.append(rpm)
        for simulation in self._simulations:
            simulation.set_reported_velocity(self._encoder_gain * self._rpm_history[0])


class SparkRobot(RobotHarness):
    def __init__(self, battery, budget_enabled=True, encoder_gain=1):
        super().__init__(battery)
        self.budget.enabled = budget_enabled
        self.drive = SparkMechanism(4, 60, encoder_gain)
        self.arm = SparkMechanism(1, 40, inertia=0.0004, gravity_current=22)
        self.drive_load = self.add_mechanism("drive", self.drive)
        self.add_mechanism("arm", self.arm, priority=1)
        self.drive_limits, self.arm_positions = [], []
        self.run(0.2, enabled=False)

    def drive_for(self, duration, duty):
        def send_commands():
            self.drive.set_duty(duty)
            self.arm.set_voltage(2.5 + 0.2 * (20 - self.arm.shaft.position))
            self.drive_limits.append(self.drive.get_limit())
            self.arm_positions.append(self.arm.shaft.position)

        self.run(duration, on_loop=send_commands)

    def run_reversals(self, count=4):
        for index in range(count):
            self.drive_for(1.5, (-1) ** index)

    def measure_stopping_distance(self):
        position = self.drive.shaft.position
        self.drive_for(3, 0)
        assert abs(self.drive.shaft.speed) < 1
        return self.drive.shaft.position - position


def test_budget_weak_battery_prevents_brownouts_and_holds_the_arm():
    with closing(SparkRobot(WEAK_BATTERY, budget_enabled=False)) as robot:
        robot.run_reversals()
        assert robot.battery.brownout_count > 0
    with closing(SparkRobot(WEAK_BATTERY)) as robot:
        robot.drive_for(2, 0.4)  # a battery this weak is not suspected until it has had some load
        robot.arm_positions.clear()
        robot.run_reversals()
        assert (robot.battery.brownout_count, robot.alerts) == (0, set())
        assert min(robot.drive_limits) < 60
        assert min(robot.arm_positions) > 19


@pytest.mark.parametrize("encoder_gain", [1, 0, -1], ids=["working", "dead", "inverted"])
def test_stop_while_limited_takes_at_most_a_tenth_longer(encoder_gain):
    distances = []
    for budget_enabled in False, True:
        with closing(SparkRobot(WEAK_BATTERY, budget_enabled, encoder_gain)) as robot:
            robot.drive_for(2, 0.4)
            robot.drive_for(4, 0.8)
            distances.append(robot.measure_stopping_distance())
            assert (min(robot.drive_limits) < 60) == budget_enabled
    assert distances[1] <= 1.1 * distances[0]


@pytest.mark.parametrize("encoder_gain", [0, -1, 0.01], ids=["dead", "inverted", "wrong_unit"])
def test_encoder_fault_restores_the_limit_and_names_the_load(encoder_gain):
    with closing(SparkRobot(WEAK_BATTERY, encoder_gain=encoder_gain)) as robot:
        robot.drive_for(3, 0.8)
        robot.drive_limits.clear()
        robot.run_reversals(2)
        assert set(robot.drive_limits) == {60}
        assert any("drive" in alert for alert in robot.alerts)


@pytest.mark.parametrize("battery", [None, FRESH_BATTERY], ids=["constant_12_volts", "fresh"])
def test_budget_without_brownout_risk_does_not_slow_the_robot(battery):
    distances = []
    for budget_enabled in False, True:
        with closing(SparkRobot(battery, budget_enabled)) as robot:
            robot.drive_for(1, 1)
            distances.append((robot.drive.shaft.position, robot.arm.shaft.position))
            assert robot.alerts == set()
    assert distances[1] == pytest.approx(distances[0], rel=0.01)


def test_watch_only_changes_no_limit():
    with closing(SparkRobot(WEAK_BATTERY)) as robot:
        robot.budget.watch_only = True
        shown_limits = []
        robot.drive.set_duty(1)
        robot.run(
            1,
            on_loop=lambda: shown_limits.append((robot.drive_load.shown_limits[1], robot.drive.get_limit())),
        )
        assert min(shown for shown, _ in shown_limits) < 60
        assert {applied for _, applied in shown_limits} == {60}


@pytest.mark.parametrize("is_direct", [False, True], ids=["set_configured_limits", "configure"])
def test_limit_set_at_run_time_holds_and_returns_after_disable(is_direct):
    with closing(SparkRobot(WEAK_BATTERY)) as robot:
        robot.drive_for(0.3, 1)
        if is_direct:
            for spark in robot.drive.motors:
                set_limit(spark, 50)
        else:
            robot.drive_load.set_configured_limits(stator=50)
        robot.drive_for(0.1, 1)
        robot.drive_limits.clear()
        robot.run_reversals(2)
        assert min(robot.drive_limits) < 50 >= max(robot.drive_limits)
        robot.run(2, enabled=False)
        assert [read_limit(spark)[0] for spark in robot.drive.motors + robot.arm.motors] == [50] * 4 + [40]


def test_discarded_robot_frees_its_monitor_and_sparks():
    robot = SparkRobot(WEAK_BATTERY)
    robot.drive_for(0.5, 1)
    assert min(robot.drive_limits) < 60
    references = [weakref.ref(value) for value in (robot.monitor, robot.budget, *robot.drive.motors)]
    del robot
    gc.collect()
    assert [reference() for reference in references] == [None] * len(references)
