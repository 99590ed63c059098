"""Build a Trace from the signals of a .wpilog or a CSV."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..numeric import SAMPLE_PERIOD, FloatArray
from . import current_selection, driver_station_events, metadata, modes, validation
from . import signal_patterns as patterns
from . import signal_selection as selection
from .load_selection import find_loads
from .signal_names import MAX_NAME_LENGTH, build_signal_key, format_names, quote_name
from .signals import Recording, Signal
from .time_grid import TimeGrid
from .trace import EmptyLogError, Trace
from .validation import validate_current, validate_temperature, validate_voltage

# V: a roboRIO reboots below the first, and a healthy match dips below the second
BROWNOUT_VOLTAGE_RANGE = 4.5, 9.0
RECOVERY_VOLTAGE_RANGE = 5.0, 13.0  # V: those that Predictor accepts
MAX_CHANNEL_SAMPLES = 25_000_000  # in all channels and loads together: 200 MB, or a PDH for nearly 6 hours
STANDARD_PREFIXES = "brownout/", "systemstats/", "powerdistribution/", "dslog/", "dscomm/"


def build_trace(
    recording: Recording,
    default_name: str,
    voltage_name: str | None,
    current_names: Sequence[str],
    enabled_name: str | None,
    load_names: Sequence[str],
) -> Trace:
    _normalize_panel_keys(recording.signals)
    voltage = _find_voltage(recording, voltage_name)
    grid = TimeGrid(recording, voltage)
    if recording.is_truncated:
        recording.notices.append(
            "The file ends inside a record, or is damaged. The earlier records were read."
        )
    channels = current_selection.find_channels(recording)
    current_terms = current_selection.find_current_terms(recording, current_names, channels)
    if not voltage_name:
        _add_selection_notice(recording, "voltage", voltage, patterns.VOLTAGE, validate_voltage)
    if not current_names and len(current_terms) == 1:
        _add_selection_notice(recording, "current", current_terms[0], patterns.CURRENT, validate_current)

    signals, times = recording.signals, grid.times
    temperature = _resample_role(recording, patterns.TEMPERATURE, validate_temperature, times)
    brownout_flag = modes.find_brownout_flag(signals, times)
    match_id = metadata.find_match_id(recording)
    trace = Trace(
        time=times,
        voltage=voltage.resample_hold(times, recording.is_periodic),
        current=current_selection.sum_currents(current_terms, times, recording),
        temperature=np.full(len(times), np.nan) if temperature is None else temperature,
        enabled=np.ones(len(times), bool),
        browned_out=np.zeros(len(times), bool) if brownout_flag is None else brownout_flag,
        name=str(match_id or default_name),
        start=metadata.find_start_time(signals),
        battery=metadata.find_battery_name(recording),
        brownout_voltage=selection.find_last_value(
            signals, patterns.BROWNOUT_VOLTAGE, *BROWNOUT_VOLTAGE_RANGE
        ),
        recovery_voltage=selection.find_last_value(
            signals, patterns.RECOVERY_VOLTAGE, *RECOVERY_VOLTAGE_RANGE
        ),
        notices=recording.notices,
        has_brownout_flag=brownout_flag is not None,
        unmanaged_current=_resample_role(recording, patterns.UNMANAGED_CURRENT, validate_current, times),
        load_tests=metadata.find_load_tests(recording),
        match_id=match_id,
        sample_interval=grid.sample_interval,
        is_driver_station_log=bool(patterns.DS_VOLTAGE.fullmatch(voltage.key)),
        has_monitor=bool(selection.find_signal(signals, patterns.MONITOR_VOLTAGE)),
    )
    _add_channels_and_loads(trace, recording, channels, load_names)
    _add_panel_voltage(trace, recording, voltage, current_terms)
    if trace.is_driver_station_log:
        trace.events = driver_station_events.find_events(signals)
        trace.voltage[driver_station_events.find_disconnected(signals, times)] = np.nan
    if np.isnan(trace.voltage).all():
        raise InputError(f"{quote_name(voltage.name)} holds no battery voltage that lasts for 20 ms")
    trace.enabled = modes.find_enabled(recording, enabled_name, trace)
    if not recording.is_periodic:
        validation.mask_readings(trace, grid.find_disconnected(trace.enabled))
    trace.autonomous = modes.find_autonomous(recording, trace)
    return validation.validate_trace(trace)


def _normalize_panel_keys(signals: list[Signal]) -> None:
    """Insert "panel" into the keys of each PowerDistribution on the dashboard, whatever its name is."""
    keys = {signal.key for signal in signals}
    for signal in signals:
        if match := patterns.PANEL_SENDABLE.fullmatch(signal.key):
            prefix, leaf = match.groups()
            # Up to 2026 each channel is a topic. From 2027 they are one array of 16 or 24.
            if f"{prefix}/chan0" in keys or {f"{prefix}/current/15", f"{prefix}/totalcurrent"} <= keys:
                signal.key = f"{prefix}/panel/{leaf.replace('current/', 'chan')}"


def _find_voltage(recording: Recording, requested_name: str | None) -> Signal:
    if requested_name:
        groups = [selection.find_requested_signals(recording, "voltage", requested_name)]
    else:
        groups = selection.rank_signals(recording.signals, patterns.VOLTAGE)
    if valid_groups := selection.validate_groups(groups, validate_voltage):
        # A failed sensor gives one value for a whole log, so such a signal has the lowest priority.
        live_groups = selection.filter_groups(valid_groups, lambda signal: len(signal.times) > 1)
        return selection.select_signal(live_groups or valid_groups, "voltage")
    if not requested_name and any(name.lower().startswith("ds:/dscomm/") for name in recording.names):
        raise EmptyLogError("it holds no voltage: the Driver Station never connected to the robot")
    if groups:
        signal = groups[0][0]
        values = signal.values[np.isfinite(signal.values)]
        detail = f"it reads {values[-1]:.6g}" if len(values) else "it holds no numbers"
        fix = "name another with --voltage"
        if recording.is_periodic and np.isfinite(validate_voltage(values / 1000.0)).any():
            fix = f"if those are millivolts, end its name with (mV). If not, {fix}"
        raise InputError(f"{quote_name(signal.name)} is never a battery's voltage ({detail}): {fix}")
    suggestions = selection.suggest_names(recording.names, "voltage")
    for name in suggestions:
        if patterns.VOLTAGE.matches(build_signal_key(name[:MAX_NAME_LENGTH])):
            raise InputError(f"{quote_name(name)} holds no numbers: name another voltage with --voltage")
    if suggestions or recording.is_periodic:
        candidates = format_names(suggestions or recording.names) or "its columns"
        raise InputError(
            f"no signal is clearly the battery's voltage: select one of {candidates} with --voltage"
        )
    raise InputError(
        ("it ends inside a record, and up to there " if recording.is_truncated else "")
        + "the robot did not log its battery's voltage (if it did, name it with --voltage). "
        "The Driver Station's log of the same match has it"
    )


def _resample_role(
    recording: Recording, role: patterns.Role, validator: selection.Validator, times: FloatArray
) -> FloatArray | None:
    groups = selection.rank_valid_signals(recording.signals, role, validator)
    return groups[0][0].resample_hold(times, recording.is_periodic) if groups else None


def _add_selection_notice(
    recording: Recording,
    role_name: str,
    selected: Signal,
    role: patterns.Role,
    validator: selection.Validator,
) -> None:
    """Name the selected signal, unless its name is standard or unambiguous."""
    if any(prefix in selected.key for prefix in STANDARD_PREFIXES):
        return
    groups = selection.rank_valid_signals(recording.signals, role, validator)
    other_names = [signal.name for group in groups for signal in group if signal.name != selected.name]
    if other_names or selected.key != role_name:
        alternatives = f", not {format_names(other_names)}" if other_names else ""
        recording.notices.append(
            f"The {role_name} is {quote_name(selected.name)}{alternatives}. --{role_name} selects another."
        )


def _add_channels_and_loads(
    trace: Trace, recording: Recording, channels: dict[str, Signal], load_names: Sequence[str]
) -> None:
    loads = find_loads(recording, load_names)
    if (signal_count := len(channels) + len(loads)) * len(trace.time) > MAX_CHANNEL_SAMPLES:
        trace.notices.append(f"The log is too long to keep its {signal_count} channels, only their total.")
        return
    trace.loads = [load.resample(trace.time, recording.is_periodic) for load in loads]
    trace.channels = {
        name: signal.resample_hold(trace.time, recording.is_periodic) for name, signal in channels.items()
    }
    if trace.loads and not channels:
        trace.channels = {load.name: load.current for load in trace.loads}
        if any(load.source == "motor" for load in trace.loads):
            trace.notices.append(validation.STATOR_CURRENT_NOTICE)


def _add_panel_voltage(
    trace: Trace, recording: Recording, voltage: Signal, current_terms: list[Signal]
) -> None:
    for signal in recording.signals:
        if not patterns.PANEL_VOLTAGE.fullmatch(signal.key):
            continue
        values = signal.resample_hold(trace.time, recording.is_periodic)
        panel_voltage = validate_voltage(values)
        if signal.name != voltage.name and len(signal.times) > 1 and np.isfinite(panel_voltage).any():
            trace.panel_voltage = panel_voltage
        if current_terms and current_terms[0].key.startswith(signal.key.rpartition("/")[0]):
            # A timed-out panel reads 0 V and 0 A. Only the voltage distinguishes that from an idle robot.
            is_lost = (values == 0.0) & (trace.current == 0.0)
            if is_lost.any():
                trace.current[is_lost] = np.nan
                duration = is_lost.sum() * SAMPLE_PERIOD
                trace.notices.append(f"The power panel did not respond for {duration:.2f} s.")
            return
