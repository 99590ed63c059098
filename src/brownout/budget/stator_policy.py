"""Hold a load to its allocation with a stator limit alone, as on REV controllers.

At a stator current I and a back EMF E, a motor draws the power I x (E + I x R). The cap solves that for the
speed at which it will apply. It also limits braking and holding, so both set a floor under it.
"""

from __future__ import annotations

from math import inf, sqrt

from ..numeric import NEVER
from .allocator import Demand
from .policy import LoadPolicy

BRAKING_BACK_EMF = -1.0  # V: past the error of a back EMF inferred at stall
STOP_TOLERANCE = 0.09  # a stop may be this much longer, which leaves a little for its last part
STOP_FEEDBACK_GAIN = 3.0  # braking volts for each volt of back EMF, in a stiff velocity loop
MIN_STOP_LATENCY = 0.06  # s from the start of a stop to its full limit, unless a longer one is measured
INITIAL_LATENCY, MAX_LATENCY = 0.04, 0.2  # s: a status frame, a loop and a CAN write; and five times that
CURRENT_TOLERANCE = 0.1  # within which a controller holds its limit


class StatorLimitPolicy(LoadPolicy):
    _latency = INITIAL_LATENCY  # s from a new cap to a reading that shows it
    _probe_time, _probe_current = NEVER, inf
    _forward_time, _forward_back_emf = NEVER, 0.0  # the last speed before any braking
    _min_cap = 0.0  # A of stator current that the load needs to hold its position and to stop
    _is_braking = False

    def set_role(self, is_drive: bool, is_observed: bool) -> None:
        super().set_role(is_drive, is_observed)
        self.trigger_current = -inf  # its cap follows its speed, so every loop is checked

    def check_saturation(self) -> bool:
        meter, time, ratio = self._meter, self._context.time, self._config.saturation_ratio
        meter.read_stator(self._context.bus_voltage)
        if not meter.is_powered:
            meter.read_speed()
        back_emf = meter.back_emf if meter.is_powered else meter.reported_back_emf
        # The mean over a turning drive's sides understates its speed, which its braking then shows.
        if back_emf > 0.0 or -back_emf > self._forward_back_emf:
            self._forward_time, self._forward_back_emf = time, abs(back_emf)

        configured, was_saturated = self._settings.configured_limits[1], self.is_saturated()
        was_braking = self._is_braking = self._is_braking and was_saturated
        is_at_cap = meter.stator_current >= ratio * min(self.stator_cap, configured)
        # At full duty a motor can pass its allocation under its cap. Cruising draws far less.
        if not is_at_cap and meter.supply_current < ratio * max(self.allocation, 0.5 * configured):
            return False
        self._saturation_time, self._is_braking = time, is_at_cap and back_emf < BRAKING_BACK_EMF
        return not was_saturated or self._is_braking != was_braking

    def _read_stator(self) -> tuple[float, float]:
        return self._meter.stator_current, self._meter.back_emf

    def _bound_demand(
        self, priority: float, minimum: float, target: float, maximum: float, used_current: float
    ) -> Demand:
        meter, is_saturated = self._meter, self.is_saturated()
        if meter.is_powered:
            meter.read_speed()
        # The reported speed covers a light load, and a drive with one side braking. A flywheel may coast.
        back_emf = abs(meter.back_emf) if meter.is_powered else 0.0
        if (self._is_drive or meter.stator_current > 0.0) and back_emf < meter.reported_back_emf:
            back_emf = meter.reported_back_emf
        self._min_cap = cap = max(
            self._compute_holding_floor(is_saturated), self._compute_stop_floor(back_emf, is_saturated)
        )
        self.is_settled = not (back_emf or meter.is_powered or is_saturated)
        if not self._is_drive:  # reserve what that floor lets it draw
            resistance, bus_voltage = self._settings.resistance, self._estimator.min_bus_voltage
            duty = (back_emf + self._get_back_emf_rate() * self._latency + cap * resistance) / bus_voltage
            minimum = max(minimum, min(cap * duty, cap, (bus_voltage - back_emf) / resistance))
        if self._is_braking or (
            is_saturated and self._limiter.may_be_mechanism and self._is_stalled(*self._read_stator())
        ):
            priority, target = (
                inf,
                self._config.braking_share * self._estimator.capacity / self._settings.count,
            )
        return super()._bound_demand(priority, minimum, target, maximum, used_current)

    def _compute_holding_floor(self, is_saturated: bool) -> float:
        if not self._limiter.may_be_mechanism:
            return 0.0
        config, configured = self._config, self._settings.configured_limits[1]
        present = self._meter.stator_current if self._meter.is_powered and not is_saturated else 0.0
        return min(
            max(
                self._holding_current,
                config.min_stator_fraction * configured,
                config.headroom_ratio * present,
            ),
            configured,
        )

    def _compute_stop_floor(self, back_emf: float, is_saturated: bool) -> float:
        """A stop begins at this cap, until braking shows in the readings and the cap is raised."""
        config, configured = self._config, self._settings.configured_limits[1]
        if is_saturated:  # it is slower than with no budget, which pays for the delay, unless it is cruising
            return config.cruise_fraction * configured if back_emf > self._estimator.min_bus_voltage else 0.0
        # Losing a fraction of the braking current for the latency lengthens a stop by
        # fraction x 2 x latency / duration, and by that fraction at most. A mechanism's stop may be brief.
        duration = back_emf / config.drive_back_emf_rate if self._is_drive else 0.0
        fraction = STOP_TOLERANCE * max(duration / (2.0 * max(self._latency, MIN_STOP_LATENCY)), 1.0)
        return min(configured * (1.0 - fraction), STOP_FEEDBACK_GAIN * back_emf / self._settings.resistance)

    def apply_allocation(self, allocation: float) -> bool:
        self.allocation = allocation = self._normalize_allocation(allocation)
        settings, config, time = self._settings, self._config, self._context.time
        stator_current, old_cap, cap = self._meter.stator_current, self.stator_cap, inf
        is_probing = time - self._probe_time < MAX_LATENCY
        if is_probing and stator_current > self._probe_current:
            self._latency, self._probe_time = time - self._probe_time, NEVER
        if allocation < inf:
            back_emf = self._predict_back_emf()
            # A brake may take the whole capacity until it nears zero speed, and longer in a slow stop.
            if self._is_braking and -back_emf > self._forward_back_emf**2 / config.full_weakening_back_emf:
                allocation = self._estimator.capacity / settings.count
            allocation *= config.power_fraction
            power = allocation * self._estimator.min_bus_voltage
            root = sqrt(back_emf * back_emf + 4.0 * settings.resistance * power)
            cap = max((root - back_emf) / (2.0 * settings.resistance), allocation, self._min_cap + 1.0)
        self.stator_cap = cap = self._quantize(cap, old_cap, settings.configured_limits[1])
        # A raised cap is timed until the current of a motor that was at the old one follows it.
        probe_current, new_limit = (
            (1.0 + CURRENT_TOLERANCE) * old_cap,
            min(cap, settings.configured_limits[1]),
        )
        if (
            not is_probing
            and (1.0 - CURRENT_TOLERANCE) * old_cap < stator_current < probe_current < 0.95 * new_limit
        ):
            self._probe_time, self._probe_current = time, probe_current
        return cap != old_cap

    def _get_back_emf_rate(self) -> float:
        return self._config.drive_back_emf_rate if self._is_drive else self._config.mechanism_back_emf_rate

    def _predict_back_emf(self) -> float:
        """Return the back EMF at which a cap that is sent now will apply, if the motor stays saturated."""
        meter, rate, back_emf = self._meter, self._get_back_emf_rate(), self._meter.back_emf
        if not meter.is_powered:
            if self._is_drive:
                return 0.5 * rate * self._latency  # from rest: the mean until the first reading
            back_emf = meter.reported_back_emf if meter.reported_back_emf > 0.0 else 0.0
        elif self._is_braking and not meter.supply_current > 0.0:
            # A regenerating motor's supply current may read 0, which hides its speed.
            back_emf = min(
                back_emf, rate * (self._context.time - self._forward_time) - self._forward_back_emf
            )
        return back_emf + rate * self._latency
