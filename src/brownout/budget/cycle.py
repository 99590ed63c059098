"""One loop of the budget: measure each load, and when it is needed, allocate and send the limits."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, nan

from ..battery.predictor import Predictor
from ..numeric import NEVER
from .allocator import allocate_current
from .capacity import CapacityEstimator
from .config import BudgetConfig
from .diagnostics import Fault
from .dispatcher import RETRY_PERIOD, CallbackDispatcher
from .managed_load import NONE, STATOR_LIMIT, ManagedLoad
from .policy import CycleContext

WINDOW_PERIOD = 0.09  # s between updates of the capacity: every fifth loop
REVIEW_PERIOD = 0.45  # s between checks of each load's readings and policy: every fifth window
CAPACITY_DEADBAND = 0.02  # a relative change that could move a limit
RESTORE_DELAY = 0.9  # s after a disable: a shorter one, such as a lost packet, keeps the budget's limits
IDLE_RESET_TIME = 10.0  # s disabled, after which the next enable is another match
UNMANAGED_TIME_CONSTANT = 0.25  # s: twice the delay between the panel's current and the controllers'


class BudgetCycle:
    def __init__(self, predictor: Predictor, config: BudgetConfig) -> None:
        self._predictor = predictor
        self._estimator = CapacityEstimator(predictor, config)
        self._window_time = self._review_time = self._enabled_time = NEVER
        self._was_enabled = self._needs_review = self._is_settled = False
        self._managed_loads: list[ManagedLoad] = []
        self._unmeasured_loads: list[ManagedLoad] = []
        self._motor_count = self._wrong_reading_count = 0
        self._planned_capacity = self._window_charge = self._excess_power = 0.0
        self._has_reading = self._has_recorded = False
        self.context = CycleContext(self._estimator, config, predictor.time)
        # A braking Spark's limit must not wait behind Talons, whose configuration blocks.
        self.dispatchers = (CallbackDispatcher(), CallbackDispatcher())
        self.loads: list[ManagedLoad] = []
        self.measured_current: float | None = None
        self.unmanaged_current, self.unmanaged_charge = nan, 0.0  # A, and A s since the enable

    def request_review(self) -> None:
        """Have the next loop select each load's policy again, and send any limit that is out of date."""
        self._needs_review = True

    def run_loop(self, readings: Sequence[float] | None) -> None:
        context, time = self.context, self._predictor.time
        dt, context.time = time - context.time, time
        if context.robot_enabled:
            self._enabled_time = time
            if not self._was_enabled:
                self.unmanaged_charge = self._window_charge = 0.0
                for load in self.loads:
                    load.meter.reset_charge()
        if context.robot_enabled is not self._was_enabled:
            self._was_enabled, self._needs_review = context.robot_enabled, True
            for load in self.loads:
                load.limiter.record_disable()
        if readings is not None or self._has_recorded:
            self._has_recorded = readings is not None
            for index, load in enumerate(self.loads):
                load.meter.set_recorded(() if readings is None else readings[3 * index : 3 * index + 3])
        needs_plan = self._measure_loads(dt)
        if time - self._window_time >= WINDOW_PERIOD:
            if time - self._review_time >= REVIEW_PERIOD:
                self._check_loads()
            needs_plan |= self._close_window() or not self._is_settled
        if self._needs_review:
            self._needs_review = False
            self._select_policies()
            self._plan_limits()
            for load in self.loads:
                self._dispatch_limits(load)
        elif needs_plan:
            for load in self._plan_limits():
                self._dispatch_limits(load)
        for dispatcher in self.dispatchers:
            if dispatcher.posted:
                dispatcher.flush()

    def restore_limits(self) -> None:
        """Send the limits of each load that has ever been sent any. Limiting must be switched off."""
        self.context.time = self._predictor.time
        for load in self.loads:
            if load.limit_slot is not None and load.limit_slot.arguments is not None:
                self._dispatch_limits(load)
        for dispatcher in self.dispatchers:
            dispatcher.flush()

    def _measure_loads(self, dt: float) -> bool:
        """Take this loop's readings and requests. Return whether a new allocation is needed at once."""
        predictor, context, time = self._predictor, self.context, self.context.time
        voltage = context.bus_voltage = predictor.voltage or self._estimator.min_bus_voltage
        needs_plan = has_requests = False
        managed = unmanaged = 0.0
        for load in self.loads:
            meter, policy = load.meter, load.policy
            current = meter.read_supply(voltage, time, dt)
            if load.is_managed:
                managed += current
            else:
                unmanaged += current
            if load.limiter.is_active:
                has_requests = True
            if meter.supply_current >= policy.trigger_current and context.robot_enabled:
                needs_plan |= policy.check_saturation()
                if load.actuation is STATOR_LIMIT and policy.apply_allocation(policy.allocation):
                    self._dispatch_limits(load)  # its cap follows its speed

        measured, modelled, total = managed + unmanaged, 0.0, predictor.current
        self.measured_current = measured if measured or self._has_reading else None
        if has_requests:
            modelled, is_saturated = self._take_requests(measured, dt)
            needs_plan |= is_saturated
        if total is not None:
            self.unmanaged_charge += (total - measured) * dt
        if predictor.voltage is None:
            return needs_plan
        total = max(total or 0.0, measured + modelled)
        return self._estimator.add_sample(voltage, managed, modelled, total, dt) or needs_plan

    def _take_requests(self, measured: float, dt: float) -> tuple[float, bool]:
        """Return the modelled current of the loads with no readings, and whether one has just saturated."""
        context, min_voltage = self.context, self._estimator.min_bus_voltage
        loads = [load for load in self.loads if load.limiter.is_active]
        modelled_power, is_saturated = 0.0, False
        for load in loads:
            limiter, policy = load.limiter, load.policy
            max_current = load.output_limits[0] if context.robot_enabled else 0.0
            limiter.close_loop(context.bus_voltage, min_voltage, max_current, context.time)
            self._needs_review |= load.actuation is NONE and not load.diagnostics.is_distrusted()
            if not load.is_measured:
                modelled_power += load.settings.count * limiter.modelled_power
            if (
                limiter.requested_power >= policy.trigger_current * min_voltage > 0.0
                and context.robot_enabled
            ):
                is_saturated |= policy.check_saturation()
        # The voltage shows the robot's whole draw, which checks each load's speeds.
        self._excess_power = (
            self._predictor.current_at(context.bus_voltage) - measured
        ) * context.bus_voltage - modelled_power
        if context.robot_enabled and not (self._estimator.is_ideal_source or self._predictor.browned_out):
            for load in loads:
                power = load.limiter.modelled_power + self._excess_power / load.settings.count
                if load.limiter.modelled_power or load.limiter.back_emf_offset:
                    load.limiter.correct_back_emf(
                        load.meter.supply_current * context.bus_voltage if load.is_measured else power, dt
                    )
        return modelled_power / context.bus_voltage, is_saturated

    def _close_window(self) -> bool:
        """Return whether the capacity has moved since the last allocation."""
        time, estimator = self.context.time, self._estimator
        dt, self._window_time = (
            time - self._window_time if self._window_time > NEVER else self._predictor.dt,
            time,
        )
        unmeasured_limit = sum(map(ManagedLoad.get_unmeasured_limit, self._unmeasured_loads))
        estimator.close_window(dt, self.context.robot_enabled, unmeasured_limit)
        charge, self._window_charge = self.unmanaged_charge - self._window_charge, self.unmanaged_charge
        if self._predictor.current is None or not dt:
            self.unmanaged_current = nan
        else:
            current = self.unmanaged_current if self.unmanaged_current >= 0.0 else charge / dt
            self.unmanaged_current = max(
                current + (charge - current * dt) / (dt + UNMANAGED_TIME_CONSTANT), 0.0
            )
        return (
            abs(estimator.update_capacity() - self._planned_capacity)
            > CAPACITY_DEADBAND * self._planned_capacity
        )

    def _check_loads(self) -> None:
        context = self.context
        self._review_time, self._needs_review = context.time, True
        for dispatcher in self.dispatchers:
            dispatcher.replace_stuck_worker()
        # Only a drive is large enough to blame for a current that no load explains.
        is_complete = all(load.is_measured or load.limiter.is_active for load in self.loads)
        wrong_reading_count = 0
        for load in self.loads:
            is_blamed = is_complete and load.is_drive and not load.is_measured and context.robot_enabled
            load.check_faults(self._excess_power * is_blamed)
            if faults := load.diagnostics.faults:
                wrong_reading_count += (Fault.NO_CURRENT in faults) + (Fault.WRONG_CURRENT in faults)
            if load.check_slot is not None and context.hardware_enabled:
                self.dispatchers[0].post_call(load.check_slot, (context.robot_enabled,), context.time, False)
        if (
            wrong_reading_count > self._wrong_reading_count
            or context.time - self._enabled_time > IDLE_RESET_TIME
        ):
            self._estimator.reset_worst_point()
        self._wrong_reading_count = wrong_reading_count

    def _select_policies(self) -> None:
        """The drive is the load of lowest priority, and among equals the one with the most motors."""
        ranks = [
            (load.settings.priority if load.fixed_actuation is not NONE else inf, -load.settings.count)
            for load in self.loads
        ]
        drive_rank = min(ranks)
        for load, rank in zip(self.loads, ranks, strict=True):
            load.select_policy(rank == drive_rank and rank[0] < inf, ranks.count(drive_rank))
        self._has_reading = any(load.meter.has_reading(self.context.time) for load in self.loads)
        self._managed_loads = [
            load for load in self.loads if load.is_managed and not (load.is_drive and load.actuation is NONE)
        ]
        self._unmeasured_loads = [load for load in self.loads if load.get_unmeasured_limit()]
        self._motor_count = sum([load.settings.count for load in self._managed_loads])

    def _plan_limits(self) -> list[ManagedLoad]:
        """Return the loads whose caps have changed."""
        loads, context = self._managed_loads, self.context
        capacity = self._planned_capacity = self._estimator.update_capacity()
        if not context.robot_enabled:
            self._is_settled = all(load.policy.allocation == inf for load in loads)
            can_restore = context.time - self._enabled_time >= RESTORE_DELAY
            return [
                load
                for load in loads
                if can_restore and load.policy.can_change() and load.policy.apply_allocation(inf)
            ]
        equal_share = capacity / (self._motor_count or 1)
        currents = allocate_current([load.policy.compute_demand(equal_share) for load in loads], capacity)
        self._is_settled = all(load.policy.is_settled for load in loads)
        return [
            load
            for load, current in zip(loads, currents, strict=True)
            if load.policy.apply_allocation(current)
        ]

    def _dispatch_limits(self, load: ManagedLoad) -> None:
        """Post the limits if they have changed or their callback failed. Lower supply limits go first."""
        context, limits, slot = self.context, load.update_limits(), load.limit_slot
        if slot is None or not context.hardware_enabled:
            return
        previous = slot.arguments or (load.initial_limits if context.watch_only else None)
        if limits != previous or (slot.error is not None and context.time - slot.post_time >= RETRY_PERIOD):
            is_stator = load.fixed_actuation is STATOR_LIMIT
            self.dispatchers[is_stator].post_call(slot, limits, context.time, limits < (previous or limits))
