"""What one load needs from the allocator, and the supply limit for what it gets.

Currents are supply amps per motor, at the minimum bus voltage, unless they are named otherwise. A cap is
the budget's limit in whole amps, or inf where the configured limit applies.
"""

from __future__ import annotations

from math import exp, floor, inf, isnan, nan

from ..numeric import NEVER
from .allocator import Demand
from .capacity import CapacityEstimator
from .command_limiter import CommandLimiter
from .config import BudgetConfig
from .meter import LoadMeter
from .settings import LoadSettings

# Phoenix 6 reports a fault after 3 s of configurations that are less than 1 s apart.
BURST_GAP, MAX_BURST_DURATION = 1.15, 2.8  # s, with a margin for the worker thread's latency
MIN_SUPPLY_CURRENT = 8.0  # A: at a stall, 40 A of stator current in a Kraken
HOLDING_TIME_CONSTANT = 2.0  # s for which a holding current is remembered: longer than an arm's move
BACK_EMF_NOISE = 0.1  # V
STATOR_LIMIT_TOLERANCE = 2.0  # a stator limit that is only declared may be this many times too low


class CycleContext:
    """State that every load shares. `BudgetCycle` writes the readings, and `PowerBudget` the switches."""

    def __init__(self, estimator: CapacityEstimator, config: BudgetConfig, time: float) -> None:
        self.estimator, self.config, self.time, self.bus_voltage = estimator, config, time, 12.0
        self.limiting_enabled = True  # False while switched off, watching or suspended
        self.hardware_enabled = True  # False in a log replay: no callback runs
        self.watch_only, self.robot_enabled = False, True


class LoadPolicy:
    """A load that nothing limits. Its subclasses act on their allocation."""

    _needs_stall_current = False  # its cap could drop a weight that no reading shows

    def __init__(
        self, settings: LoadSettings, meter: LoadMeter, limiter: CommandLimiter, context: CycleContext
    ) -> None:
        self._settings, self._meter, self._limiter, self._context = settings, meter, limiter, context
        self._config, self._estimator = context.config, context.estimator
        self._peak_time = self._saturation_time = self._stall_time = NEVER
        self._recent_peak = self._stall_current = self._holding_current = self._last_back_emf = 0.0
        self._is_drive = self._is_observed = False
        self.peak_current = 0.0
        self.allocation = self.maximum = self.supply_cap = self.stator_cap = inf
        self.trigger_current = inf  # the reading from which `check_saturation` is needed
        self.is_settled = True  # its demand will not change before `trigger_current` is reached

    def set_role(self, is_drive: bool, is_observed: bool) -> None:
        """An observed load has readings or requests."""
        settings = self._settings
        self._is_drive, self._is_observed = is_drive, is_observed
        self.maximum = min(*settings.configured_limits, self._estimator.min_bus_voltage / settings.resistance)

    def is_saturated(self) -> bool:
        return self._context.time - self._saturation_time <= self._config.hold_time

    def check_saturation(self) -> bool:
        """The load has reached `trigger_current`. Return whether that needs a new allocation at once."""
        was_saturated, self._saturation_time = self.is_saturated(), self._context.time
        return not (was_saturated or self._is_drive)

    def compute_demand(self, equal_share: float) -> Demand:
        settings, config = self._settings, self._config
        self._update_peak()
        minimum, target, used_current = max(config.idle_share * equal_share, MIN_SUPPLY_CURRENT), inf, inf
        if self._is_drive:
            minimum = config.drive_share * self._estimator.capacity / settings.count
        elif not self._is_observed:  # it can neither ask for more, nor be seen to hold a weight
            minimum, target, used_current = max(equal_share, MIN_SUPPLY_CURRENT), 0.0, 0.0
        elif not self.is_saturated():
            target, used_current = config.headroom_ratio * self.peak_current, self.peak_current
        self.is_settled = self._is_drive or target <= minimum
        may_draw_current = self.peak_current or self._holding_current or not self._is_observed
        if self._limiter.may_be_mechanism and may_draw_current:
            holding_current = self._update_holding_current()
            minimum = max(minimum, holding_current**2 * settings.resistance / self._estimator.min_bus_voltage)
        return self._bound_demand(
            settings.priority, max(minimum, settings.minimum), target, self.maximum, used_current
        )

    def _bound_demand(
        self, priority: float, minimum: float, target: float, maximum: float, used_current: float
    ) -> Demand:
        minimum = minimum if minimum < maximum else maximum
        target = maximum if target > maximum else minimum if target < minimum else target
        headroom = target - used_current if target > used_current else 0.0
        return self._settings.count, priority, minimum, target, maximum, headroom

    def apply_allocation(self, allocation: float) -> bool:
        """Take `allocation`, which is inf to release the load. Return whether a cap has changed."""
        return False

    def record_change(self) -> None:
        """The load's limits have been sent."""

    def can_change(self) -> bool:
        """Return whether a change now would leave room for an urgent one."""
        return True

    def _normalize_allocation(self, allocation: float) -> float:
        """Return inf for an `allocation` that reaches `maximum`, which needs no cap."""
        return inf if allocation >= self.maximum - 1e-6 else allocation

    def _quantize(self, cap: float, old_cap: float, configured: float) -> float:
        """Return `cap` in whole amps, or `old_cap` if the change is too small to be worth sending."""
        if cap >= configured:
            return inf
        change = cap / (old_cap if old_cap < configured else configured) - 1.0
        is_small = -0.25 * self._config.deadband < change < self._config.deadband
        return old_cap if is_small else max(float(floor(cap)), 1.0)

    def _update_peak(self) -> None:
        """Hold the highest current for `hold_time`, then fall to the highest since."""
        time, power = self._context.time, max(self._meter.take_peak_power(), self._limiter.requested_power)
        current = power / self._estimator.min_bus_voltage
        if current >= self.peak_current or time - self._peak_time > self._config.hold_time:
            self.peak_current, self._peak_time, current = max(current, self._recent_peak), time, 0.0
        self._recent_peak = current

    def _read_stator(self) -> tuple[float, float]:
        """Return the stator current and the back EMF, from the getters or the requests, or else NaN."""
        meter, limiter = self._meter, self._limiter
        if meter.has_reading(self._context.time):
            meter.read_stator(self._context.bus_voltage)
            if meter.stator_current >= 0.0:
                return meter.stator_current, meter.back_emf
        return (limiter.stator_current, limiter.back_emf) if limiter.is_active else (nan, nan)

    def _is_stalled(self, stator_current: float, back_emf: float) -> bool:
        """Wiring and heat add up to half the data sheet's resistance, which reads as back EMF."""
        return abs(back_emf) < 0.5 * stator_current * self._settings.resistance

    def _update_holding_current(self) -> float:
        """Return the stator current to keep. One that lasts at zero speed holds a weight."""
        time, config, (stator_current, back_emf) = self._context.time, self._config, self._read_stator()
        if isnan(stator_current):  # it may be holding all that its stator limit allows
            return self._settings.configured_limits[1] if self._needs_stall_current else 0.0
        is_accelerating, self._last_back_emf = back_emf > self._last_back_emf + BACK_EMF_NOISE, back_emf
        if self._is_stalled(stator_current, back_emf):
            self._stall_current = min(self._stall_current, stator_current)
            if self._holding_current and self._saturation_time == time and not is_accelerating:
                self._stall_current = stator_current  # the weight that it holds has grown
            elif time - self._stall_time <= config.hold_time:
                return self._holding_current
            # While the load is saturated, this rises at each step until it reaches the configured limit.
            stator_limit = self._settings.configured_limits[1]
            self._holding_current = min(config.headroom_ratio * self._stall_current, stator_limit)
        else:
            decayed = self._holding_current * exp((self._stall_time - time) / HOLDING_TIME_CONSTANT)
            self._holding_current = decayed if decayed > 1.0 else 0.0
        self._stall_time, self._stall_current = time, inf
        return self._holding_current


