"""Every difference between RobotPy 2026 (roboRIO) and RobotPy 2027 (Systemcore).

Callers bind what they need once, outside the robot loop. Importing this module loads no WPILib module.
"""

import itertools
import re
from collections.abc import Callable
from enum import Enum
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

MIN_RECOVERY_GAP = 0.5  # V: Systemcore requires this much between the brownout and recovery voltages

_alert_ids = itertools.count()
_simulated_brownout = False

IS_2027: bool  # evaluated on access, because detection imports wpiutil
if not TYPE_CHECKING:

    def __getattr__(name):
        if name == "IS_2027":
            return _is_2027()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@cache
def _is_2027() -> bool:
    return hasattr(import_module("wpiutil"), "Alert")


# Spelling


def get_attribute(owner: Any, name_2026: str, name_2027: str | None = None) -> Any:
    """Return the attribute of `owner` under either name. `name_2027` defaults to the snake_case form."""
    if hasattr(owner, name_2026):
        return getattr(owner, name_2026)
    name_2027 = (
        name_2027 or re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name_2026).lower()
    )
    if hasattr(owner, name_2027):
        return getattr(owner, name_2027)
    raise AttributeError(f"{owner!r} has neither {name_2026} (RobotPy 2026) nor {name_2027} (RobotPy 2027)")


def load_dc_motor_class() -> Any:
    return import_module("wpimath" if _is_2027() else "wpimath.system.plant").DCMotor


def create_dc_motor(name_2026: str, motor_count: int = 1) -> Any:
    """Return a `DCMotor` by the 2026 name of its factory, such as "krakenX60" or "NEO"."""
    return get_attribute(load_dc_motor_class(), name_2026)(motor_count)


# The robot controller


class ControllerGetters(NamedTuple):
    get_timestamp: Callable[[], float]  # s
    get_voltage: Callable[[], float]  # V
    is_browned_out: Callable[[], bool]
    is_enabled: Callable[[], bool]
    get_brownout_voltage: Callable[[], float] | None  # V. Systemcore has no getter


def bind_controller_getters() -> ControllerGetters:
    wpilib: Any = import_module("wpilib")
    controller = wpilib.RobotController
    is_browned_out = get_attribute(controller, "isBrownedOut")
    return ControllerGetters(
        get_attribute(wpilib.Timer, "getFPGATimestamp", "get_monotonic_timestamp"),
        get_attribute(controller, "getBatteryVoltage"),
        is_browned_out if is_real_robot() else lambda: _simulated_brownout or is_browned_out(),
        wpilib.RobotState.is_enabled if _is_2027() else wpilib.DriverStation.isEnabled,
        None if _is_2027() else controller.getBrownoutVoltage,
    )


def is_real_robot() -> bool:
    return bool(get_attribute(import_module("wpilib").RobotBase, "isReal")())


def is_fms_attached() -> bool:
    wpilib: Any = import_module("wpilib")
    return bool(wpilib.RobotState.is_fms_attached() if _is_2027() else wpilib.DriverStation.isFMSAttached())


def set_brownout_voltages(brownout_voltage: float, recovery_voltage: float) -> None:
    """Configure the controller. A roboRIO has a fixed recovery voltage, and ignores that argument."""
    controller = import_module("wpilib").RobotController
    if not _is_2027():
        controller.setBrownoutVoltage(brownout_voltage)
        return
    try:
        controller.set_brownout_voltages(brownout_voltage, recovery_voltage)
    except RuntimeError as error:
        raise ValueError(
            f"Systemcore refused brownout_voltage={brownout_voltage:g}, recovery_voltage="
            f"{recovery_voltage:g}. brownout_voltage must be 5 to 8 V. recovery_voltage must be at least "
            f"{MIN_RECOVERY_GAP:g} V higher, and at most 8.5 V"
        ) from error


def get_panel_constructor_example() -> str:
    return f"wpilib.PowerDistribution({'wpilib.CANPort.CAN_S0' if _is_2027() else ''})"


def get_periodic_method_name() -> str:
    return "robot_periodic" if _is_2027() else "robotPeriodic"


# Simulation


def set_simulated_brownout(browned_out: bool) -> None:
    """Set the brownout flag that every monitor in this process reads. WPILib's simulator has no setter."""
    global _simulated_brownout
    _simulated_brownout = bool(browned_out)


def get_simulated_brownout_voltages() -> tuple[float, float]:
    """Return the brownout and recovery voltages of the simulated controller."""
    simulator = import_module("wpilib.simulation").RoboRioSim
    if _is_2027():
        return simulator.get_brownout_voltage(), simulator.get_brownout_recovery_voltage()
    brownout_voltage = simulator.getBrownoutVoltage()
    return brownout_voltage, max(7.5, brownout_voltage + MIN_RECOVERY_GAP)  # a roboRIO recovers at 7.5 V


# Alerts


class AlertLevel(Enum):
    """The value is the name of the level's topic in an Alerts widget."""

    ERROR = "errors"
    WARNING = "warnings"
    INFO = "infos"


def create_alert(text: str, level: AlertLevel) -> Any:
    """Return an inactive WPILib alert in the default group."""
    index = list(AlertLevel).index(level)
    if _is_2027():
        alert_class = import_module("wpiutil").Alert
        native_level = getattr(alert_class.Level, ("HIGH", "MEDIUM", "LOW")[index])
        return alert_class(f"{__package__}.{next(_alert_ids)}", text, native_level)  # a duplicate id raises
    alert_class = import_module("wpilib").Alert
    return alert_class(text, getattr(alert_class.AlertType, ("kError", "kWarning", "kInfo")[index]))


def wpilib_publishes_alerts() -> bool:
    """Return whether WPILib puts alerts in NetworkTables. In 2027 only the Driver Station gets them."""
    return not _is_2027()


def send_driver_station_warning(text: str) -> None:
    """`wpilib.reportWarning` would overrun the loop: it reads source files to build a stack trace."""
    hal = import_module("hal")
    if _is_2027():
        hal.send_error(False, 1, text, "brownout", "", False)
    else:
        hal.sendError(False, 1, False, text, "brownout", "", False)
