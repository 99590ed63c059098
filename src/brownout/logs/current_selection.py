"""Select the total current and the panel's channels from a log's signals."""

import re
from collections.abc import Sequence

import numpy as np

from ..numeric import SAMPLE_PERIOD, FloatArray
from . import signal_patterns as patterns
from .signal_names import format_names, quote_name
from .signal_selection import (
    filter_groups,
    find_requested_signals,
    find_signal,
    rank_valid_signals,
    select_signal,
    suggest_names,
    validate_signal,
)
from .signals import TIME_TOLERANCE, Recording, Signal
from .trace import CHANNEL_PREFIX
from .validation import MIN_MAGNITUDE, NO_CURRENT_NOTICE, validate_current

MIN_CHANNEL_COUNT = 16  # a PDP's. Fewer channels are not a whole panel, so their sum is not the total
MAX_ROBORIO_CURRENT = 3.0  # A: the roboRIO with its USB devices draws less than this
STALE_TIMEOUT = 5.0  # s: a live panel's total changes sooner than this
MAX_8_BIT_CURRENT = 255 / 8  # A
MIN_VALID_FRACTION = 0.5  # of the average total: with less of it measured, the total has no reading
STATUS_CURRENT = re.compile("systemstats|dscomm", re.IGNORECASE)  # names that are never the total
NAME_FROM_2027 = re.compile("Dscomm/|controlWord|/Telemetry/|DriverStation/RobotMode", re.IGNORECASE)
LOGGING_ADVICE_2026 = (
    "The Driver Station's .dslog of the same match has the current. To log it on the robot, start "
    'DataLogManager and add this line at startup. Java: SmartDashboard.putData("PDH", pdh); '
    'C++: frc::SmartDashboard::PutData("PDH", &pdh); Python: SmartDashboard.putData("PDH", pdh)'
)
LOGGING_ADVICE_2027 = (
    "To log the current on the robot, start DataLogManager and add this line to the periodic method. "
    'Java: Telemetry.log("PDH", pdh); C++: wpi::telemetry::Log("PDH", pdh); Python: telemetry.log("PDH", pdh)'
)


def find_channels(recording: Recording) -> dict[str, Signal]:
    """Return the channels of the largest panel whose readings change."""
    panels: dict[str, dict[int, Signal]] = {}
    for signal in recording.signals:
        if match := patterns.CHANNEL.fullmatch(signal.key):
            panel = panels.setdefault(signal.key[: match.start(1)], {})
            panel[int(match[1])] = validate_signal(signal, validate_current)
    live_panels = [
        panel for panel in panels.values() if any(_is_live(signal, recording) for signal in panel.values())
    ]
    panel = max(live_panels, key=len, default={})
    if _is_truncated_export(list(panel.values())):
        recording.notices.append(
            "The channels are dropped: AdvantageScope exports only 8 of the 10 bits of a CTRE panel's "
            "currents. Read the .dslog itself."
        )
        return {}
    return {
        f"{CHANNEL_PREFIX}{number}": panel[number]
        for number in sorted(panel)
        if np.isfinite(panel[number].values).any()
    }


def _is_truncated_export(channels: list[Signal]) -> bool:
    is_ctre_export = len(channels) == MIN_CHANNEL_COUNT and "dslog/" in channels[0].key
    return is_ctre_export and not any((signal.values > MAX_8_BIT_CURRENT).any() for signal in channels)


def find_current_terms(
    recording: Recording, requested_names: Sequence[str], channels: dict[str, Signal]
) -> list[Signal]:
    """Return the signals whose sum is the total current: one, several or none."""
    notices = recording.notices
    if requested_names:
        signals = {
            signal.name: signal
            for name in requested_names
            for signal in find_requested_signals(recording, "current", name, allow_multiple=True)
        }
        terms = [validate_signal(signal, validate_current) for signal in signals.values()]
        invalid_names = [signal.name for signal in terms if np.isnan(signal.values).all()]
        if invalid_names:
            notices.append(f"No valid current is logged as {format_names(invalid_names)}.")
        if len(terms) > 1:
            notices.append(f"The current is the sum of {format_names(signals)}.")
        return [signal for signal in terms if signal.name not in invalid_names]
    groups = filter_groups(
        rank_valid_signals(recording.signals, patterns.CURRENT, validate_current),
        lambda signal: _is_live(signal, recording) and not _is_roborio_current(signal),
    )
    if groups:
        return [select_signal(groups, "current")]
    if len(channels) >= MIN_CHANNEL_COUNT:
        notices.append(f"The current is the sum of the panel's {len(channels)} channels.")
        return list(channels.values())
    notices.append(f"{NO_CURRENT_NOTICE}: {_explain_missing_current(recording)}")
    return []


