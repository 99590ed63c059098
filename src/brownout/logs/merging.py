"""Merge a Driver Station log and a robot log of one run into one Trace."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from ..numeric import BoolArray, FloatArray
from .alignment import find_sample_indices, refine_offsets
from .events import Event, EventKind
from .signal_names import quote_name
from .trace import LoadCurrent, Trace
from .validation import NO_CURRENT_NOTICE, STATOR_CURRENT_NOTICE, find_outages

MIN_COVERAGE_GAIN = 0.1  # of the enabled time: the other log's current is used if it covers this much more
VOLTAGE_NOTICE = "The voltage is"  # how each notice about a log's voltage signal begins


class ClockMap:
    """Converts the samples and times of `other` to the clock of `base`."""

    def __init__(self, base: Trace, other: Trace, offset: float) -> None:
        self._offsets = refine_offsets(base, other, offset)
        self._other_times = base.time - self._offsets
        self._indices = find_sample_indices(other, self._other_times)
        self.is_covered: BoolArray = self._indices >= 0  # the samples of `base` that `other` also recorded

    def convert_time(self, time: float) -> float:
        return round(time + float(np.interp(time, self._other_times, self._offsets)), 2)

    def convert_mask(self, mask: BoolArray) -> BoolArray:
        converted_mask: BoolArray = self.is_covered & mask[self._indices]
        return converted_mask

    def overlay(self, base_values: FloatArray | None, other_values: FloatArray) -> FloatArray:
        """Return `other_values` where `other` was recording, and `base_values` or NaN elsewhere."""
        return np.where(
            self.is_covered, other_values[self._indices], np.nan if base_values is None else base_values
        )


def merge_traces(base: Trace, other: Trace, offset: float) -> Trace:
    """Return `base` with what only `other` recorded. `offset` converts a time of `other` to one of `base`.

    The clock, the voltage and the enabled state stay those of `base`.
    """
    clock = ClockMap(base, other, offset)
    load_tests = [test._replace(time=clock.convert_time(test.time)) for test in other.load_tests]
    merged = replace(
        base,
        browned_out=base.browned_out | (clock.convert_mask(other.browned_out) & base.enabled),
        name=other.name if other.match_id and not base.match_id else base.name,
        start=base.start or (other.start and other.start - timedelta(seconds=offset)),
        battery=base.battery or other.battery,
        brownout_voltage=base.brownout_voltage or other.brownout_voltage,
        recovery_voltage=base.recovery_voltage or other.recovery_voltage,
        notices=[
            *base.notices,
            f"{_get_file_name(other)} is a log of the same run, and is merged into this one.",
        ],
        has_brownout_flag=base.has_brownout_flag or other.has_brownout_flag,
        loads=_merge_loads(base, other, clock),
        events=_merge_events(base, other, clock),
        load_tests=base.load_tests + load_tests,
        match_id=base.match_id or other.match_id,
        has_monitor=base.has_monitor or other.has_monitor,
        paths=base.paths + other.paths,
    )
    if base.autonomous is None and other.autonomous is not None:
        merged.autonomous = clock.convert_mask(other.autonomous) & base.enabled
    if other.unmanaged_current is not None:
        merged.unmanaged_current = clock.overlay(base.unmanaged_current, other.unmanaged_current)
    lacks_panel_voltage = base.panel_voltage is None or np.isnan(base.panel_voltage[clock.is_covered]).all()
    if lacks_panel_voltage and other.panel_voltage is not None:
        merged.panel_voltage = clock.overlay(base.panel_voltage, other.panel_voltage)
    _merge_currents(merged, other, clock)
    merged.notices = list(dict.fromkeys(merged.notices))
    return merged


def _get_file_name(trace: Trace) -> str:
    return quote_name(trace.paths[0].name if trace.paths else trace.name)


def _merge_loads(base: Trace, other: Trace, clock: ClockMap) -> list[LoadCurrent]:
    loads = {load.name: load for load in base.loads}  # a robot that restarts logs the same loads again
    for load in other.loads:
        earlier = loads.get(load.name)
        loads[load.name] = replace(
            load, current=clock.overlay(earlier.current if earlier else None, load.current)
        )
        if load.amp_hours is not None:
            loads[load.name].amp_hours = clock.overlay(earlier.amp_hours if earlier else None, load.amp_hours)
    return list(loads.values())


def _merge_events(base: Trace, other: Trace, clock: ClockMap) -> list[Event]:
    events = base.events + [Event(clock.convert_time(time), kind) for time, kind in other.events]
    if base.is_driver_station_log:
        is_robot_logging = clock.convert_mask(np.isfinite(other.voltage))
        for start, end in find_outages(base.voltage):
            if is_robot_logging[start - 1 : end].all():
                events.append(Event(float(base.time[start]), EventKind.ROBOT_KEPT_LOGGING))
    return sorted(events, key=lambda event: event.time)


def _merge_currents(merged: Trace, other: Trace, clock: ClockMap) -> None:
    """Replace the total current and the channels of `merged` where those of `other` are better."""
    is_compared = clock.is_covered & merged.enabled
    base_count = np.count_nonzero(is_compared & np.isfinite(merged.current))
    other_count = np.count_nonzero(is_compared & clock.convert_mask(np.isfinite(other.current)))
    covers_more = other_count - base_count > MIN_COVERAGE_GAIN * np.count_nonzero(is_compared)
    is_faster = other_count > 0 and merged.slow_current and not other.slow_current
    if covers_more or is_faster:
        merged.current = clock.overlay(merged.current, other.current)
        merged.temperature = clock.overlay(merged.temperature, other.temperature)
        merged.slow_current = other.slow_current
        merged.notices = [notice for notice in merged.notices if not notice.startswith(NO_CURRENT_NOTICE)]
        merged.notices.append(f"The current is from {_get_file_name(other)}.")
        merged.notices += [notice for notice in other.notices if not notice.startswith(VOLTAGE_NOTICE)]
    if other.has_panel_channels and (covers_more or is_faster or not merged.has_panel_channels):
        channels = dict(merged.channels) if merged.has_panel_channels else {}
        merged.channels = channels | {
            name: clock.overlay(channels.get(name), current) for name, current in other.channels.items()
        }
    elif not merged.has_panel_channels:
        merged.channels = {load.name: load.current for load in merged.loads}
        if STATOR_CURRENT_NOTICE in other.notices:
            merged.notices.append(STATOR_CURRENT_NOTICE)
