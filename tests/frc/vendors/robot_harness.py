"""A robot in stepped time: the monitor, a simulated battery, and the vendors' simulated devices."""

import math

import hal
import wpilib

from brownout import compat
from brownout.frc import BatteryMonitor
from brownout.simulation import BatterySimulation, BatterySpec
from tests.frc.harness import (
    AnyYear,
    DriverStationSim,
    create_power_distribution,
    get_network_tables,
    set_controller_voltage,
    simulation,
)

LOOP_PERIOD = 0.02  # s
DRIVE_INERTIA = 0.0018  # kg m^2 at each motor: a quarter of 65 kg, through 4.8:1 and a 4 inch wheel
WEAK_BATTERY = BatterySpec(12.2, 0.030)
FRESH_BATTERY = BatterySpec(12.9, 0.012)


def set_robot_enabled(enabled):
    if compat.IS_2027:
        DriverStationSim.set_robot_mode(hal.RobotMode.TELEOPERATED)
    DriverStationSim.setDsAttached(True)
    DriverStationSim.setEnabled(enabled)
    DriverStationSim.notifyNewData()


class Shaft:
    """One motor's share of a mechanism. `gravity_current` is the stator current that holds it."""

    def __init__(self, motor_name, inertia=DRIVE_INERTIA, gravity_current=0.0):
        self.motor = compat.create_dc_motor(motor_name)
        self._acceleration_per_amp = compat.get_attribute(self.motor, "Kt") / inertia
        self._gravity_current = gravity_current
        self.speed = self.position = 0.0  # rad/s, rad

    def integrate(self, torque_current, dt):
        friction_current = 2 * math.tanh(self.speed / 10)
        self.speed += (
            dt * self._acceleration_per_amp * (torque_current - self._gravity_current - friction_current)
        )
        self.position += dt * self.speed
        if self._gravity_current and self.position < 0:  # the arm's hard stop
            self.speed = self.position = 0.0


class RobotHarness:
    """With `battery=None`, the supply is WPILib's constant 12 V, as in a team's own simulation."""

    def __init__(self, battery):
        simulation.pauseTiming()
        set_controller_voltage(12)
        self.panel = create_power_distribution()
        self.monitor = BatteryMonitor(self.panel)
        self.budget = self.monitor.budget
        self.battery = battery and BatterySimulation(battery, self.panel)
        self.mechanisms = []
        self.alerts = set()  # every problem that the budget has had
        self.limited_loop_count = 0

    def add_mechanism(self, name, mechanism, priority=0):
        self.mechanisms.append(mechanism)
        if self.battery:
            self.battery.add_motors(mechanism.motors)
        return self.monitor.add_motors(name, mechanism.motors, priority)

    def run(self, duration, enabled=True, on_loop=lambda: None):
        for _ in range(round(duration / LOOP_PERIOD)):
            set_robot_enabled(enabled)
            simulation.stepTimingAsync(LOOP_PERIOD)
            on_loop()
            self.monitor.update()
            assert self.budget.wait_for_limits(30)
            self.alerts.update(self.budget.problems)
            self.limited_loop_count += self.budget.limited
            for mechanism in self.mechanisms:
                mechanism.step(self.battery.voltage if self.battery else 12.0, enabled)
            if self.battery:
                self.battery.update(LOOP_PERIOD)

    def get_alerts(self):
        """Return the monitor's warnings and errors, as a dashboard gets them."""
        if not compat.IS_2027:
            wpilib.SmartDashboard.updateValues()
        table = AnyYear(get_network_tables().getTable("SmartDashboard/Alerts"))
        return [text for level in ("errors", "warnings") for text in table.getStringArray(level, [])]

    def close(self):
        self.monitor.close()
        self.budget.close()
        if self.battery:
            self.battery.close()
