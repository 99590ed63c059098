"""Read a Driver Station log: a header, then one record every 20 ms.

A record is 10 bytes of status, then the panel's block. In version 3 that is always CTRE's 25 bytes.
In version 4 a 4-byte block size comes first, and can change from one record to the next.
"""

import re
import struct
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..errors import InputError
from ..numeric import SAMPLE_PERIOD
from . import validation
from .dsevents import read_dsevents
from .events import Event, EventKind
from .trace import EmptyLogError, PanelChannels, Trace, to_datetime

ByteArray = NDArray[np.uint8]
CountArray = NDArray[np.uint16]
IndexArray = NDArray[np.intp]

HEADER = struct.Struct(">iqQ")  # version, seconds since 1904, fraction of a second in units of 2^-64
UNIX_EPOCH = 2_082_844_800  # s from 1904 to 1970
VOLTAGE_OFFSET, STATUS_OFFSET = 2, 5  # bytes into a record
BLOCK_OFFSETS = {3: 10, 4: 14}  # bytes into a record, by version
BROWNOUT_BIT, AUTONOMOUS_BIT, DISABLED_BIT = 0x80, 0x10, 0x08  # in the status byte, which is stored inverted
CTRE_BLOCK_SIZE, REV_BLOCK_SIZE = 25, 33  # bytes
MAX_RECORD_SIZE = BLOCK_OFFSETS[4] + REV_BLOCK_SIZE  # bytes
AMPS_PER_COUNT = 0.0625  # the resolution of a PDH's four low-current channels. The others have twice this
CHANNEL_MASK = 0x3FF  # a channel is 10 bits
# Each matches a run of version 4 records with one block size, much faster than a Python loop can.
RECORD_RUNS = {
    size: re.compile(rb"(?:.{10}\0\0\0\x%02x.{%d}){1,4096}" % (size, size), re.DOTALL)
    for size in (0, CTRE_BLOCK_SIZE, REV_BLOCK_SIZE)
}


