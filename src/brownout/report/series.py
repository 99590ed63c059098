"""Pack all of a match's samples for the page, in a few bytes per sample.

Each series is quantized, delta-encoded as 16-bit integers, split into a plane of low bytes and a plane of
high bytes, and deflated. `assets/series.js` decodes it.
"""

import base64
import zlib

import numpy as np

from ..analysis.intervals import build_brownout_mask, get_display_range
from ..analysis.match import Match
from ..analysis.mechanisms import compute_mechanism_currents
from ..analysis.replay import Replay
from ..analysis.season import PackedSeries
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, FloatArray

MISSING_VALUE = -32768
COMPRESSION_LEVEL = 3  # of zlib's 9: higher levels take far longer and save little
MAX_LAYER_COUNT = 8  # of the stacked plot: the number of layer colors in page.css


def pack_series(trace: Trace, match: Match, replay: Replay) -> PackedSeries:
    """The prediction and the current limit are missing if `match` has no valid current."""
    display_range = get_display_range(trace)
    trace = trace.slice_samples(display_range)
    has_voltage = np.isfinite(trace.voltage)
    has_prediction = has_voltage & (match.metrics.peak_current is not None)
    series = {  # the values, and their quantization step
        "voltage": (trace.voltage, 0.01),
        "predicted": (np.where(has_prediction, replay.aligned_prediction[display_range], np.nan), 0.02),
        "current": (trace.current, 1.0),
        "limit": (np.where(has_prediction, replay.current_limit[display_range], np.nan), 2.0),
        "risk": (np.where(has_voltage, replay.risk[display_range] * 100, np.nan), 0.1),
        "warning": (replay.warning[display_range], 1.0),
        "brownout": (build_brownout_mask(replay)[display_range], 1.0),
        "disabled": (has_voltage & ~trace.enabled, 1.0),
        "autonomous": (np.zeros_like(has_voltage) if trace.autonomous is None else trace.autonomous, 1.0),
    }
    layers = build_layers(trace, match)
    series |= {f"mechanism{index}": (current, 1.0) for index, (_, current) in enumerate(layers)}
    planes = []
    for values, step in series.values():
        quantized = np.clip(np.rint(values / step), MISSING_VALUE + 1, -MISSING_VALUE - 1)
        deltas = np.diff(np.nan_to_num(quantized, nan=MISSING_VALUE).astype("<i2"), prepend=np.int16(0))
        planes.append(deltas.view(np.uint8).reshape(-1, 2).T.tobytes())
    time = trace.time
    # `time` skips the middle of a long data gap, so it is stored as its uniformly sampled segments.
    segment_starts = np.flatnonzero(np.diff(time, prepend=-np.inf) > 1.5 * SAMPLE_PERIOD).tolist()
    return {
        "startTime": float(time[0]),
        "endTime": float(time[-1]),
        "timeSegments": [(index, float(time[index])) for index in segment_starts],
        "samplePeriod": SAMPLE_PERIOD,
        "threshold": replay.predictor.brownout_voltage,
        "lag": replay.lag,
        "mechanisms": [name for name, _ in layers],
        "scales": [(name, step) for name, (_, step) in series.items()],
        "packed": base64.b64encode(zlib.compress(b"".join(planes), COMPRESSION_LEVEL)).decode(),
    }


def build_layers(trace: Trace, match: Match) -> list[tuple[str, FloatArray]]:
    """Return the stacked plot's (name, amps) pairs. The mechanisms that used the least share the last one."""
    if not match.mechanisms.usages:
        return []
    layers = list(compute_mechanism_currents(trace, match.channel_assignments, match.channel_groups).items())
    if len(layers) > MAX_LAYER_COUNT:
        merged = [current for _, current in layers[MAX_LAYER_COUNT - 1 :]]
        layers[MAX_LAYER_COUNT - 1 :] = [(f"{len(merged)} others", np.sum(merged, axis=0))]
    return layers
