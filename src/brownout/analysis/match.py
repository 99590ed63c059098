"""Analyze one log, from replay to diagnosis. The entry point of `brownout replay` and `brownout report`."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from ..logs import Event, LoadTestResult, MatchId, Trace
from .diagnosis import diagnose_match
from .diagnosis.findings import Finding, Verdict
from .diagnosis.outages import describe_benign_gaps
from .intervals import split_power_cycles
from .mechanisms import (
    ChannelAssignment,
    ChannelGroup,
    MatchMechanisms,
    compute_mechanism_currents,
    measure_mechanisms,
)
from .metrics import MatchMetrics, compute_metrics
from .replay import Replay, replay_trace
from .threshold import Threshold, choose_threshold

MIN_DRIVING_DURATION = 10.0  # s enabled: less is a check in the pit
MIN_MATCH_CHARGE = 0.9  # Ah: 99% of real matches draw more, and checks in the pit draw up to 0.6
MIN_MATCH_DURATION = 120.0  # s enabled, for a log with no current
MIN_NOTED_CURRENT_GAP = 5.0  # s: 3% of a match
CHECKSUM_SAMPLE_COUNT = 3000  # the first minute, so that a log keeps its identifier while it grows


@dataclass(eq=False)
class Match:
    """The analysis of one power cycle. It holds few samples, so a season of them takes little memory."""

    path: Path
    name: str
    start_time: datetime | None  # when the robot was first enabled
    battery: str | None
    metrics: MatchMetrics
    findings: list[Finding]  # the primary cause first
    notes: list[str]  # what was assumed, dropped or corrected
    part_suffix: str = ""  # such as " (part 2)", if the log has several power cycles
    checksum: int = 0  # of the first voltage samples: distinguishes logs that have the same file name
    paths: tuple[Path, ...] = ()  # every file that was read, `path` first
    match_id: MatchId | None = None  # set if the field management system ran the match
    has_monitor: bool = False  # the robot ran BatteryMonitor. The warnings are a replay's in either case
    events: list[Event] = field(default_factory=list)  # from the Driver Station, in time order
    load_tests: list[LoadTestResult] = field(default_factory=list)
    mechanisms: MatchMechanisms = field(default_factory=MatchMechanisms)
    channel_assignments: Sequence[ChannelAssignment] = ()  # the names that `mechanisms` was built with
    channel_groups: Sequence[ChannelGroup] = ()  # and the groups of its unnamed channels

    @property
    def file_label(self) -> str:
        return self.path.name + self.part_suffix

    @property
    def identifier(self) -> str:
        """A URL fragment that depends only on this log, and not on the others in a report."""
        words = re.findall(r"[a-z0-9]+", (self.path.stem + self.part_suffix).lower())
        return "-".join(["log", *words, f"{self.checksum:08x}"])

    @property
    def has_fault(self) -> bool:
        verdict = self.findings[0].verdict
        return bool(self.metrics.brownouts) or verdict not in (Verdict.HEALTHY, Verdict.INSUFFICIENT_DATA)

    @property
    def has_driving(self) -> bool:
        """Whether the robot browned out, or was enabled for long enough to be worth listing."""
        return bool(self.metrics.brownouts) or self.metrics.enabled_duration >= MIN_DRIVING_DURATION

    @property
    def is_full_run(self) -> bool:
        """Whether the robot worked about as hard as in a match."""
        charge, duration = self.metrics.charge, self.metrics.enabled_duration
        return duration >= MIN_MATCH_DURATION if charge is None else charge >= MIN_MATCH_CHARGE

    @property
    def is_primary(self) -> bool:
        """Whether a report leads with it: an official match, as long a run, or a drive with a fault."""
        is_official = self.match_id is not None and self.metrics.enabled_duration > 0.0
        return is_official or (self.has_driving and (self.is_full_run or self.has_fault))


def analyze_log(
    log: Trace,
    path: Path,
    threshold: Threshold,
    model: Path | None = None,
    channel_assignments: Sequence[ChannelAssignment] = (),
    channel_groups: Sequence[ChannelGroup] = (),
) -> Iterator[tuple[Trace, Match, Replay]]:
    """Analyze each power cycle separately: two batteries in one trace would look like a loose connection."""
    parts = split_power_cycles(log)
    for part_number, trace in enumerate(parts, 1):
        match, replay = analyze_trace(trace, path, threshold, model, channel_assignments, channel_groups)
        if len(parts) > 1:
            match.part_suffix = f" (part {part_number})"
            match.name += match.part_suffix
            match.notes.append(
                f"The log has a data gap between drives, as in a battery swap, so it has {len(parts)} parts."
            )
            if part_number < len(parts):  # the trace has only the last battery name that was logged
                match.battery = None
        yield trace, match, replay


def analyze_trace(
    trace: Trace,
    path: Path,
    threshold: Threshold | None = None,
    model: Path | None = None,
    channel_assignments: Sequence[ChannelAssignment] = (),
    channel_groups: Sequence[ChannelGroup] = (),
) -> tuple[Match, Replay]:
    brownout_voltage, reason = threshold or choose_threshold(trace)
    replay = replay_trace(trace, brownout_voltage, model)
    # Findings cite unnamed channels singly, since one jammed motor would not show in the sum of its group.
    channels = compute_mechanism_currents(trace, channel_assignments) or dict(trace.channels)
    mechanisms = measure_mechanisms(trace, replay, channel_assignments, channel_groups)
    metrics = compute_metrics(trace, replay, channels, mechanisms.lag)
    if metrics.current_invalid and trace.has_panel_channels:
        mechanisms = MatchMechanisms()
    notes = [f"The brownout voltage is {brownout_voltage:g} V, {reason}.", *trace.notices, *mechanisms.notes]
    notes += describe_benign_gaps(metrics)
    if metrics.current_invalid:
        notes.append("The voltage does not follow the current, so the current is not used.")
    elif metrics.current_offset:
        notes.append(
            f"The panel reads about {metrics.current_offset:.0f} A too much while disabled. That is taken "
            "off the figures, but not off the plots."
        )
    if metrics.charge is not None and metrics.unmeasured_duration >= MIN_NOTED_CURRENT_GAP:
        notes.append(
            f"The charge assumes the mean current for the {metrics.unmeasured_duration:.0f} s that have none."
        )
    start_time = trace.start and trace.start + timedelta(seconds=trace.time[trace.enabled.argmax()])
    first_time, last_time = trace.time[[0, -1]]
    match = Match(
        path=path,
        name=trace.name,
        start_time=start_time,
        battery=trace.battery,
        metrics=metrics,
        findings=diagnose_match(metrics),
        notes=notes,
        checksum=zlib.crc32(trace.voltage[:CHECKSUM_SAMPLE_COUNT].tobytes()),
        paths=trace.paths or (path,),
        match_id=trace.match_id,
        has_monitor=trace.has_monitor,
        events=[event for event in trace.events if first_time <= event.time <= last_time],
        load_tests=trace.load_tests,
        mechanisms=mechanisms,
        channel_assignments=channel_assignments,
        channel_groups=channel_groups,
    )
    return match, replay
