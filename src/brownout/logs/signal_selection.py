"""Select one signal for each role. Two candidates of equal priority that disagree are an error."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from ..errors import InputError
from ..numeric import FloatArray
from .signal_names import (
    MAX_NAME_LENGTH,
    format_names,
    matches_requested_name,
    quote_name,
)
from .signal_patterns import Role
from .signals import Recording, Signal, TextSignal

Validator = Callable[[FloatArray], FloatArray]  # replaces invalid values with NaN
RankedSignals = list[list[Signal]]  # groups of equal priority, the highest first

AGREEMENT_TOLERANCE = 0.03  # of the largest value: two signals closer than this are one reading logged twice
SUGGESTION_PATTERNS = {
    "voltage": "volt|batt(?!.*(name|current))",
    "current": "current|(?<!st)amps",
    "enabled": "abled",
}


def suggest_names(logged_names: Sequence[str], role_name: str) -> list[str]:
    """Return the names that a user might choose for `role_name`, the most likely first."""
    pattern = re.compile(SUGGESTION_PATTERNS[role_name])
    names = [name for name in logged_names if pattern.search(name.lower())]
    return sorted(names, key=lambda name: not re.search("(?i)batt|total|pd[hp]|power|supply", name))


def find_requested_signals(
    recording: Recording, role_name: str, requested_name: str, allow_multiple: bool = False
) -> list[Signal]:
    """Return the signals that an option selects. `allow_multiple` applies to an array or a name with *."""
    signals = [signal for signal in recording.signals if signal.name == requested_name] or [
        signal for signal in recording.signals if matches_requested_name(signal.name, requested_name)
    ]
    if not signals:
        suggestions = format_names(suggest_names(recording.names, role_name) or recording.names) or "none"
        raise InputError(
            f"--{role_name}: it has no numeric signal named {quote_name(requested_name)}. "
            f"It has {suggestions}"
        )
    array_names = {re.sub(r"/\d+$", "", signal.name) for signal in signals}
    if len(signals) > 1 and not (allow_multiple and ("*" in requested_name or len(array_names) == 1)):
        candidates = format_names(signal.name for signal in signals)
        raise InputError(
            f"--{role_name} {quote_name(requested_name)} could be {candidates}: give the whole name"
        )
    return signals


def rank_signals(signals: Iterable[Signal], role: Role) -> RankedSignals:
    """Group the signals by the first pattern of `role` that each matches."""
    groups: RankedSignals = [[] for _ in role.patterns]
    for signal in signals:
        if (rank := role.get_rank(signal.key)) is not None:
            groups[rank].append(signal)
    return [group for group in groups if group]


def find_signal(signals: Iterable[Signal], role: Role) -> Signal | None:
    """Return the first signal of the highest priority, or None."""
    groups = rank_signals(signals, role)
    return groups[0][0] if groups else None


def validate_signal(signal: Signal, validator: Validator) -> Signal:
    return replace(signal, values=validator(signal.values))


def filter_groups(groups: RankedSignals, predicate: Callable[[Signal], bool]) -> RankedSignals:
    groups = [list(filter(predicate, group)) for group in groups]
    return [group for group in groups if group]


def validate_groups(groups: RankedSignals, validator: Validator) -> RankedSignals:
    """Validate each signal, and drop those that have no valid value."""
    groups = [[validate_signal(signal, validator) for signal in group] for group in groups]
    return filter_groups(groups, lambda signal: bool(np.isfinite(signal.values).any()))


def rank_valid_signals(signals: Iterable[Signal], role: Role, validator: Validator) -> RankedSignals:
    return validate_groups(rank_signals(signals, role), validator)


def select_signal(groups: RankedSignals, role_name: str) -> Signal:
    """Return the signal with the most samples in the first group. The others in that group must agree."""
    selected, *others = sorted(groups[0], key=lambda signal: -len(signal.times))
    if not all(_signals_agree(selected, other) for other in others):
        candidates = format_names(signal.name for signal in groups[0])
        raise InputError(f"the {role_name} could be {candidates}: select one with --{role_name}")
    return selected


def _signals_agree(first: Signal, second: Signal) -> bool:
    latest_indices = (np.searchsorted(first.times, second.times, "right") - 1).clip(0)
    differences = np.abs(first.values[latest_indices] - second.values)
    differences = differences[np.isfinite(differences)]
    tolerance = AGREEMENT_TOLERANCE * np.nanmax(np.abs(first.values))
    return bool(len(differences) and differences.mean() <= tolerance)


def find_last_value(
    signals: Iterable[Signal], role: Role, min_value: float, max_value: float
) -> float | None:
    """Return the last value in the given range, for a quantity that is set once, such as the match number."""
    for group in rank_signals(signals, role):
        for signal in group:
            values = signal.values[(signal.values >= min_value) & (signal.values <= max_value)]
            if len(values):
                return float(values[-1])
    return None


def find_last_text(
    texts: list[TextSignal], role: Role, end_time: float = np.inf, skip_empty: bool = True
) -> str | None:
    """Return the last text up to `end_time`, from the first matching signal that has one."""
    for rank in range(len(role.patterns)):
        for signal in texts:
            if role.get_rank(signal.key) == rank:
                values = signal.values[: signal.times.searchsorted(end_time, "right")]
                if text := next(filter(None, reversed(values if skip_empty else values[-1:])), None):
                    # NFC makes a name typed on a Mac equal to one typed on Windows.
                    return normalize("NFC", text[:MAX_NAME_LENGTH])
    return None
