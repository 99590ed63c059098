"""A mechanism's motors, as a team's code sees them."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan
from typing import Any, TypeVar

import numpy as np

from ..compat import get_attribute
from ..numeric import to_float
from .command_limiter import Gains
from .managed_load import POLL_TIMEOUT, STATOR_LIMIT, ManagedLoad
from .settings import MAX_SETTING, validate_limits, validate_number

Values = TypeVar("Values")  # one number, or a list, tuple or array of them

MAX_REQUEST = 1e9  # larger than any request in any unit
KV_RATIO_RANGE = 0.4, 2.5  # a tuned kv is within 20% of the motor's own; outside this, it is in other units
VOLTAGE_GAINS, INVALID_GAINS = (1.0, 0.0, 0.0), (nan, nan, nan)


class Load:
    """Made by `PowerBudget.add`. Its currents are per motor, as motor controllers take them."""

    def __init__(self, state: ManagedLoad, request_review: Callable[[], None]) -> None:
        self._request_review = request_review
        self._state, self._settings, self._context = state, state.settings, state.context
        self.name, self.count = state.settings.name, state.settings.count

    def set_configured_limits(self, supply: float | None = None, stator: float | None = None) -> None:
        """Change your own limits, which the budget never exceeds. None leaves one as it is."""
        settings = self._settings
        if supply is not None and self._state.fixed_actuation is STATOR_LIMIT:
            settings.usage_error, supply = "its controllers have no supply limit: set stator", None
        try:
            settings.configured_limits = validate_limits(supply, stator, settings.configured_limits, 0.0)
        except ValueError as error:
            settings.usage_error = f"set_configured_limits was ignored: {error}"
        self._request_review()

    def limit_duty(self, duty: Values, speed: Any) -> Values:
        """Return the duty cycle to send, from -1 to 1."""
        return self._limit_request(duty, speed, None)  # type: ignore[no-any-return]

    def limit_volts(self, volts: Values, speed: Any) -> Values:
        """Return the voltage to send."""
        return self._limit_request(volts, speed, VOLTAGE_GAINS)  # type: ignore[no-any-return]

    def limit_velocity(self, target: Values, speed: Any, kv: float, kp: float, ks: float = 0.0) -> Values:
        """Return the target for the controller's velocity loop. `kv` and `kp` are volts per unit of speed."""
        gains = self._validate_gains(kv, kp, ks)
        return self._limit_request(target, speed, gains)  # type: ignore[no-any-return]

    def limit_chassis(
        self, wanted: Values, measured: Any, kinematics: Any, kv: float, kp: float, ks: float = 0.0
    ) -> Values:
        """Return the chassis speeds to send to a swerve drive. Gains are volts per m/s."""
        gains = self._validate_gains(kv, kp, ks)
        try:
            targets, speeds = [], []
            for (target, target_angle), (speed, angle) in zip(
                _get_module_velocities(kinematics, wanted),
                _get_module_velocities(kinematics, measured),
                strict=True,
            ):
                targets.append(target)  # a wheel that is told to stop does not steer
                speeds.append(speed * (target_angle - angle).cos() if target else speed)
            if not all(abs(target) < MAX_REQUEST for target in targets):
                return type(wanted)()
            scale = self._compute_scale(targets, speeds, gains)
            return wanted if scale == 1.0 else wanted * scale  # type: ignore[operator, return-value]
        except Exception:  # the team's objects are of other types
            self._settings.usage_error = "limit_chassis needs two ChassisSpeeds and a SwerveDriveKinematics"
            return wanted

    def _validate_gains(self, kv: Any, kp: Any, ks: Any) -> Gains:
        kv, kp, ks, expected_kv = to_float(kv), to_float(kp), to_float(ks), self._settings.back_emf_constant
        if not (kv >= 0.0 and kp >= 0.0 and 0.0 < kv + kp < MAX_SETTING and 0.0 <= ks < 12.0):
            self._settings.usage_error = (
                "kv, kp and ks must be positive numbers, so its targets pass unchanged"
            )
        elif not KV_RATIO_RANGE[0] < kv / expected_kv < KV_RATIO_RANGE[1]:
            self._settings.usage_error = (
                f"kv should be near {expected_kv:.3g} V per unit of speed, so its targets pass unchanged. "
                "Check speed_scale, and include any feedforward that you send"
            )
        else:
            return kv + kp, kp, ks
        return INVALID_GAINS

    def _limit_request(self, request: Any, speed: Any, gains: Gains | None) -> Any:
        if type(request) is float and type(speed) is float and -MAX_REQUEST < request < MAX_REQUEST:
            return request * self._compute_scale([request], [speed], gains)
        is_vector = _is_vector(request)
        requests = [to_float(value) for value in request] if is_vector else [to_float(request)]
        requests = [value if -MAX_REQUEST < value < MAX_REQUEST else 0.0 for value in requests]
        speeds = (
            [to_float(value) for value in speed] if _is_vector(speed) else [to_float(speed)] * len(requests)
        )
        if not is_vector:
            requests *= len(speeds) or 1
        if len(speeds) != len(requests) or not speeds or self.count % len(speeds):
            self._settings.usage_error = (
                f"give 1 request and 1 speed, or one of each for its {self.count} motors"
            )
            scale = 1.0
        else:
            scale = self._compute_scale(requests, speeds, gains)
        if not is_vector:
            return requests[0] * scale
        scaled = [value * scale for value in requests]
        if isinstance(request, np.ndarray):
            return np.array(scaled)
        return scaled if isinstance(request, list) else tuple(scaled)

    def _compute_scale(self, requests: list[float], speeds: list[float], gains: Any) -> float:
        if gains is INVALID_GAINS:
            return 1.0
        state, context = self._state, self._context
        cap, min_voltage = state.get_command_cap(), context.estimator.min_bus_voltage
        return state.limiter.compute_scale(requests, speeds, gains, cap, min_voltage, context.time)

    @property
    def priority(self) -> float:
        """A larger one is served first. Set it at any time."""
        return self._settings.priority

    @priority.setter
    def priority(self, priority: float) -> None:
        self._set_number("priority", priority, -MAX_SETTING, "a number")

    @property
    def minimum(self) -> float:
        """Supply amps that the load keeps whatever the priorities. Set it at any time."""
        return self._settings.minimum

    @minimum.setter
    def minimum(self, current: float) -> None:
        self._set_number("minimum", current, 0.0, "supply amps per motor")

    def _set_number(self, name: str, value: float, min_value: float, description: str) -> None:
        try:
            setattr(self._settings, name, validate_number(name, value, min_value, description))
            self._request_review()
        except ValueError as error:
            self._settings.usage_error = f"{error}, so it was ignored"

    @property
    def configured_limits(self) -> tuple[float, float]:
        """Your own supply and stator limits."""
        return self._settings.configured_limits

    @property
    def supply_current(self) -> float:
        """The measured supply current, or NaN with no reading."""
        state = self._state
        return state.meter.supply_current if state.meter.has_reading(self._context.time) else nan

    @property
    def amp_hours(self) -> float:
        """The charge that the whole load has drawn since the robot was last enabled."""
        return self._state.meter.charge * self.count / 3600.0

    @property
    def asked(self) -> float:
        """The supply current that the load would draw with no budget, at the minimum bus voltage."""
        policy, limiter = self._state.policy, self._state.limiter
        if limiter.is_active:
            return min(
                limiter.requested_power / self._context.estimator.min_bus_voltage, self.configured_limits[0]
            )
        return policy.maximum if self.limited else min(policy.peak_current, policy.maximum)

    @property
    def granted(self) -> float:
        """As much of `asked` as the load's allocation covers."""
        return min(self.asked, self._state.policy.allocation)

    @property
    def limited(self) -> bool:
        """Whether the load has just reached a limit of the budget's. In watch-only mode: would have."""
        return self._state.policy.allocation < inf and self._state.policy.is_saturated()

    @property
    def supply_limit(self) -> float:
        """Amps to set in each controller, for code that sets them itself."""
        self._settings.supply_poll_time = self._record_poll(self._settings.supply_poll_time)
        return self._state.get_limits()[0]

    @property
    def stator_limit(self) -> float:
        """Amps to set in each controller, for code that sets them itself."""
        self._settings.stator_poll_time = self._record_poll(self._settings.stator_poll_time)
        return self._state.get_limits()[1]

    def _record_poll(self, last_poll_time: float) -> float:
        """Return the time. The first reading of a limit changes how the load is limited."""
        if self._context.time - last_poll_time >= POLL_TIMEOUT:
            self._request_review()
        return self._context.time

    @property
    def shown_limits(self) -> tuple[float, float]:
        """The same two for a dashboard. In watch-only mode, the limits that would be set."""
        return self._state.planned_limits if self._context.watch_only else self._state.get_limits()


def _get_module_velocities(kinematics: Any, speeds: Any) -> list[tuple[float, Any]]:
    states = get_attribute(kinematics, "toSwerveModuleStates", "to_swerve_module_velocities")(speeds)
    return [(get_attribute(state, "speed", "velocity"), state.angle) for state in states]


def _is_vector(values: Any) -> bool:
    return isinstance(values, (list, tuple)) or (isinstance(values, np.ndarray) and values.ndim > 0)