def read_dslog(path: Path) -> Trace:
    validation.check_duration(0.0, (path.stat().st_size - HEADER.size) // MAX_RECORD_SIZE * SAMPLE_PERIOD)
    data = path.read_bytes()
    if len(data) < HEADER.size:
        raise InputError("it ends inside its header, so it holds no readings")
    version, seconds, fraction = HEADER.unpack_from(data)
    if version not in BLOCK_OFFSETS:
        raise InputError(f"it is a version {version} Driver Station log; only 3 and 4 (2016 on) can be read")
    block_sizes = _scan_block_sizes(data, version)
    record_count = len(block_sizes)
    if not record_count:
        raise EmptyLogError("it holds no whole record")
    raw = np.frombuffer(data, np.uint8)
    end_offsets = np.cumsum(block_sizes + BLOCK_OFFSETS[version], dtype=np.intp) + HEADER.size
    headers = _gather_rows(raw, end_offsets - block_sizes - BLOCK_OFFSETS[version], STATUS_OFFSET + 1)
    voltage_counts = headers[:, VOLTAGE_OFFSET : VOLTAGE_OFFSET + 2].view(">u2")[:, 0]
    # Validation drops 0, the 37.375 V that is logged on connecting, and a lost packet's 256 V.
    voltage = validation.validate_voltage(voltage_counts / 256.0)
    is_lost = np.isnan(voltage)
    if is_lost.all():
        raise EmptyLogError("it holds no voltage: the Driver Station never connected to the robot")
    status = ~headers[:, STATUS_OFFSET]
    browned_out = (status & BROWNOUT_BIT != 0) & ~is_lost  # zero fill after a power cut has the bit set
    enabled = validation.hold_mode(status & DISABLED_BIT == 0, browned_out, is_lost)
    match_id, events = read_dsevents(path, seconds + fraction / 2**64)
    if events:  # without them, a reconnection would look like proof that the robot did not restart
        outages = validation.find_outages(voltage)
        events += [
            Event(round(end * SAMPLE_PERIOD, 2), EventKind.COMMUNICATION_RESTORED) for _, end in outages
        ]
    trace = Trace(
        time=np.arange(record_count) / round(1 / SAMPLE_PERIOD),
        voltage=voltage,
        current=np.full(record_count, np.nan),
        temperature=np.full(record_count, np.nan),
        enabled=enabled,
        autonomous=validation.hold_mode(status & AUTONOMOUS_BIT != 0, browned_out, is_lost) & enabled,
        events=sorted(events, key=lambda event: event.time),
        browned_out=browned_out,
        name=str(match_id or path.stem),
        match_id=match_id,
        start=to_datetime(seconds - UNIX_EPOCH + fraction / 2**64),
        has_brownout_flag=True,
        is_driver_station_log=True,
    )
    # A lost packet repeats the previous currents.
    _add_panel_readings(trace, raw, end_offsets, np.where(is_lost, 0, block_sizes))
    if unread_size := len(data) - int(end_offsets[-1]):
        cause = (
            "ends inside a record" if unread_size < MAX_RECORD_SIZE else f"has {unread_size:,} damaged bytes"
        )
        trace.notices.append(f"The file {cause}. The {record_count:,} records before that were read.")
    return validation.validate_trace(trace)


def _scan_block_sizes(data: bytes, version: int) -> ByteArray:
    """Return each record's block size, up to the first record that is truncated or corrupt."""
    if version == 3:
        record_count = (len(data) - HEADER.size) // (BLOCK_OFFSETS[3] + CTRE_BLOCK_SIZE)
        validation.check_duration(0.0, record_count * SAMPLE_PERIOD)
        return np.full(record_count, CTRE_BLOCK_SIZE, np.uint8)
    block_sizes = bytearray()
    position, block_offset = HEADER.size, BLOCK_OFFSETS[4]
    while position + block_offset <= len(data):
        block_size = data[position + block_offset - 1]
        run = RECORD_RUNS[block_size].match(data, position) if block_size in RECORD_RUNS else None
        if not run:
            break
        block_sizes += bytes([block_size]) * ((run.end() - position) // (block_offset + block_size))
        position = run.end()
        validation.check_duration(0.0, len(block_sizes) * SAMPLE_PERIOD)
    return np.frombuffer(block_sizes, np.uint8)


def _gather_rows(raw: ByteArray, offsets: IndexArray, size: int) -> ByteArray:
    """Return the `size` bytes at each offset as a matrix. Evenly spaced offsets give a view, not a copy."""
    windows, strides = sliding_window_view(raw, size), np.diff(offsets)
    if len(strides) and strides.min() == strides.max() > 0:
        return windows[offsets[0] : offsets[-1] + 1 : strides[0]]
    return windows[offsets]


def _add_panel_readings(
    trace: Trace, raw: ByteArray, end_offsets: IndexArray, block_sizes: ByteArray
) -> None:
    """Set the trace's channels, current and temperature. A block size of 0 means no reading."""
    # A robot has one panel, so the more common block size identifies it.
    block_size = max(
        (CTRE_BLOCK_SIZE, REV_BLOCK_SIZE), key=lambda size: np.count_nonzero(block_sizes == size)
    )
    is_received = block_sizes == block_size
    if is_received.any():
        blocks = _gather_rows(raw, (end_offsets - block_size).clip(0), block_size)
        is_received &= blocks.view(f"S{block_size}")[:, 0] != b""  # all zeros until the panel responds
    if not is_received.any():
        trace.notices.append(
            f"{validation.NO_CURRENT_NOTICE}: the power panel did not respond. Check its CAN wires and id."
        )
        return
    counts = _unpack_ctre_channels(blocks) if block_size == CTRE_BLOCK_SIZE else _unpack_rev_channels(blocks)
    scale = np.where(is_received, AMPS_PER_COUNT, np.nan)
    trace.current = validation.validate_current(counts.sum(axis=0, dtype=np.uint16) * scale)
    trace.channels = PanelChannels(counts, scale)
    if block_size == CTRE_BLOCK_SIZE:
        temperature = blocks[:, 24] * np.float64(1.03251) - 67.8565  # the PDP's own scales
        trace.panel_voltage = np.where(is_received, blocks[:, 23] * np.float64(0.05) + 4.0, np.nan)
        trace.temperature = validation.validate_temperature(np.where(is_received, temperature, np.nan))


def _unpack_ctre_channels(blocks: ByteArray) -> CountArray:
    """Return 16 rows of counts. After the CAN id, groups of six channels fill 8 bytes, high bit first."""
    counts = np.empty((16, len(blocks)), np.uint16)
    for channel, row in enumerate(counts):
        group, index = divmod(channel, 6)
        byte, bit = divmod(8 + 64 * group + 10 * index, 8)
        _unpack_channel(blocks[:, byte : byte + 2].view(">u2"), 6 - bit, row)
    return counts


def _unpack_rev_channels(blocks: ByteArray) -> CountArray:
    """Return 24 rows of counts. Groups of three channels fill 4 bytes, low bit first; 20-23 are bytes."""
    counts = np.empty((24, len(blocks)), np.uint16)
    for channel, row in enumerate(counts[:20]):
        group, index = divmod(channel, 3)
        byte, bit = divmod(8 + 32 * group + 10 * index, 8)
        _unpack_channel(blocks[:, byte : byte + 2].view("<u2"), bit, row)
    counts[20:] = blocks[:, 28:32].T
    return counts


def _unpack_channel(words: CountArray, shift: int, output: CountArray) -> None:
    """Extract 10 bits of each 16-bit word. It works in place, since allocation costs more than arithmetic."""
    output[:] = words[:, 0]
    output >>= shift
    output &= CHANNEL_MASK
    output *= 2
