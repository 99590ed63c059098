"""The vectorized record scan, against a sequential scan and against WPILib's reader."""

import random
from importlib import import_module

import pytest

from brownout import compat
from brownout.logs import read, wpilog
from brownout.logs.wpilog_records import RecordBuffer
from tests.logs.writers import write_with_wpilib

HEADER_SIZE = 12


def encode_compact_record(entry_id, timestamp, payload):
    fields = [
        value.to_bytes(max(1, (value.bit_length() + 7) // 8), "little")
        for value in (entry_id, len(payload), timestamp)
    ]
    header = len(fields[0]) - 1 | (len(fields[1]) - 1) << 2 | (len(fields[2]) - 1) << 4
    return bytes([header]) + b"".join(fields) + payload


def generate_payload(generator, timestamp, style):
    if style == "nested_records":  # each looks like a valid anchor
        return encode_compact_record(7, timestamp, b"12345678") * generator.choice([0, 1, 5, 15, 400])
    if style == "zeros":
        return bytes(generator.choice([0, 1, 8, 200]))
    return generator.randbytes(
        generator.choice([0, 1, 8, 8, 8, 8, 24, 255, 256] + [5000] * (style == "large"))
    )


@pytest.mark.parametrize("missing_size", [0, 3])
@pytest.mark.parametrize("block_size", [50_000, 10**7])
@pytest.mark.parametrize("style", ["small", "large", "zeros", "nested_records"])
def test_find_records_any_payloads_equals_sequential_scan(tmp_path, style, block_size, missing_size):
    generator = random.Random(style)
    data, expected_offsets = bytearray(HEADER_SIZE), []
    while len(data) < 300_000:
        timestamp = 16_000_000 + 100 * len(expected_offsets)  # it passes 2^24, where its field widens
        expected_offsets.append(len(data))
        data += encode_compact_record(
            generator.randint(1, 400), timestamp, generate_payload(generator, timestamp, style)
        )
    (tmp_path / "log").write_bytes(data[: len(data) - missing_size])
    buffer = RecordBuffer(tmp_path / "log")
    offsets, position = [], HEADER_SIZE
    while position < buffer.size:
        block_offsets, position = buffer.find_records(position, min(position + block_size, buffer.size))
        offsets += block_offsets.tolist()
    assert offsets == expected_offsets
    assert position == len(data)


@pytest.fixture
def wpilib_log(tmp_path):
    signals = {f"/Other{index}": [float(step) for step in range(40)] for index in range(300)}
    voltages = {5.0 + step / 50: 12 - step % 7 / 4 for step in range(3000)}
    return write_with_wpilib(tmp_path / "a.wpilog", {**signals, "Voltage": voltages, "/Text": ["x" * 70_000]})


def test_record_buffer_fields_equal_those_of_wpilib_reader(wpilib_log):
    reader = import_module("wpilog" if compat.IS_2027 else "wpiutil.log").DataLogReader(str(wpilib_log))
    ticks_per_microsecond = 1000 if compat.IS_2027 else 1
    expected_records = []
    for record in reader:
        entry_id, ticks, payload = (
            compat.get_attribute(record, name)() for name in ("getEntry", "getTimestamp", "getRaw")
        )
        expected_records.append((entry_id, ticks // ticks_per_microsecond, bytes(payload)))
    buffer = RecordBuffer(wpilib_log)
    offsets, _ = buffer.find_records(HEADER_SIZE, buffer.size)
    fields = buffer.get_entry_ids(offsets), buffer.get_timestamps(offsets), buffer.iterate_payloads(offsets)
    assert len(expected_records) > 15_000
    assert list(zip(*fields, strict=True)) == expected_records


def test_read_wpilog_small_blocks_give_same_trace(wpilib_log, monkeypatch):
    monkeypatch.setattr(wpilog, "BLOCK_SIZE", 1000)
    assert read(wpilib_log).voltage.tolist() == [12 - step % 7 / 4 for step in range(3000)]
