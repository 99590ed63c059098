"""Small synthetic logs: a purely resistive battery, and a panel whose current is delayed by 60 ms.

A segment is a pair: the current at each sample, and whether the robot is enabled.
"""

from pathlib import Path

import numpy as np

from brownout.analysis.match import analyze_trace
from brownout.logs import Trace
from brownout.numeric import SAMPLE_PERIOD

LAG_SAMPLES = 3
DRIVE_CHANNELS = (0, 1, 18, 19)


def disabled_segment(duration):
    return np.full(round(duration / SAMPLE_PERIOD), 1.5), False


def constant_segment(current, duration):
    return np.full(round(duration / SAMPLE_PERIOD), float(current)), True


def driving_segment(duration, peak_current=130, seed=0):
    """A piecewise-linear random current, with a knot every 0.4 s."""
    knots = np.random.default_rng(seed).uniform(5, peak_current, round(duration / 0.4) + 2)
    knots[[0, -2, -1]] = 5
    return np.interp(np.arange(round(duration / SAMPLE_PERIOD)) / 20, np.arange(len(knots)), knots), True


def build_trace(*segments, no_load_voltage=12.6, resistance=0.020, **trace_fields):
    """Concatenate `segments`. `resistance` is a scalar, or one value per sample."""
    segments = segments or (disabled_segment(2), driving_segment(12), disabled_segment(1))
    current = np.concatenate([values for values, _ in segments])
    enabled = np.concatenate([np.full(len(values), is_enabled) for values, is_enabled in segments])
    voltage = no_load_voltage - resistance * current
    delayed_current = np.concatenate([current[:LAG_SAMPLES], current[:-LAG_SAMPLES]])
    channels = {f"channel {n}": delayed_current * (0.23 if n in DRIVE_CHANNELS else 0.005) for n in range(20)}
    time, temperature = np.arange(len(current)) * SAMPLE_PERIOD, np.full(len(current), np.nan)
    browned_out = enabled & (voltage < 6.75)
    return Trace(
        time, voltage, delayed_current, temperature, enabled, browned_out, channels=channels, **trace_fields
    )


def build_stall_trace():
    """A match with a 300 A stall, and so a brownout, from 14 to 16 s."""
    return build_trace(
        disabled_segment(2),
        driving_segment(12),
        constant_segment(300, 2),
        driving_segment(3),
        disabled_segment(1),
    )


def slice_time(start, end):
    return slice(round(start / SAMPLE_PERIOD), round(end / SAMPLE_PERIOD))


def insert_data_gap(trace, start, end):
    """Erase the readings from `start` to `end` seconds in place, and return `trace`."""
    for column in (trace.voltage, trace.current, *trace.channels.values()):
        column[slice_time(start, end)] = np.nan
    trace.enabled[slice_time(start, end)] = False
    return trace


def analyze_match(trace, path="match.csv", **options):
    return analyze_trace(trace, Path(path), **options)[0]


def save_csv(trace, path):
    """Write `trace` as a team's own CSV log, and return `path`."""
    columns = {
        name: getattr(trace, name) for name in ("time", "voltage", "current", "enabled", "browned_out")
    } | {f"PDH {name}": current for name, current in trace.channels.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(
        path, np.column_stack(list(columns.values())), "%.3f", ",", header=",".join(columns), comments=""
    )
    return path
