"""Assign a log's panel channels or current signals to mechanisms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...logs import LoadCurrent, Trace
from ...logs.signal_names import format_names, matches_requested_name
from ...logs.trace import CHANNEL_PREFIX
from ...numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from ..intervals import DISPLAY_PADDING, get_window
from ..metrics import MAX_IDLE_CURRENT
from .branch_breaker import DEFAULT_BREAKER_RATING
from .channel_file import ChannelAssignment

MIN_PEAK_CURRENT = 5.0  # A: an unnamed channel that stays below this is electronics, or is not connected
MAX_CHANNEL_BIAS = 4.0  # A: some PDPs read 1 to 3 A on every channel. More while disabled is a real load
MIN_LOAD_COVERAGE = 0.6  # of the panel's charge: named signals that cover less leave out the drivetrain
STATOR_NAME = re.compile(r"stator|torque|(?<!real)(?<!replay)output(?!s)|applied", re.IGNORECASE)

NO_CURRENTS_ADVICE = "Log the panel's getAllCurrents(), or each motor's supply current."
NO_CURRENTS_NOTE = f"The log has no current for single channels or motors. {NO_CURRENTS_ADVICE}"


class Branch(NamedTuple):
    """One panel channel or one signal."""

    channel: int | str  # a panel channel's number, or a signal's name
    current: FloatArray  # A from the battery, summed over its motors; NaN with no reading
    motor_count: int | None  # None if unknown
    breaker_rating: int = DEFAULT_BREAKER_RATING  # A, for each motor


@dataclass(eq=False)
class Mechanism:
    name: str
    branches: list[Branch]
    priority: int | None = None
    is_named: bool = True  # False for a channel or signal that only has its number or its signal's name


class ChannelGroup(NamedTuple):
    """Unnamed channels whose currents rise and fall together."""

    name: str  # such as "channels 0, 1, 18, 19"
    channels: list[int | str]
    amp_hours: float


class Selection(NamedTuple):
    mechanisms: list[Mechanism]  # no two of them include the same motor
    other_channels: list[FloatArray] | None  # A in the panel's remaining channels; None if signals are used
    notes: list[str]  # on the currents that are missing, or were not used


def select_mechanisms(
    trace: Trace, assignments: Sequence[ChannelAssignment] = (), groups: Sequence[ChannelGroup] = ()
) -> Selection:
    """A channel with no name that is in none of `groups` is a mechanism of its own."""
    panel = read_panel(trace)
    supply_loads = [load for load in trace.loads if load.source != "motor"]
    signal_mechanisms, unmatched_names = assign_signals(trace.loads, assignments)
    # A file may list a mechanism both ways, to serve both kinds of log. Signals are not delayed or clipped.
    signal_names = {mechanism.name for mechanism in signal_mechanisms}
    channel_rows = [row for row in assignments if row.channel in panel and row.name not in signal_names]
    mechanisms = signal_mechanisms + group_branches(
        [(row, Branch(row.channel, panel[row.channel], 1)) for row in channel_rows]
    )
    assigned = {branch.channel for mechanism in mechanisms for branch in mechanism.branches}
    # Panel channels and signals measure the same motors, so the unassigned ones come from only one of them.
    other_channels = None
    if not channel_rows and (signal_mechanisms or covers_panel(supply_loads, panel, trace.enabled)):
        mechanisms = add_loads(mechanisms, [load for load in supply_loads if load.name not in assigned])
    elif not signal_mechanisms:
        other_channels = []
        for number, current in panel.items():
            if number in assigned:
                continue
            if ((current >= MIN_PEAK_CURRENT) & trace.enabled).any():
                mechanisms.append(
                    Mechanism(f"{CHANNEL_PREFIX}{number}", [Branch(number, current, 1)], is_named=False)
                )
            else:
                other_channels.append(current)

    notes = []
    stator_names = [load.name for load in trace.loads if load.source == "motor" and load.name not in assigned]
    found_names = {mechanism.name for mechanism in mechanisms}
    if stator_names and not panel:
        notes.append(
            "These may be stator currents, which are not the draw from the battery, so they count toward no "
            f"mechanism: {format_names(stator_names)}. Log each motor's supply current."
        )
    elif not mechanisms and not panel:
        if np.isfinite(trace.current).any():  # with no total either, the reader's notice gives the advice
            notes.append(NO_CURRENTS_NOTE)
    elif missing_names := [row.name for row in assignments if row.name not in found_names]:
        notes.append(f"The log has no supply current for the channels of {format_names(missing_names)}.")
    elif unmatched_names:
        notes.append(f"The log has no supply current named {format_names(unmatched_names)}.")
    return Selection(merge_groups(mechanisms, groups), other_channels, notes)


def merge_groups(mechanisms: list[Mechanism], groups: Sequence[ChannelGroup]) -> list[Mechanism]:
    """Return `mechanisms`, with the unnamed ones of each of `groups` merged into one."""
    group_names = {channel: group.name for group in groups for channel in group.channels}
    merged: dict[str, Mechanism] = {}
    for mechanism in mechanisms:
        name = mechanism.name
        if not mechanism.is_named:
            name = group_names.get(mechanism.branches[0].channel, name)
        merged.setdefault(name, replace(mechanism, name=name, branches=[])).branches += mechanism.branches
    return list(merged.values())


def read_panel(trace: Trace) -> dict[int | str, FloatArray]:
    """Return the channels that have readings, less their idle readings if the panel has a bias."""
    panel: dict[int | str, FloatArray] = {
        number: current
        for number, current in trace.get_panel_channels().items()
        if not np.isnan(current).all()
    }
    idle_span = get_window(int(trace.enabled.argmax()), DISPLAY_PADDING, -SAMPLE_PERIOD)
    idle_indices = idle_span.start + np.flatnonzero(trace.current[idle_span] > MAX_IDLE_CURRENT)
    if not panel or 2 * len(idle_indices) <= idle_span.stop - idle_span.start:
        return panel
    offsets = {number: np.median(np.nan_to_num(current[idle_indices])) for number, current in panel.items()}
    return {
        number: np.maximum(current - offsets[number], 0.0) if offsets[number] <= MAX_CHANNEL_BIAS else current
        for number, current in panel.items()
    }


def assign_signals(
    loads: list[LoadCurrent], assignments: Sequence[ChannelAssignment]
) -> tuple[list[Mechanism], list[str]]:
    """Return the mechanisms that `assignments` name by signal, and the names that match no supply current."""
    # Naming a current of unknown kind declares it a supply current, unless its name says otherwise.
    candidates = [load for load in loads if load.source != "motor" or not STATOR_NAME.search(load.name)]
    pairs: dict[str, tuple[ChannelAssignment, Branch]] = {}
    unmatched_names = []
    for row in assignments:
        if isinstance(row.channel, str):
            matches = [load for load in candidates if matches_requested_name(load.name, row.channel)] or [
                load for load in candidates if (load.mechanism or "").casefold() == row.channel.casefold()
            ]
            for load in matches:
                pairs.setdefault(load.name, (row, Branch(load.name, load.current, load.motor_count)))
            if not matches:
                unmatched_names.append(row.channel)
    if not pairs:  # signal paths are then for another kind of log, but other text may be a mistyped number
        unmatched_names = [
            name for name in unmatched_names if not re.search("[/*]|curr|amps", name, re.IGNORECASE)
        ]
    return group_branches(list(pairs.values())), unmatched_names


def group_branches(pairs: list[tuple[ChannelAssignment, Branch]]) -> list[Mechanism]:
    mechanisms: dict[str, Mechanism] = {}
    for row, branch in pairs:
        motor_count = branch.motor_count if row.motor_count is None else row.motor_count
        branch = branch._replace(
            motor_count=motor_count, breaker_rating=row.breaker_rating or branch.breaker_rating
        )
        mechanisms.setdefault(row.name, Mechanism(row.name, [], row.priority)).branches.append(branch)
    return list(mechanisms.values())


def add_loads(mechanisms: list[Mechanism], loads: list[LoadCurrent]) -> list[Mechanism]:
    """Return `mechanisms` and those of `loads`. A load joins a mechanism that has its automatic name."""
    mechanisms_by_name = {mechanism.name.casefold(): mechanism for mechanism in mechanisms}
    for load in loads:
        name = load.mechanism or load.name
        mechanism = Mechanism(name, [], is_named=load.mechanism is not None)
        branch = Branch(load.name, load.current, load.motor_count)
        mechanisms_by_name.setdefault(name.casefold(), mechanism).branches.append(branch)
    return list(mechanisms_by_name.values())


def covers_panel(loads: list[LoadCurrent], panel: dict[int | str, FloatArray], enabled: BoolArray) -> bool:
    """Return whether `loads` account for enough of the panel's charge to be used in its place."""
    if not (panel and loads):
        return not panel
    load_charge = sum(np.nansum(load.current[enabled]) for load in loads)
    panel_charge = sum(np.nansum(current[enabled]) for current in panel.values())
    is_named_by_team = any(load.source == "monitor" for load in loads)
    return bool(is_named_by_team or load_charge >= MIN_LOAD_COVERAGE * panel_charge)
