"""Collect the signals of a WPILib data log, from any year's writer."""

import struct
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..numeric import BoolArray, FloatArray
from . import wpilog_structs
from .signal_patterns import NameFilter
from .signals import MAX_ARRAY_LENGTH, Recording, TextSignal
from .trace import EmptyLogError
from .wpilog_records import IntArray, RecordBuffer

HEADER = struct.Struct(
    "<6sBBI"
)  # "WPILOG", the minor and major version, and the size of the text that follows
BLOCK_SIZE = 8 * 2**20  # bytes whose records are located at one time, which bounds the memory for offsets
MAX_TABLE_ID = 2**16  # larger entry ids share one slot in the lookup table, and are told apart later
MICROSECOND = 1e-6  # s
CONTROL_ENTRY_ID = 0  # its records start and finish the other entries
START, FINISH, SET_METADATA = b"\0", b"\1", b"\2"  # the first byte of a control record
NUMBER_TYPES = {"double": "<f8", "float": "<f4", "int64": "<i8", "int": "<i8", "boolean": "?"}
ARRAY_TYPES = {"double[]": "<f8", "float[]": "<f4"}
MAX_REORDERING = 60_000_000  # microseconds: DataLogManager writes records up to 50 s out of order
MAX_FINAL_HOLD = 3600.0  # s from the last selected record to the last record, if its timestamp is valid


class Entry(NamedTuple):
    name: str
    data_type: str


class Binding(NamedTuple):
    """The entry that an id refers to, from one start record until the next with that id."""

    offset: int  # of the start record
    entry: Entry | None  # None if the entry is not needed


def read_wpilog(path: Path, name_filter: NameFilter) -> Recording:
    buffer = RecordBuffer(path)
    _, _, major_version, text_size = HEADER.unpack_from(buffer.data)
    if HEADER.size + text_size > buffer.size:
        raise InputError("its header is damaged or truncated")
    if major_version != 1:
        raise InputError(f"it is a version {major_version} data log; only version 1 can be read")
    recording = Recording()
    offsets_by_entry, last_offset = _index_entries(buffer, HEADER.size + text_size, name_filter, recording)
    if not recording.names:
        raise EmptyLogError("it holds no whole record")

    timestamps_by_entry = {
        entry: buffer.get_timestamps(offsets) for entry, offsets in offsets_by_entry.items()
    }
    # Values that NetworkTables kept from before the robot started have negative timestamps.
    all_timestamps = np.concatenate([np.empty(0, np.int64), *timestamps_by_entry.values()])
    valid_timestamps = all_timestamps[all_timestamps >= 0]
    first_timestamp = valid_timestamps.min() if len(valid_timestamps) else 0
    recording.end_time = 0.0
    for entry, timestamps in timestamps_by_entry.items():
        is_valid = ~_find_timestamp_outliers(timestamps)
        times = np.maximum(timestamps[is_valid], first_timestamp) * MICROSECOND
        recording.end_time = max(recording.end_time, float(times.max()))
        _decode_entry(buffer, entry, offsets_by_entry[entry][is_valid], times, recording)
    # The last record of any entry tells how long the last values held.
    last_time = float(buffer.get_timestamps(last_offset)[0]) * MICROSECOND
    if 0.0 < last_time - recording.end_time < MAX_FINAL_HOLD:
        recording.end_time = last_time
    return recording


def _index_entries(
    buffer: RecordBuffer, position: int, name_filter: NameFilter, recording: Recording
) -> tuple[dict[Entry, IntArray], IntArray]:
    """Return the record offsets of each entry that passes `name_filter`, and an array of the last offset."""
    bindings: dict[int, list[Binding]] = defaultdict(list)
    selected_blocks = [np.empty(0, np.int64)]
    last_offset = selected_blocks[0]
    while position < buffer.size and not recording.is_truncated:
        offsets, position = buffer.find_records(position, min(position + BLOCK_SIZE, buffer.size))
        if position > buffer.size:
            offsets, recording.is_truncated = offsets[:-1], True
        entry_ids = buffer.get_entry_ids(offsets)
        control_offsets = offsets.compress(entry_ids == CONTROL_ENTRY_ID)
        valid_count = _parse_control_records(buffer, control_offsets, name_filter, bindings, recording)
        if valid_count < len(control_offsets):
            record_count = offsets.searchsorted(control_offsets[valid_count])
            offsets, entry_ids, recording.is_truncated = (
                offsets[:record_count],
                entry_ids[:record_count],
                True,
            )
        is_selected = np.zeros(MAX_TABLE_ID + 1, bool)  # np.isin takes several times as long
        for entry_id, history in bindings.items():
            for _, entry in history:
                if entry:
                    is_selected[min(entry_id, MAX_TABLE_ID)] = True
        selected_blocks.append(offsets.compress(is_selected.take(entry_ids, mode="clip")))
        last_offset = offsets[-1:] if len(offsets) else last_offset
    return _group_by_entry(buffer, np.concatenate(selected_blocks), bindings), last_offset


