"""Train the risk model on real brownouts and their augmented variants, with the library's own trainer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brownout import Dense, Predictor, softmax
from brownout.analysis.replay import iter_readings
from brownout.analysis.risk_calibration import label_samples
from brownout.battery.parameters import EstimatorConfig, PretrainedParameters, RiskParameters
from brownout.battery.risk_features import FEATURES
from brownout.battery.risk_model import REGIMES
from brownout.numeric import BoolArray, FloatArray
from brownout.training import Adam, cross_entropy, train

from .augmentation import raise_threshold, remove_current, scale_sag
from .corpus import Match

UNTRAINED = RiskParameters([[0.0] * len(FEATURES)] * len(REGIMES), [0.0] * len(REGIMES))
# One variant of each real match for each entry. Half of the variants have no current.
AUGMENTATIONS = (scale_sag, scale_sag, raise_threshold)
VARIANT_WEIGHT = 0.25  # of a real sample: the variants have about 12 times the brownouts
# Neighbouring samples are redundant, and those far from the threshold say little. These are the probabilities
# of keeping a sample, whose inverses are the sample weights.
POSITIVE_PROBABILITY, LOW_VOLTAGE_PROBABILITY, DEFAULT_PROBABILITY = 0.3, 0.08, 0.02
LOW_HEADROOM = 2.5  # V
L2_PENALTY = 0.03  # for each positive sample, on standardized features
EPOCH_COUNT, LEARNING_RATE, BATCH_SIZE = 30, 0.03, 2048


class Examples(NamedTuple):
    features: FloatArray
    regimes: NDArray[np.intp]
    labels: BoolArray
    weights: FloatArray
    is_calibration: BoolArray  # whether a sample is real, and outside an episode
    groups: NDArray[np.str_]


def collect_examples(matches: Sequence[Match], config: EstimatorConfig) -> Examples:
    rng = np.random.default_rng(0)
    parameters = PretrainedParameters(config, UNTRAINED)
    parts = [_sample_match(*variant, parameters, rng) for variant in _iter_variants(matches, rng)]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _iter_variants(matches: Sequence[Match], rng: np.random.Generator) -> Iterator[tuple[Match, bool]]:
    """Yield each match to train on, and whether its brownouts are real."""
    for match_index, match in enumerate(matches):
        yield match, True
        yield remove_current(match), True
        for index, augment in enumerate(AUGMENTATIONS, match_index):
            if variant := augment(match, rng):
                yield (remove_current(variant) if index % 2 else variant), False


def _sample_match(
    match: Match, is_real: bool, parameters: PretrainedParameters, rng: np.random.Generator
) -> Examples:
    """Run the robot's own predictor, and copy the risk layer's inputs at a random subset of the samples."""
    trace = match.trace
    scored_mask, labels = label_samples(trace.browned_out, trace.enabled)
    is_low = trace.voltage < match.brownout_voltage + LOW_HEADROOM
    probability = np.select(
        [labels, is_low], [POSITIVE_PROBABILITY, LOW_VOLTAGE_PROBABILITY], DEFAULT_PROBABILITY
    )
    # The second after a brownout is not scored, but the risk must be right there too.
    is_kept = trace.enabled & ~trace.browned_out & (rng.random(len(labels)) < probability)
    is_kept &= ~(trace.voltage < match.brownout_voltage)  # the layer does not run under the threshold
    predictor = Predictor(match.brownout_voltage, parameters=parameters)
    features, regimes = [], []
    for keep, reading in zip(is_kept.tolist(), iter_readings(trace), strict=True):
        predictor.update(*reading)
        if keep:
            features.append(predictor.risk_model.layer.inputs.copy())
            regimes.append(predictor.risk_model.is_repeat)
    return Examples(
        np.reshape(features, (-1, len(FEATURES))),
        np.array(regimes, np.intp),
        labels[is_kept],
        (1.0 if is_real else VARIANT_WEIGHT) / probability[is_kept],
        scored_mask[is_kept] & is_real,
        np.full(len(regimes), match.group),
    )


def fit_risk_model(examples: Examples, held_out_group: str | None) -> RiskParameters:
    rows = []
    for regime in range(len(REGIMES)):
        mask = (examples.regimes == regime) & (examples.groups != held_out_group)
        rows.append(_fit_regime(Examples(*(column[mask] for column in examples))))
    return RiskParameters([row[:-1] for row in rows], [row[-1] for row in rows])


def _fit_regime(examples: Examples) -> list[float]:
    """Return the weights of one logistic regression on the raw features, then its bias."""
    features, _, labels, weights, is_calibration, _ = examples
    mean, std_dev = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    positive_rate = np.average(labels, weights=weights)
    layer = Dense(np.zeros((2, len(FEATURES))), [0.0, np.log(positive_rate)], softmax)
    train(
        [layer], (features - mean) / std_dev, labels.astype(int), loss=cross_entropy, optimizer=Adam,
        epochs=EPOCH_COUNT, rate=LEARNING_RATE, final_rate=0.0, batch_size=BATCH_SIZE,
        sample_weights=weights, weight_decay=2.0 * L2_PENALTY * positive_rate,
    )  # fmt: skip
    # A softmax of two outputs depends only on their difference, the log odds. Fold the standardization in.
    *standardized_weights, bias = layer.parameters[1] - layer.parameters[0]
    raw_weights = standardized_weights / std_dev
    bias -= raw_weights @ mean
    # The variants' brownouts are easier to predict and more frequent, so calibrate on the real ones alone.
    risk = 1.0 / (1.0 + np.exp(-(features @ raw_weights + bias)))
    calibration_weights = weights * is_calibration
    bias += np.log(labels @ calibration_weights / (risk @ calibration_weights))
    return [*raw_weights.tolist(), float(bias)]
