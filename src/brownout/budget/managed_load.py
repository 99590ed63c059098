"""One load inside the budget: it selects the load's policy, and combines its caps with the team's limits."""

from __future__ import annotations

from enum import Enum
from math import inf

from ..numeric import NEVER
from .command_limiter import MAX_MECHANISM_COUNT, CommandLimiter
from .diagnostics import Fault, LoadDiagnostics
from .dispatcher import CallbackSlot
from .meter import LoadMeter
from .policy import CommandPolicy, CycleContext, LoadPolicy, SupplyLimitPolicy
from .settings import LoadSettings
from .stator_policy import StatorLimitPolicy

POLL_TIMEOUT = 3.0  # s after a team's code last read a limit, for which it is taken to apply them


class Actuation(Enum):
    """How the budget acts on a load."""

    SUPPLY_LIMIT = SupplyLimitPolicy
    STATOR_LIMIT = StatorLimitPolicy
    COMMAND = CommandPolicy
    NONE = LoadPolicy


SUPPLY_LIMIT, STATOR_LIMIT, COMMAND, NONE = Actuation


class ManagedLoad:
    def __init__(
        self,
        settings: LoadSettings,
        fixed_actuation: Actuation | None,
        slots: tuple[CallbackSlot | None, CallbackSlot | None],
        context: CycleContext,
    ) -> None:
        """`fixed_actuation` is None for a load with no callback, whose team's calls decide it."""
        self.settings, self.context, self.fixed_actuation = settings, context, fixed_actuation
        self.limit_slot, self.check_slot = slots
        self.meter, self.limiter = LoadMeter(settings), CommandLimiter(settings)
        self.diagnostics = LoadDiagnostics(settings, self.meter, self.limiter)
        self.actuation = NONE
        self.policy = LoadPolicy(settings, self.meter, self.limiter, context)
        self.is_drive = self.is_measured = False
        self.is_managed = True  # or else its current is part of the unmanaged load
        self.initial_limits = self.planned_limits = settings.configured_limits
        self.output_limits = (inf, inf)  # until the first ones are sent

    def select_policy(self, is_drive: bool, drive_count: int) -> None:
        """A load is limited only as far as its valid readings show that to be safe."""
        # Only the one large load of lowest priority is sure to hold no weight, and to repeat its requests.
        is_drivetrain = is_drive and drive_count == 1 and self.settings.count > MAX_MECHANISM_COUNT
        self.limiter.may_be_mechanism = not is_drivetrain
        settings, time, faults = self.settings, self.context.time, self.diagnostics.faults
        is_current_wrong = Fault.WRONG_CURRENT in faults
        has_requests = self.limiter.is_active and Fault.WRONG_SPEED not in faults
        self.is_drive, self.is_measured = is_drive, self.meter.has_reading(time) and not is_current_wrong
        actuation = self.fixed_actuation
        if actuation is None:
            if time - settings.supply_poll_time < POLL_TIMEOUT and Fault.OVERDRAW not in faults:
                actuation = SUPPLY_LIMIT
            elif time - settings.stator_poll_time < POLL_TIMEOUT:
                actuation = STATOR_LIMIT
        if actuation is SUPPLY_LIMIT and not (is_drive or has_requests) and Fault.NO_CURRENT in faults:
            actuation = None  # a mechanism with no reading cannot ask for more
        if actuation is STATOR_LIMIT:
            self.meter.read_stator(self.context.bus_voltage)
            if not (self.is_measured and self.meter.stator_current >= 0.0):
                actuation = None  # a lower stator limit could drop an arm or lengthen a stop
        actuation = NONE if is_current_wrong else actuation or (COMMAND if has_requests else NONE)
        if actuation is not self.actuation:
            self.actuation, self.policy = (
                actuation,
                actuation.value(settings, self.meter, self.limiter, self.context),
            )
        self.is_managed = is_drive or not (
            actuation is NONE and (self.is_measured or self.fixed_actuation is NONE)
        )
        self.policy.set_role(is_drive, actuation is not NONE and (self.is_measured or has_requests))

    def check_faults(self, excess_power: float) -> None:
        """`excess_power` is a draw that no request explains, if this load is to blame."""
        # A mechanism may be idle, but a drive that sends no request is never going to be limited.
        request_time = max(self.limiter.request_time, self.limiter.invalid_speed_time)
        is_unobserved = not self.limiter.may_be_mechanism and request_time == NEVER
        needs_getters = (
            is_unobserved and self.fixed_actuation is STATOR_LIMIT and not all(self.settings.getters[:2])
        )
        self.diagnostics.update_faults(min(self.get_limits()), excess_power, needs_getters, self.context)

    def update_limits(self) -> tuple[float, float]:
        """Combine the caps with the configured limits. Return `get_limits()`."""
        supply, stator = self.settings.configured_limits
        planned = (min(self.policy.supply_cap, supply), min(self.policy.stator_cap, stator))
        output = planned if self.context.limiting_enabled else (supply, stator)
        if planned != self.planned_limits or output != self.output_limits:
            self.planned_limits, self.output_limits = planned, output
            self.policy.record_change()
        return output

    def get_limits(self) -> tuple[float, float]:
        """Return the limits that the controllers should hold now."""
        supply, stator = self.settings.configured_limits
        if not self.context.limiting_enabled:
            return supply, stator
        return min(self.policy.supply_cap, supply), min(self.policy.stator_cap, stator)

    def get_command_cap(self) -> float:
        """Return the supply current for a request. The first one comes before any allocation for it."""
        context = self.context
        if not context.limiting_enabled or self.actuation is SUPPLY_LIMIT or self.actuation is STATOR_LIMIT:
            return inf
        if self.actuation is COMMAND and context.robot_enabled:
            return self.policy.allocation
        faults = self.diagnostics.faults
        if self.fixed_actuation is NONE or self.diagnostics.is_distrusted() or Fault.SINGLE_REQUEST in faults:
            return inf
        return context.config.power_fraction * context.estimator.capacity / self.settings.count

    def get_unmeasured_limit(self) -> float:
        """Return the most that the whole load may be drawing without its getter showing it."""
        if not self.is_managed or (
            self.is_measured and (self.diagnostics.has_drawn_current or not self.is_drive)
        ):
            return 0.0
        return self.settings.count * min(self.policy.maximum, self.get_limits()[0])

    def list_problems(self) -> list[str]:
        errors = [slot.get_error() for slot in (self.limit_slot, self.check_slot) if slot]
        if not (self.diagnostics.faults or self.settings.usage_error or any(errors)):
            return []
        texts = [fault.value for fault in self.diagnostics.faults] + [self.settings.usage_error, *errors]
        return [f"{self.settings.name}: {text.rstrip('.')}." for text in dict.fromkeys(texts) if text]
