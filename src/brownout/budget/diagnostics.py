"""Find readings and requests that contradict each other, and say what to check."""

from __future__ import annotations

from enum import Enum

from .command_limiter import MAX_BACK_EMF, MIN_VISIBLE_POWER, REQUEST_TIMEOUT, CommandLimiter
from .meter import LoadMeter
from .policy import CycleContext
from .settings import LoadSettings

DETECTION_TIME = 0.9  # s for which a contradiction must last: longer than any sensor or limit is late
CLEAR_TIME = 20.0  # s without it, after which it is forgotten
MIN_POWER = 30.0  # W: a draw that any working current sensor reports
MIN_BACK_EMF = 5.0  # V: well over the error of an inferred back EMF, and of a late speed
TOLERANCE = 2.5  # the ratio beyond which two estimates of one quantity contradict each other
LIMIT_TOLERANCE = 1.4  # the same for a current over its limit


class Fault(Enum):
    NO_CURRENT = "its supply current gives no reading. Check its CAN wiring and its encoder"
    WRONG_CURRENT = "its supply current is too low for its stator current and speed. Check signs and units"
    WRONG_SPEED = "its speed does not match its motors. Check the encoder, its sign, and speed_scale"
    OVERDRAW = (
        "it draws more than its stator_limit and supply_limit allow. Check that its controllers have them"
    )
    NO_GETTERS = "it cannot be limited with no current getters and no limit_ calls. Use add_motors"
    SINGLE_REQUEST = "its request was reduced and not sent again. Call its limit_ method on every loop"


class LoadDiagnostics:
    def __init__(self, settings: LoadSettings, meter: LoadMeter, limiter: CommandLimiter) -> None:
        self._settings, self._meter, self._limiter = settings, meter, limiter
        self._start_times: dict[Fault, float] = {}
        self._is_unit_verified = False
        self.faults: dict[Fault, float] = {}  # with the last time at which each held
        self.has_drawn_current = False

    def update_faults(
        self, limit: float, excess_power: float, needs_getters: bool, context: CycleContext
    ) -> None:
        """`limit` is the most that a motor should draw. `excess_power` is a draw that no request explains."""
        time, found = context.time, self._check_requests(excess_power, context.time)
        if needs_getters and context.robot_enabled:
            found.append(Fault.NO_GETTERS)
        if self._settings.getters[0] is not None:
            found += self._check_readings(limit, context)
        if not (found or self._start_times or self.faults):
            return
        self._start_times = {fault: self._start_times.get(fault, time) for fault in found}
        for fault, start_time in self._start_times.items():
            if time - start_time >= DETECTION_TIME or fault in self.faults:
                self.faults[fault] = time
        self.faults = {fault: last for fault, last in self.faults.items() if time - last <= CLEAR_TIME}

    def is_distrusted(self) -> bool:
        return Fault.WRONG_SPEED in self.faults or Fault.WRONG_CURRENT in self.faults

    def _check_readings(self, limit: float, context: CycleContext) -> list[Fault]:
        meter = self._meter
        found = [] if meter.has_reading(context.time) else [Fault.NO_CURRENT]
        if not self.has_drawn_current and max(meter.max_power, meter.peak_power) > MIN_POWER / TOLERANCE:
            self.has_drawn_current = True
            self.faults.pop(Fault.WRONG_CURRENT, None)
        if not context.robot_enabled or (self.has_drawn_current and not meter.supply_current):
            return found  # a disabled robot gets pushed, and an idle load shows nothing
        meter.read_stator(context.bus_voltage)
        meter.read_speed()
        power, inferred, reported = (
            meter.supply_current * context.bus_voltage,
            meter.back_emf,
            meter.reported_back_emf,
        )
        # A motor starts from rest, so it draws current before it can regenerate.
        if (
            not self.has_drawn_current
            and max(-power, meter.stator_current**2 * self._settings.resistance) > MIN_POWER
        ):
            found.append(Fault.WRONG_CURRENT)
        if reported > MAX_BACK_EMF or (inferred > MIN_BACK_EMF and inferred > TOLERANCE * reported):
            found.append(Fault.WRONG_SPEED)
        elif meter.is_powered and power > 0.0 and reported > MIN_BACK_EMF and not self._is_unit_verified:
            # A wrong unit never goes away. In a turn, the mean over a drive's sides can look like one.
            if TOLERANCE * inferred > reported:
                self._is_unit_verified = True
                self.faults.pop(Fault.WRONG_CURRENT, None)
            elif TOLERANCE * abs(inferred) < reported:
                found.append(Fault.WRONG_CURRENT)
        return [*found, Fault.OVERDRAW] if meter.supply_current > LIMIT_TOLERANCE * limit else found

    def _check_requests(self, excess_power: float, time: float) -> list[Fault]:
        limiter = self._limiter
        if not limiter.is_active:
            return [Fault.SINGLE_REQUEST] if limiter.is_scaled else []
        is_invalid = time - limiter.invalid_speed_time <= REQUEST_TIMEOUT or limiter.has_dead_encoder()
        if is_invalid or limiter.get_back_emf_error() > MIN_BACK_EMF:
            return [Fault.WRONG_SPEED]
        modelled_power = self._settings.count * limiter.modelled_power
        max_excess = (LIMIT_TOLERANCE - 1.0) * modelled_power + MIN_VISIBLE_POWER
        return [Fault.OVERDRAW] if modelled_power > MIN_VISIBLE_POWER and excess_power > max_excess else []
