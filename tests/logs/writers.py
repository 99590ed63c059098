"""Encode small logs byte by byte, from the formats' layouts and with none of the reader's code."""

import struct
from importlib import import_module

import numpy as np

from brownout import compat

DISABLED, AUTONOMOUS, TELEOP, BROWNOUT = 0x08, 0x10, 0x20, 0x80
LOST = 0xFFFF / 256  # the "voltage" of a lost packet
NOON = 3_857_544_000  # 2026-03-28 12:00 UTC, in seconds since 1904


def encode_ctre_block(currents=(), temperature_count=96, voltage_count=170):
    fields = [f"{round(current * 8):010b}" for current in [*currents, *[0] * 16][:16]]
    bits = "".join(fields[:6]) + "0000" + "".join(fields[6:12]) + "0000" + "".join(fields[12:])
    return b"\0" + int(bits, 2).to_bytes(21, "big") + bytes([255, voltage_count, temperature_count])


def encode_rev_block(currents=()):
    currents = [*currents, *[0] * 24][:24]
    words = [
        sum(
            round(current * 8) << 10 * index for index, current in enumerate(currents[:20][first : first + 3])
        )
        for first in range(0, 20, 3)
    ]
    low_current_counts = bytes(round(current * 16) for current in currents[20:])
    return b"\1" + struct.pack("<7I", *words)[:27] + low_current_counts + b"\x80"


def encode_dslog_record(voltage=12.5, block=b"", status=TELEOP, version=4):
    header = struct.pack(">HHBB4x", 0, round(voltage * 256), 0, status ^ 0xFF)
    return header + (struct.pack(">I", len(block)) if version == 4 else b"") + block


def encode_dslog(records, version=4, start=NOON):
    """The log starts 0.5 s after `start`."""
    return struct.pack(">iqQ", version, start, 2**63) + b"".join(records)


def encode_dsevents(*messages):
    """Each message is its text, or a pair of whole seconds since the log's start and its text."""
    pairs = [(0, message) if isinstance(message, str) else message for message in messages]
    return encode_dslog(
        struct.pack(">qQI", NOON + time, 2**63, len(text.encode())) + text.encode() for time, text in pairs
    )


def encode_wpilog_record(entry_id, time, payload):
    return struct.pack("<BIIq", 0x7F, entry_id, len(payload), round(time * 1e6)) + payload


def encode_wpilog_start(entry_id, name, data_type):
    texts = (name if isinstance(name, bytes) else name.encode(), data_type.encode(), b"")
    fields = b"".join(struct.pack("<I", len(text)) + text for text in texts)
    return encode_wpilog_record(0, 0, struct.pack("<BI", 0, entry_id) + fields)


def encode_value(value):
    """Return the data type and the payload. A tuple is already such a pair."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, bool):
        return "boolean", bytes([value])
    if isinstance(value, int):
        return "int64", struct.pack("<q", value)
    if isinstance(value, float):
        return "double", struct.pack("<d", value)
    if isinstance(value, str):
        return "string", value.encode()
    return "double[]", struct.pack(f"<{len(value)}d", *value)


def get_samples(values):
    """Return (time, value) pairs for a dict of time -> value, or a list of values 20 ms apart from 1 s on."""
    if isinstance(values, dict):
        return list(values.items())
    return [(1 + index / 50, value) for index, value in enumerate(values)]


def encode_wpilog(signals):
    """`signals` maps each name to values in a form that `get_samples` accepts."""
    chunks = [b"WPILOG\0\1\0\0\0\0"]
    for entry_id, (name, values) in enumerate(signals.items(), 1):
        samples = get_samples(values)
        chunks.append(encode_wpilog_start(entry_id, name, encode_value(samples[0][1])[0]))
        chunks += [encode_wpilog_record(entry_id, time, encode_value(value)[1]) for time, value in samples]
    return b"".join(chunks)


def write_with_wpilib(path, signals):
    """Write what `encode_wpilog` encodes, in time order, with the installed RobotPy's own writer."""
    writer = import_module("wpilog" if compat.IS_2027 else "wpiutil").DataLogWriter(str(path))
    ticks_per_second = 10**9 if compat.IS_2027 else 10**6
    records = []
    for name, values in signals.items():
        samples = get_samples(values)
        entry_id = writer.start(name, encode_value(samples[0][1])[0], "", 1)
        records += [(time, entry_id, encode_value(value)[1]) for time, value in samples]
    append_raw = compat.get_attribute(writer, "appendRaw")
    for index, (time, entry_id, payload) in enumerate(sorted(records, key=lambda record: record[0])):
        append_raw(entry_id, payload, round(time * ticks_per_second))
        if index % 1000 == 0:  # the writer stops recording when 1 MB is waiting
            writer.flush()
    writer.flush()
    writer.stop()
    return path


def simulate_match(seed=0, duration=30.0, resistance=0.02):
    """Return 20 ms arrays of enabled, voltage and current. The robot is disabled for 2 s at each end."""
    generator = np.random.default_rng(seed)
    sample_count = round(duration * 50)
    enabled = np.abs(np.arange(sample_count) - (sample_count - 1) / 2) < sample_count / 2 - 100
    levels = np.repeat(generator.integers(8, 240, sample_count), generator.integers(10, 40, sample_count))
    current = np.where(enabled, levels[:sample_count], 2.0)
    voltage = np.round((12.6 - resistance * current + generator.normal(0, 0.02, sample_count)) * 256) / 256
    return enabled, voltage, current
