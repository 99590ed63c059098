"""Terminal output of the `replay` and `report` commands."""

import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

from ..analysis.battery_health import Advice, Battery
from ..analysis.diagnosis.findings import pluralize
from ..analysis.limits import LimitAdvice
from ..analysis.match import Match
from ..analysis.metrics import Brownout
from ..analysis.season import Season
from ..logs.validation import NO_CURRENT_NOTICE
from .formatting import (
    COLUMNS,
    REPLAY_NOTE,
    format_breaker_note,
    format_brownout_cells,
    format_date,
    format_heading,
    format_summary,
    list_actions,
    replace_unprintable,
)
from .limit_text import format_limit_table
from .mechanism_text import format_mechanisms

LINE_WIDTH = 100  # characters
MIN_USEFUL_LEAD_TIME = 0.1  # s: the robot cannot react to a later warning
MAX_LISTED_MATCHES = 15  # an event, with its playoffs
MAX_LISTED_MECHANISMS = 8  # of a season
MAX_LISTED_ERRORS = 10
MAX_LISTED_CHANNELS = 3  # per brownout


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Print `lines`, replacing control characters and those that `stream` cannot encode."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(replace_unprintable(line).encode(encoding, "replace").decode(encoding), file=stream)


def wrap_text(text: str) -> list[str]:
    return textwrap.wrap(text, LINE_WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def format_skipped_inputs(season: Season) -> Iterator[str]:
    """Yield a message for each of the first inputs that were left out, and counts for the others."""
    yield from season.errors[:MAX_LISTED_ERRORS]
    if unlisted_count := len(season.errors[MAX_LISTED_ERRORS:]):
        yield f"{pluralize(unlisted_count, 'more input')} that could not be used"
    if season.empty_paths:
        yield (
            f"{pluralize(len(season.empty_paths), 'log')} with no readings, such as "
            f"{season.empty_paths[0].name}: the Driver Station never connected to the robot"
        )


def format_season(season: Season, batteries: list[Battery]) -> Iterator[str]:
    """Yield lines for the latest matches, then what to do about them, then the counts of the other logs."""
    matches = season.matches
    primary = season.primary_matches
    listed = primary[-MAX_LISTED_MATCHES:]
    yield from map(format_match_row, listed)
    if len(primary) > len(listed):
        yield f"The page also lists {pluralize(len(primary) - len(listed), 'earlier run')}."
    for verdict, advice, affected in list_actions(primary):
        latest = affected[-1]
        scope = f"In {len(affected)} logs, the latest being" if len(affected) > 1 else "In"
        yield ""
        yield from wrap_text(f"{verdict}. {scope} {format_heading(latest)}: {latest.findings[0].evidence}")
        yield from wrap_text(f"What to do: {advice}")
        for note in latest.notes:
            yield from wrap_text(note) if note.startswith(NO_CURRENT_NOTICE) else []
    yield from format_batteries(batteries, primary)
    if any(match.metrics.brownouts for match in matches):
        yield from format_limit_summary(season.limits)
    if season.mechanisms:
        yield ""
        yield from format_mechanisms(season.mechanisms[:MAX_LISTED_MECHANISMS])
    if len(matches) > 1:
        yield ""
        yield from wrap_text(format_summary(primary))
    yield from wrap_text(format_breaker_note(primary))
    if other_count := len(matches) - len(primary):
        yield f"Not listed: {pluralize(other_count, 'log')} with little or no driving."


def format_batteries(batteries: list[Battery], matches: list[Match]) -> Iterator[str]:
    """Yield lines for the batteries to retire or watch, and for the `matches` that the advice leaves out."""
    flagged = [battery for battery in batteries if battery.advice in (Advice.RETIRE, Advice.WATCH)]
    for battery in flagged:
        yield ""
        yield from wrap_text(
            f"{battery.advice} battery {battery.name}. {battery.reason} {battery.describe_exclusions()}"
        )
    unnamed = [match.name for match in matches if not (match.battery or match.load_tests)]
    if flagged and unnamed:
        yield from wrap_text(
            f"The battery advice leaves out {pluralize(len(unnamed), 'log')} with no battery name, "
            f"the latest being {unnamed[-1]}."
        )


def format_match_row(match: Match) -> str:
    brownouts = match.metrics.brownouts
    count_text = f", {pluralize(len(brownouts), 'brownout')}" if brownouts else ""
    return f"{format_date(match)}  {match.name}: {match.findings[0].verdict}{count_text}".lstrip()


def format_limit_summary(advice: LimitAdvice) -> Iterator[str]:
    """Yield a blank line and the recommended supply limits, or nothing if there are none."""
    if advice.has_changes:
        yield ""
        yield from wrap_text(advice.summary)
        yield from format_limit_table(advice)
        yield "brownout limits prints the trade-off and the code."


def format_match(match: Match, lag: float) -> Iterator[str]:
    """Yield lines for the findings, metrics, brownouts and notes of `match`."""
    metrics = match.metrics
    battery_text = match.battery and f"battery {match.battery}"
    yield ", ".join(filter(None, [format_heading(match), format_date(match), battery_text]))
    for finding in match.findings:
        yield ""
        yield from wrap_text(f"{finding.verdict}. {finding.evidence} {finding.advice}")
    yield ""
    for column in COLUMNS:
        text = column.format_value(match)
        yield f"{column.title:18}{f'{text} {column.unit}'.strip() if text else 'unknown'}"
    error_text = "unknown"
    if metrics.rms_error is not None:
        error_text = f"{metrics.rms_error:.3f} V RMS, with the panel's lag of {lag * 1000:.0f} ms taken out"
    yield f"{'Prediction error':18}{error_text}"
    if metrics.brownouts:
        warned_count = sum(
            (each.warning_lead_time or 0) >= MIN_USEFUL_LEAD_TIME for each in metrics.brownouts
        )
        total_text = pluralize(len(metrics.brownouts), "brownout")
        yield ""
        yield f"A replay warns at least {MIN_USEFUL_LEAD_TIME} s before {warned_count} of {total_text}:"
        yield f"{'At':>10}{'Lasted':>9}{'Lowest':>9}{'Load':>7}  Warning"
        yield from map(format_brownout_row, metrics.brownouts)
        yield from wrap_text(REPLAY_NOTE)
    if match.mechanisms.usages:
        yield ""
        yield from format_mechanisms(match.mechanisms.usages)
    yield ""
    for note in match.notes:
        yield from wrap_text(note)


def format_brownout_row(brownout: Brownout) -> str:
    top_channels = brownout.load.channels[:MAX_LISTED_CHANNELS]
    channel_text = ", ".join(f"{name}: {current:.0f} A" for name, current in top_channels)
    return "{:>10}{:>9}{:>9}{:>7}  {:15}{}".format(*format_brownout_cells(brownout), channel_text).rstrip()
