"""Model the current that a load's requests draw, and scale them where no controller limit can act.

Every kind of command is one line:  motor voltage = gain x request + ks - kp x speed.
All of a load's requests are multiplied by one factor from 0 to 1. So a stop stays a stop, no motor changes
direction, and a drive keeps its curvature even if an encoder is wrong.
"""

from __future__ import annotations

from math import inf, sqrt

from ..numeric import NEVER
from .settings import LoadSettings

REQUEST_TIMEOUT = 0.25  # s after which the last request no longer describes the motor
MAX_BACK_EMF = 16.0  # V: a third over any FRC motor's free speed
MAX_BACK_EMF_RATE = 30.0  # V/s: a drive that reaches its free speed in 0.4 s, at about 1.2 g
MAX_MECHANISM_COUNT = 2  # motors: a load this small may be a mechanism, even at the lowest priority
REST_BACK_EMF = 0.5  # V
MIN_DRAW_RATIO = 0.5  # of the modelled current: wiring, heat and a stiff loop explain no less than this
MIN_VISIBLE_POWER = 300.0  # W: a draw that always shows in the battery's voltage

# One motor: the voltage from its request, the voltage from its speed feedback, and its back EMF.
MotorModel = tuple[float, float, float]
Gains = tuple[float, float, float]  # gain, kp and ks of the line above
Call = tuple[list[MotorModel], float, bool]  # its motors, its factor, and whether it is a duty cycle


def compute_power(
    models: list[MotorModel], scale: float, bus_voltage: float, max_drop: float
) -> tuple[float, float, float]:
    """Return the mean of voltage x winding voltage, and the largest winding voltage with its back EMF."""
    total = peak_drop = peak_back_emf = 0.0
    for request_voltage, feedback_voltage, back_emf in models:
        voltage = scale * request_voltage + feedback_voltage
        drop = voltage - back_emf
        if not -bus_voltage <= voltage <= bus_voltage:
            voltage = bus_voltage if voltage > 0.0 else -bus_voltage
            if (voltage - back_emf) * drop < 0.0:
                continue  # too fast to draw anything at this bus voltage
            drop = voltage - back_emf
        if drop < 0.0:
            drop, back_emf = -drop, -back_emf
        if drop > max_drop:
            drop = max_drop
        if back_emf + drop > 0.0:
            total += (back_emf + drop) * drop
        if drop > peak_drop:
            peak_drop, peak_back_emf = drop, back_emf
    return total / len(models), peak_drop, peak_back_emf


def solve_scale_factor(models: list[MotorModel], scaled_power: float) -> float:
    """Return the largest factor at which the mean of voltage x winding voltage is `scaled_power`."""
    a = b = 0.0
    c = -scaled_power * len(models)
    for request_voltage, feedback_voltage, back_emf in models:
        voltage = request_voltage + feedback_voltage
        if voltage * (voltage - back_emf) > 0.0:
            a += request_voltage * request_voltage
            b += request_voltage * (2.0 * feedback_voltage - back_emf)
            c += feedback_voltage * (feedback_voltage - back_emf)
    if not a > 0.0:
        return 1.0
    return min(max((sqrt(max(b * b - 4.0 * a * c, 0.0)) - b) / (2.0 * a), 0.0), 1.0)


