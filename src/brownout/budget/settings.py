"""What a team declares about a load, validated when the robot starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..callbacks import accepts_argument_count
from ..numeric import NEVER, to_float

Getter = Callable[[], "float | None"]
Getters = tuple["Getter | None", "Getter | None", "Getter | None"]
GETTER_NAMES = ("get_supply_current", "get_stator_current", "get_speed")

MAX_SETTING = 1e6  # larger than any setting in any unit
NOMINAL_VOLTAGE = 12.0  # V at which data sheets give the stall current
MAX_MOTOR_COUNT = 24  # the channels on a REV PDH
MIN_MOTOR_RESISTANCE = 0.02  # ohm: a Kraken X60 under FOC, the lowest of WPILib's motors, has 0.025


class LoadSettings:
    """Currents are per motor. Once the load has been added, only `Load` writes these fields."""

    def __init__(self, name: Any, count: Any, getters: Getters, motor: Any = None, speed_scale: Any = 1.0):
        """Validate what every load has. With no `motor`, the load cannot be limited."""
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f'name must be some text, such as "drive", not {name!r}')
        if isinstance(count, bool) or count not in range(1, MAX_MOTOR_COUNT + 1):
            raise ValueError(
                f"count must be the number of motors, from 1 to {MAX_MOTOR_COUNT}, not {count!r}"
            )
        for argument, getter in zip(GETTER_NAMES, getters, strict=True):
            validate_function(argument, getter)
        resistance, volts_per_radian = motor or (MIN_MOTOR_RESISTANCE, 1.0)
        speed_scale = validate_number("speed_scale", speed_scale, 1e-6, "the motor's rad/s per unit, above 0")
        self.name, self.count, self.getters = name, int(count), getters
        self.resistance: float = resistance  # ohm
        self.back_emf_constant: float = volts_per_radian * speed_scale  # V per unit of the team's speeds
        no_limit = 2.0 * NOMINAL_VOLTAGE / self.resistance  # full reverse at full speed
        self.configured_limits = (no_limit, no_limit)  # A: supply, stator
        self.priority = self.minimum = 0.0  # the minimum is a supply current
        self.supply_poll_time = self.stator_poll_time = NEVER  # when the team's code last read each limit
        self.usage_error: str | None = None  # a mistake in the arguments of a call in the loop


def validate_limits(
    supply: Any, stator: Any, defaults: tuple[float, float], min_value: float
) -> tuple[float, float]:
    """None stands for the default."""
    return (
        defaults[0]
        if supply is None
        else validate_number("supply_limit", supply, min_value, "amps per motor, or None"),
        defaults[1]
        if stator is None
        else validate_number("stator_limit", stator, min_value, "amps per motor, or None"),
    )


def validate_number(name: str, value: Any, min_value: float, description: str) -> float:
    if isinstance(value, (str, bytes, bool)) or not min_value <= to_float(value) < MAX_SETTING:
        raise ValueError(f"{name} must be {description}, not {value!r}")
    return float(value)


def validate_motor(motor: Any) -> tuple[float, float]:
    """Return the resistance and the volts per rad/s of a DCMotor from RobotPy 2026 or 2027."""
    resistance, kv = (to_float(getattr(motor, key, getattr(motor, key.lower(), None))) for key in ("R", "Kv"))
    if not (0.0 < resistance < MAX_SETTING and 0.0 < kv < MAX_SETTING):
        raise TypeError(f"motor must be a DCMotor, such as DCMotor.krakenX60(1), not {motor!r}")
    if resistance < MIN_MOTOR_RESISTANCE:
        raise ValueError("motor must describe one motor: write DCMotor.krakenX60(1), and count=4 for four")
    return resistance, 1.0 / kv


def validate_function(name: str, function: Any, *parameters: str) -> None:
    if function is not None and not callable(function):
        raise TypeError(f"{name} must be a function, with no brackets after its name, not {function!r}")
    if function is not None and accepts_argument_count(function, len(parameters)) is False:
        raise TypeError(f"{name} must be a function that takes ({', '.join(parameters)})")


def validate_callbacks(set_limits: Any, set_stator_limit: Any, stator_limit: Any, supply_limit: Any) -> None:
    validate_function("set_limits", set_limits, "supply", "stator")
    validate_function("set_stator_limit", set_stator_limit, "amps")
    if set_limits is not None and set_stator_limit is not None:
        raise ValueError("give set_limits (CTRE) or set_stator_limit (REV), not both")
    if set_limits is not None and (stator_limit is None or supply_limit is None):
        raise ValueError(
            "set_limits needs your own stator_limit and supply_limit, to restore on disable; "
            "for a controller with no supply limit, use set_stator_limit"
        )
    if set_stator_limit is not None and stator_limit is None:
        raise ValueError("set_stator_limit needs your own stator_limit, to restore on disable")
