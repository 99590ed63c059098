"""Sources of the robot's total current: a power distribution panel, a team's function, or none."""

from __future__ import annotations

from collections.abc import Callable
from math import nan
from typing import TYPE_CHECKING, SupportsFloat

from ..callbacks import accepts_argument_count
from ..compat import get_attribute, get_panel_constructor_example

if TYPE_CHECKING:
    from wpilib import PowerDistribution

# In loops; 25 loops are 0.5 s.
LOST_THRESHOLD = 25  # consecutive missed readings. A few lost CAN frames are normal
RETRY_INTERVAL = 25  # a failed read costs about 30 successful ones, and WPILib prints an error for it
TEMPERATURE_INTERVAL = 5  # a PDP warms by a few degrees in a match, and each reading is a CAN read
TEMPERATURE_PROBE_INTERVAL = 50  # for a panel that has not yet reported a temperature

CurrentFunction = Callable[[], SupportsFloat | None]


class CurrentSource:
    """The base class, which stands for no source."""

    is_present = False
    normal_gap = 0  # consecutive loops with no reading that are no fault
    lost_message = ""  # alert text for when the readings stop
    dead_message = ""  # alert text for when the voltage contradicts them

    def __init__(self) -> None:
        self.temperature = nan  # degrees C, from the last read_current(); NaN for none

    def read_current(self) -> float | None:
        """Return this loop's total current in amps, or None."""
        return None


class PanelCurrentSource(CurrentSource):
    """A CTRE PDP or a REV PDH, in at most two CAN reads per loop.

    A panel that is off the bus raises nothing: every getter returns 0.0. An idle robot can also read 0 A,
    and a PDH always reads 0.0 degrees C. Any nonzero reading shows that the panel is connected.
    """

    is_present = True
    lost_message = (
        "No readings from the power distribution panel. Check its CAN wiring, and the CAN id and module "
        "type given to PowerDistribution (by default a PDP is 0 and a PDH is 1)."
    )
    dead_message = "Check the power distribution panel's CAN id, module type and firmware."

    def __init__(self, power_distribution: PowerDistribution) -> None:
        super().__init__()
        self.power_distribution = power_distribution
        self._get_current: Callable[[], float] = get_attribute(power_distribution, "getTotalCurrent")
        self._get_temperature: Callable[[], float] = get_attribute(power_distribution, "getTemperature")
        self._get_voltage: Callable[[], float] = get_attribute(power_distribution, "getVoltage")
        self.missed_count = 0  # consecutive loops with no reading
        self._probe_countdown = 0
        self._idle = False  # the last reading was 0 A from a connected panel

    def read_current(self) -> float | None:
        missed_count = self.missed_count
        if missed_count >= LOST_THRESHOLD and missed_count % RETRY_INTERVAL:
            self.missed_count += 1
            return None

        current = self._get_current()
        if self._probe_countdown:
            self._probe_countdown -= 1
            if current != 0.0 and not missed_count:  # the usual loop
                self._idle = False
                return current
            connected = current != 0.0 or self._get_voltage() != 0.0
        else:
            had_temperature = self.temperature == self.temperature
            temperature = self._get_temperature()
            if temperature != 0.0:  # a PDP cannot encode exactly 0.0
                self.temperature = temperature
                self._probe_countdown = TEMPERATURE_INTERVAL - 1
                connected = True
            else:
                self.temperature = nan
                self._probe_countdown = TEMPERATURE_PROBE_INTERVAL
                # Both CAN reads are used, so an idle PDH is assumed connected for one more loop.
                connected = current != 0.0 or (self._idle and not had_temperature)

        self._idle = connected and current == 0.0
        if not connected:
            self.missed_count += 1
            self.temperature = nan
            return None
        if missed_count > 1:
            self._probe_countdown = 0  # a PDP that reconnects reports its temperature again
        self.missed_count = 0
        return current


class FunctionCurrentSource(CurrentSource):
    """A team's own total, such as the sum of its motor controllers' supply currents."""

    is_present = True
    normal_gap = 30  # 0.6 s: a function may return None between the controllers' status frames
    lost_message = (
        "The current function given to BatteryMonitor returns no reading. Check the devices it reads."
    )
    dead_message = "Check that the current function adds up every motor's supply amps, as positive numbers."

    def __init__(self, get_current: CurrentFunction) -> None:
        super().__init__()
        self._get_current = get_current
        _validate_function(get_current)

    def read_current(self) -> float | None:
        current = self._get_current()
        return None if current is None else float(current)


def create_current_source(panel: PowerDistribution | CurrentFunction | None) -> CurrentSource:
    """Return the source for BatteryMonitor's `panel` argument, or raise TypeError with the likely fix."""
    if panel is None:
        return CurrentSource()
    if isinstance(panel, type):
        raise TypeError(
            f"BatteryMonitor was given the class {panel.__name__}, not an object: "
            f"write self.panel = {get_panel_constructor_example()}, then BatteryMonitor(self.panel)"
        )
    if callable(panel):
        return FunctionCurrentSource(panel)
    if isinstance(panel, int | float):
        raise TypeError(
            f"BatteryMonitor was given the number {panel}: pass your wpilib.PowerDistribution itself, "
            "not its CAN id or one reading. To pass a function, leave off its ()"
        )
    try:
        return PanelCurrentSource(panel)
    except AttributeError:
        raise TypeError(
            f"BatteryMonitor cannot read current from a {type(panel).__name__}: pass your "
            "wpilib.PowerDistribution, a function that returns total amps, or nothing"
        ) from None


def _validate_function(get_current: CurrentFunction) -> None:
    """Call `get_current` once, so that a wrong function fails at start-up and not in a match."""
    try:
        current = get_current()
    except Exception as error:
        if isinstance(error, TypeError) and not accepts_argument_count(get_current, 0):
            raise TypeError(
                "BatteryMonitor calls the current function with no arguments: "
                "wrap it, as in lambda: self.drive.get_total_current()"
            ) from error
        return  # it may use hardware that has not been constructed yet
    if current is not None and (not isinstance(current, SupportsFloat) or getattr(current, "ndim", 0) > 0):
        raise TypeError(
            f"the current function returned a {type(current).__name__}, not a number of amps: "
            "add up a list or array with sum(), and take .value from a Phoenix 6 signal"
        )
