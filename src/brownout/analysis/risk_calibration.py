"""Label a log's samples for the risk model, and calibrate that model to one robot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..battery.constants import EPISODE_GAP
from ..battery.model_file import MAX_RISK_OFFSET
from ..battery.risk_model import REPEAT_TIMEOUT, RISK_HORIZON
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray

# The gamma prior on a robot's brownout rate, relative to the model's: it counts as this many episodes.
PRIOR_EPISODE_COUNT = 2.0
MIN_LIKELIHOOD_GAIN = 1e-6  # of the log likelihood: more than rounding error


class EpisodeCounts(NamedTuple):
    """Each has two elements: for first brownouts, and for repeats."""

    observed: FloatArray
    expected: FloatArray  # by the uncalibrated model


def hold_flags(flags: BoolArray, sample_count: int) -> BoolArray:
    """Return whether any of the last `sample_count` flags is set, the present one included."""
    indices = np.arange(len(flags))
    return indices - np.maximum.accumulate(np.where(flags, indices, -sample_count)) < sample_count


def label_samples(brownout_mask: BoolArray, enabled: BoolArray) -> tuple[BoolArray, BoolArray]:
    """Return the samples to score, which are enabled and in no episode, and those before a brownout."""
    brownout_mask = brownout_mask & enabled
    labels = np.append(hold_flags(brownout_mask[::-1], RISK_HORIZON)[::-1][1:], False)
    return enabled & ~hold_flags(brownout_mask, round(EPISODE_GAP / SAMPLE_PERIOD)), labels


def count_episodes(trace: Trace, risk: FloatArray, brownout_voltage: float) -> EpisodeCounts:
    """Compare the brownouts in `trace` with those that its replayed `risk` predicts."""
    brownout_mask = trace.browned_out | (trace.voltage < brownout_voltage)
    scored_mask, labels = label_samples(brownout_mask, trace.enabled)
    is_repeat = hold_flags(brownout_mask, round(REPEAT_TIMEOUT / SAMPLE_PERIOD))[scored_mask]
    return EpisodeCounts(
        *(
            np.bincount(is_repeat, values[scored_mask], minlength=2) / RISK_HORIZON
            for values in (labels, risk)
        )
    )


def fit_risk_offsets(counts: Sequence[EpisodeCounts]) -> list[float]:
    """Return the log of the posterior mean of observed / expected, for first brownouts and for repeats.

    Brownouts cluster in a few matches, so one match can dominate the ratio. An offset is therefore 0 unless
    it raises the Poisson likelihood of the counts in leave-one-log-out cross-validation.
    """
    observed, expected = np.moveaxis(np.array(counts), 1, 0)  # each has a row for each log
    total_observed = observed.sum(axis=0) + PRIOR_EPISODE_COUNT
    total_expected = expected.sum(axis=0) + PRIOR_EPISODE_COUNT
    held_out_ratios = (total_observed - observed) / (total_expected - expected)
    gains = (observed * np.log(held_out_ratios) - expected * (held_out_ratios - 1.0)).sum(axis=0)
    offsets = np.clip(np.log(total_observed / total_expected), -MAX_RISK_OFFSET, MAX_RISK_OFFSET)
    return [round(float(offset), 2) for offset in np.where(gains > MIN_LIKELIHOOD_GAIN, offsets, 0.0)]