class CommandLimiter:
    """Currents and powers are per motor."""

    def __init__(self, settings: LoadSettings) -> None:
        self._settings = settings
        self._calls: list[Call] = []  # this loop's, as are `_min_scale` and `_requested_sum`
        self._applied: list[Call] = []  # those of the last loop that had any, as is `_scale`
        self._scale = self._min_scale = self._feedback_gain = 1.0
        self._requested_sum, self._direction = 0.0, 0
        self._is_periodic = self._is_inverted = self._has_moved = False
        self.may_be_mechanism = settings.count <= MAX_MECHANISM_COUNT  # until `ManagedLoad` knows its role
        self.is_active = False  # there has been a request within REQUEST_TIMEOUT
        self.is_scaled = False  # the last loop's requests were reduced
        self.request_time = self.invalid_speed_time = NEVER
        self.requested_power = 0.0  # W at the minimum bus voltage, before any scaling
        self.modelled_power = 0.0  # W drawn by the requests that were in force at the last voltage sample
        self.stator_current = self.back_emf = 0.0  # of the motor with the hardest request
        self._opposing_back_emf = 0.0  # V: the highest speed of a motor that turns against its request
        self._fastest_back_emf = 0.0  # V: the highest speed of any motor
        self.back_emf_offset = 0.0  # V by which the motors seem to be faster than reported

    def compute_scale(
        self,
        requests: list[float],
        speeds: list[float],
        gains: Gains | None,
        cap: float,
        min_voltage: float,
        time: float,
    ) -> float:
        """Return the factor at which `requests` draw `cap` amps. `gains` is None for a duty cycle."""
        settings, (gain, kp, ks) = self._settings, gains or (min_voltage, 0.0, 0.0)
        resistance, constant = settings.resistance, settings.back_emf_constant
        is_repeat, self.is_active = time - self.request_time <= REQUEST_TIMEOUT, True
        models, opposing, fastest, direction = [], 0.0, 0.0, 0
        for request, speed in zip(requests, speeds, strict=True):
            back_emf, sign = speed * constant, (request > 0.0) - (request < 0.0)
            if not -MAX_BACK_EMF < back_emf < MAX_BACK_EMF:
                self.invalid_speed_time = time
                return self._scale if is_repeat and cap < inf else 1.0
            if abs(back_emf) > fastest:
                fastest, self._has_moved = abs(back_emf), True
            if -sign * back_emf > opposing:
                opposing = -sign * back_emf
            direction = 3 * direction + sign  # one number for all the signs
            back_emf += sign * self.back_emf_offset
            models.append((gain * request + sign * ks, -kp * back_emf / constant, back_emf))
        if not self._calls:
            self._record_motion(direction, opposing, fastest, is_repeat)
        self._feedback_gain = 1.0 + kp / constant

        max_drop, scale = settings.configured_limits[1] * resistance, 1.0
        requested, drop, self.back_emf = compute_power(models, 1.0, min_voltage, max_drop)
        self.stator_current = drop / resistance
        # A request may be the only one, and a reduction would then last. So a mechanism's requests are
        # scaled only once they repeat. A drive's first one is enough to cause a brownout.
        can_scale = not self.may_be_mechanism or (self._is_periodic and is_repeat)
        if cap < inf and can_scale and not self._is_inverted:
            # The declared stator limit is not relied on: it may be wrong, and so may a late speed.
            unlimited = compute_power(models, 1.0, min_voltage, inf)[0] if drop == max_drop else requested
            if unlimited > cap * min_voltage * resistance:
                scale = solve_scale_factor(models, cap * min_voltage * resistance)
        if scale < self._min_scale:
            self._min_scale = scale
        if len(self._applied) > 1 and cap < inf:  # modules limited one call at a time share the lowest factor
            scale = min(self._scale, self._min_scale)
        if len(self._calls) < settings.count:
            self._calls.append((models, scale, gains is None))
            self._requested_sum += requested / resistance
        return scale

    def _record_motion(self, direction: int, opposing: float, fastest: float, is_repeat: bool) -> None:
        """An inverted encoder gains speed against its request from rest. A reversal was already moving."""
        if opposing <= REST_BACK_EMF:
            self._is_inverted = False
        elif self._opposing_back_emf <= REST_BACK_EMF:
            self._is_inverted = is_repeat and self._fastest_back_emf < min(opposing, 2.0 * REST_BACK_EMF)
            self.back_emf_offset = 0.0
        self._opposing_back_emf, self._fastest_back_emf = opposing, fastest
        if direction != self._direction:
            self._direction, self.back_emf_offset = direction, 0.0
        elif direction and is_repeat:
            self._is_periodic = True

    def record_disable(self) -> None:
        """A disable ends a reduced request, so it is no longer standing."""
        self.is_scaled = False

    def get_back_emf_error(self) -> float:
        """Return the volts by which the reported speeds seem to be wrong."""
        return max(self.back_emf_offset, self._opposing_back_emf if self._is_inverted else 0.0)

    def has_dead_encoder(self) -> bool:
        """A drive that is held at a stall has moved before, and one with no encoder signal has not."""
        is_driven = self.requested_power * self._settings.count > MIN_VISIBLE_POWER
        return is_driven and not (self._has_moved or self.may_be_mechanism)

    def close_loop(self, bus_voltage: float, min_voltage: float, max_current: float, time: float) -> None:
        """Model the last loop's requests at this loop's voltage sample, then put this loop's in force."""
        resistance, power = self._settings.resistance, 0.0
        max_drop = self._settings.configured_limits[1] * resistance
        for models, scale, is_duty in self._applied if time - self.request_time <= REQUEST_TIMEOUT else ():
            voltage_scale = scale * bus_voltage / min_voltage if is_duty else scale
            power += compute_power(models, voltage_scale, bus_voltage, max_drop)[0] / len(self._applied)
        self.modelled_power = min(power / resistance, max_current * bus_voltage)
        if self._calls:
            self._scale, self.is_scaled, self.request_time = self._min_scale, self._min_scale < 1.0, time
            self._applied, self.requested_power = self._calls, self._requested_sum / len(self._calls)
            self._calls, self._min_scale, self._requested_sum = [], 1.0, 0.0
        elif time - max(self.request_time, self.invalid_speed_time) > REQUEST_TIMEOUT:
            self.is_active = False
            self.requested_power = self.modelled_power = self.stator_current = 0.0

    def correct_back_emf(self, observed_power: float, dt: float) -> None:
        """A request that draws far less than modelled has a late or wrong speed. Assume a higher one."""
        expected_power = MIN_DRAW_RATIO * self.modelled_power
        is_visible = self.is_scaled or self.modelled_power * self._settings.count > MIN_VISIBLE_POWER
        error = 1.0 - max(observed_power, 0.0) / expected_power if expected_power > 0.0 else -1.0
        change = MAX_BACK_EMF_RATE * dt * max(min(error, float(is_visible)), -1.0) / self._feedback_gain
        self.back_emf_offset = min(max(self.back_emf_offset + change, 0.0), MAX_BACK_EMF)
