"""Choose the logs that limits are estimated from."""

from collections.abc import Sequence
from statistics import mean

from ..diagnosis.findings import Verdict, pluralize
from ..mechanisms.samples import MatchSamples

MAX_LOG_COUNT = 100  # about a season. A robot changes, so the latest are used
POWER_FAULTS = (Verdict.NOT_CHARGED, Verdict.WORN, Verdict.INTERRUPTED)
# Times the mean brownouts of the logs with no power fault. Below it, the load is as much the cause.
OUTLIER_RATIO = 3.0


def describe_logs(matches: Sequence[MatchSamples]) -> str:
    brownout_count = sum(len(match.brownout_blocks) for match in matches)
    return f"{pluralize(len(matches), 'log')} with {pluralize(brownout_count, 'brownout')}"


def select_logs(verdicts: dict[MatchSamples, Verdict]) -> tuple[list[MatchSamples], list[str]]:
    """Return the logs to replay, and notes on the others. One bad battery must not slow every match."""
    notes = []
    matches = [match for match in verdicts if match.resistance > 0.0]
    unusable = [match for match in verdicts if not match.resistance > 0.0 and match.brownout_blocks]
    if unusable:
        notes.append(
            f"Left out, with too little data on the battery's resistance: {describe_logs(unusable)}."
        )
    if len(matches) > MAX_LOG_COUNT:
        notes.append(f"Only the latest {MAX_LOG_COUNT} of {len(matches)} logs were replayed.")
        matches = matches[-MAX_LOG_COUNT:]
    faulty = [match for match in matches if verdicts[match] in POWER_FAULTS and match.brownout_blocks]
    healthy_counts = [len(match.brownout_blocks) for match in matches if verdicts[match] not in POWER_FAULTS]
    outliers = [
        match
        for match in faulty
        if healthy_counts and len(match.brownout_blocks) > OUTLIER_RATIO * mean(healthy_counts)
    ]
    if outliers:
        notes.append(
            f"Left out, because the battery or a connection was at fault: {describe_logs(outliers)}. "
            "Fix that rather than limit the robot for it."
        )
    if included := [match for match in faulty if match not in outliers]:
        notes.append(
            f"The limits allow for a fault of the battery or a connection in {describe_logs(included)}. "
            "With that fixed they could be higher."
        )
    return [match for match in matches if match not in outliers], notes
