"""The interface that each vendor's adapter implements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

SUPPLY, STATOR = "supply", "stator"

Getter = Callable[[], float | None]


class Limit(NamedTuple):
    """One current limit, with every field that is needed to restore it."""

    current: float  # A. On a Spark, the limit at stall
    enabled: bool = True
    free_speed_current: int = 0  # A. Spark only: the limit at free speed
    ramp_start_rpm: int = 0  # Spark only: the speed above which the limit moves to `free_speed_current`
    lower_time: float = 0.0  # s. Talon supply only: until it drops to the lower limit, or 0 for never


Limits = dict[str, Limit]  # by SUPPLY or STATOR


class Controller(Protocol):
    """One motor controller's configuration. A method may block, or raise `ControllerError`."""

    description: str  # unique in the robot, such as "Talon FX 3 on CAN bus 'canivore'"
    default_limits: Limits  # the factory settings
    has_volatile_limits: bool  # whether a write is lost at power-off, unless the team persists it
    warning: str | None  # a setting that prevents limiting, as of the last poll

    def read_limits(self) -> Limits: ...

    def write_limits(self, limits: Limits) -> None:
        """Write these limits, and no other setting."""

    def poll(self, robot_enabled: bool) -> Limits | None:
        """Do the periodic maintenance. Return the limits if it is time to read them."""

    def read_limits_before_write(self) -> Limits | None:
        """Return the limits, or None if the listener is told of every change."""

    def set_listener(self, listener: LimitListener) -> None:
        """Route the team's own limit changes through `listener`, where they can be intercepted."""

    def create_override(self, configured: Limit, current: float) -> Limit:
        """Return `configured` lowered to within 1 A of `current`, as a value unlike a team's own."""

    def is_marked_as_override(self, limit: Limit) -> bool:
        """Return whether the value alone shows that `create_override` made it."""


class LimitListener(Protocol):
    def apply_team_limits(self, controller: Controller, limits: Limits, apply: Callable[[], Any]) -> Any: ...


class MotorGroup(NamedTuple):
    """The controllers of one load. Each getter returns the mean over its motors, or None if it is stale."""

    controllers: Sequence[Controller]  # empty if they have no current limit that works
    motor: Any  # a DCMotor, or a MotorConstants
    get_supply_current: Getter  # A
    get_stator_current: Getter  # A
    get_speed: Getter  # rad/s


class MotorConstants(NamedTuple):
    """The part of WPILib's DCMotor that the budget reads."""

    R: float  # ohms
    Kv: float  # rad/s per volt
