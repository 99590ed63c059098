"""Everything that the monitor reads in one loop, and the code that reads it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING

from .. import compat

if TYPE_CHECKING:
    from .current_source import CurrentSource
    from .publishers import DashboardControls

READINGS_PER_LOAD = 3  # supply current, stator current and speed


@dataclass
class MonitorInputs:
    """The result of `BatteryMonitor.read_inputs`. Every field has a type that a .wpilog can store."""

    timestamp: float = 0.0  # s
    voltage: float = nan  # V, from the robot controller
    current: float = nan  # A, from the panel or the current function
    has_current: bool = False  # False: no reading. True with a NaN `current`: an invalid reading
    current_read_failed: bool = False  # the current function raised an exception
    temperature: float = nan  # degrees C; NaN for no reading
    browned_out: bool = False  # the controller's flag
    enabled: bool = False
    brownout_voltage: float = 0.0  # V: the controller's setting; 0 on Systemcore, which has no getter
    budget_enabled: bool = True  # the dashboard's switch
    load_test_requested: bool = False  # the dashboard's button
    battery_name: str = ""  # read only during a pit test
    load_readings: list[float] = field(default_factory=list)  # see `PowerBudget.read_loads`
    # The monitor that read these inputs. For any other, they are a replay, and set no limits in hardware.
    monitor_id: int = field(default=0, compare=False)


def pad_load_readings(readings: list[float], load_count: int) -> list[float]:
    """Append NaN for each load that was added after `readings` were read or recorded."""
    return [*readings, *[nan] * (READINGS_PER_LOAD * load_count - len(readings))]


class InputReader:
    """Reads the hardware and the dashboard into `inputs`, in place."""

    def __init__(self, source: CurrentSource, controls: DashboardControls) -> None:
        self._source = source
        self._controls = controls
        getters = compat.bind_controller_getters()
        self._sensor_getters, self._get_brownout_voltage = getters[:4], getters.get_brownout_voltage
        self._error: Exception | None = None
        # 48 bits, so that a logger that stores every number as a double preserves it.
        self.inputs = MonitorInputs(monitor_id=int.from_bytes(os.urandom(6)) + 1)
        self.read_settings()

    def read_sensors(self) -> None:
        inputs, source = self.inputs, self._source
        get_timestamp, get_voltage, is_browned_out, is_enabled = self._sensor_getters
        try:
            current = source.read_current()
            inputs.current_read_failed = False
        except Exception as error:
            current, self._error, inputs.current_read_failed = None, error, True
        if current is None:
            inputs.current, inputs.has_current = nan, False
        else:
            inputs.current, inputs.has_current = current, True
        inputs.temperature = source.temperature
        inputs.voltage = get_voltage()
        inputs.browned_out = is_browned_out()
        inputs.timestamp = get_timestamp()
        inputs.enabled = is_enabled()
        if inputs.voltage < inputs.brownout_voltage:  # not a brownout if the team has just lowered it
            self.read_settings()

    def read_settings(self) -> None:
        """Read the values that a person changes. A few times a second is enough for these."""
        inputs, controls = self.inputs, self._controls
        if self._get_brownout_voltage:
            inputs.brownout_voltage = self._get_brownout_voltage()
        inputs.budget_enabled = controls.budget_switch.get()
        inputs.load_test_requested = controls.load_test_button.get()
        if inputs.load_test_requested:
            inputs.battery_name = controls.battery_name.get()

    def pop_error(self) -> Exception:
        """Return the exception behind `current_read_failed`. Its traceback would keep the robot alive."""
        error, self._error = self._error, None
        return error or RuntimeError("the current function raised an exception in the recorded run")
