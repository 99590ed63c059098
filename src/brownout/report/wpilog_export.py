"""Write a replay as a .wpilog that AdvantageScope can overlay on the original.

WPILib's own writer is not used: on a full disk it terminates the process and leaves a truncated file.
"""

import json
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..analysis.intervals import build_brownout_mask
from ..analysis.replay import Replay
from ..files import write_atomically
from ..logs import Trace
from ..numeric import FloatArray

EXTRA_HEADER = b"Brownout replay"  # distinguishes the file from a robot's log
HEADER = b"WPILOG" + struct.pack("<HI", 0x0100, len(EXTRA_HEADER)) + EXTRA_HEADER  # format 1.0
# A record's first byte encodes the widths of the next fields: a 1-byte entry ID and size, an 8-byte time.
FIELD_WIDTHS = 0x70
RECORD_FIELDS = [("widths", "u1"), ("entry_id", "u1"), ("size", "u1"), ("timestamp", "<u8")]
TOPIC_PREFIX = "/BrownoutReplay/"

TopicValues = NDArray[np.float64 | np.bool_]


def is_exported_wpilog(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HEADER)) == HEADER


def build_topics(trace: Trace, replay: Replay) -> dict[str, tuple[TopicValues, str]]:
    """Return each topic's values and unit, by name."""
    return {
        "DS:enabled": (trace.enabled, ""),  # AdvantageScope aligns two logs by their first enable
        TOPIC_PREFIX + "PredictedVoltage": (replay.predicted_voltage, "volts"),
        TOPIC_PREFIX + "AlignedPrediction": (replay.aligned_prediction, "volts"),
        TOPIC_PREFIX + "RestingVoltage": (replay.resting_voltage, "volts"),
        TOPIC_PREFIX + "Margin": (replay.predicted_voltage - replay.predictor.brownout_voltage, "volts"),
        TOPIC_PREFIX + "CurrentLimit": (replay.current_limit, "amps"),
        TOPIC_PREFIX + "Resistance": (replay.resistance, "ohms"),
        TOPIC_PREFIX + "Risk": (replay.risk, ""),
        TOPIC_PREFIX + "BreakerHeat": (replay.breaker_heat, ""),
        TOPIC_PREFIX + "Warning": (replay.warning, ""),
        TOPIC_PREFIX + "BrownedOut": (build_brownout_mask(replay), ""),
    }


def write_wpilog(parts: Sequence[tuple[Trace, Replay]], path: Path) -> None:
    time_origin = min(parts[0][0].time[0], 0.0)  # the format has no negative timestamps
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.write(HEADER)
        for entry_id, (name, (values, unit)) in enumerate(build_topics(*parts[0]).items(), 1):
            data_type = "boolean" if values.dtype == bool else "double"
            metadata = json.dumps({"unit": unit}) if unit else ""
            file.write(encode_start_record(entry_id, name, data_type, metadata))
        for trace, replay in parts:
            timestamps = np.rint((trace.time - time_origin) * 1e6)
            for entry_id, (values, _) in enumerate(build_topics(trace, replay).values(), 1):
                file.write(encode_data_records(entry_id, timestamps, values))


def encode_start_record(entry_id: int, name: str, data_type: str, metadata: str) -> bytes:
    payload = struct.pack("<BI", 0, entry_id)
    for text in map(str.encode, (name, data_type, metadata)):
        payload += struct.pack("<I", len(text)) + text
    return struct.pack("<BBBQ", FIELD_WIDTHS, 0, len(payload), 0) + payload


def encode_data_records(entry_id: int, timestamps: FloatArray, values: TopicValues) -> bytes:
    """Encode a record for each change in `values`, as a robot does. `timestamps` are in microseconds."""
    changed = np.append(True, values[1:] != values[:-1]) & np.isfinite(values)
    records = np.empty(changed.sum(), [*RECORD_FIELDS, ("value", values.dtype.newbyteorder("<"))])
    records["widths"], records["entry_id"], records["size"] = FIELD_WIDTHS, entry_id, values.itemsize
    records["timestamp"], records["value"] = timestamps[changed], values[changed]
    return records.tobytes()
