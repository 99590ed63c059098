"""A synthetic robot with known demands, a resistive battery and a late panel."""

from pathlib import Path

import numpy as np

from brownout.analysis.match import analyze_trace
from brownout.analysis.mechanisms import ChannelAssignment
from brownout.logs import Trace
from brownout.numeric import SAMPLE_PERIOD

BROWNOUT_VOLTAGE = 6.75
IDLE_CURRENT = 2.0  # A, on channel 20
PANEL_DELAY = 3  # samples
DISABLED_SAMPLES = 100  # before and after the match
CHANNELS = {"drive": (0, 1, 2, 3), "shooter": (4, 5), "arm": (6,)}


def generate_bursts(rng, sample_count, peak_current, mean_interval):
    """Return one motor's amps: a rise to `peak_current` at random times, then a decay to a fifth of it."""
    burst = peak_current * np.interp(np.arange(80), [0, 5, 20, 45, 75, 79], [0, 1, 1, 0.2, 0.2, 0])
    current, start = np.zeros(sample_count + len(burst)), 50
    while start < sample_count - len(burst):
        current[start : start + len(burst)] = burst
        start += len(burst) + round(rng.exponential(mean_interval) / SAMPLE_PERIOD)
    return current[:sample_count]


def generate_demands(seed=0, duration=40.0, drive_current=45.0):
    """Return one motor's amps for each mechanism."""
    rng, sample_count = np.random.default_rng(seed), round(duration / SAMPLE_PERIOD)
    peaks = {"drive": (drive_current, 0.3), "shooter": (55.0, 1.5), "arm": (45.0, 1.5)}
    return {name: generate_bursts(rng, sample_count, *peak) for name, peak in peaks.items()}


def build_robot_trace(demands, limits=None, resistance=0.022, no_load_voltage=12.6, **trace_fields):
    """`limits` has supply amps for each motor, by mechanism."""
    channels = np.zeros((24, len(demands["drive"]) + 2 * DISABLED_SAMPLES))
    channels[20] = IDLE_CURRENT
    for name, demand in demands.items():
        channels[CHANNELS[name], DISABLED_SAMPLES:-DISABLED_SAMPLES] = np.minimum(
            demand, (limits or {}).get(name, np.inf)
        )
    voltage = no_load_voltage - resistance * channels.sum(axis=0)
    delayed = np.roll(channels, PANEL_DELAY, axis=1)
    enabled = np.pad(np.ones(len(demands["drive"]), bool), DISABLED_SAMPLES)
    return Trace(
        time=np.arange(len(voltage)) * SAMPLE_PERIOD,
        voltage=voltage,
        current=delayed.sum(axis=0),
        temperature=np.full(len(voltage), np.nan),
        enabled=enabled,
        browned_out=voltage < BROWNOUT_VOLTAGE,
        channels={f"channel {number}": current for number, current in enumerate(delayed)},
        brownout_voltage=BROWNOUT_VOLTAGE,
        **trace_fields,
    )


def build_assignments(priorities=None, names=None):
    """`names` replaces the names of CHANNELS."""
    return [
        ChannelAssignment(1, channel, (names or {}).get(name, name), (priorities or {}).get(name))
        for name, channels in CHANNELS.items()
        for channel in channels
    ]


def analyze_robot(trace, assignments=()):
    return analyze_trace(trace, Path("match.csv"), channel_assignments=assignments)[0]
