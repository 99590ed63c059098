"""Writes a circuit's readings to WPILib's simulated robot controller and power distribution panel."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Protocol

from ..compat import get_attribute
from .circuit import Circuit
from .panel import Panel

CHANNEL_RESOLUTION = 0.125  # A, on both panels
CHANNEL_COUNT = 24  # WPILib's simulated panel has this many, whichever type it is


class ChannelLoad(Protocol):
    supply_current: float


class HalSensors:
    def __init__(self, circuit: Circuit, panel: Any) -> None:
        """`panel` is the robot's `wpilib.PowerDistribution`, or None."""
        simulation = import_module("wpilib.simulation")
        self._circuit = circuit
        self._channels: dict[int, tuple[Panel, list[ChannelLoad]]] = {}
        self._remainder_channel = 0  # the lowest with no load: it carries every load that has no channel
        self.set_controller_voltage = get_attribute(simulation.RoboRioSim, "setVInVoltage", "set_vin_voltage")
        self._has_panel = panel is not None
        if self._has_panel:
            if not isinstance(panel, import_module("wpilib").PowerDistribution):
                raise TypeError(f"panel must be the robot's wpilib.PowerDistribution or None, not {panel!r}")
            panel_sim = simulation.PowerDistributionSim(panel)
            self._set_channel_current = get_attribute(panel_sim, "setCurrent")
            self._set_panel_voltage = get_attribute(panel_sim, "setVoltage")
            self._set_panel_temperature = get_attribute(panel_sim, "setTemperature")
            for channel in range(CHANNEL_COUNT):  # an earlier test may have left currents
                self._set_channel_current(channel, 0.0)

    def validate_channels(self, channels: Sequence[int]) -> None:
        if channels and not self._has_panel:
            raise ValueError("a channel needs a panel: pass panel= to BatterySimulation")
        for channel in channels:
            if not isinstance(channel, int) or not 0 <= channel < CHANNEL_COUNT:
                raise ValueError(
                    f"a channel must be an integer from 0 to {CHANNEL_COUNT - 1}, not {channel!r}"
                )

    def connect_load(self, load: ChannelLoad, channel: int) -> None:
        self._channels.setdefault(channel, (Panel(), []))[1].append(load)
        self.update_channel_specs()
        self._remainder_channel = min(set(range(CHANNEL_COUNT)) - self._channels.keys(), default=0)

    def update_channel_specs(self) -> None:
        """Give each channel's sensor the timing of the total's."""
        spec = replace(self._circuit.panel.spec, current_resolution=CHANNEL_RESOLUTION, current_offset=0.0)
        for sensor, _ in self._channels.values():
            sensor.spec = spec

    def step_channels(self, dt: float) -> None:
        for sensor, loads in self._channels.values():
            sensor.step(self._circuit.battery.voltage, sum(load.supply_current for load in loads), dt)

    def write_readings(self) -> None:
        panel = self._circuit.panel
        self.set_controller_voltage(self._circuit.roborio.read_voltage())
        if not self._has_panel:
            return
        currents = {
            channel: 0.0 if panel.disconnected else sensor.current
            for channel, (sensor, _) in self._channels.items()
        }
        remainder = panel.current - sum(currents.values())  # WPILib's total is the sum of the channels
        currents[self._remainder_channel] = currents.get(self._remainder_channel, 0.0) + remainder
        for channel, current in currents.items():
            self._set_channel_current(channel, current)
        self._set_panel_voltage(panel.voltage)
        self._set_panel_temperature(panel.temperature)
