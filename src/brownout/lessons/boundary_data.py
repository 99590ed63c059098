"""The samples of the boundary lesson: a simulated match, or the student's own log."""

from dataclasses import dataclass

import numpy as np

from ..battery.constants import EPISODE_GAP, ROOM_TEMPERATURE
from ..errors import InputError
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray

# The simulated match is synthetic, chosen for teaching: its battery is weaker than the textbook model's.
MATCH_DURATION = 150.0  # s
COMMAND_PERIOD = 0.6  # s between the driver's random commands
IDLE_CURRENT, PEAK_CURRENT = 5.0, 320.0  # A
INITIAL_TEMPERATURE, FINAL_TEMPERATURE = 20.0, 45.0  # degrees C
NO_LOAD_VOLTAGE = 12.9  # V
RESISTANCE = 0.022  # ohm
TEMPERATURE_COEFFICIENT = -0.04  # V per degree C
NOISE_STD_DEV = 0.1  # V

BROWNOUT_LOOKBACK_SAMPLES = 5  # 0.1 s: slightly more than the update period of a power distribution device


@dataclass(frozen=True)
class MatchSamples:
    source: str  # for the plot's title
    inputs: FloatArray  # one row per sample: current in A, temperature in degrees C
    voltage: FloatArray  # V, as measured
    caused_brownout: BoolArray  # the dip can be too short to appear in `voltage`


def simulate_match() -> MatchSamples:
    rng = np.random.default_rng(0)
    time = np.arange(0.0, MATCH_DURATION, SAMPLE_PERIOD)
    command_times = np.arange(0.0, MATCH_DURATION + COMMAND_PERIOD, COMMAND_PERIOD)
    throttle = rng.random(len(command_times)) ** 3  # mostly low, occasionally near 1
    current = IDLE_CURRENT + (PEAK_CURRENT - IDLE_CURRENT) * np.interp(time, command_times, throttle)
    temperature_rise = (FINAL_TEMPERATURE - INITIAL_TEMPERATURE) * np.cumsum(current) / current.sum()
    temperature = INITIAL_TEMPERATURE + temperature_rise
    voltage = NO_LOAD_VOLTAGE - RESISTANCE * current + TEMPERATURE_COEFFICIENT * temperature
    voltage += rng.normal(0.0, NOISE_STD_DEV, len(time))
    inputs = np.column_stack([current, temperature])
    return MatchSamples("a simulated match", inputs, voltage, np.zeros(len(time), bool))


def select_log_samples(
    log_name: str, current: FloatArray, temperature: FloatArray, voltage: FloatArray, browned_out: BoolArray
) -> MatchSamples:
    """Return the samples with no NaN, outside brownouts. A log may have no temperature at all."""
    valid_mask = np.isfinite(current + voltage) & ~browned_out
    if not valid_mask.any() or np.ptp(current[valid_mask]) == 0:
        raise InputError(f"{log_name} has no valid current to plot: omit --log for a simulated match")
    source = log_name
    if np.isfinite(temperature[valid_mask]).any():
        valid_mask &= np.isfinite(temperature)
    else:
        source += f" (no temperature logged: drawn at {ROOM_TEMPERATURE:g} C)"
        temperature = np.full(len(current), ROOM_TEMPERATURE)
    caused_brownout = _find_brownout_causes(np.where(valid_mask, current, -np.inf), browned_out)
    inputs = np.column_stack([current, temperature])
    return MatchSamples(source, inputs[valid_mask], voltage[valid_mask], caused_brownout[valid_mask])


def _find_brownout_causes(current: FloatArray, browned_out: BoolArray) -> BoolArray:
    """Mark the peak current before each episode: by the time the flag is logged, the motors are off.

    Only an episode's first brownout counts. After it, the motors switch faster than the current is sampled.
    """
    brownout_indices = np.flatnonzero(browned_out)
    gaps = np.diff(brownout_indices, prepend=-np.inf) * SAMPLE_PERIOD
    episode_starts = brownout_indices[gaps > EPISODE_GAP]
    caused_brownout = np.zeros(len(current), bool)
    for episode_start in episode_starts[episode_starts > 0].tolist():
        lookback_start = max(episode_start - BROWNOUT_LOOKBACK_SAMPLES, 0)
        caused_brownout[lookback_start + current[lookback_start:episode_start].argmax()] = True
    return caused_brownout