def _parse_control_records(
    buffer: RecordBuffer,
    offsets: IntArray,
    name_filter: NameFilter,
    bindings: dict[int, list[Binding]],
    recording: Recording,
) -> int:
    """Add each start record to `bindings`. Return the number of records before the first corrupt one."""
    for index, (offset, payload) in enumerate(zip(offsets, buffer.iterate_payloads(offsets), strict=True)):
        if payload[:1] in (FINISH, SET_METADATA) and len(payload) >= 5:
            continue
        # A start record holds an id and three texts: name, type and metadata. Each text follows its size.
        entry_id = int.from_bytes(payload[1:5], "little")
        name_end = 9 + int.from_bytes(payload[5:9], "little")
        type_end = name_end + 4 + int.from_bytes(payload[name_end : name_end + 4], "little")
        if payload[:1] != START or entry_id == CONTROL_ENTRY_ID or type_end + 4 > len(payload):
            return index  # such as the zeros that fill the rest of a file after a power cut
        name = payload[9:name_end].decode(errors="replace")
        data_type = payload[name_end + 4 : type_end].decode(errors="replace")
        recording.names.append(name)
        is_plain = data_type in NUMBER_TYPES or data_type in ARRAY_TYPES or data_type == "string"
        is_needed = name_filter(name) if is_plain else wpilog_structs.find_decoder(data_type)
        bindings[entry_id].append(Binding(int(offset), Entry(name, data_type) if is_needed else None))
    return len(offsets)


def _group_by_entry(
    buffer: RecordBuffer, offsets: IntArray, bindings: dict[int, list[Binding]]
) -> dict[Entry, IntArray]:
    # One sort groups the records by id, and keeps each group in file order. An offset fits in 31 bits.
    keys = np.sort(buffer.get_entry_ids(offsets) << 31 | offsets)
    segments: dict[Entry, list[IntArray]] = defaultdict(list)  # a name can finish, and start under a new id
    for entry_id, history in bindings.items():
        if any(entry for _, entry in history):
            boundary_offsets = [offset for offset, _ in history] + [buffer.size - 1]
            bounds = keys.searchsorted([entry_id << 31 | offset for offset in boundary_offsets])
            for (_, entry), first, last in zip(history, bounds, bounds[1:], strict=False):
                if entry and last > first:
                    segments[entry].append(keys[first:last] - (entry_id << 31))
    return {entry: np.concatenate(parts) for entry, parts in segments.items()}


def _find_timestamp_outliers(timestamps: IntArray) -> BoolArray:
    """Return a mask of the records of one entry whose timestamps are far outside those of their neighbors."""
    is_outlier = np.zeros(len(timestamps), bool)
    if (timestamps[1:] < timestamps[:-1]).any():
        previous, current, following = timestamps[:-2], timestamps[1:-1], timestamps[2:]
        is_outside = (current < previous - MAX_REORDERING) | (current > following + MAX_REORDERING)
        is_outlier[1:-1] = is_outside & (previous <= following)
    return is_outlier


def _decode_entry(
    buffer: RecordBuffer, entry: Entry, offsets: IntArray, times: FloatArray, recording: Recording
) -> None:
    name, data_type = entry
    if data_type in NUMBER_TYPES:
        values = buffer.view_unaligned(NUMBER_TYPES[data_type])
        payload_offsets, sizes = buffer.get_payloads(offsets)
        is_valid = sizes == values.itemsize
        recording.add_signal(name, times[is_valid], values[payload_offsets[is_valid]].astype(np.float64))
    elif data_type in ARRAY_TYPES:
        recording.add_signal(name, times, _decode_arrays(buffer, offsets, ARRAY_TYPES[data_type]))
    elif decode := wpilog_structs.find_decoder(data_type):
        decode(name, times, list(buffer.iterate_payloads(offsets)), recording)
    else:
        texts = [payload.decode(errors="replace").strip() for payload in buffer.iterate_payloads(offsets)]
        recording.texts.append(TextSignal(name, times, texts))


def _decode_arrays(buffer: RecordBuffer, offsets: IntArray, element_type: str) -> FloatArray:
    """Return a matrix with a row for each record. Short arrays are padded with NaN."""
    payload_offsets, sizes = buffer.get_payloads(offsets)
    lengths = sizes // np.dtype(element_type).itemsize
    width = min(int(lengths.max()), MAX_ARRAY_LENGTH)
    if not width:
        return np.empty((len(offsets), 0))
    matrix: FloatArray = buffer.view_unaligned(element_type, width)[payload_offsets].astype(
        np.float64, copy=False
    )
    if lengths.min() < width:
        matrix[np.arange(width) >= lengths[:, None]] = np.nan
    return matrix
