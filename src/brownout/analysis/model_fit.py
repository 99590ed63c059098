"""Fit a robot's initial weights, lag, margin and risk calibration to its logs, and cross-validate them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..battery.constants import MIN_LOAD_CURRENT
from ..battery.model_file import RANGES, WEIGHT_FIELDS, WEIGHT_RANGES, InitialParameters
from ..battery.predictor import Predictor
from ..battery.status import LOOSE_CONNECTION, NOT_LEARNED, UNTRUSTED_CURRENT
from ..errors import InputError
from ..logs import Trace, read
from .evaluation import build_evaluation_windows, compute_rms
from .intervals import split_power_cycles, to_sample_count
from .replay import Replay, compute_prediction_errors, iter_readings, replay_trace
from .risk_calibration import EpisodeCounts, count_episodes, fit_risk_offsets
from .threshold import choose_threshold

UNRELIABLE_FLAGS = NOT_LEARNED | UNTRUSTED_CURRENT | LOOSE_CONNECTION
# The weights follow the battery as it discharges, so only early ones suit the start of a match. On real logs,
# the error at the start of another match is lowest with the weights after 10 to 20 s under load.
INITIAL_LOAD_DURATION = 10.0  # s
MIN_EXPECTED_COUNT = 0.01  # brownouts: an idle robot's log has less
MIN_RELATIVE_CHANGE = 0.01  # of the default's RMS error, for a model to count as better or worse


class LogEstimate(NamedTuple):
    """The parameters that the default predictor estimated from one log."""

    trace: Trace
    brownout_voltage: float
    model: InitialParameters  # the weights early in the log, and the lag and margin of all of it
    loaded_sample_count: int  # weight of the layer weights and lag in the mean; 0 if they are unreliable
    brownout_count: int  # weight of the margin in the mean
    episode_counts: EpisodeCounts

    @property
    def is_informative(self) -> bool:
        """A match with no brownout is evidence too, if the default model expected some."""
        expected_count = self.episode_counts.expected.sum()
        return bool(self.loaded_sample_count or self.brownout_count or expected_count > MIN_EXPECTED_COUNT)


class CrossValidationResult(NamedTuple):
    """RMS errors in volts, with each log predicted by a model fitted to the other folds."""

    default_error: float
    fitted_error: float
    improved_count: int  # logs on which the fitted model has the lower error
    log_count: int

    @property
    def is_better(self) -> bool:
        return self.fitted_error < self.default_error * (1.0 - MIN_RELATIVE_CHANGE)

    @property
    def is_worse(self) -> bool:
        return self.fitted_error > self.default_error * (1.0 + MIN_RELATIVE_CHANGE)


def estimate_logs(
    log_paths: Iterable[Path], brownout_voltage: float | None, **read_options: Any
) -> tuple[list[LogEstimate], list[str]]:
    """Return an estimate for each usable power cycle, and an error message for each skipped log."""
    estimates, errors = [], []
    paths_by_hash: dict[int, Path] = {}
    for path in log_paths:
        try:
            trace = replace(read(path, **read_options), channels={})
        except InputError as error:
            errors.append(str(error))
            continue
        original = paths_by_hash.setdefault(hash(trace.voltage.tobytes() + trace.current.tobytes()), path)
        if original != path:  # a duplicate would leak training data into the validation folds
            errors.append(f"{path.name}: it is a copy of {original.name}")
            continue
        threshold, _ = choose_threshold(trace, brownout_voltage)
        candidates = [estimate_parameters(part, threshold) for part in split_power_cycles(trace)]
        if usable := [each for each in candidates if each.is_informative]:
            estimates += usable
        else:
            errors.append(f"{path.name}: it has no brownout and too little driving")
    return estimates, errors


def estimate_parameters(trace: Trace, brownout_voltage: float) -> LogEstimate:
    replay = replay_trace(trace, brownout_voltage)
    weights, loaded_sample_count = estimate_initial_weights(trace, brownout_voltage, replay)
    model = InitialParameters(weights, replay.lag, replay.predictor.dip_margin)
    episode_counts = count_episodes(trace, replay.risk, brownout_voltage)
    return LogEstimate(
        trace, brownout_voltage, model, loaded_sample_count, len(replay.episodes), episode_counts
    )


def estimate_initial_weights(
    trace: Trace, brownout_voltage: float, replay: Replay
) -> tuple[dict[str, float], int]:
    """Return the first reliable weights after INITIAL_LOAD_DURATION, or in a shorter log the last ones.

    Also return the number of loaded samples until then, or 0 if the weights are unreliable.
    """
    loaded_counts = np.cumsum(trace.enabled & (trace.current > MIN_LOAD_CURRENT))
    target_count = min(to_sample_count(INITIAL_LOAD_DURATION), loaded_counts.max(initial=0))
    is_reliable = replay.status & UNRELIABLE_FLAGS == 0
    indices = np.flatnonzero(is_reliable & (loaded_counts >= target_count))
    predictor, sample_count = Predictor(brownout_voltage), 0
    if len(indices) and replay.rms_error is not None:
        sample_count = int(target_count)
        for reading in iter_readings(trace.slice_samples(slice(indices[0] + 1))):
            predictor.update(*reading)
    return dict(zip(WEIGHT_FIELDS, predictor.layer.weights[0].tolist(), strict=True)), sample_count


def fit_model(estimates: Sequence[LogEstimate]) -> InitialParameters:
    """Return the weighted mean of `estimates`. A parameter with no data keeps its default."""
    default = Predictor()
    models = [estimate.model for estimate in estimates]
    sample_counts = [estimate.loaded_sample_count for estimate in estimates]
    brownout_counts = [estimate.brownout_count for estimate in estimates]
    weights = {
        name: compute_bounded_mean(
            [model.weights[name] for model in models], sample_counts, default_weight, WEIGHT_RANGES[name]
        )
        for name, default_weight in zip(WEIGHT_FIELDS, default.layer.weights[0].tolist(), strict=True)
    }
    lags, margins = [model.lag for model in models], [model.margin for model in models]
    return InitialParameters(
        weights,
        compute_bounded_mean(lags, sample_counts, default.lag, RANGES["lag"]),
        compute_bounded_mean(margins, brownout_counts, default.dip_margin, RANGES["margin"]),
        *fit_risk_offsets([estimate.episode_counts for estimate in estimates]),
    )


def compute_bounded_mean(
    values: list[float], counts: list[int], default: float, bounds: tuple[float, float]
) -> float:
    """Return the mean of `values` weighted by `counts`, clipped to `bounds`, to 4 significant digits."""
    mean = np.average(values, weights=counts) if any(counts) else default
    return float(f"{np.clip(mean, *bounds):.4g}")


def cross_validate(estimates: Sequence[LogEstimate], fold_count: int = 5) -> CrossValidationResult | None:
    """Run k-fold cross-validation. Return None if fewer than two estimates have reliable weights."""
    usable = [estimate for estimate in estimates if estimate.loaded_sample_count]
    if len(usable) < 2:
        return None
    default_errors, fitted_errors = [], []
    for fold in range(min(fold_count, len(usable))):
        model = fit_model([estimate for index, estimate in enumerate(usable) if index % fold_count != fold])
        for estimate in usable[fold::fold_count]:
            readings = list(iter_readings(estimate.trace))
            windows = build_evaluation_windows(estimate.trace, estimate.model.lag)
            threshold = estimate.brownout_voltage
            default_errors.append(compute_prediction_errors(Predictor(threshold), readings, windows))
            fitted_errors.append(compute_prediction_errors(Predictor(threshold, model), readings, windows))
    pairs = zip(fitted_errors, default_errors, strict=True)
    return CrossValidationResult(
        default_error=compute_rms(np.concatenate(default_errors)),
        fitted_error=compute_rms(np.concatenate(fitted_errors)),
        improved_count=sum(compute_rms(fitted) < compute_rms(default) for fitted, default in pairs),
        log_count=len(usable),
    )
