"""Estimate the battery's resistance from one short load, such as a shooter's spin-up.

The panel's current is delayed, quantized and held between frames, and the voltage is none of these. For
each candidate delay, the voltage at the time of each frame is fitted to the predictor's load line:

    voltage = no_load_voltage - series_resistance * current - saturation_voltage * saturation - polarization

The fits are then averaged, weighted by their marginal likelihoods.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import exp
from typing import NamedTuple

import numpy as np

from ..battery.voltage_model import SATURATION_SLOPE, compute_saturation
from ..numeric import FloatArray

DELAYS = np.arange(0.0, 0.145, 0.01)  # s from a measurement to its frame's arrival. Real panels: 0.02 to 0.1
FRAME_PERIOD = 0.08  # s: a PDH's. A PDP's is 0.06
ARRIVAL_JITTER = 0.01  # s: a frame arrives at any time within a 20 ms loop
IDLE_CURRENT = 2.0  # A: the controller and the radio. Some PDPs add an offset of 14 or 38 A
POLARIZATION_TIME_CONSTANT = 1.5  # s
NOISE_STD_DEVS = np.array([0.02, 0.05, 0.15])  # V: from the PDH's 2 A step, up to a real robot's ripple

# The predictor's prior, fitted to real logs, has a ratio of 22. benchmarks/load_test.py is unbiased at 18.
SATURATION_PER_OHM = 18.0  # V of saturation voltage per ohm of series resistance

# The priors of: no-load voltage (V), series resistance (ohm), saturation voltage beyond that ratio (V), and
# polarization as a fraction of the recent voltage drop. The last two come from real logs, and matter
# only if the load has too few distinct currents to identify them.
PRIOR_MEANS = np.array([12.5, 0.02, 0.0, 0.1])
PRIOR_STD_DEVS = np.array([2.0, 0.05, 0.15, 0.05])
RESISTANCE_COEFFICIENTS = np.array([0.0, 1.0 + SATURATION_PER_OHM * SATURATION_SLOPE, SATURATION_SLOPE, 0.0])


class Sample(NamedTuple):
    time: float  # s
    current: float  # A
    voltage: float  # V


class Estimate(NamedTuple):
    resistance: float  # ohm: the mean slope from 20 to 120 A
    resistance_std_dev: float  # ohm
    resting_voltage: float  # V, at IDLE_CURRENT


def estimate_resistance(samples: Sequence[Sample], idle_reading: float) -> Estimate:
    """`idle_reading` is the current that the panel reports with no mechanism running."""
    times, currents, voltages = np.array(samples).T
    frame_indices, frame_ages = _find_frames(times, currents)
    load_currents = currents[frame_indices] - idle_reading + IDLE_CURRENT

    # Axes: delay, frame, and three times that span the interval in which the frame was measured.
    offsets = (frame_ages[:, None] + 2 * ARRIVAL_JITTER) * np.array([0.0, 0.5, 1.0]) - ARRIVAL_JITTER
    measurement_times = times[frame_indices, None] - offsets - DELAYS[:, None, None]
    candidate_voltages = np.interp(measurement_times, times, voltages)
    polarization = np.interp(measurement_times[..., 1], times, _average_voltage_drop(times, voltages))
    regressors = _build_regressors(load_currents, polarization)

    # Bayesian linear regression, in units of the prior's standard deviations. Axes: noise, delay, frame.
    variances = NOISE_STD_DEVS[:, None, None] ** 2 + candidate_voltages.var(axis=-1)
    innovations = (candidate_voltages.mean(axis=-1) - regressors @ PRIOR_MEANS) / np.sqrt(variances)
    design = regressors * PRIOR_STD_DEVS / np.sqrt(variances)[..., None]
    covariances = np.linalg.inv(design.swapaxes(-1, -2) @ design + np.eye(len(PRIOR_MEANS)))
    projections = np.einsum("...fp,...f->...p", design, innovations)
    corrections = np.einsum("...pq,...q->...p", covariances, projections)
    log_likelihoods = -0.5 * (
        (innovations**2 + np.log(variances)).sum(axis=-1)
        - (projections * corrections).sum(axis=-1)
        - np.linalg.slogdet(covariances)[1]
    )
    weights = np.exp(log_likelihoods - log_likelihoods.max())
    weights /= weights.sum()

    parameters = PRIOR_MEANS + corrections * PRIOR_STD_DEVS
    resistances = parameters @ RESISTANCE_COEFFICIENTS
    resistance = (weights * resistances).sum()
    coefficients = RESISTANCE_COEFFICIENTS * PRIOR_STD_DEVS
    variance = (weights * (covariances @ coefficients @ coefficients + (resistances - resistance) ** 2)).sum()
    idle_regressors = _build_regressors(np.array(IDLE_CURRENT), np.array(0.0))
    resting_voltage = (weights * (parameters @ idle_regressors)).sum()
    return Estimate(float(resistance), float(np.sqrt(variance)), float(resting_voltage))


def _build_regressors(currents: FloatArray, polarization: FloatArray) -> FloatArray:
    saturation = compute_saturation(currents)
    resistive = currents + SATURATION_PER_OHM * saturation
    return np.stack(np.broadcast_arrays(1.0, -resistive, -saturation, -polarization), axis=-1)


def _find_frames(times: FloatArray, currents: FloatArray) -> tuple[list[int], FloatArray]:
    """Return the indices of the samples that hold a new frame, and the maximum age of each frame.

    A changed reading has just arrived. An unchanged one must be a new frame once FRAME_PERIOD has passed.
    """
    indices, ages = [0], [FRAME_PERIOD]
    time_list, current_list = times.tolist(), currents.tolist()
    for index in range(1, len(time_list)):
        changed = current_list[index] != current_list[index - 1]
        if changed or time_list[index] - time_list[indices[-1]] > FRAME_PERIOD + ARRIVAL_JITTER:
            indices.append(index)
            interval = time_list[index] - time_list[index - 1]
            ages.append(max(interval - 2 * ARRIVAL_JITTER, 0.0) if changed else FRAME_PERIOD)
    return indices, np.array(ages)


def _average_voltage_drop(times: FloatArray, voltages: FloatArray) -> list[float]:
    """Return the exponential moving average of the drop below the highest voltage."""
    averages = [0.0]
    for dt, drop in zip(np.diff(times).tolist(), (voltages.max() - voltages[1:]).tolist(), strict=True):
        averages.append(drop + (averages[-1] - drop) * exp(-dt / POLARIZATION_TIME_CONSTANT))
    return averages
