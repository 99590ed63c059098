"""Derive connection events from the status topics in a 2027 Driver Station's .wpilog."""

import numpy as np

from ..numeric import BoolArray, FloatArray
from . import signal_patterns as patterns
from .events import Event, EventKind
from .signal_selection import find_signal
from .signals import Signal

# Values of RobotState, the state that the Driver Station displays. It shows the first fault in this order.
NO_RADIO_CONNECTION, NO_ROBOT_CONNECTION, NO_ROBOT_CODE = 2, 3, 6


def find_events(signals: list[Signal]) -> list[Event]:
    times_by_kind: dict[EventKind, FloatArray] = {}
    if address := find_signal(signals, patterns.DS_ROBOT_ADDRESS):
        times_by_kind[EventKind.COMMUNICATION_LOST] = _find_rise_times(address, address.values == 0)
        times_by_kind[EventKind.COMMUNICATION_RESTORED] = _find_rise_times(address, address.values != 0)
    if state := find_signal(signals, patterns.DS_ROBOT_STATE):
        is_radio_lost = state.values == NO_RADIO_CONNECTION
        is_controller_lost = is_radio_lost | (state.values == NO_ROBOT_CONNECTION)
        times_by_kind |= {
            EventKind.RADIO_LOST: _find_rise_times(state, is_radio_lost),
            EventKind.RADIO_RESTORED: _find_rise_times(state, ~is_radio_lost),
            EventKind.CONTROLLER_LOST: _find_rise_times(state, is_controller_lost),
            EventKind.CONTROLLER_RESTORED: _find_rise_times(state, ~is_controller_lost),
            EventKind.NO_CODE: _find_rise_times(state, state.values == NO_ROBOT_CODE),
        }
    if uptime := find_signal(signals, patterns.DS_ROBOT_UPTIME):
        times_by_kind[EventKind.CONTROLLER_REBOOTED] = _find_restart_times(uptime)
    if uptime := find_signal(signals, patterns.DS_CODE_UPTIME):
        times_by_kind[EventKind.CODE_STARTED] = _find_restart_times(uptime)
    if crashes := find_signal(signals, patterns.DS_PROGRAM_CRASH):
        times_by_kind[EventKind.CODE_CRASHED] = crashes.times[crashes.values > 0]
    events = [Event(time, kind) for kind, times in times_by_kind.items() for time in times.tolist()]
    return sorted(events, key=lambda event: event.time)


def find_disconnected(signals: list[Signal], grid: FloatArray) -> BoolArray:
    """Return a mask of the samples at which the robot was not connected, so its last voltage is stale."""
    address = find_signal(signals, patterns.DS_ROBOT_ADDRESS)
    return address.resample_hold(grid) == 0 if address else np.zeros(len(grid), bool)


def _find_rise_times(signal: Signal, condition: BoolArray) -> FloatArray:
    times: FloatArray = signal.times[1:][condition[1:] & ~condition[:-1]]
    return times


def _find_restart_times(uptime: Signal) -> FloatArray:
    """Return the times at which `uptime` decreased. A value of 0 is only a placeholder."""
    times, values = uptime.times[uptime.values > 0], uptime.values[uptime.values > 0]
    restart_times: FloatArray = times[1:][values[1:] < values[:-1]]
    return restart_times
