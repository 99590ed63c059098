"""Data augmentation: replay a real match as another robot would have experienced it.

The real brownouts come mostly from two robots. Without variants, the risk model learns to tell those
robots apart rather than to predict.
"""

from dataclasses import replace

import numpy as np

from .corpus import Match

FIXED_POINT_VOLTAGE = 12.7  # V: sag is scaled about a charged battery's voltage
MIN_SAG_SCALE, MAX_SAG_SCALE = 0.6, 1.8
THRESHOLD_RANGE = (4.6, 8.2)  # V
CURRENT_SCALE_STD_DEV = 0.15  # of its logarithm: a heavier or a lighter robot with the same sag
# The fraction of enabled time for which a variant's voltage is low enough to brown out: one sample to 3 s.
LOG10_DIP_FRACTION_RANGE = (-4.0, -1.7)
# The same for a raised threshold, from 0.15 s to 15 s of a match, and its least rise and highest value in V.
LOG10_RAISED_DIP_FRACTION_RANGE = (-3.0, -1.0)
MIN_THRESHOLD_RISE, MAX_RAISED_THRESHOLD = 0.3, 8.5


def remove_current(match: Match) -> Match:
    return match._replace(trace=replace(match.trace, current=np.full_like(match.trace.current, np.nan)))


def raise_threshold(match: Match, rng: np.random.Generator) -> Match:
    """Return `match` with its real readings, and a threshold so high that its deepest dips are brownouts."""
    trace = match.trace
    dip_fraction = 10 ** rng.uniform(*LOG10_RAISED_DIP_FRACTION_RANGE)
    dip_voltage = np.nanquantile(trace.voltage[trace.enabled], dip_fraction)
    threshold = float(np.clip(dip_voltage, match.brownout_voltage + MIN_THRESHOLD_RISE, MAX_RAISED_THRESHOLD))
    browned_out = trace.browned_out | (trace.voltage < threshold)
    return Match(match.group, threshold, replace(trace, browned_out=browned_out))


def scale_sag(match: Match, rng: np.random.Generator) -> Match | None:
    """Return `match` with another threshold, and its sag scaled so that its deepest dips brown out.

    Return None if the variant's threshold is under the dips that really browned out.
    """
    trace = match.trace
    threshold = float(rng.choice([6.3, 6.75, rng.uniform(*THRESHOLD_RANGE)]))
    # How far the true bottom of a dip is under its lowest sample: small on most robots, a volt on some.
    unsampled_depth = rng.uniform(0.0, 0.3) if rng.random() < 0.7 else rng.uniform(0.3, 1.1)
    dip_voltage = np.nanquantile(trace.voltage[trace.enabled], 10 ** rng.uniform(*LOG10_DIP_FRACTION_RANGE))
    if rng.random() < 0.3:  # a near miss
        dip_voltage -= rng.uniform(0.0, 0.6)
    sag_scale = (FIXED_POINT_VOLTAGE - threshold - unsampled_depth) / (FIXED_POINT_VOLTAGE - dip_voltage)
    sag_scale = np.clip(sag_scale, MIN_SAG_SCALE, MAX_SAG_SCALE)

    def scale_voltage(voltage):
        return FIXED_POINT_VOLTAGE - sag_scale * (FIXED_POINT_VOLTAGE - voltage)

    if match.has_brownout and scale_voltage(match.brownout_voltage) > threshold:
        return None
    voltage = scale_voltage(trace.voltage)
    true_minimum = voltage - unsampled_depth * rng.normal(1.0, 0.3, len(voltage))
    variant = replace(
        trace,
        voltage=np.maximum(voltage, 3.0),
        current=trace.current * rng.lognormal(0.0, CURRENT_SCALE_STD_DEV),
        browned_out=trace.browned_out | (true_minimum < threshold),
    )
    return Match(match.group, threshold, variant)
