"""One load's currents and back EMF, from its getters. Currents are per motor."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import nan

from ..numeric import NEVER, to_float
from .settings import Getter, LoadSettings

MAX_MOTOR_CURRENT = 1000.0  # A: more than any motor can draw, so not a valid reading
IDLE_STATOR_CURRENT = 3.0  # A: about a motor's free current
READING_TIMEOUT = 0.5  # s without a valid reading, after which a load counts as unmeasured


def read_getter(getter: Getter | None) -> float:
    """Return the getter's value, or NaN if there is none. A team's code must not raise into the loop."""
    try:
        value = getter() if getter else nan
    except Exception:
        return nan
    return value if type(value) is float else to_float(value)


class LoadMeter:
    def __init__(self, settings: LoadSettings) -> None:
        self._settings = settings
        self.set_recorded(())
        self.supply_current = 0.0  # the last valid reading; negative while the motor regenerates
        self.supply_time = NEVER
        self.stator_current = nan  # a magnitude
        self.is_powered = False  # with too little current, `back_emf` is noise
        self.back_emf = nan  # V; negative while the motor's torque opposes its motion
        self.reported_back_emf = nan  # V, from the reported speed; a magnitude
        self.peak_power = 0.0  # W since `take_peak_power`
        self.max_power = 0.0  # W before that
        self.charge = 0.0  # A s since `reset_charge`

    def set_recorded(self, readings: Sequence[float]) -> None:
        """In a log replay, `readings` stand for the three getters. With none, the getters are read."""
        getters: Sequence[Getter | None] = self._settings.getters
        if len(readings):
            getters = [partial(float, value) for value in readings]
        self._get_supply_current, self._get_stator_current, self._get_speed = getters

    def read_supply(self, bus_voltage: float, time: float, dt: float) -> float:
        """Return the whole load's draw."""
        current = read_getter(self._get_supply_current)
        if -MAX_MOTOR_CURRENT < current < MAX_MOTOR_CURRENT:
            self.supply_current, self.supply_time = current, time
        else:
            self.supply_current = current = self.supply_current if self.has_reading(time) else 0.0
        if current <= 0.0:
            return 0.0
        self.charge += current * dt
        if current * bus_voltage > self.peak_power:
            self.peak_power = current * bus_voltage
        return current * self._settings.count

    def read_stator(self, bus_voltage: float) -> None:
        """Infer the back EMF from power = current x (EMF + current x R), which needs no encoder."""
        current = abs(read_getter(self._get_stator_current))
        self.stator_current = current = current if current < MAX_MOTOR_CURRENT else nan
        self.is_powered = current > IDLE_STATOR_CURRENT
        power = self.supply_current * bus_voltage
        self.back_emf = power / current - current * self._settings.resistance if current else nan

    def read_speed(self) -> None:
        self.reported_back_emf = abs(read_getter(self._get_speed)) * self._settings.back_emf_constant

    def has_reading(self, time: float) -> bool:
        return time - self.supply_time <= READING_TIMEOUT

    def take_peak_power(self) -> float:
        power, self.peak_power = self.peak_power, 0.0
        if power > self.max_power:
            self.max_power = power
        return power

    def reset_charge(self) -> None:
        self.charge = 0.0
