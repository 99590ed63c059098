"""Recommend a supply limit for each mechanism, and show the trade-off on either side of it."""

from collections.abc import Sequence

from ...logs.signal_names import format_names
from ..diagnosis.findings import pluralize
from ..match import Match
from ..mechanisms.samples import MatchSamples
from ..mechanisms.selection import NO_CURRENTS_ADVICE
from .advice import LimitAdvice, LimitLevel
from .estimator import LIGHT_GOAL, RECOMMENDED_GOAL, STRICT_GOAL, LimitEstimator
from .loads import list_loads
from .log_selection import describe_logs, select_logs
from .search import NO_LIMIT, Choice

MIN_RELIABLE_BROWNOUT_COUNT = 10  # with fewer, one rare peak can decide every limit


def recommend_limits(matches: Sequence[Match]) -> LimitAdvice:
    """`matches` are one robot's, oldest first."""
    verdicts = {
        match.mechanisms.samples: match.findings[0].verdict for match in matches if match.mechanisms.samples
    }
    samples = list(verdicts)
    if not samples:
        return LimitAdvice(
            "No limits can be estimated: no log has a usable current for single channels or motors while "
            f"the robot was enabled. {NO_CURRENTS_ADVICE}"
        )
    loads = list_loads(samples)
    if not loads:
        return LimitAdvice("No limits can be estimated: none of the named channels has a motor controller.")
    channels = {channel for load in loads for channel in load.channels}
    covered = {
        match: verdict
        for match, verdict in verdicts.items()
        if any(branch.channel in channels for branch in match.branches)
    }
    selected, notes = select_logs(covered)
    # A note on every log is about the channel file, such as a row that matches nothing.
    first_notes, *other_notes = (match.mechanisms.notes for match in matches if match.mechanisms.samples)
    notes += [note for note in first_notes if all(note in each for each in other_notes)]
    if uncovered := [match for match in samples if match not in covered]:
        notes.append(f"Left out, with no names for its channels: {describe_logs(uncovered)}.")
    if count := sum(len(match.metrics.brownouts) for match in matches if not match.mechanisms.samples):
        notes.append(f"Left out, in logs with no usable channel currents: {pluralize(count, 'brownout')}.")
    if not selected:
        return LimitAdvice(
            "No limits can be estimated: no log shows the battery's resistance. That takes several seconds "
            "of driving, with a current that updates several times a second."
        )
    estimator = LimitEstimator(selected, loads)
    choice, stator_choice = estimator.find_supply_limits(RECOMMENDED_GOAL), estimator.find_stator_limits()
    recommended = estimator.build_level("Recommended", choice)
    levels = []
    if choice.any():
        levels = [
            estimator.build_level("As logged", estimator.unlimited),
            estimator.build_level("Light", estimator.find_supply_limits(LIGHT_GOAL, lowest=choice)),
            recommended,
            estimator.build_level("Strict", estimator.find_supply_limits(STRICT_GOAL, highest=choice)),
        ]
    total_brownout_count = sum(len(match.metrics.brownouts) for match in matches)
    return LimitAdvice(
        summary=format_summary(selected, estimator, recommended, choice, total_brownout_count),
        mechanisms=estimator.build_limits(choice, stator_choice),
        levels=levels,
        match_count=len(selected),
        brownout_count=estimator.brownout_count,
        notes=notes + list_notes(estimator, selected, choice),
    )


def format_summary(
    matches: Sequence[MatchSamples],
    estimator: LimitEstimator,
    recommended: LimitLevel,
    choice: Choice,
    total_brownout_count: int,
) -> str:
    """`total_brownout_count` includes the logs that were left out of `matches`."""
    logs = describe_logs(matches)
    if 0 < estimator.brownout_count < total_brownout_count:
        logs += f", of {total_brownout_count} in all"
    if not estimator.brownout_count:
        return f"An estimate from {logs}: no lower limit is needed."
    if not choice.any():
        return f"An estimate from {logs}: no limit on these mechanisms would have avoided one."
    avoided_count = estimator.brownout_count - recommended.brownout_count
    return (
        f"An estimate from a replay of {logs}: these supply limits would have avoided about {avoided_count}. "
        "Try them in practice before a match."
    )


def list_notes(estimator: LimitEstimator, matches: Sequence[MatchSamples], choice: Choice) -> list[str]:
    notes = []
    if unexplained_count := estimator.brownout_count - estimator.explained_count:
        notes.append(
            f"At {pluralize(unexplained_count, 'brownout')} these mechanisms drew too little to be the "
            "cause. Check the connections, and the loads that have no name."
        )
    if choice.any() and estimator.explained_count < MIN_RELIABLE_BROWNOUT_COUNT:
        notes.append(
            "With so few brownouts, the worst of them sets the limits. The Light level is a fair first step."
        )
    limited_loads = [load for load, index in zip(estimator.loads, choice, strict=True) if index != NO_LIMIT]
    if names := [load.name for load in limited_loads if not load.is_count_known]:
        notes.append(
            f"The log does not say how many motors are in {format_names(names)}, so each signal counts as "
            "one. If it has more, divide its limit among them, or give a motors column with --channels."
        )
    if any(not load.is_named for load in limited_loads):
        notes.append(
            "The channels have no names, so each is taken to be a motor, and those that move together to be "
            "one mechanism. Name them with --channels for better advice."
        )
    elif limited_loads and any(not branch.is_named for match in matches for branch in match.branches):
        notes.append(
            "Channels with no name keep their present limits. Name them with --channels to limit them too."
        )
    return notes
