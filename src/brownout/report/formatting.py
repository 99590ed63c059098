"""Table columns and text formatting shared by the terminal, HTML and CSV outputs."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..analysis.diagnosis.findings import BREAKER_HEAT_NOTE, Verdict, pluralize
from ..analysis.diagnosis.thresholds import BREAKER_TRIP_HEAT
from ..analysis.match import Match
from ..analysis.metrics import Brownout, MatchMetrics

REPLAY_NOTE = (
    "Warnings come from a replay of the log: only a robot that runs BatteryMonitor shows them to its driver. "
    "A brownout's samples can stay above the brownout voltage, since the dip that causes it can fall "
    "between two of them."
)


class Action(NamedTuple):
    """What to do about the matches that share a primary verdict."""

    verdict: Verdict
    advice: str  # the latest match's
    matches: list[Match]  # oldest first


class Column(NamedTuple):
    title: str
    unit: str
    decimals: int
    get_value: Callable[[MatchMetrics], float | None]
    scale: float = 1.0

    def format_value(self, match: Match) -> str:
        """Return the value without its unit, or "" if it is unknown."""
        value = self.get_value(match.metrics)
        return "" if value is None else f"{value * self.scale:.{self.decimals}f}"


COLUMNS = (
    Column("Starting voltage", "V", 2, lambda metrics: metrics.start_voltage),
    Column("Resistance", "milliohms", 1, lambda metrics: metrics.resistance, 1000),
    Column(
        "Lowest voltage",
        "V",
        2,
        lambda metrics: dip.min_voltage if (dip := metrics.min_voltage_snapshot) else None,
    ),
    Column(
        "Brownouts", "", 0, lambda metrics: len(metrics.brownouts) if metrics.min_voltage_snapshot else None
    ),
    Column("Peak current", "A", 0, lambda metrics: metrics.peak_current),
    Column("Charge used", "Ah", 2, lambda metrics: metrics.charge),
    Column("Breaker heat", "%", 0, lambda metrics: metrics.breaker_heat, 100),
    Column("Enabled", "s", 0, lambda metrics: metrics.enabled_duration),
)


def replace_unprintable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def format_date(match: Match) -> str:
    """Return the start time in the local time zone, which the Driver Station uses to name its logs."""
    return f"{match.start_time.astimezone():%Y-%m-%d %H:%M}" if match.start_time else ""


def format_heading(match: Match) -> str:
    is_file_stem = match.name == match.path.stem + match.part_suffix
    return replace_unprintable(match.name if is_file_stem else f"{match.name} ({match.path.name})")


def format_summary(matches: list[Match]) -> str:
    """Return the counts of logs, brownouts and primary verdicts."""
    counts = Counter(match.findings[0].verdict for match in matches)
    brownout_count = sum(len(match.metrics.brownouts) for match in matches)
    text = ", ".join(f"{verdict.lower()}: {counts[verdict]}" for verdict in Verdict if counts[verdict])
    return f"{pluralize(len(matches), 'log')}, {pluralize(brownout_count, 'brownout')}. {text.capitalize()}."


def format_breaker_note(matches: list[Match]) -> str:
    """Return what a high breaker heat means, or "" if none of `matches` has one."""
    heats = [heat for match in matches if (heat := match.metrics.breaker_heat or 0.0) >= BREAKER_TRIP_HEAT]
    if not heats:
        return ""
    count_text = pluralize(len(heats), "log")
    return f"The main breaker ran hot in {count_text}, up to {max(heats):.0%}. {BREAKER_HEAT_NOTE}"


def list_actions(matches: list[Match]) -> list[Action]:
    """Return an action for each primary verdict that has advice, in the order of `Verdict`."""
    actions: list[Action] = []
    for verdict in Verdict:
        affected = [
            match for match in matches if match.findings[0].verdict == verdict and match.findings[0].advice
        ]
        if affected and (verdict != Verdict.HEALTHY or not actions):
            actions.append(Action(verdict, affected[-1].findings[0].advice, affected))
    return actions


def format_brownout_cells(brownout: Brownout) -> list[str]:
    """Return the time, duration, minimum voltage, current and warning lead time."""
    load, lead_time = brownout.load, brownout.warning_lead_time
    return [
        f"{load.time:.2f} s",
        f"{brownout.duration:.2f} s",
        "" if load.min_voltage is None else f"{load.min_voltage:.2f} V",
        "" if load.current is None else f"{load.current:.0f} A",
        "none" if lead_time is None else f"{lead_time:.2f} s early",
    ]
