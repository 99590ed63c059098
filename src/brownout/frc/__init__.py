"""The WPILib interface of the library. Start with `BatteryMonitor`."""

from .inputs import MonitorInputs
from .monitor import BatteryMonitor

__all__ = ["BatteryMonitor", "MonitorInputs"]
