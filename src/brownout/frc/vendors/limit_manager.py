"""Connect one load's limit callbacks to its motor controllers."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from ...budget import ControllerError, Load
from .controller import STATOR, SUPPLY, Controller, Limits
from .limit_state import LimitState

MIN_REPORTED_LIMIT = 1.0  # A: a controller accepts a limit of 0, and the budget does not


class LimitManager:
    """The load's configured limits are the means of its controllers' own.

    The methods run on the budget's worker thread, except `apply_team_limits`, which runs on the team's.
    """

    def __init__(self, controllers: Sequence[Controller], stall_current: float) -> None:
        """Read the controllers, and restore any limit that an earlier run left lowered."""
        self._states = [LimitState(controller) for controller in controllers]
        self._default_limits = controllers[0].default_limits
        self._stall_current = stall_current  # A: stands for a limit that is disabled
        self._lock = threading.RLock()
        self._get_load: Callable[[], Load | None] = lambda: None
        self._lowered: dict[str, float] = {}  # A: the budget's limits, where below the configured ones
        self._requested: dict[str, float] = {}  # A: from set_configured_limits, for a late controller
        with suppress(ControllerError):  # check_limits retries and reports it
            self._synchronize(lambda controller: controller.read_limits())
        self.configured_limits = self._compute_mean_limits()  # as the load was last told

    def attach_load(self, load: Load) -> None:
        self._get_load = weakref.ref(load)
        for state in self._states:
            state.controller.set_listener(self)

    def release_controller(self, description: str) -> None:
        """Stop configuring a controller, because another budget has taken it over."""
        with self._lock:
            self._states = [state for state in self._states if state.controller.description != description]

    def set_limits(self, supply: float, stator: float) -> None:
        self._set_budget_limits({SUPPLY: supply, STATOR: stator})

    def set_stator_limit(self, current: float) -> None:
        self._set_budget_limits({STATOR: current})

    def check_limits(self, robot_enabled: bool) -> None:
        """Adopt limits that the team has changed, and repeat any write that failed or was undone."""
        with self._lock:
            self._adopt_requested_limits()
            try:
                self._synchronize(lambda controller: controller.poll(robot_enabled))
            finally:
                self._report_configured_limits()
            if not robot_enabled:
                for state in self._states:
                    state.record_disabled()
            if warnings := [state.controller.warning for state in self._states if state.controller.warning]:
                raise ControllerError(warnings[0])

    def apply_team_limits(self, controller: Controller, limits: Limits, apply: Callable[[], Any]) -> Any:
        """Run the team's own `apply`, which writes `limits`, and return its Phoenix status code."""
        with self._lock:
            status = apply()
            self._adopt_requested_limits()
            for state in self._states:
                if state.controller is controller:
                    state.record_team_write(limits, status.is_ok())
                    if status.is_ok():
                        with suppress(ControllerError):  # check_limits retries and reports it
                            state.write_limits(self._compute_caps())
            self._report_configured_limits()
            return status

    def _set_budget_limits(self, currents: dict[str, float]) -> None:
        with self._lock:
            self._adopt_requested_limits()
            self._lowered = {
                kind: current for kind, current in currents.items() if current < self.configured_limits[kind]
            }
            try:
                self._synchronize(lambda controller: controller.read_limits_before_write())
            finally:
                self._report_configured_limits()

    def _synchronize(self, read_limits: Callable[[Controller], Limits | None]) -> None:
        """Read and write each controller in turn. One that fails does not hold up the others."""
        errors = []
        for state in self._states:
            try:
                if (limits := read_limits(state.controller)) is not None:
                    is_first_response = not state.configured
                    state.record_read(limits)
                    if is_first_response:
                        for kind, current in self._requested.items():
                            state.set_configured_limit(kind, current)
                if state.configured:
                    state.write_limits(self._compute_caps())
            except ControllerError as error:
                errors.append(str(error))
        for state in self._states:
            state.recovery_file.flush()
        if errors:
            raise ControllerError("; ".join(dict.fromkeys(errors)))

    def _adopt_requested_limits(self) -> None:
        """Give every controller a limit that the team has passed to `load.set_configured_limits`."""
        if (load := self._get_load()) is None:
            return
        for kind, current in zip((SUPPLY, STATOR), load.configured_limits, strict=True):
            if kind in self.configured_limits and current not in (None, self.configured_limits[kind]):
                self.configured_limits[kind] = self._requested[kind] = current
                for state in self._states:
                    if state.configured:
                        state.set_configured_limit(kind, current)

    def _report_configured_limits(self) -> None:
        """Tell the load of limits that the team has set on the controllers."""
        means = self._compute_mean_limits()
        changes = {kind: mean for kind, mean in means.items() if mean != self.configured_limits[kind]}
        if changes and any(state.configured for state in self._states):
            self.configured_limits = means
            if (load := self._get_load()) is not None:
                load.set_configured_limits(**changes)

    def _get_configured_currents(self, kind: str) -> list[float]:
        known = [state.configured for state in self._states if state.configured] or [self._default_limits]
        return [limits[kind].current if limits[kind].enabled else self._stall_current for limits in known]

    def _compute_mean_limits(self) -> dict[str, float]:
        means = {}
        for kind in self._default_limits:
            currents = self._get_configured_currents(kind)
            mean = currents[0] if len(set(currents)) == 1 else fmean(currents)  # exact if they are equal
            means[kind] = max(MIN_REPORTED_LIMIT, mean)
        return means

    def _compute_caps(self) -> dict[str, float]:
        return {
            kind: compute_common_cap(self._get_configured_currents(kind), mean_current)
            for kind, mean_current in self._lowered.items()
        }


def compute_common_cap(limits: Sequence[float], mean_current: float) -> float:
    """Return the cap for which the mean of `min(limit, cap)` is `mean_current` (water-filling)."""
    remaining_current, remaining_count = mean_current * len(limits), len(limits)
    for limit in sorted(limits)[:-1]:
        if limit * remaining_count >= remaining_current:
            break
        remaining_current -= limit
        remaining_count -= 1
    return remaining_current / remaining_count
