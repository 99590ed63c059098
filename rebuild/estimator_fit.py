"""Fit `EstimatorConfig` to the real `Predictor`'s voltage errors, by weighted least squares.

The objective is the log of the teams' mean RMS error over all loads, plus the same over heavy loads, plus
an L2 penalty on the log of each constant's ratio to its default.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares

from brownout import Predictor
from brownout.analysis.evaluation import build_evaluation_windows, compute_rms
from brownout.analysis.replay import compute_prediction_errors, iter_readings
from brownout.battery.parameters import EstimatorConfig, PretrainedParameters
from brownout.numeric import FloatArray

from .corpus import Match
from .risk_fit import UNTRAINED

FITTED_FIELDS = [name for name, value in EstimatorConfig._field_defaults.items() if value]  # 0 has no scale
WINDOW_STRIDE = 5  # samples: coprime with the estimator's window, so that every phase is evaluated
HEAVY_CURRENT = 100.0  # A
MIN_HEAVY_WINDOW_COUNT = 40  # for a team to count in the heavy error
FINITE_DIFFERENCE_STEP = 0.15  # of a log scale: large, because thresholds make the errors discontinuous
L2_PENALTY = 0.02  # the relative change in error that justifies scaling one constant by e
MAX_EVALUATION_COUNT = 2  # besides those of the Jacobian: the start and one step; the defaults are close


def fit_estimator_config(matches: Sequence[Match]) -> EstimatorConfig:
    logs = [
        (
            match,
            list(iter_readings(match.trace)),
            build_evaluation_windows(match.trace, match.lag, WINDOW_STRIDE),
        )
        for match in matches
        if match.lag is not None
    ]
    teams = np.concatenate([np.full(len(windows.current), match.group) for match, _, windows in logs])
    is_heavy = np.concatenate([windows.current >= HEAVY_CURRENT for _, _, windows in logs])
    team_masks = [teams == team for team in np.unique(teams)]
    heavy_masks = [
        mask & is_heavy for mask in team_masks if (mask & is_heavy).sum() >= MIN_HEAVY_WINDOW_COUNT
    ]

    def compute_errors(log_scales: FloatArray) -> FloatArray:
        parameters = PretrainedParameters(_scale_defaults(log_scales), UNTRAINED)
        return np.concatenate(
            [
                compute_prediction_errors(
                    Predictor(match.brownout_voltage, parameters=parameters), readings, windows
                )
                for match, readings, windows in logs
            ]
        )

    def compute_residuals(shifted_log_scales: FloatArray, root_weights: FloatArray) -> FloatArray:
        log_scales = shifted_log_scales - 1.0
        return np.append(root_weights * compute_errors(log_scales), np.sqrt(2.0 * L2_PENALTY) * log_scales)

    errors = compute_errors(np.zeros(len(FITTED_FIELDS)))
    weights = _compute_weights(errors, team_masks) + _compute_weights(errors, heavy_masks)
    result = least_squares(
        compute_residuals,
        np.ones(len(FITTED_FIELDS)),  # the log scales are shifted by 1, because `diff_step` is relative
        diff_step=FINITE_DIFFERENCE_STEP,
        max_nfev=MAX_EVALUATION_COUNT,
        args=(np.sqrt(weights),),
    )
    return _scale_defaults(result.x - 1.0)


def _compute_weights(errors: FloatArray, masks: Sequence[np.ndarray]) -> FloatArray:
    """Return the weights with which least squares has the gradient of log(mean RMS error over `masks`)."""
    rms_errors = [compute_rms(errors[mask]) for mask in masks]
    return sum(
        mask / (mask.sum() * rms * sum(rms_errors)) for mask, rms in zip(masks, rms_errors, strict=True)
    )


def _scale_defaults(log_scales: FloatArray) -> EstimatorConfig:
    defaults = EstimatorConfig._field_defaults
    scales = zip(FITTED_FIELDS, np.exp(log_scales).tolist(), strict=True)
    return EstimatorConfig(**{name: defaults[name] * scale for name, scale in scales})
