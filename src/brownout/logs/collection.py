"""Read a set of logs, giving one Trace for each run however many files recorded it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..numeric import FloatArray
from .alignment import VoltageProfile, align_profiles, build_profile
from .duplicates import remove_copies
from .merging import merge_traces
from .reader import read
from .trace import MatchId, Trace

ErrorHandler = Callable[[Path, Exception], None]

MAX_CACHED_SAMPLES = 20_000_000  # in all arrays: 160 MB. Traces past this are read again when they are needed
BASE_ARRAY_COUNT = 6  # of a trace, beside its channels and loads
MAX_CLOCK_ERROR = 26 * 3600.0  # s: a calendar that was set can be wrong by a time zone, but not by more
MAX_SYNCHRONIZED_ERROR = 60.0  # s: the Driver Station sets the robot's calendar
MAX_GUESS_COUNT = 4  # logs that each log is compared with, among those that share no match or time with it


@dataclass(eq=False)
class LogSummary:
    """What is needed to pair a log with others."""

    path: Path
    is_driver_station_log: bool
    match_id: MatchId | None
    unix_span: tuple[float, float] | None  # s since 1970, of the first and last sample
    profile: VoltageProfile
    loaded_quantiles: FloatArray  # V: similar values suggest the same run
    trace: Trace | None = None  # None if it was too large to keep


def read_logs(
    paths: Iterable[Path],
    on_error: ErrorHandler,
    on_read: Callable[[Trace], None] = lambda trace: None,
    **options: Any,
) -> Iterator[Trace]:
    """Yield a Trace for each run in `paths`, in their order. `options` are those of `read`.

    A copy of a log is skipped. A Driver Station log and the robot logs of the same run are merged.
    `on_error` is called with each path that cannot be read, and its error: an InputError, unless the
    reader itself has a bug. `on_read` is called with every log, unmerged, before the first one is yielded.
    """

    @contextmanager
    def report_errors(path: Path) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the remaining logs are still read
            on_error(path, error)

    summaries, digests, sample_count = [], set(), 0
    for path in remove_copies(list(paths)):
        with report_errors(path):
            summary = _summarize_trace(trace := read(path, **options))
            digest = _hash_readings(trace)  # equal for a log and its export or its AdvantageKit replay
            if digest not in digests or not summary.profile.is_loaded.any():
                on_read(trace)
                digests.add(digest)
                summaries.append(summary)
                sample_count += len(trace.time) * (BASE_ARRAY_COUNT + len(trace.channels) + len(trace.loads))
                summary.trace = trace if sample_count <= MAX_CACHED_SAMPLES else None

    partners = _pair_logs(summaries)
    merged_logs = {partner for pairs in partners.values() for partner, _ in pairs}
    for summary in summaries:
        if summary in merged_logs:
            continue
        with report_errors(summary.path):
            trace, summary.trace = summary.trace or read(summary.path, **options), None
            for partner, offset in partners.get(summary, ()):
                with report_errors(partner.path):
                    trace = merge_traces(trace, partner.trace or read(partner.path, **options), offset)
            yield trace


def _summarize_trace(trace: Trace) -> LogSummary:
    profile = build_profile(trace)
    start = trace.start.timestamp() if trace.start else None
    loaded_voltage = np.sort(profile.voltage[profile.is_loaded] if profile.is_loaded.any() else np.zeros(1))
    return LogSummary(
        path=trace.paths[0],
        is_driver_station_log=trace.is_driver_station_log,
        match_id=trace.match_id,
        unix_span=(start + trace.time[0], start + trace.time[-1]) if start else None,
        profile=profile,
        loaded_quantiles=loaded_voltage[len(loaded_voltage) * np.arange(1, 10, 2) // 10].astype(float),
    )


def _hash_readings(trace: Trace) -> bytes:
    digest = hashlib.sha256(repr((trace.match_id, trace.start, trace.battery)).encode())
    for values in (trace.time, trace.voltage, trace.current):
        digest.update(np.nan_to_num(values[trace.enabled]).round(3).data)
    return digest.digest()


def _pair_logs(summaries: list[LogSummary]) -> dict[LogSummary, list[tuple[LogSummary, float]]]:
    """Return, for each log that stands for others, those logs and the offset of each one's clock."""
    loaded = [summary for summary in summaries if summary.profile.is_loaded.any()]
    driver_station_logs = [summary for summary in loaded if summary.is_driver_station_log]
    robot_logs = [summary for summary in loaded if not summary.is_driver_station_log]
    alignments = [
        (driver_station, robot, alignment)
        for robot in robot_logs
        for driver_station in _find_candidates(robot, driver_station_logs)
        if (
            alignment := align_profiles(
                driver_station.profile, robot.profile, _is_same_match(driver_station, robot)
            )
        )
    ]
    # The Driver Station's log is the better base, since it continues while the robot restarts.
    options = [(first, second, found.offset) for first, second, found in alignments if found.contains_second]
    options += [(second, first, -found.offset) for first, second, found in alignments if found.contains_first]
    partners: dict[LogSummary, list[tuple[LogSummary, float]]] = defaultdict(list)
    merged_logs = set()
    for base, other, offset in options:
        if base not in merged_logs and other not in merged_logs and other not in partners:
            partners[base].append((other, offset))
            merged_logs.add(other)
    return partners


def _is_same_match(first: LogSummary, second: LogSummary) -> bool:
    return bool(first.match_id and first.match_id.event) and first.match_id == second.match_id


def _find_candidates(robot: LogSummary, driver_station_logs: list[LogSummary]) -> list[LogSummary]:
    """Return the logs that share the match or the time of `robot`, and a few with similar voltages."""
    likely, possible = [], []
    for log in driver_station_logs:
        has_same_number = robot.match_id and log.match_id and robot.match_id.number == log.match_id.number
        separation = None
        if robot.unix_span and log.unix_span:
            separation = max(robot.unix_span[0] - log.unix_span[1], log.unix_span[0] - robot.unix_span[1])
        if has_same_number or (separation is not None and separation <= MAX_SYNCHRONIZED_ERROR):
            likely.append(log)
        elif not (robot.match_id and log.match_id) and (separation or 0.0) <= MAX_CLOCK_ERROR:
            possible.append(log)
    quantiles = np.reshape([log.loaded_quantiles for log in possible], (-1, len(robot.loaded_quantiles)))
    order = np.abs(quantiles - robot.loaded_quantiles).sum(axis=1).argsort(kind="stable")
    return likely + [possible[index] for index in order[:MAX_GUESS_COUNT]]
