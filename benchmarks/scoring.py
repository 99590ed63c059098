"""Metrics for a brownout predictor, and the table that the accuracy benchmarks print."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from brownout.analysis.risk_calibration import label_samples
from brownout.battery.constants import EPISODE_GAP
from brownout.battery.risk_model import RISK_HORIZON
from brownout.numeric import SAMPLE_PERIOD, BoolArray, FloatArray

LEAD_SAMPLES = 5  # an alarm counts if it is set 100 ms before the brownout


def hold_maximum(values: FloatArray, sample_count: int) -> FloatArray:
    """Return the maximum of the last `sample_count` values, the present one included."""
    return maximum_filter1d(values, sample_count, origin=(sample_count - 1) // 2, mode="nearest")


def compute_average_precision(scores: FloatArray, labels: BoolArray) -> float:
    """Tied scores share one threshold, so a constant score gets the base rate."""
    _, ranks = np.unique(-scores, return_inverse=True)
    positive_counts = np.bincount(ranks, labels)
    precisions = positive_counts.cumsum() / np.bincount(ranks).cumsum()
    return float(precisions @ positive_counts / labels.sum())


class BrownoutScorer:
    """Scores one series for each log, given each log's brownout and enabled masks."""

    def __init__(self, brownout_masks: Sequence[BoolArray], enabled_masks: Sequence[BoolArray]) -> None:
        pairs = list(zip(brownout_masks, enabled_masks, strict=True))
        scored_masks, labels = zip(*(label_samples(*pair) for pair in pairs), strict=True)
        self._scored_mask = np.concatenate(scored_masks)
        self.labels = self.select_scored(labels)
        onsets, is_first, offset = [], [], 0
        for brownout_mask, enabled in pairs:
            indices = np.flatnonzero(brownout_mask & enabled)
            indices = indices[np.diff(indices, prepend=-np.inf) > EPISODE_GAP / SAMPLE_PERIOD]
            onsets.append(offset + indices)
            is_first.append(np.arange(len(indices)) == 0)
            offset += len(enabled)
        self.onsets, self.is_first = np.concatenate(onsets), np.concatenate(is_first)

    def select_scored(self, series: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(series)[self._scored_mask]

    def score_alarm(self, alarms: Sequence[BoolArray]) -> dict[str, float]:
        hits = np.concatenate(alarms)[self.onsets - LEAD_SAMPLES]
        return {
            "alarm_time": self.select_scored(alarms).mean(),
            "recall": hits.mean() if len(hits) else np.nan,
            "first_recall": hits[self.is_first].mean() if len(hits) else np.nan,
        }

    def score_at_alarm_time(self, series: Sequence[FloatArray], alarm_time: float) -> dict[str, float]:
        """Hold each score for 0.5 s, and set the threshold that gives `alarm_time`."""
        held = [hold_maximum(values, RISK_HORIZON) for values in series]
        threshold = np.quantile(self.select_scored(held), 1.0 - alarm_time)
        return self.score_alarm([values > threshold for values in held])

    def score_ranking(self, series: Sequence[FloatArray]) -> float:
        return compute_average_precision(self.select_scored(series), self.labels)


def print_table(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    columns = {column: max(len(column) + 2, 8) for row in rows.values() for column in row}
    print(f"\n{title}\n{'':44}" + "".join(f"{column:>{width}}" for column, width in columns.items()))
    for name, row in rows.items():
        cells = (
            f"{row[column]:{width}.3f}" if column in row else " " * width for column, width in columns.items()
        )
        print(f"{name:44}" + "".join(cells))
