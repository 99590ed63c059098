"""Add CTRE and REV motor controllers to a power budget, with no change to the code that drives them.

A vendor's adapter, and so its package, is imported only when that vendor's objects are passed in.
"""

from __future__ import annotations

import math
import sys
import weakref
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import compat
from .controller import STATOR, SUPPLY, MotorGroup
from .limit_manager import LimitManager

if TYPE_CHECKING:
    from ...budget import Load, PowerBudget

__all__ = ["add_motors", "add_swerve"]

RATED_VOLTAGE = 12.0  # V
REV_MOTOR_NAMES = "NEO", "NEO550", "neoVortex"  # two of these still have a plausible resistance for one motor
# (the vendor's module, its class): the adapter's module
ADAPTER_NAMES = {
    ("phoenix6.hardware.core.core_talon_fx", "CoreTalonFX"): ".talon",
    ("phoenix6.hardware.core.core_talon_fxs", "CoreTalonFXS"): ".talon",
    ("rev", "SparkMax"): ".spark",
    ("rev", "SparkFlex"): ".spark",
}

# By each controller's description. A test may make one robot after another with the same CAN ids.
_load_names: weakref.WeakKeyDictionary[PowerBudget, dict[str, str]] = weakref.WeakKeyDictionary()
_managers: weakref.WeakValueDictionary[str, LimitManager] = weakref.WeakValueDictionary()


class _Devices(NamedTuple):
    adapter: Any
    objects: list[Any]
    descriptions: list[str]


def add_motors(budget: PowerBudget, name: str, motors: Any, priority: int = 0, motor: Any = None) -> Load:
    """Add one mechanism's TalonFX, TalonFXS, SparkMax or SparkFlex objects, followers included.

    `motor` is a `DCMotor` for one motor. Without it, a Talon reports its own, a Spark Max is taken to
    have a NEO, and a Spark Flex a NEO Vortex.
    """
    devices = _validate_devices(budget, motors)
    if motor is not None:
        _validate_motor(motor)
    group = devices.adapter.create_group(devices.objects, motor)
    if group.controllers:
        load = _add_limited_load(budget, name, group, priority)
        _register_devices(budget, name, devices)
        return load
    return _add_measured_load(budget, name, devices, group)


def add_swerve(
    budget: PowerBudget, drivetrain: Any, name: str = "drive", priority: int = 0, motor: Any = None
) -> Load:
    """Add CTRE's generated swerve, and return the load of its drive motors.

    The steer motors become a second load, which is measured and never limited.
    """
    if not _is_instance(drivetrain, "phoenix6.swerve.swerve_drivetrain", "SwerveDrivetrain"):
        raise TypeError(
            "drivetrain must be CTRE's SwerveDrivetrain, such as TunerConstants.create_drivetrain(), not "
            f"{drivetrain!r}. For any other swerve, pass the drive motors to add_motors"
        )
    steering = _validate_devices(budget, [module.steer_motor for module in drivetrain.modules])
    load = add_motors(budget, name, [module.drive_motor for module in drivetrain.modules], priority, motor)
    group = steering.adapter.create_group(steering.objects, None)
    _add_measured_load(budget, f"{name} steering", steering, group)
    return load


def _add_limited_load(budget: PowerBudget, name: str, group: MotorGroup, priority: int) -> Load:
    for controller in group.controllers:
        if (previous_manager := _managers.get(controller.description)) is not None:
            previous_manager.release_controller(controller.description)
    manager = LimitManager(group.controllers, round(RATED_VOLTAGE / compat.get_attribute(group.motor, "R")))
    has_supply_limit = SUPPLY in manager.configured_limits
    load = budget.add(
        name,
        group.motor,
        len(group.controllers),
        priority,
        manager.configured_limits[STATOR],
        supply_limit=manager.configured_limits.get(SUPPLY),
        set_limits=manager.set_limits if has_supply_limit else None,
        set_stator_limit=None if has_supply_limit else manager.set_stator_limit,
        check_limits=manager.check_limits,
        get_supply_current=group.get_supply_current,
        get_stator_current=group.get_stator_current,
        get_speed=group.get_speed,
    )
    manager.attach_load(load)
    _managers.update({controller.description: manager for controller in group.controllers})
    return load


def _add_measured_load(budget: PowerBudget, name: str, devices: _Devices, group: MotorGroup) -> Load:
    count, get_mean_current = len(devices.objects), group.get_supply_current

    def get_total_current() -> float | None:
        current = get_mean_current()
        return None if current is None else count * current

    load = budget.add_measured(name, get_total_current, count)
    _register_devices(budget, name, devices)
    return load


def _register_devices(budget: PowerBudget, name: str, devices: _Devices) -> None:
    _load_names.setdefault(budget, {}).update(dict.fromkeys(devices.descriptions, name))


def _is_instance(value: Any, module_name: str, class_name: str) -> bool:
    """`isinstance` with no import: if the module is not loaded, `value` cannot be of its class."""
    return isinstance(value, getattr(sys.modules.get(module_name), class_name, ()))


def _find_adapter_name(device: Any) -> str:
    for class_path, adapter_name in ADAPTER_NAMES.items():
        if _is_instance(device, *class_path):
            return adapter_name
    raise TypeError(
        f"motors must be TalonFX, TalonFXS, SparkMax or SparkFlex objects, not {device!r}. "
        "For any other controller, use add_channels to measure it, or budget.add to limit it"
    )


def _validate_devices(budget: PowerBudget, motors: Any) -> _Devices:
    objects = list(motors) if isinstance(motors, Iterable) and not isinstance(motors, str) else [motors]
    if not objects:
        raise ValueError(
            "motors is empty: list each of the mechanism's motor controllers, followers included"
        )
    adapter_names = {_find_adapter_name(device) for device in objects}
    if len(adapter_names) > 1:
        raise ValueError(
            "motors has both CTRE and REV controllers: call add_motors once for each vendor, "
            "with the same priority"
        )
    adapter = import_module(adapter_names.pop(), __name__)
    descriptions = [adapter.describe_device(device) for device in objects]
    load_names = _load_names.get(budget, {})
    for description in descriptions:
        if descriptions.count(description) > 1:
            raise ValueError(f"motors has {description} more than once: check the CAN ids")
        if description in load_names:
            raise ValueError(f"{description} is already in the load {load_names[description]!r}: add it once")
    return _Devices(adapter, objects, descriptions)


def _validate_motor(motor: Any) -> None:
    try:
        is_valid = compat.get_attribute(motor, "R") > 0 and compat.get_attribute(motor, "Kv") > 0
    except (AttributeError, TypeError):
        is_valid = False
    if not is_valid:
        raise TypeError(f"motor must be a DCMotor for one motor, such as DCMotor.NEO550(1), not {motor!r}")
    for name in REV_MOTOR_NAMES:
        single_motor = compat.create_dc_motor(name)
        is_same_kind = math.isclose(*(compat.get_attribute(each, "Kv") for each in (motor, single_motor)))
        count = round(compat.get_attribute(single_motor, "R") / compat.get_attribute(motor, "R"))
        if is_same_kind and count > 1:
            raise ValueError(f"motor must describe one motor: write DCMotor.{name}(1), not {name}({count})")
