"""CTRE's Talon FX and Talon FXS, through Phoenix 6."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Sequence
from copy import copy, deepcopy
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from phoenix6.configs import CurrentLimitsConfigs
from phoenix6.hardware.core.core_talon_fxs import CoreTalonFXS

from ... import compat
from ...budget import ControllerError
from .controller import (
    STATOR,
    SUPPLY,
    Limit,
    LimitListener,
    Limits,
    MotorConstants,
    MotorGroup,
)
from .talon_signals import create_mean_getter

MIN_SIGNAL_FREQUENCY = 50.0  # Hz: one supply current reading for each robot loop
MIN_READ_INTERVAL = 1.1  # s: Phoenix reports configuration calls that stay under 1 s apart
CONFIG_POLL_PERIOD = 2.0  # s: twelve Talons then occupy the worker thread for 30% of the time
CONFIG_POLL_OFFSET = 0.5  # s between one load's Talons, so that a check blocks for one read at a time
STARTUP_TIMEOUT = 0.3  # s: one period of the 4 Hz motor constants, with a margin
READ_ATTEMPT_COUNT = 3  # a read is many CAN frames, and fails if one of them is lost
LIMIT_RESOLUTION = 0.1  # A: how finely a Talon stores a limit
RATED_VOLTAGE = 12.0  # V: at which a Talon reports its motor's stall current


def create_group(talons: Sequence[Any], motor: Any) -> MotorGroup:
    controllers = [TalonController(talon, index * CONFIG_POLL_OFFSET) for index, talon in enumerate(talons)]
    for controller in controllers:
        controller.request_signal_frequency()
    motor = read_motor_constants(talons) if motor is None else motor
    get_speed = create_mean_getter(talons, "rotor_velocity", absolute=True, scale=math.tau)
    # The budget only checks a Talon's speed against the motor's Kv, so an uncertain one is a false alert.
    # A Talon FXS reports its previous motor for 0.25 s after a configuration, and no speed for a brushed one.
    has_speed = motor is not None and not any(isinstance(talon, CoreTalonFXS) for talon in talons)
    return MotorGroup(
        controllers,
        compat.create_dc_motor("krakenX60") if motor is None else motor,
        create_mean_getter(talons, "supply_current"),
        create_mean_getter(talons, "stator_current", absolute=True),
        get_speed if has_speed else lambda: None,
    )


def describe_device(talon: Any) -> str:
    model = "Talon FXS" if isinstance(talon, CoreTalonFXS) else "Talon FX"
    bus_name = talon.network.name
    # "" and "rio" both name the roboRIO's bus.
    return f"{model} {talon.device_id}" + ("" if bus_name in ("", "rio") else f" on CAN bus {bus_name}")


def read_motor_constants(talons: Sequence[Any]) -> MotorConstants | None:
    """Return the motor that the first Talon reports, or None if it reports none.

    A Talon enforces its supply limit whatever the motor, so a default affects only estimates.
    """
    values = []
    for signal in talons[0].get_motor_stall_current(False), talons[0].get_motor_kv(False):
        signal = deepcopy(signal).refresh(False)
        if not signal.status.is_ok():
            signal.wait_for_update(STARTUP_TIMEOUT, False)
        if not (signal.status.is_ok() and signal.value > 0):  # no response, or a brushed motor
            return None
        values.append(signal.value)
    stall_current, rpm_per_volt = values
    return MotorConstants(R=RATED_VOLTAGE / stall_current, Kv=rpm_per_volt * math.tau / 60)


def extract_limits(configs: CurrentLimitsConfigs) -> Limits:
    """Round to `LIMIT_RESOLUTION`, as the Talon does, so that written and read values are equal."""
    return {
        SUPPLY: Limit(
            round(float(configs.supply_current_limit), 1),
            bool(configs.supply_current_limit_enable),
            lower_time=round(float(configs.supply_current_lower_time), 2),
        ),
        STATOR: Limit(
            round(float(configs.stator_current_limit), 1), bool(configs.stator_current_limit_enable)
        ),
    }


class PartialLimitsConfigs(NamedTuple):
    """Sends only the given limits. A `CurrentLimitsConfigs` sends all of its fields."""

    supply: Limit | None = None
    stator: Limit | None = None

    @lru_cache(maxsize=256)  # noqa: B019 (the cache is bounded, and its keys hold no device)
    def serialize(self) -> str:
        """Phoenix writes one line per field. Keep the lines that depend on the limits."""
        configs, other_configs = CurrentLimitsConfigs(), CurrentLimitsConfigs()
        for kind, limit in self._asdict().items():
            if limit is None:
                continue
            setattr(configs, f"{kind}_current_limit", limit.current)
            setattr(configs, f"{kind}_current_limit_enable", limit.enabled)
            setattr(other_configs, f"{kind}_current_limit", limit.current + 1)
            setattr(other_configs, f"{kind}_current_limit_enable", not limit.enabled)
        if supply := self.supply:
            configs.supply_current_lower_time = supply.lower_time
            other_configs.supply_current_lower_time = supply.lower_time + 1
        other_lines = other_configs.serialize().splitlines(keepends=True)
        lines = configs.serialize().splitlines(keepends=True)
        return "".join(line for line in lines if line not in other_lines)


class ApplyInterceptor:
    """Wraps a configurator's `apply`, to record the configured limits as they are written.

    Reading a Talon's configuration takes about 50 ms, which is too slow to do before each write.
    """

    def __init__(self, apply: Any) -> None:
        self.original_apply = apply
        # The reference is weak because the simulator keeps every Talon alive.
        self.get_controller: Any = lambda: None

    def __call__(self, configs: Any, *arguments: Any, **options: Any) -> Any:
        limit_configs = getattr(configs, "current_limits", configs)
        controller = self.get_controller()
        listener = controller and controller.get_listener()
        if listener is None or not isinstance(limit_configs, CurrentLimitsConfigs):
            return self.original_apply(configs, *arguments, **options)
        return listener.apply_team_limits(
            controller,
            extract_limits(limit_configs),
            lambda: self.original_apply(configs, *arguments, **options),
        )


class TalonController:
    """A Talon keeps its configuration through a power cycle, so each override is marked: it ends in .9 A."""

    default_limits = extract_limits(CurrentLimitsConfigs())
    has_volatile_limits = False
    warning: str | None = None
    _last_write_time: ClassVar[float] = -math.inf  # s, to any Talon: they share one worker thread

    def __init__(self, talon: Any, poll_offset: float) -> None:
        self.description = describe_device(talon)
        self.get_listener: Any = lambda: None
        self._talon, self._configurator = talon, talon.configurator
        # Phoenix times each configurator's calls. On the team's, a read would count as part of the next burst
        # of writes, whose start cannot be predicted. The copy shares its lock.
        self._read_configurator = copy(talon.configurator)
        self._supply_current = deepcopy(talon.get_supply_current(False))
        self._has_rebooted = talon.get_reset_occurred_checker()
        self._are_limits_known = False  # False until a read succeeds, and again after a reboot
        self._next_poll_time = time.monotonic() + CONFIG_POLL_PERIOD + poll_offset  # s
        self._last_read_time = -math.inf  # s
        self._was_enabled = False

    def request_signal_frequency(self) -> None:
        """Set it even if it is high enough: `optimize_bus_utilization` slows every signal left unset."""
        frequency = max(MIN_SIGNAL_FREQUENCY, self._supply_current.get_applied_update_frequency())
        self._supply_current.set_update_frequency(frequency)

    def read_limits(self) -> Limits:
        self._has_rebooted()  # clears the flag
        configs = CurrentLimitsConfigs()
        for _ in range(READ_ATTEMPT_COUNT):
            if (status := self._read_configurator.refresh(configs)).is_ok():
                break
        self._last_read_time = time.monotonic()
        self._check_status(status)
        self._are_limits_known = True
        return extract_limits(configs)

    def write_limits(self, limits: Limits) -> None:
        self._check_connection()
        TalonController._last_write_time = time.monotonic()
        self._check_status(self._configurator.apply(PartialLimitsConfigs(**limits)))

    def poll(self, robot_enabled: bool) -> Limits | None:
        """Read the limits when it is due, to find changes from Tuner before a write replaces them."""
        self._check_connection()
        if self._supply_current.get_applied_update_frequency() < MIN_SIGNAL_FREQUENCY:
            self.request_signal_frequency()
        if self._has_rebooted():  # it may have lost the last write
            self._are_limits_known = False
        now, was_enabled, self._was_enabled = time.monotonic(), self._was_enabled, robot_enabled
        if was_enabled and not robot_enabled and now - self._last_read_time >= MIN_READ_INTERVAL:
            return self.read_limits()  # the budget is about to restore the limits
        if now < self._next_poll_time:
            return None
        self._next_poll_time = now + CONFIG_POLL_PERIOD
        # A read delays a write by up to 50 ms, so none is made in a match or while limits are changing.
        is_write_likely = now - self._last_write_time < CONFIG_POLL_PERIOD or compat.is_fms_attached()
        return None if robot_enabled and is_write_likely and self._are_limits_known else self.read_limits()

    def read_limits_before_write(self) -> None:
        return None

    def set_listener(self, listener: LimitListener) -> None:
        self.get_listener = weakref.ref(listener)
        if not isinstance(self._configurator.apply, ApplyInterceptor):
            self._configurator.apply = ApplyInterceptor(self._configurator.apply)
        self._configurator.apply.get_controller = weakref.ref(self)

    def create_override(self, configured: Limit, current: float) -> Limit:
        """Enabling a supply limit would also enable its lower limit, which is 40 A after 1 s by default."""
        lower_time = configured.lower_time if configured.enabled else 0.0
        return Limit(round(max(round(current), 1) - LIMIT_RESOLUTION, 1), lower_time=lower_time)

    def is_marked_as_override(self, limit: Limit) -> bool:
        return math.isclose(limit.current % 1, 1 - LIMIT_RESOLUTION)

    def _check_connection(self) -> None:
        """A call to an absent Talon would block the other loads' limits until it timed out.

        `is_connected` depends on a 4 Hz frame, so two lost frames would be enough to refuse a write.
        """
        if not (self._supply_current.refresh(False).status.is_ok() or self._talon.is_connected):
            raise ControllerError(f"{self.description} does not respond")

    def _check_status(self, status: Any) -> None:
        if not status.is_ok():
            raise ControllerError(f"{self.description} does not respond ({status.name})")
