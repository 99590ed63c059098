"""Measure what each mechanism drew in a match, and sum that over a season."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...logs import Trace
from ...numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from ..evaluation import estimate_lag
from ..events import get_load_window
from ..intervals import get_display_range, to_sample_count
from ..replay import Replay
from .branch_breaker import TripCurve, compute_peak_heats, select_trip_curve
from .channel_file import ChannelAssignment
from .samples import MatchSamples, extract_samples, measure_resistance
from .selection import ChannelGroup, Mechanism, Selection, select_mechanisms

OTHER_NAME = "Other"  # the part of the total current that no mechanism accounts for
REMAINDER_WINDOW = 2.0  # s: long beside a panel's delay
MIN_REMAINDER = 0.05  # A on average: less is rounding
SECONDS_PER_HOUR = 3600.0


class ModeUsage(NamedTuple):
    amp_hours: float
    peak_current: float  # A


@dataclass
class MechanismUsage:
    """What one mechanism drew while enabled. Currents are summed over its motors."""

    name: str
    channels: list[int | str]  # panel channel numbers or signal names; empty for OTHER_NAME
    motor_count: int | None
    amp_hours: float
    peak_current: float  # A
    autonomous: ModeUsage | None  # None if the mode was not logged
    teleop: ModeUsage | None
    breaker_heat: float | None  # the peak in its hottest branch breaker. At 1.0, that breaker may trip
    brownout_currents: list[float]  # A just before each brownout
    brownout_shares: list[float]  # those currents as fractions of the total
    match_count: int = 1

    @property
    def brownout_share(self) -> float | None:
        """The mean of `brownout_shares`, or None if there was no brownout."""
        return float(np.mean(self.brownout_shares)) if self.brownout_shares else None


@dataclass(eq=False)
class MatchMechanisms:
    """The mechanisms of one match. `usages` is empty if it has no driving, or no current for any of them."""

    usages: list[MechanismUsage] = field(default_factory=list)  # by descending amp_hours, OTHER_NAME last
    notes: list[str] = field(default_factory=list)
    samples: MatchSamples | None = None  # a compact copy, for `recommend_limits` and `suggest_groups`
    lag: float = 0.0  # s by which their currents are delayed


def measure_mechanisms(
    trace: Trace,
    replay: Replay,
    assignments: Sequence[ChannelAssignment] = (),
    groups: Sequence[ChannelGroup] = (),
) -> MatchMechanisms:
    span = get_display_range(trace)  # most of a log is time spent disabled
    part = trace.slice_samples(span)
    active_mask = part.enabled & np.isfinite(part.voltage)
    if not active_mask.any():
        return MatchMechanisms()
    selection = select_mechanisms(part, assignments, groups)
    if not selection.mechanisms:
        return MatchMechanisms(notes=selection.notes)
    currents = stack_currents(part, selection)
    matrix = np.array(list(currents.values()))
    # Signals from motor controllers do not have the delay of the panel's total.
    lag = replay.lag
    if selection.other_channels is None or np.isnan(part.current).all():
        lag = estimate_lag(replace(part, current=matrix.sum(axis=0))) or 0.0
    brownout_starts = [episode.start - span.start for episode in replay.episodes]
    brownout_currents = measure_brownout_currents(matrix, brownout_starts, lag)
    brownout_shares = brownout_currents / np.maximum(brownout_currents.sum(axis=0), 1e-9)
    heats = measure_breaker_heats(selection.mechanisms, select_trip_curve(part))
    branches_by_name = {mechanism.name: mechanism.branches for mechanism in selection.mechanisms}
    usages = []
    for index, (name, current) in enumerate(currents.items()):
        branches = branches_by_name.get(name, [])
        motor_counts = [branch.motor_count for branch in branches if branch.motor_count is not None]
        amp_hours, peak_current = measure_mode(current, active_mask)
        autonomous = teleop = None
        if part.autonomous is not None:
            autonomous = measure_mode(current, active_mask & part.autonomous)
            teleop = measure_mode(current, active_mask & ~part.autonomous)
        usages.append(
            MechanismUsage(
                name=name,
                channels=[branch.channel for branch in branches],
                motor_count=sum(motor_counts) if branches and len(motor_counts) == len(branches) else None,
                amp_hours=amp_hours,
                peak_current=peak_current,
                autonomous=autonomous,
                teleop=teleop,
                breaker_heat=heats.get(name),
                brownout_currents=brownout_currents[index].tolist(),
                brownout_shares=brownout_shares[index].tolist(),
            )
        )
    battery = replay.predictor.brownout_voltage, measure_resistance(trace, replay)
    samples = extract_samples(part, selection.mechanisms, to_sample_count(lag), brownout_starts, *battery)
    if samples:
        samples.is_grouped = bool(groups)
    return MatchMechanisms(sort_usages(usages), selection.notes, samples, lag)


def compute_mechanism_currents(
    trace: Trace, assignments: Sequence[ChannelAssignment] = (), groups: Sequence[ChannelGroup] = ()
) -> dict[str, FloatArray]:
    """Return the series of a stacked plot: amps by name, never negative or NaN, that sum to the total."""
    selection = select_mechanisms(trace, assignments, groups)
    if not selection.mechanisms:
        return {}
    currents = stack_currents(trace, selection)
    names = {mechanism.name for mechanism in selection.mechanisms}
    active_mask = trace.enabled & np.isfinite(trace.voltage)
    order = sorted(currents, key=lambda name: (name not in names, -currents[name][active_mask].sum()))
    return {name: currents[name] for name in order}


def sum_draws(currents: Iterable[FloatArray], sample_count: int) -> FloatArray:
    """Return the sum of `currents`, in which regeneration and missing readings count as 0."""
    return sum((np.fmax(current, 0.0) for current in currents), np.zeros(sample_count))


def stack_currents(trace: Trace, selection: Selection) -> dict[str, FloatArray]:
    """Return each mechanism's draw, and then the remainder of the total current if there is one."""
    sample_count = len(trace.time)
    currents = {
        mechanism.name: sum_draws((branch.current for branch in mechanism.branches), sample_count)
        for mechanism in selection.mechanisms
    }
    if selection.other_channels is not None:
        remainder = sum_draws(selection.other_channels, sample_count)
    else:
        # The total is delayed relative to the signals, so their difference is only meaningful on average.
        difference = np.nan_to_num(trace.current - sum_draws(currents.values(), sample_count))
        width = min(to_sample_count(REMAINDER_WINDOW), sample_count)
        remainder = np.maximum(np.convolve(difference, np.full(width, 1.0 / width), "same"), 0.0)
    if remainder[trace.enabled].sum() > MIN_REMAINDER * np.count_nonzero(trace.enabled):
        name = OTHER_NAME
        while name in currents:  # a team may have a mechanism of that name
            name += " channels"
        currents[name] = remainder
    return currents


