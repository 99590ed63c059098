"""Battery, main breaker, panel, robot controller and motors, solved together. It needs no WPILib."""

import math
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from .battery import Battery
from .breaker import Breaker
from .panel import Panel
from .roborio import RoboRio

TIME_STEP = 0.005  # s: short enough for a dip and its brownout to fall between two 20 ms samples


class MotorLoad(Protocol):
    """A load whose current depends on the bus voltage, and that the robot controller can disable."""

    enabled: bool

    def compute_supply_current(self, bus_voltage: float) -> float: ...


class Mechanism(Protocol):
    def step(self, dt: float) -> None: ...


MotorLoadT = TypeVar("MotorLoadT", bound=MotorLoad)


@dataclass
class Circuit:
    """Command the motors, then call `step()`."""

    battery: Battery = field(default_factory=Battery)
    panel: Panel = field(default_factory=Panel)
    roborio: RoboRio = field(default_factory=RoboRio)
    breaker: Breaker = field(default_factory=Breaker)
    motors: list[tuple[MotorLoad, int]] = field(default_factory=list)  # each with its count
    mechanisms: list[Mechanism] = field(default_factory=list)  # stepped after the motors' torques are known
    base_current: float = 2.0  # A for the controller, the radio and any other load that is never disabled
    enabled: bool = True

    def add_motor(self, motor: MotorLoadT, count: int = 1) -> MotorLoadT:
        """Connect `count` identical motors that share one shaft, and return `motor`."""
        self.motors.append((motor, count))
        return motor

    def step(self, dt: float = TIME_STEP) -> None:
        """After a breaker trip the motors stay disabled. The controller keeps running, unlike a real one."""
        outputs_enabled = self.enabled and self.roborio.outputs_enabled and not self.breaker.tripped
        for motor, _ in self.motors:
            motor.enabled = outputs_enabled
        voltage = self.battery.supply_load(self._compute_total_current, dt)
        current = self.battery.current
        self.breaker.step(current, dt)
        self.roborio.step(voltage, current, dt)
        self.panel.step(voltage, current, dt)
        for mechanism in self.mechanisms:
            mechanism.step(dt)

    def compute_min_safe_voltage(self) -> float:
        """Return the lowest bus voltage at which the ripple cannot cause a brownout."""
        threshold = self.roborio.brownout_voltage
        return threshold + self.roborio.ripple * abs(self.battery.compute_current(threshold))

    def _compute_total_current(self, bus_voltage: float) -> float:
        current = self.base_current if math.isfinite(self.base_current) else 0.0
        for motor, count in self.motors:
            current += count * motor.compute_supply_current(bus_voltage)
        return current
