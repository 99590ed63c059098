"""Analyze many logs one at a time, so that a failure in one does not stop the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..logs import EmptyLogError, Trace, read_logs
from .battery_assignments import is_assignment_file
from .limits import LimitAdvice, recommend_limits
from .match import Match, analyze_log
from .mechanisms import ChannelAssignment, MechanismUsage, is_channel_file, summarize_mechanisms
from .mechanisms.grouping import extract_unnamed_samples, suggest_groups
from .mechanisms.samples import MatchSamples
from .replay import Replay
from .threshold import Threshold, ThresholdEstimator, get_year

PackedSeries = dict[str, object]
SeriesPacker = Callable[[Trace, Match, Replay], PackedSeries]


@dataclass
class Season:
    matches: list[Match] = field(default_factory=list)  # oldest first
    series: dict[Match, PackedSeries] = field(default_factory=dict)  # the samples, packed for the page
    errors: list[str] = field(default_factory=list)  # one message for each skipped input
    empty_paths: list[Path] = field(default_factory=list)  # valid logs with no readings: not errors

    @cached_property
    def primary_matches(self) -> list[Match]:
        """What a report leads with: the primary matches, or else those with driving, or else all."""
        primary = [match for match in self.matches if match.is_primary]
        return primary or [match for match in self.matches if match.has_driving] or self.matches

    @cached_property
    def mechanisms(self) -> list[MechanismUsage]:
        return summarize_mechanisms(match.mechanisms for match in self.primary_matches)

    @cached_property
    def limits(self) -> LimitAdvice:
        return recommend_limits(self.matches)

    def record_error(self, path: Path, error: Exception) -> None:
        """Record why `path` is left out, unless it is a battery list or a channel file."""
        if isinstance(error, EmptyLogError):
            self.empty_paths.append(path)
        elif not isinstance(error, InputError):
            self.errors.append(f"{path.name}: Brownout failed on it with an internal error: {error!r}")
        elif not (is_assignment_file(path) or is_channel_file(path)):
            self.errors.append(str(error))


@contextmanager
def recording_errors(season: Season, path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the remaining logs are still reported
        season.record_error(path, error)


def analyze_season(
    log_paths: Iterable[Path],
    pack_series: SeriesPacker | None = None,
    brownout_voltage: float | None = None,
    model: Path | None = None,
    channel_assignments: Sequence[ChannelAssignment] = (),
    track_progress: Callable[[Iterator[Trace]], Iterable[Trace]] = iter,
    **read_options: Any,
) -> Season:
    """Analyze each log. Of its samples, only compact copies stay in memory.

    Unnamed channels are grouped over all of the logs, so that every match has the same mechanisms.
    Each log is analyzed with the brownout voltage that the logs so far indicate. The few for which the later
    logs change that voltage are read and analyzed again.
    """
    season = Season()
    # Logs with the same year and the same number of panel channels are taken to be one robot's.
    estimators: dict[tuple[int | None, int], ThresholdEstimator] = defaultdict(ThresholdEstimator)
    results: dict[tuple[Path, ...], list[tuple[Match, PackedSeries]]] = {}
    choices: list[tuple[tuple[Path, ...], Threshold, Callable[[], Threshold]]] = []

    unnamed_samples: list[MatchSamples] = []
    get_groups = cache(lambda: suggest_groups(unnamed_samples))  # first called when every log has been read

    def collect_unnamed_samples(log: Trace) -> None:
        if samples := extract_unnamed_samples(log, channel_assignments):
            unnamed_samples.append(samples)

    def analyze(log: Trace, threshold: Threshold) -> None:
        parts = analyze_log(log, log.paths[0], threshold, model, channel_assignments, get_groups())
        results[log.paths] = [
            (match, pack_series(trace, match, replay) if pack_series else {})
            for trace, match, replay in parts
        ]

    logs = read_logs(log_paths, season.record_error, collect_unnamed_samples, **read_options)
    for log in track_progress(logs):
        with recording_errors(season, log.paths[0]):
            estimator = estimators[get_year(log), len(log.channels) * log.has_panel_channels]
            estimator.add_log(log)
            choose = partial(
                estimator.choose_threshold, brownout_voltage, log.brownout_voltage, get_year(log)
            )
            analyze(log, threshold := choose())
            choices.append((log.paths, threshold, choose))
    for paths, provisional_threshold, choose_again in choices:
        if (threshold := choose_again()) != provisional_threshold:
            results[paths] = []  # keeps its position
            for log in read_logs(paths, season.record_error, **read_options):
                with recording_errors(season, log.paths[0]):
                    analyze(log, threshold)
    season.series = dict(chain.from_iterable(results.values()))
    # The sort is stable, so undated logs come first, in discovery order.
    season.matches = sorted(
        season.series, key=lambda match: match.start_time.timestamp() if match.start_time else 0.0
    )
    return season
