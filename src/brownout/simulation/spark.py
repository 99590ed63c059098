"""A simulated Spark Max or Spark Flex. REVLib computes its output only inside `SparkSim.iterate`."""

import math
from collections.abc import Mapping
from typing import Any

import rev

from ..compat import create_dc_motor, get_attribute

# Added to the motor current after each read. `iterate` overwrites it, which shows that the robot called it.
CURRENT_MARKER = 1e-9  # A
# Times the current limit. REVLib's limiter acts only on an overshoot that it sees in the motor current.
MAX_REPORTED_OVERSHOOT = 1.25


class SparkDevice:
    """Reads a Spark that the robot's physics iterates, and otherwise iterates it at its encoder's speed."""

    def __init__(self, spark: Any, motor: Any, devices_by_id: Mapping[int, "SparkDevice"]) -> None:
        """`devices_by_id` holds every simulated Spark, so that a follower can find its leader."""
        if motor is None:
            motor = create_dc_motor("neoVortex" if isinstance(spark, rev.SparkFlex) else "NEO")
        self.winding_resistance: float = get_attribute(motor, "R")
        self.device_id: int = get_attribute(spark, "getDeviceId")()
        self._spark, self._motor = spark, motor  # SparkSim holds raw pointers to both
        self._devices_by_id = devices_by_id
        self._sim = sim = rev.SparkSim(spark, motor)
        self._get_duty = get_attribute(sim, "getAppliedOutput")
        self._set_duty = get_attribute(sim, "setAppliedOutput")
        self._get_current = get_attribute(sim, "getMotorCurrent")
        self._set_current = get_attribute(sim, "setMotorCurrent")
        self._set_bus_voltage = get_attribute(sim, "setBusVoltage")
        self._set_position = get_attribute(sim, "setPosition")
        encoder = get_attribute(sim, "getRelativeEncoderSim")()
        self._get_encoder_position = get_attribute(encoder, "getPosition")
        self._set_encoder_position = get_attribute(encoder, "setPosition")
        self._get_encoder_velocity = get_attribute(encoder, "getVelocity")
        self._set_encoder_velocity = get_attribute(encoder, "setVelocity")
        self._set_faults = get_attribute(get_attribute(sim, "getFaultManager")(), "setFaults")
        config = get_attribute(spark, "configAccessor")
        self._is_brushless = get_attribute(spark, "getMotorType")().name in ("kBrushless", "BRUSHLESS")
        self._get_stator_limit = get_attribute(config, "getSmartCurrentLimit")
        self._get_leader_id = get_attribute(config, "getFollowerModeLeaderId")
        self._is_follower_inverted = get_attribute(config, "getFollowerModeInverted")

        self._bus_voltage = 12.0  # V
        self._duty = self._current = 0.0  # at the last read, within the current limit
        self._outputs_enabled = True
        self._is_iterated_by_robot = False
        self._write_output(self._get_duty(), self._get_current())

    @property
    def leader(self) -> "SparkDevice | None":
        leader_id = self._get_leader_id()  # 0 when it follows none
        return self._devices_by_id.get(leader_id) if leader_id else None

    def read_output(self, dt: float) -> tuple[float, float]:
        self._is_iterated_by_robot |= self._get_current() != self._marked_current
        if leader := self.leader:  # REVLib does not simulate following
            sign = -1.0 if self._is_follower_inverted() else 1.0
            self._duty, self._current = sign * leader._duty, sign * leader._current
            self._write_output(self._duty, self._current)
            if not self._is_iterated_by_robot:
                self._set_encoder_position(sign * leader._get_encoder_position())
                self._set_encoder_velocity(sign * leader._get_encoder_velocity())
        else:
            if not self._is_iterated_by_robot:
                self._iterate_in_place(dt)
            self._remove_overshoot(
                *((self._get_duty(), self._get_current()) if self._outputs_enabled else (0.0, 0.0))
            )
        return self._duty * self._current, self._duty

    def write_inputs(self, bus_voltage: float, outputs_enabled: bool) -> None:
        self._bus_voltage = bus_voltage
        self._set_bus_voltage(bus_voltage)
        if outputs_enabled != self._outputs_enabled:
            # `SparkSim.disable` affects one SparkSim object. A fault also stops the robot's own.
            self._outputs_enabled = outputs_enabled
            faults = rev.SparkBase.Faults(0)
            faults.other = not outputs_enabled
            self._set_faults(faults)
        if not outputs_enabled:
            self._is_iterated_by_robot |= self._get_current() != self._marked_current
            self._write_output(0.0, 0.0)

    def _iterate_in_place(self, dt: float) -> None:
        """Compute the output, and leave the encoder as the robot's physics set it."""
        position, velocity = self._get_encoder_position(), self._get_encoder_velocity()
        self._set_position(position)
        self._sim.iterate(velocity, self._bus_voltage, dt)
        self._set_encoder_position(position)
        self._set_encoder_velocity(velocity)

    def _remove_overshoot(self, duty: float, current: float) -> None:
        """Apply the current limit at once, as a real Spark does. REVLib's limiter is a loop late."""
        limit = self._get_stator_limit() if self._is_brushless else math.inf
        self._current = _clamp(current, limit)
        excess_voltage = (current - self._current) * self.winding_resistance
        self._duty = _clamp(duty - excess_voltage / self._bus_voltage, 1.0)
        self._write_output(self._duty, _clamp(current, MAX_REPORTED_OVERSHOOT * limit))

    def _write_output(self, duty: float, current: float) -> None:
        self._marked_current = current + CURRENT_MARKER
        self._set_duty(duty)
        self._set_current(self._marked_current)


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
