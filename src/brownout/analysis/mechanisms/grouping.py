"""Group the unnamed channels whose currents rise and fall together."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...logs import Trace
from ...numeric import FloatArray
from ..intervals import get_display_range
from .channel_file import ChannelAssignment
from .samples import BLOCK_DURATION, MatchSamples, extract_samples
from .selection import ChannelGroup, select_mechanisms

AVERAGED_BLOCK_COUNT = 10  # 1 s: over shorter times, a swerve's modules trade their load
MIN_CORRELATION = 0.65  # between two groups, on average. Chosen on real logs
LOW_CURRENT_CHANNELS = range(20, 24)  # on a REV PDH: for the roboRIO, the radio and the pneumatics
MIN_RMS_RATIO = 0.5  # motors that share a load draw alike


def extract_unnamed_samples(trace: Trace, assignments: Sequence[ChannelAssignment]) -> MatchSamples | None:
    """Return what `suggest_groups` needs of `trace`, with no replay. None if it has no unnamed channel."""
    if not trace.enabled.any():
        return None
    part = trace.slice_samples(get_display_range(trace))
    unnamed = [each for each in select_mechanisms(part, assignments).mechanisms if not each.is_named]
    return extract_samples(part, unnamed, 0, [], np.nan, np.nan) if unnamed else None


def suggest_groups(matches: Iterable[MatchSamples]) -> list[ChannelGroup]:
    """Return every unnamed channel in exactly one group, in descending order of charge."""
    matches = list(matches)
    unnamed = (branch for match in matches for branch in match.branches if not branch.is_named)
    mechanism_names = {branch.channel: branch.mechanism for branch in unnamed}
    channels = sorted(mechanism_names, key=lambda channel: (isinstance(channel, str), str(channel).zfill(2)))
    if not channels:
        return []
    products, sums, block_count = np.zeros((len(channels), len(channels))), np.zeros(len(channels)), 0
    for match in matches:
        means = average_blocks(match, channels)
        products += means @ means.T
        sums += means.sum(axis=1)
        block_count += means.shape[1]
    if all(match.is_grouped for match in matches):
        names = np.array([mechanism_names[channel] for channel in channels])
        clusters = [np.flatnonzero(names == name).tolist() for name in dict.fromkeys(names)]
    else:
        covariance = products - np.outer(sums, sums) / max(block_count, 1)
        clusters = cluster_by_average(compute_similarity(covariance, channels))
    groups = []
    for indices in clusters:
        members = [channels[index] for index in indices]
        amp_hours = float(sums[indices].sum()) * AVERAGED_BLOCK_COUNT * BLOCK_DURATION / 3600.0
        groups.append(ChannelGroup(format_group_name(members), members, amp_hours))
    return sorted(groups, key=lambda group: -group.amp_hours)


def compute_similarity(covariance: FloatArray, channels: list[int | str]) -> FloatArray:
    """Return the correlation of each pair of `channels`, reduced if their currents differ in magnitude."""
    deviations = np.sqrt(np.maximum(np.diag(covariance), 1e-9))
    rms_ratio = np.minimum.outer(deviations, deviations) / np.maximum.outer(deviations, deviations)
    correlation: FloatArray = covariance / np.outer(deviations, deviations)
    is_motor = np.array([channel not in LOW_CURRENT_CHANNELS for channel in channels])
    correlation *= np.minimum(rms_ratio / MIN_RMS_RATIO, 1.0) * np.outer(is_motor, is_motor)
    return correlation


def average_blocks(match: MatchSamples, channels: list[int | str]) -> FloatArray:
    """Return one row of mean currents for each of `channels`. It is 0 for a channel that `match` lacks."""
    block_count = len(match.voltage) // AVERAGED_BLOCK_COUNT
    means = np.zeros((len(channels), block_count))
    for branch, current in zip(match.branches, match.branch_currents, strict=True):
        if not branch.is_named:
            blocks = current[: block_count * AVERAGED_BLOCK_COUNT].astype(float)
            means[channels.index(branch.channel)] = blocks.reshape(block_count, AVERAGED_BLOCK_COUNT).mean(
                axis=1
            )
    return means


def cluster_by_average(similarity: FloatArray) -> list[list[int]]:
    """Merge the two most similar clusters while their mean similarity is at least MIN_CORRELATION."""
    membership = np.eye(len(similarity))  # one row for each cluster
    while len(membership) > 1:
        weights = membership / membership.sum(axis=1, keepdims=True)
        scores = np.triu(weights @ similarity @ weights.T, k=1)
        first, second = np.unravel_index(scores.argmax(), scores.shape)
        if scores[first, second] < MIN_CORRELATION:
            break
        membership[first] += membership[second]
        membership = np.delete(membership, second, axis=0)
    return [np.flatnonzero(row).tolist() for row in membership]


def format_group_name(channels: list[int | str]) -> str:
    names = ", ".join(map(str, channels))
    if not all(isinstance(channel, int) for channel in channels):
        return names
    return f"channel {names}" if len(channels) == 1 else f"channels {names}"
