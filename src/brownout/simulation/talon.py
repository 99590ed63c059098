"""A simulated Talon FX or Talon FXS. Phoenix 6 runs its firmware on a thread, in real time."""

from typing import Any

from phoenix6.controls import EmptyControl, NeutralOut
from phoenix6.hardware.core import CoreTalonFX
from phoenix6.status_code import StatusCode

MIN_SUPPLY_VOLTAGE = 4.0  # V: the lowest that `set_supply_voltage` documents
# The lowest winding resistance that each controller can have, because too low a value only adds damping.
TALON_FX_RESISTANCE = 0.025  # ohms: the simulated Kraken X60
TALON_FXS_RESISTANCE = 0.057  # ohms: a NEO Vortex


class TalonDevice:
    """The firmware has no simulated brownout, and its enable signal takes 80 ms to time out.

    So a brownout commands neutral output, and defers the robot's control requests until it is over.
    """

    def __init__(self, talon: Any) -> None:
        self.winding_resistance = (
            TALON_FX_RESISTANCE if isinstance(talon, CoreTalonFX) else TALON_FXS_RESISTANCE
        )
        self._talon, self._sim_state = talon, talon.sim_state
        self._supply_voltage = 12.0  # V: Phoenix's default
        self._deferred_request: Any = None
        self._is_deferring = self._limit_switches_closed = False

    def read_output(self, dt: float) -> tuple[float, float]:
        return self._sim_state.supply_current, self._sim_state.motor_voltage / self._supply_voltage

    def write_inputs(self, bus_voltage: float, outputs_enabled: bool) -> None:
        self._supply_voltage = max(bus_voltage, MIN_SUPPLY_VOLTAGE)
        self._sim_state.set_supply_voltage(self._supply_voltage)
        if outputs_enabled:
            self._enable_output()
        else:
            self._disable_output()

    def _disable_output(self) -> None:
        talon = self._talon
        has_python_request = not isinstance(talon.control_request, EmptyControl)
        if not self._is_deferring:
            if has_python_request:
                self._deferred_request = talon.control_request
                # One frame only: after a periodic one, a simulated follower sometimes stays neutral.
                talon.set_control(NeutralOut().with_update_freq_hz(0))
            talon.set_control = self._defer_request  # shadows the method, on this instance only
            self._is_deferring = True
        if not has_python_request and self._sim_state.motor_voltage:
            # CTRE's swerve sends its requests from native code. Its modules have no limit switches, so
            # closing both stops the motor with no side effect.
            self._set_limit_switches(True)

    def _enable_output(self) -> None:
        if not self._is_deferring:
            return
        del self._talon.set_control
        request, self._deferred_request, self._is_deferring = self._deferred_request, None, False
        if request is not None:
            self._talon.set_control(request)
        if self._limit_switches_closed:
            self._set_limit_switches(False)

    def _defer_request(self, request: Any) -> StatusCode:
        self._deferred_request = request
        return StatusCode.OK

    def _set_limit_switches(self, closed: bool) -> None:
        self._limit_switches_closed = closed
        self._sim_state.set_forward_limit(closed)
        self._sim_state.set_reverse_limit(closed)
