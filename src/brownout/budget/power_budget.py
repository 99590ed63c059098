"""The budget: its loads and its switches."""

from __future__ import annotations

import atexit
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from ..battery.predictor import Predictor
from .config import BudgetConfig
from .cycle import BudgetCycle
from .dispatcher import CALLBACK_TIMEOUT, CallbackSlot
from .load import Load
from .managed_load import NONE, STATOR_LIMIT, SUPPLY_LIMIT, Actuation, ManagedLoad
from .meter import read_getter
from .settings import (
    MAX_SETTING,
    Getter,
    LoadSettings,
    validate_callbacks,
    validate_function,
    validate_limits,
    validate_motor,
    validate_number,
)

_open_budgets: weakref.WeakSet[PowerBudget] = weakref.WeakSet()


@atexit.register
def _close_budgets() -> None:
    """Restore the configured limits, and let callbacks finish: one that is cut off aborts the process."""
    for budget in list(_open_budgets):
        budget.close()


class PowerBudget:
    """Add each mechanism as a load, and call `update` once a loop."""

    def __init__(
        self, predictor: Predictor, watch_only: bool = False, config: BudgetConfig | None = None
    ) -> None:
        if not isinstance(predictor, Predictor):
            raise TypeError(f"PowerBudget needs a Predictor, such as battery.predictor, not {predictor!r}")
        self._cycle = BudgetCycle(predictor, config or BudgetConfig())
        self._context = self._cycle.context
        self._enabled, self._watch_only = True, bool(watch_only)
        self._suspended = self._is_closed = False
        self._internal_error: Exception | None = None
        self.loads: tuple[Load, ...] = ()
        self.robot_enabled = True
        self.hardware_enabled = True  # False in a log replay: no callback runs
        self._update_switches()

    def add(
        self,
        name: str,
        motor: Any,
        count: int = 1,
        priority: float = 0,
        stator_limit: float | None = None,
        *,
        supply_limit: float | None = None,
        minimum: float = 0.0,
        speed_scale: float = 1.0,
        set_limits: Callable[[float, float], object] | None = None,
        set_stator_limit: Callable[[float], object] | None = None,
        get_supply_current: Getter | None = None,
        get_stator_current: Getter | None = None,
        get_speed: Getter | None = None,
        check_limits: Callable[[bool], object] | None = None,
    ) -> Load:
        """Add `count` motors of one kind. Currents are per motor, and the limits are the team's own.

        `speed_scale` is the motor's rad/s for each unit of speed. The getters run in `update`. The setters
        run on a worker thread, as does `check_limits(robot_enabled)`, about twice a second.
        """
        validate_callbacks(set_limits, set_stator_limit, stator_limit, supply_limit)
        validate_function("check_limits", check_limits, "robot_enabled")
        getters = (get_supply_current, get_stator_current, get_speed)
        settings = LoadSettings(name, count, getters, validate_motor(motor), speed_scale)
        settings.configured_limits = validate_limits(
            supply_limit, stator_limit, settings.configured_limits, 1.0
        )
        settings.priority = validate_number(
            "priority", priority, -MAX_SETTING, "a number; a larger one is served first"
        )
        settings.minimum = validate_number("minimum", minimum, 0.0, "supply amps per motor")
        callback, actuation = set_limits, None if set_limits is None else SUPPLY_LIMIT
        if set_stator_limit is not None:
            callback, actuation = (lambda _supply, stator: set_stator_limit(stator)), STATOR_LIMIT
        slots = (callback and CallbackSlot(callback), check_limits and CallbackSlot(check_limits))
        return self._add_load(settings, actuation, slots)

    def add_measured(self, name: str, get_total_current: Getter, count: int = 1) -> Load:
        """Add a load that is measured and never limited."""
        validate_function("get_total_current", get_total_current)
        settings = LoadSettings(name, count, (lambda: read_getter(get_total_current) / count, None, None))
        return self._add_load(settings, NONE, (None, None))

    def _add_load(self, settings: LoadSettings, actuation: Actuation | None, slots: Any) -> Load:
        if any(load.name == settings.name for load in self.loads):
            raise ValueError(f"there is already a load named {settings.name!r}: add all its motors at once")
        self._cycle.loads.append(ManagedLoad(settings, actuation, slots, self._context))
        self._cycle.request_review()
        self.loads += (Load(self._cycle.loads[-1], self._cycle.request_review),)
        _open_budgets.add(self)
        return self.loads[-1]

    def read_loads(self) -> list[float]:
        """Return each load's supply current, stator current and speed, for `update` in a log replay."""
        return [read_getter(getter) for state in self._cycle.loads for getter in state.settings.getters]

    def update(self, readings: Sequence[float] | None = None) -> None:
        """Call once a loop, anywhere in it. It never raises: see `problems`."""
        if not self.loads or self._is_closed:
            return
        context = self._context
        context.robot_enabled, context.hardware_enabled = bool(self.robot_enabled), self.hardware_enabled
        if self._internal_error is None:
            try:
                self._cycle.run_loop(readings)
                return
            except Exception as error:  # an internal error must not stop the robot mid-match
                self._internal_error = error
                self._update_switches()
        self._cycle.restore_limits()

    def wait_for_limits(self, timeout: float = 5.0) -> bool:
        """Block until the callbacks have run. For tests and stepped simulations, never for a robot."""
        return all(dispatcher.wait_until_idle(timeout) for dispatcher in self._cycle.dispatchers)

    def close(self) -> None:
        """Restore the configured limits, and wait for that. It also runs when the process exits."""
        if not self._is_closed:
            self._is_closed = True
            self._update_switches()
            self._cycle.restore_limits()
            self.wait_for_limits(2.0 * CALLBACK_TIMEOUT)

    @property
    def measured_current(self) -> float | None:
        """The amps of all the loads that have a reading, or None if none has."""
        return self._cycle.measured_current

    @property
    def unmanaged_current(self) -> float:
        """The predictor's current less `measured_current`, or NaN if it has none."""
        return self._cycle.unmanaged_current

    @property
    def available(self) -> float:
        """The amps that the loads may draw together."""
        return self._context.estimator.capacity

    @property
    def limited(self) -> bool:
        """Whether any load is `limited`."""
        return any(load.limited for load in self.loads)

    @property
    def unmanaged_amp_hours(self) -> float:
        """The charge since the robot was last enabled that no measured load accounts for."""
        return max(self._cycle.unmanaged_charge, 0.0) / 3600.0

    @property
    def problems(self) -> tuple[str, ...]:
        """One sentence for each thing that is wrong."""
        problems = [text for state in self._cycle.loads for text in state.list_problems()]
        if self._internal_error is not None:
            problems.append(f"The power budget has a bug and is off: {type(self._internal_error).__name__}.")
        return tuple(problems)

    def _update_switches(self) -> None:
        """The switches act on the next request, and on the limits at the next update."""
        is_stopped = self._suspended or self._is_closed or self._internal_error is not None
        self._context.limiting_enabled = self._enabled and not (self._watch_only or is_stopped)
        self._context.watch_only = self._watch_only
        self._cycle.request_review()

    @property
    def enabled(self) -> bool:
        """The driver's switch. While it is False, requests pass unchanged and the configured limits apply."""
        return self._enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self._enabled = bool(value)
        self._update_switches()

    @property
    def watch_only(self) -> bool:
        """Publish the limits that would be set, and change nothing."""
        return self._watch_only

    @watch_only.setter
    def watch_only(self, value: bool) -> None:
        self._watch_only = bool(value)
        self._update_switches()

    @property
    def suspended(self) -> bool:
        """The monitor's switch, for while it cannot take its readings."""
        return self._suspended

    @suspended.setter
    def suspended(self, value: bool) -> None:
        self._suspended = bool(value)
        self._update_switches()
