"""A DC motor with its controller. The mechanism sets its `speed` and reads its `torque`."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class MotorSpec:
    """Data sheet values at 12 V."""

    stall_torque: float  # N m
    stall_current: float  # A
    free_current: float  # A
    free_speed: float  # rad/s


RPM = math.tau / 60  # rad/s
# The manufacturers' values, as WPILib's DCMotor lists them.
KRAKEN_X60 = MotorSpec(7.09, 366.0, 2.0, 6000 * RPM)
FALCON_500 = MotorSpec(4.69, 257.0, 1.5, 6380 * RPM)
NEO = MotorSpec(2.6, 105.0, 1.8, 5676 * RPM)
NEO_VORTEX = MotorSpec(3.6, 211.0, 3.6, 6784 * RPM)
CIM = MotorSpec(2.42, 133.0, 2.7, 5310 * RPM)


class Motor:
    """One motor. Set a command, and the circuit then calls `compute_supply_current`.

    Stator current flows in the windings and produces the torque. Supply current comes from the battery,
    and is the stator current times the duty cycle.
    """

    def __init__(
        self,
        spec: MotorSpec,
        stator_limit: float = math.inf,  # A
        supply_limit: float = math.inf,  # A
        wiring_resistance: float = 0.0,  # ohms beyond the data sheet's: wires, controller, hot windings
        brake_mode: bool = False,  # while disabled: short the windings, instead of coasting
    ) -> None:
        self.stator_limit, self.supply_limit, self.brake_mode = stator_limit, supply_limit, brake_mode
        self.resistance = 12.0 / spec.stall_current + wiring_resistance  # ohms
        self.back_emf_constant = 12.0 * (1 - spec.free_current / spec.stall_current) / spec.free_speed  # V s
        self.torque_constant = spec.stall_torque / spec.stall_current  # N m per A
        self.enabled = True  # False while the robot is disabled or browned out
        self.speed = 0.0  # rad/s
        self.duty = self.stator_current = self.supply_current = 0.0  # at the last operating point
        # Every command has the form: applied voltage = _duty x bus voltage + _voltage - _kp x speed.
        self._duty = self._voltage = self._kp = 0.0

    @property
    def torque(self) -> float:
        """N m."""
        return self.torque_constant * self.stator_current

    def set_duty(self, duty: float) -> None:
        self._set_command(duty, 0.0, 0.0)

    def set_voltage(self, voltage: float) -> None:
        self._set_command(0.0, voltage, 0.0)

    def set_velocity(self, target: float, kv: float, kp: float, ks: float = 0.0) -> None:
        """Close the loop in the controller, on the true speed. `kv` and `kp` are V per rad/s; `ks` is V."""
        self._set_command(0.0, (math.copysign(ks, target) if target else 0.0) + (kv + kp) * target, kp)

    def set_coast(self) -> None:
        """Apply no torque, as a controller in coast mode does at zero output."""
        self._set_command(0.0, 0.0, -self.back_emf_constant)

    def _set_command(self, duty: float, voltage: float, kp: float) -> None:
        is_finite = math.isfinite(duty + voltage + kp)
        self._duty, self._voltage, self._kp = (duty, voltage, kp) if is_finite else (0.0, 0.0, 0.0)

    def compute_supply_current(self, bus_voltage: float) -> float:
        """Set the operating point for `bus_voltage`. Return the supply current, negative in regeneration."""
        back_emf, resistance = self.speed * self.back_emf_constant, self.resistance
        if self.enabled:
            voltage = self._duty * bus_voltage + self._voltage - self._kp * self.speed
        else:
            voltage = 0.0 if self.brake_mode else back_emf
        # The stator limit bounds the voltage across the winding, and the bus bounds the applied voltage.
        max_winding_voltage = self.stator_limit * resistance
        if voltage > back_emf + max_winding_voltage:
            voltage = back_emf + max_winding_voltage
        elif voltage < back_emf - max_winding_voltage:
            voltage = back_emf - max_winding_voltage
        if voltage > bus_voltage:
            voltage = bus_voltage
        elif voltage < -bus_voltage:
            voltage = -bus_voltage
        # The supply limit bounds power: voltage x (voltage - back EMF) / resistance <= limit x bus voltage.
        max_scaled_power = self.supply_limit * bus_voltage * resistance  # V^2
        if voltage * (voltage - back_emf) > max_scaled_power:
            root = math.sqrt(back_emf * back_emf + 4 * max_scaled_power)
            voltage = (back_emf + math.copysign(root, voltage)) / 2
        self.duty = voltage / bus_voltage
        self.stator_current = (voltage - back_emf) / resistance
        self.supply_current = self.stator_current * self.duty
        return self.supply_current