def measure_mode(current: FloatArray, mask: BoolArray) -> ModeUsage:
    selected = current[mask]
    return ModeUsage(
        float(selected.sum()) * SAMPLE_PERIOD / SECONDS_PER_HOUR, float(selected.max(initial=0.0))
    )


def measure_brownout_currents(currents: FloatArray, brownout_starts: list[int], lag: float) -> FloatArray:
    """Return the rows of `currents` at the peak of their sum before each brownout, one column for each."""
    indices = []
    for start in brownout_starts:
        window = get_load_window(start, lag)
        indices.append(window.start + int(currents[:, window].sum(axis=0).argmax()))
    return currents[:, indices]


def measure_breaker_heats(mechanisms: list[Mechanism], curve: TripCurve) -> dict[str, float]:
    """Return the heat of the hottest breaker of each mechanism that has a known current in one."""
    names, loads = [], []
    for mechanism in mechanisms:
        for channel, current, motor_count, rating in mechanism.branches:
            if breaker_count := 1 if isinstance(channel, int) else motor_count:
                names.append(mechanism.name)
                loads.append(current / (breaker_count * rating))
    heats = compute_peak_heats(np.array(loads), curve).tolist() if loads else []
    return {name: heat for heat, name in sorted(zip(heats, names, strict=True))}  # the last one stays


def sort_usages(usages: Iterable[MechanismUsage]) -> list[MechanismUsage]:
    return sorted(usages, key=lambda usage: (not usage.channels, -usage.amp_hours))


def summarize_mechanisms(matches: Iterable[MatchMechanisms]) -> list[MechanismUsage]:
    """Return each mechanism's total charge, highest peak and heat, and brownouts over all of `matches`."""
    usages_by_name = defaultdict(list)
    brownout_count = 0
    for match in matches:
        for usage in match.usages:
            usages_by_name[usage.name].append(usage)
        brownout_count += len(match.usages[0].brownout_shares) if match.usages else 0
    return sort_usages(merge_usages(usages, brownout_count) for usages in usages_by_name.values())


def merge_usages(usages: list[MechanismUsage], brownout_count: int) -> MechanismUsage:
    """A mechanism drew nothing in the brownouts of the matches that it is absent from. Those come last."""
    padding = [0.0] * (brownout_count - sum(len(usage.brownout_shares) for usage in usages))
    return MechanismUsage(
        name=usages[0].name,
        channels=list(dict.fromkeys(channel for usage in usages for channel in usage.channels)),
        motor_count=usages[-1].motor_count,
        amp_hours=sum(usage.amp_hours for usage in usages),
        peak_current=max(usage.peak_current for usage in usages),
        autonomous=merge_modes([usage.autonomous for usage in usages if usage.autonomous]),
        teleop=merge_modes([usage.teleop for usage in usages if usage.teleop]),
        breaker_heat=max(
            (usage.breaker_heat for usage in usages if usage.breaker_heat is not None), default=None
        ),
        brownout_currents=[current for usage in usages for current in usage.brownout_currents] + padding,
        brownout_shares=[share for usage in usages for share in usage.brownout_shares] + padding,
        match_count=len(usages),
    )


def merge_modes(modes: list[ModeUsage]) -> ModeUsage | None:
    if not modes:
        return None
    return ModeUsage(sum(mode.amp_hours for mode in modes), max(mode.peak_current for mode in modes))
