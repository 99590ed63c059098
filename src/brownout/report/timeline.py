"""Merge a match's brownouts, data gaps and Driver Station events into one list in time order."""

from typing import Literal, NamedTuple

from ..analysis.events import SUSTAINED_LOAD_DURATION, LoadSnapshot
from ..analysis.match import Match
from ..analysis.metrics import Brownout
from ..logs import Event, EventKind

MAX_EVENT_DELAY = 3.0  # s by which the Driver Station's record of an event can be late
MAX_LISTED_LOADS = 4  # per entry


class TimelineEntry(NamedTuple):
    time: float  # s, on the log's clock
    kind: Literal["brownout", "load", "event"]
    title: str
    details: str = ""
    loads: tuple[tuple[str, float], ...] = ()  # (name, A), in descending order of current


def build_timeline(match: Match) -> list[TimelineEntry]:
    """A match with no brownout gets its lowest dip and its highest sustained load instead."""
    metrics = match.metrics
    entries = list(map(describe_brownout, metrics.brownouts, [None, *metrics.brownouts]))
    if not metrics.brownouts:
        if dip := metrics.min_voltage_snapshot:
            entries.append(TimelineEntry(dip.time, "load", "Lowest voltage", *describe_load(dip)))
        if peak := metrics.peak_mean_load:
            title = f"End of the heaviest {SUSTAINED_LOAD_DURATION:.0f} s"
            entries.append(TimelineEntry(peak.time, "load", title, *describe_load(peak)))
    for gap in metrics.data_gaps:
        title = "The log ends while enabled" if gap.duration is None else f"No data for {gap.duration:.1f} s"
        entries.append(TimelineEntry(gap.load.time, "event", title, *describe_load(gap.load)))
    for test in match.load_tests:
        entries.append(TimelineEntry(test.time, "event", f"Pit test: {test.verdict}"))
    for event in match.events:
        if not is_listed_brownout(event, metrics.brownouts):
            entries.append(TimelineEntry(event.time, "event", event.kind.value))
    return sorted(entries, key=lambda entry: entry.time)


def describe_load(load: LoadSnapshot) -> tuple[str, tuple[tuple[str, float], ...]]:
    """Return the `details` and `loads` of an entry."""
    readings = [] if load.min_voltage is None else [f"{load.min_voltage:.2f} V"]
    readings += [] if load.current is None else [f"{load.current:.0f} A"]
    return " at ".join(readings), tuple(load.channels[:MAX_LISTED_LOADS])


def describe_brownout(brownout: Brownout, previous: Brownout | None) -> TimelineEntry:
    readings, loads = describe_load(brownout.load)
    lead_time = brownout.warning_lead_time
    if lead_time is None:
        warning = "Would not have warned"
    elif previous and lead_time >= brownout.load.time - previous.load.time:
        warning = "Would still have been warning"
    else:
        warning = f"Would have warned {lead_time:.2f} s early"
    details = ". ".join(filter(None, [readings, warning])) + "."
    return TimelineEntry(
        brownout.load.time, "brownout", f"Brownout for {brownout.duration:.2f} s", details, loads
    )


def is_listed_brownout(event: Event, brownouts: list[Brownout]) -> bool:
    """Return whether `event` is the Driver Station's record of one of `brownouts`."""
    return event.kind == EventKind.BROWNOUT and any(
        -MAX_EVENT_DELAY <= event.time - brownout.load.time <= brownout.duration + MAX_EVENT_DELAY
        for brownout in brownouts
    )