class SupplyLimitPolicy(LoadPolicy):
    """The allocation is the controllers' supply limit, sent no more often than Phoenix allows."""

    _change_time = _burst_start_time = NEVER
    _needs_stall_current = True

    def _bound_demand(
        self, priority: float, minimum: float, target: float, maximum: float, used_current: float
    ) -> Demand:
        age = self._context.time - self._burst_start_time
        if age > MAX_BURST_DURATION - BURST_GAP and not self.can_change():
            # A burst's last second is kept for the urgent direction: down for a drive, up for a mechanism.
            self.is_settled = False
            if age > MAX_BURST_DURATION or not self._is_drive:
                minimum = max(minimum, self.supply_cap)
            if age > MAX_BURST_DURATION or self._is_drive:
                maximum = min(maximum, self.supply_cap)
        return super()._bound_demand(priority, minimum, target, maximum, used_current)

    def apply_allocation(self, allocation: float) -> bool:
        self.allocation = allocation = self._normalize_allocation(allocation)
        cap = self._quantize(allocation, self.supply_cap, self._settings.configured_limits[0])
        if cap == self.supply_cap:
            return False
        self.supply_cap, self.trigger_current = cap, self._config.saturation_ratio * cap
        return True

    def record_change(self) -> None:
        if self.can_change():
            self._burst_start_time = self._context.time
        self._change_time = self._context.time

    def can_change(self) -> bool:
        return self._context.time - self._change_time >= BURST_GAP


class CommandPolicy(LoadPolicy):
    """The allocation is the current to which `CommandLimiter` scales the load's requests."""

    def set_role(self, is_drive: bool, is_observed: bool) -> None:
        super().set_role(is_drive, is_observed)
        supply_limit, stator_limit = self._settings.configured_limits
        # The stall current is no bound, because a reversal exceeds it.
        self.maximum = min(supply_limit, STATOR_LIMIT_TOLERANCE * stator_limit)

    def compute_demand(self, equal_share: float) -> Demand:
        """A request shows how much the load needs, so it gets no more than that."""
        count, priority, minimum, target, maximum, headroom = super().compute_demand(equal_share)
        if not self._is_drive and self.is_saturated():
            target = max(min(target, self._config.headroom_ratio * self.peak_current), minimum)
        return count, priority, minimum, target, maximum, headroom

    def apply_allocation(self, allocation: float) -> bool:
        self.allocation = self._config.power_fraction * self._normalize_allocation(allocation)
        self.trigger_current = self.allocation
        return False