def _explain_missing_current(recording: Recording) -> str:
    rejected = find_signal(recording.signals, patterns.CURRENT)
    suggestions = [
        name for name in suggest_names(recording.names, "current") if not STATUS_CURRENT.search(name)
    ]
    if rejected and not _is_roborio_current(rejected):
        advice = [
            f"{quote_name(rejected.name)} has no live readings, so the power panel did not respond. "
            "Check its CAN wires, and the id and type given to PowerDistribution."
        ]
    elif rejected:
        advice = [
            f"{quote_name(rejected.name)} stays under {MAX_ROBORIO_CURRENT:g} A, so it is the roboRIO's own."
        ]
    elif any(patterns.DS_VOLTAGE.fullmatch(signal.key) for signal in recording.signals):
        advice = ["the 2027 Driver Station logs none, so add the robot's own log of the same match."]
    else:
        advice = ["no signal is named like the panel's total."]
    if sum("supplycurrent" in signal.key for signal in recording.signals) > 1:
        advice.append('--current "*SupplyCurrent*" sums the currents of the motor controllers.')
    elif suggestions and not rejected:
        advice.append(f"--current can select one of {format_names(suggestions)}, or sum several.")
    if not recording.is_periodic and (not rejected or _is_roborio_current(rejected)):
        advice.append(
            LOGGING_ADVICE_2027 if any(map(NAME_FROM_2027.search, recording.names)) else LOGGING_ADVICE_2026
        )
    return " ".join(advice)


def sum_currents(terms: list[Signal], grid: FloatArray, recording: Recording) -> FloatArray:
    """Sum `terms` on `grid`. A term is 0 A before its first sample.

    Where a term has no valid reading, it is assumed to draw its average fraction of the total. So one faulty
    controller does not hide the whole current, nor make the battery's resistance look larger than it is.
    """
    if len(terms) <= 1:
        return terms[0].resample_hold(grid, recording.is_periodic) if terms else np.full(len(grid), np.nan)
    total, missing_indices, mean_currents = np.zeros(len(grid)), [], []
    for term in terms:
        current = term.resample_hold(grid, recording.is_periodic)
        current[: grid.searchsorted(term.times[0] - TIME_TOLERANCE)] = 0.0
        is_missing = np.isnan(current)
        current[is_missing] = 0.0
        total += current
        missing_indices.append(np.flatnonzero(is_missing))
        mean_currents.append(
            np.abs(current).sum() / max(len(grid) - len(missing_indices[-1]), 1) + MIN_MAGNITUDE
        )
    valid_fraction = np.ones(len(grid))
    for indices, fraction in zip(missing_indices, np.divide(mean_currents, sum(mean_currents)), strict=True):
        valid_fraction[indices] -= fraction
    is_valid = valid_fraction >= MIN_VALID_FRACTION
    is_valid[: grid.searchsorted(min(term.times[0] for term in terms) - TIME_TOLERANCE)] = False
    faulty_names = [
        term.name for term, indices in zip(terms, missing_indices, strict=True) if is_valid[indices].any()
    ]
    if faulty_names:
        duration = np.count_nonzero(is_valid & (valid_fraction < 1.0)) * SAMPLE_PERIOD
        recording.notices.append(
            f"Impossible or missing readings of {format_names(faulty_names)} were dropped for "
            f"{duration:.2f} s. The total for that time is scaled up from the other currents."
        )
    return validate_current(np.where(is_valid, total / valid_fraction, np.nan))


def _is_live(signal: Signal, recording: Recording) -> bool:
    """A panel that does not respond gives zeros, or one arbitrary value for the whole log."""
    is_stale = len(signal.times) == 1 and recording.end_time - signal.times[0] > STALE_TIMEOUT
    return bool((np.abs(signal.values) > 0.0).any()) and not is_stale


def _is_roborio_current(signal: Signal) -> bool:
    """Teams log RobotController.getInputCurrent() as the battery's, but it is only the roboRIO's own."""
    is_small = not (signal.values > MAX_ROBORIO_CURRENT).any()
    return is_small and bool(patterns.BATTERY_CURRENT.fullmatch(signal.key))
