"""The parameters fitted to real logs. `python -m rebuild` writes them to weights.json."""

from functools import cache
from os import PathLike
from typing import NamedTuple

from .voltage_model import REGRESSORS


class EstimatorConfig(NamedTuple):
    """The defaults are the round values from which the fit starts."""

    # The prior of each weight of the voltage layer: its mean, and its standard deviation between robots.
    current_weight: float = -0.018  # V per A
    current_std_dev: float = 0.006
    saturation_weight: float = -0.45  # V
    saturation_std_dev: float = 0.15
    interaction_weight: float = -5e-5  # V per A, for each A of the last minute's mean
    interaction_std_dev: float = 3e-5
    voltage_ema_weight: float = 0.1  # V per V
    voltage_ema_std_dev: float = 0.05
    current_ema_weight: float = -0.003  # V per A
    current_ema_std_dev: float = 0.003
    temperature_weight: float = 0.0  # V per degree: real logs disagree on it, so each robot estimates its own
    temperature_std_dev: float = 0.005
    current_delay: float = 0.07  # s

    # The three moving averages, in s.
    voltage_ema_time_constant: float = 0.7
    current_ema_time_constant: float = 12.0
    interaction_time_constant: float = 70.0

    # Process noise: the standard deviation of each random walk after one second.
    bias_drift: float = 0.015  # V
    resistance_drift: float = 6e-5  # ohm, at 100 A

    # Measurement noise: standard deviations of a window's mean voltage.
    base_noise: float = 0.12  # V
    load_noise: float = 5e-4  # V per A
    jitter_noise: float = 0.35  # V per V of change between samples, which a slow panel cannot follow

    def get_weights(self) -> list[float]:
        return [getattr(self, f"{name}_weight") for name in REGRESSORS]

    def get_std_devs(self) -> list[float]:
        return [getattr(self, f"{name}_std_dev") for name in REGRESSORS]


class RiskParameters(NamedTuple):
    weights: list[list[float]]  # a row for each of `risk_model.REGIMES`, a column for each feature
    biases: list[float]


class PretrainedParameters(NamedTuple):
    voltage: EstimatorConfig
    risk: RiskParameters


@cache
def load_parameters(override_path: str | PathLike[str] | None = None) -> PretrainedParameters:
    """Return the package's weights.json, with any section in `override_path` replacing its own."""
    import json  # deferred, to keep the library's import time low
    from pathlib import Path

    stored = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    if override_path is not None:
        stored |= json.loads(Path(override_path).read_bytes())
    return PretrainedParameters(EstimatorConfig(**stored["voltage"]), RiskParameters(**stored["risk"]))
