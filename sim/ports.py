"""Connects a simulated `Motor` to the motor controller and encoder that the robot program uses."""

from typing import Any, Protocol

import wpilib.simulation

from brownout.compat import create_dc_motor, get_attribute

from .motor import RPM, Motor


class Port(Protocol):
    def read_command(self, bus_voltage: float, dt: float) -> None:
        """Pass the robot's command to the motor."""

    def write_sensors(self, bus_voltage: float) -> None:
        """Pass the motor's state to the robot."""


class SparkPort:
    """A Spark and its followers, on one shaft. Encoders have no conversion factor, so speeds are in RPM.

    REVLib's simulator turns any kind of setpoint into a duty cycle. `Motor` applies the current limit,
    because REVLib's simulated limiter ramps up over ten loops and does not limit a reversal.
    """

    def __init__(self, motor: Motor, sparks: list[Any]) -> None:
        """The first of `sparks` is the leader."""
        import rev  # a robot with only PWM controllers does not install it

        self._motor, self._sparks = motor, sparks
        self._dc_motor = create_dc_motor("NEO")  # SparkSim holds only a pointer to it
        self._sims = [rev.SparkSim(spark, self._dc_motor) for spark in sparks]
        config = get_attribute(sparks[0], "configAccessor")
        motor.brake_mode = get_attribute(config, "getIdleMode")().name in ("kBrake", "BRAKE")
        self._get_stator_limit = get_attribute(config, "getSmartCurrentLimit")
        self._get_duty = get_attribute(self._sims[0], "getAppliedOutput")
        self._set_leader_current = get_attribute(self._sims[0], "setMotorCurrent")
        self._encoders = [get_attribute(sim, "getRelativeEncoderSim")() for sim in self._sims]
        self._setters = [
            (
                get_attribute(sim, "setAppliedOutput"),
                get_attribute(sim, "setMotorCurrent"),
                get_attribute(sim, "setBusVoltage"),
                get_attribute(encoder, "setVelocity"),
            )
            for sim, encoder in zip(self._sims, self._encoders, strict=True)
        ]

    def read_command(self, bus_voltage: float, dt: float) -> None:
        self._set_leader_current(0.0)  # keeps REVLib's limiter inactive
        self._sims[0].iterate(self._motor.speed / RPM, bus_voltage, dt)
        self._motor.stator_limit = self._get_stator_limit()
        _apply_duty(self._motor, self._get_duty())

    def write_sensors(self, bus_voltage: float) -> None:
        motor = self._motor
        duty = motor.duty if motor.enabled and motor.stator_current else 0.0  # 0 while it coasts
        for set_duty, set_current, set_bus_voltage, set_velocity in self._setters:
            set_duty(duty)
            set_current(abs(motor.stator_current))  # a real Spark reports the magnitude
            set_bus_voltage(bus_voltage)
            set_velocity(motor.speed / RPM)  # without REVLib's unseeded noise, so that a match repeats


class PwmPort:
    """A PWM controller and a quadrature encoder that reads the motor's rad/s. RobotPy 2026 only."""

    def __init__(self, motor: Motor, controller: Any, encoder: Any) -> None:
        self._motor = motor
        self._sign = -1.0 if controller.getInverted() else 1.0
        self._pwm = wpilib.simulation.PWMSim(controller)
        self._encoder = wpilib.simulation.EncoderSim(encoder)

    def read_command(self, bus_voltage: float, dt: float) -> None:
        _apply_duty(self._motor, self._sign * self._pwm.getSpeed())

    def write_sensors(self, bus_voltage: float) -> None:
        self._encoder.setRate(self._motor.speed)


def _apply_duty(motor: Motor, duty: float) -> None:
    if duty or motor.brake_mode:
        motor.set_duty(duty)
    else:
        motor.set_coast()
