"""A simulated battery that sags, drains and browns out. A real robot never imports this package.

`BatterySimulation` connects it to WPILib's simulator. The models in `circuit` need no WPILib.
"""

from .battery import BatterySpec
from .battery_simulation import BatterySimulation

__all__ = ["BatterySimulation", "BatterySpec"]
