"""Track each named battery's resistance across matches, and advise which to retire.

A log's resistance includes the robot's cables and breaker. Those are the same for every battery, so each
battery is compared with the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from math import isfinite
from statistics import median, median_low

from ..battery.constants import WORN_RESISTANCE
from ..logs import LoadTestResult
from .diagnosis.battery import estimate_collapse_resistance, is_discharged
from .diagnosis.findings import Verdict, describe_resistance, format_milliohms
from .diagnosis.thresholds import MAX_HEALTHY_RESISTANCE
from .match import Match

RECENT_MATCH_COUNT = 3  # the median of three is robust to one outlier
# Ohms above the other batteries, or above its own first matches. On its own, a good battery has under
# 0.015 and a worn one over 0.020. One team's healthy matches lay within 0.004 of their median.
RETIRE_EXCESS_RESISTANCE, WATCH_EXCESS_RESISTANCE = 0.006, 0.0035
DISCHARGED_LOAD_TEST_VERDICT = "charge it"  # as BatteryMonitor logs it
MAX_CLOCK_SKEW = timedelta(minutes=1)  # between two logs' timestamps for the same first enable


class Advice(StrEnum):
    RETIRE = "Retire"
    WATCH = "Watch"
    KEEP = "Keep"
    UNKNOWN = "Not enough data"


@dataclass
class TrendPoint:
    match: Match  # the log that contains the measurement
    resistance: float  # ohm
    is_load_test: bool = False  # from a pit test, and not from driving


@dataclass
class Battery:
    name: str
    matches: list[Match] = field(default_factory=list)  # the logs that name it, oldest first
    trend: list[TrendPoint] = field(default_factory=list)  # oldest first
    excluded: list[tuple[Match, str]] = field(default_factory=list)  # logs not in the trend, and why
    advice: Advice = Advice.UNKNOWN
    reason: str = "None of its logs both began charged and showed its resistance."

    @property
    def recent_resistance(self) -> float:
        return median(point.resistance for point in self.trend[-RECENT_MATCH_COUNT:])

    def describe_exclusions(self) -> str:
        """Return a sentence that names the logs that are not in the trend, or "" if there are none."""
        names_by_reason: dict[str, list[str]] = {}
        for match, reason in self.excluded:
            names_by_reason.setdefault(reason, []).append(match.name)
        groups = (f"{', '.join(names)} ({reason})" for reason, names in names_by_reason.items())
        return f"Left out of its trend: {'; '.join(groups)}." if self.excluded else ""


def assess_batteries(matches: list[Match]) -> list[Battery]:
    """Return the batteries named in `matches`, worst first. `matches` must be oldest first."""
    batteries_by_name: dict[str, Battery] = {}
    for match in matches:
        for name, load_test in list_measurements(match):
            battery = batteries_by_name.setdefault(" ".join(name.casefold().split()), Battery(name))
            add_measurement(battery, match, load_test)
    batteries = list(batteries_by_name.values())
    for battery in batteries:
        exclude_short_runs(battery)
    measured = [(battery, battery.recent_resistance) for battery in batteries if battery.trend]
    for battery, _ in measured:
        peer_resistances = [resistance for peer, resistance in measured if peer is not battery]
        battery.advice, battery.reason = classify_battery(battery, peer_resistances)
    for battery in batteries:
        if battery.advice in (Advice.KEEP, Advice.UNKNOWN) and (reason := find_watch_reason(battery)):
            battery.advice, battery.reason = Advice.WATCH, reason
    return sorted(
        batteries,
        key=lambda each: (list(Advice).index(each.advice), -each.recent_resistance if each.trend else 0),
    )


def list_measurements(match: Match) -> Iterator[tuple[str, LoadTestResult | None]]:
    """Yield a battery name and the last pit test of each battery, then a name and None for the driving.

    Repeated tests in one log share any loose plug, so they must not confirm each other.
    """
    load_tests = sorted(match.load_tests, key=lambda test: isfinite(test.resistance))
    tests_by_name = {name: test for test in load_tests if (name := test.battery or match.battery)}
    yield from tests_by_name.items()
    if match.battery and not match.metrics.is_simulation and (match.is_full_run or not tests_by_name):
        yield match.battery, None


def add_measurement(battery: Battery, match: Match, load_test: LoadTestResult | None) -> None:
    """Add `load_test`, or else the driving in `match`, to the trend or to the exclusions of `battery`."""
    if match not in battery.matches[-1:]:
        battery.matches.append(match)
    if load_test:
        resistance = load_test.resistance if isfinite(load_test.resistance) else None
        discharged = load_test.verdict == DISCHARGED_LOAD_TEST_VERDICT
    else:
        resistance = estimate_collapse_resistance(match.metrics) or match.metrics.initial_resistance
        discharged = is_discharged(match.metrics)
    if discharged:  # low charge raises any battery's resistance
        battery.excluded.append((match, "not charged"))
    elif not resistance:
        battery.excluded.append((match, "resistance not measured"))
    elif not (battery.trend and is_same_match(battery.trend[-1].match, match)):
        if battery.trend and battery.trend[-1].match is match:  # driving supersedes the test before it
            battery.trend.pop()
        battery.trend.append(TrendPoint(match, resistance, load_test is not None))


def exclude_short_runs(battery: Battery) -> None:
    """Drop the healthy short runs from a trend that has a full one: their brief loads read up to 40% low."""
    if any(point.match.is_full_run for point in battery.trend):
        short_runs = [
            point.match
            for point in battery.trend
            if not (point.is_load_test or point.match.is_full_run or point.match.has_fault)
        ]
        battery.excluded += [(match, "a short run") for match in short_runs]
        battery.trend = [point for point in battery.trend if point.match not in short_runs]


def is_same_match(first: Match, second: Match) -> bool:
    """Return whether these are copies of one log, or the robot and Driver Station logs of one match."""
    if first is second or not (first.start_time and second.start_time):
        return False
    may_be_duplicate = first.path.name == second.path.name or first.path.suffix != second.path.suffix
    return may_be_duplicate and abs(first.start_time - second.start_time) < MAX_CLOCK_SKEW


def classify_battery(battery: Battery, peer_resistances: list[float]) -> tuple[Advice, str]:
    """Return the advice and its reason. `peer_resistances` are the other batteries' recent resistances."""
    resistances, recent = [point.resistance for point in battery.trend], battery.recent_resistance
    initial = median(resistances[: min(RECENT_MATCH_COUNT, len(resistances) // 2)] or resistances)
    has_peers = bool(peer_resistances)
    baseline, label = (median_low(peer_resistances), "for the others") if has_peers else (initial, "at first")
    if has_peers and min(peer_resistances) <= MAX_HEALTHY_RESISTANCE < baseline:
        baseline, label = min(peer_resistances), "for the best"  # one healthy battery rules out the wiring
    comparison = f"against {baseline * 1000:.0f} {label}"
    confirmed = min(resistances[-2:]) if len(resistances) > 1 else 0.0  # one high value can be a loose plug
    action = "Check its lugs and plug first." if has_peers else "Try another first, to rule out the wiring."
    if confirmed >= baseline + RETIRE_EXCESS_RESISTANCE:
        reason = (
            f"Its last two measurements were {format_milliohms(confirmed)} or more, {comparison}. {action}"
        )
        return Advice.RETIRE, reason
    if confirmed >= WORN_RESISTANCE and (not has_peers or baseline <= MAX_HEALTHY_RESISTANCE):
        return Advice.RETIRE, f"It shows {describe_resistance(recent)}. {action}"
    summary = f"It shows {format_milliohms(recent)}"
    if has_peers and min(baseline, recent) > MAX_HEALTHY_RESISTANCE:
        reason = f"{summary}, {comparison}. With all so high, suspect the robot's wiring or breaker."
        return Advice.WATCH, reason
    if resistances[-1] >= min(WORN_RESISTANCE, baseline + RETIRE_EXCESS_RESISTANCE):
        reason = (
            f"Its last measurement was {format_milliohms(resistances[-1])}. Test it before it plays again."
        )
        return Advice.WATCH, reason
    if recent >= baseline + WATCH_EXCESS_RESISTANCE:
        return Advice.WATCH, f"{summary}, {comparison}."
    if recent >= initial + WATCH_EXCESS_RESISTANCE:
        return Advice.WATCH, f"It has risen from {initial * 1000:.0f} to {format_milliohms(recent)}."
    return Advice.KEEP, f"{summary}, {comparison}." if has_peers else f"{summary}."


def find_watch_reason(battery: Battery) -> str | None:
    """Return a reason to watch `battery` that its resistance trend does not show, or None."""
    last = battery.matches[-1]
    if any(finding.verdict == Verdict.WORN for finding in last.findings):
        return f"Its last log, {last.name}, points to the battery or a connection. Check its lugs and plug."
    discharged_count = sum(is_discharged(match.metrics) for match in battery.matches[-RECENT_MATCH_COUNT:])
    if discharged_count > 1:
        return f"It began {discharged_count} of its last logs not charged. Test it and its charger."
    return None
