"""Select the currents that the robot program logged for single motors or mechanisms."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..numeric import FloatArray
from . import signal_patterns as patterns
from .mechanism_names import derive_mechanism_name
from .signal_names import matches_requested_name
from .signal_selection import validate_signal
from .signals import Recording, Signal
from .trace import LoadCurrent, LoadSource
from .validation import validate_current

MAX_MOTOR_COUNT = 64  # in one load: a CAN bus has no more device ids
MONITOR_LOAD_NAME = re.compile(r"(.*?Brownout/Loads/(.+))/SupplyCurrent", re.IGNORECASE)  # prefix, load name
SUBSYSTEM_PATH = re.compile(r".*?logger/[^/]*/(.+)", re.IGNORECASE)
SUPPLY_SIDE = re.compile(r"supply|pd[hp]")  # in a key
MOTOR_SIDE = re.compile(r"stator|torque|output")  # in the keys of one motor's different currents


class LoadSignal(NamedTuple):
    """A LoadCurrent before resampling."""

    signal: Signal
    source: LoadSource
    mechanism: str | None
    motor_count: int | None
    amp_hours: Signal | None = None

    def resample(self, grid: FloatArray, is_periodic: bool) -> LoadCurrent:
        current = self.signal.resample_hold(grid, is_periodic)
        if self.source == "monitor":  # it publishes the mean of the load's motors
            current *= self.motor_count or 1
        amp_hours = self.amp_hours.resample_hold(grid, is_periodic) if self.amp_hours else None
        return LoadCurrent(
            self.signal.name, current, self.source, self.mechanism, self.motor_count, amp_hours
        )


def find_loads(recording: Recording, requested_names: Sequence[str]) -> list[LoadSignal]:
    """Return the loads from one source, since two would overlap, and the requested signals."""
    signals = list({signal.key: signal for signal in recording.signals}.values())  # one may be logged twice
    loads = (
        _find_monitor_loads(recording.signals) or _find_subsystem_loads(signals) or _find_motor_loads(signals)
    )
    load_keys = {load.signal.key for load in loads}
    for signal in signals if requested_names else ():
        if signal.key not in load_keys and any(
            matches_requested_name(signal.name, name) for name in requested_names
        ):
            loads.append(LoadSignal(validate_signal(signal, validate_current), "motor", None, 1))
    return loads


def _find_monitor_loads(signals: list[Signal]) -> list[LoadSignal]:
    signals_by_name = {signal.name.lower(): signal for signal in signals}
    loads = {}
    for signal in signals:
        if match := MONITOR_LOAD_NAME.fullmatch(signal.name):
            current = validate_signal(signal, validate_current)
            counts = signals_by_name.get(f"{match[1]}/motorcount".lower())
            motor_count = (
                int(counts.values[-1]) if counts and 1 <= counts.values[-1] <= MAX_MOTOR_COUNT else None
            )
            amp_hours = signals_by_name.get(f"{match[1]}/amphours".lower())
            if np.isfinite(current.values).any():
                loads[match[2]] = LoadSignal(current, "monitor", match[2], motor_count, amp_hours)
    return list(loads.values())


def _find_subsystem_loads(signals: list[Signal]) -> list[LoadSignal]:
    """Return the leaves of an energy logger's tree, such as Drive, Drive/Module0, Drive/Module0-Turn."""
    signals_by_path = {
        tuple(re.split("[/-]", match[1])): signal
        for signal in signals
        if patterns.SUBSYSTEM_CURRENT.fullmatch(signal.key)
        and (match := SUBSYSTEM_PATH.fullmatch(signal.name))
    }
    parent_paths = {path[:length] for path in signals_by_path for length in range(1, len(path))}
    loads = []
    for path, signal in signals_by_path.items():
        if path not in parent_paths and (current := _validate_load(signal)):
            name = derive_mechanism_name("/".join(path))
            mechanism = name if name in ("Drive", "Steer") else derive_mechanism_name(path[0]) or path[0]
            loads.append(LoadSignal(current, "subsystem", mechanism, None))
    return loads


def _find_motor_loads(signals: list[Signal]) -> list[LoadSignal]:
    """Return each supply current, and the other motor currents of the mechanisms that log none."""
    supply_loads, other_loads = [], {}
    for signal in signals:
        is_motor = patterns.MOTOR_CURRENT.fullmatch(signal.key) and not patterns.CHANNEL.fullmatch(signal.key)
        if is_motor and not patterns.CURRENT.matches(signal.key) and (current := _validate_load(signal)):
            mechanism = derive_mechanism_name(signal.name)
            if SUPPLY_SIDE.search(signal.key):
                supply_loads.append(LoadSignal(current, "supply", mechanism, 1))
            else:
                other_loads[MOTOR_SIDE.sub("", signal.key)] = LoadSignal(current, "motor", mechanism, 1)
    covered_mechanisms = {load.mechanism for load in supply_loads}
    return supply_loads + [load for load in other_loads.values() if load.mechanism not in covered_mechanisms]


def _validate_load(signal: Signal) -> Signal | None:
    """Return the validated signal, or None if it never shows any current."""
    signal = validate_signal(signal, validate_current)
    return signal if (np.abs(signal.values) > 0.0).any() else None
