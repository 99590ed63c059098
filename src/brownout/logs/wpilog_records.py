"""Locate the records of a WPILib data log, many at a time.

A record is a header byte, an entry id, a payload size, a timestamp and the payload. The header byte gives the
widths of the three integers, so a record's offset is known only from the record before it. A robot logs 20 to
50 records per loop, and visiting each from Python, as WPILib's reader requires, costs more than replaying the
log does. So `find_records` guesses a record start (an anchor) every kilobyte, and follows all of those
chains at once with numpy. A chain counts only if the chain before it ends exactly on its anchor. The result
is therefore that of a sequential scan, and a wrong guess costs only time.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ByteArray = NDArray[np.uint8]
IntArray = NDArray[np.int64]

ID_WIDTH_BITS, SIZE_WIDTH_BITS = 0x03, 0x0C  # in the header byte: each is its field's width less 1

# Field offsets and masks, indexed by the header byte.
_HEADER_BYTES = np.arange(256)
_ID_WIDTHS, _SIZE_WIDTHS = (_HEADER_BYTES & 3) + 1, (_HEADER_BYTES >> 2 & 3) + 1
_TIME_WIDTHS = (_HEADER_BYTES >> 4 & 7) + 1
_MASKS = np.array([256**width - 1 for width in range(9)], np.uint64).view(np.int64)  # by width in bytes
SIZE_OFFSETS = 1 + _ID_WIDTHS
TIME_OFFSETS = SIZE_OFFSETS + _SIZE_WIDTHS
PAYLOAD_OFFSETS = TIME_OFFSETS + _TIME_WIDTHS
ID_MASKS, SIZE_MASKS, TIME_MASKS = _MASKS[_ID_WIDTHS], _MASKS[_SIZE_WIDTHS], _MASKS[_TIME_WIDTHS]
_SIZE_FIELDS = list(zip(SIZE_OFFSETS.tolist(), TIME_OFFSETS.tolist(), PAYLOAD_OFFSETS.tolist(), strict=True))

PADDING = 512  # zero bytes after the file, so that a fixed-width read near its end stays in bounds
# These were chosen by timing real logs, and affect only speed.
ANCHOR_SPACING = 1024  # bytes
ANCHOR_WINDOW = 32  # bytes that are tried as each anchor: about two records
MIN_CHAIN_COUNT = 24  # with fewer chains than this, a Python loop is faster than numpy
MAX_ANCHOR_TIME_STEP = 1_000_000  # microseconds between an anchor and the records that follow it
# Real logs use few header bytes: writers choose the shortest widths, or else the longest.
_IS_LIKELY_HEADER = (_HEADER_BYTES == 0x7F) | (
    (_HEADER_BYTES < 0x80) & (_ID_WIDTHS <= 2) & (_SIZE_WIDTHS == 1) & (_TIME_WIDTHS >= 3)
)


class RecordBuffer:
    """The bytes of a data log. Each `get_` method returns one value for each record offset."""

    def __init__(self, path: Path) -> None:
        # The file is not memory-mapped, because a failing USB stick would then crash the interpreter.
        self.bytes = np.zeros(path.stat().st_size + PADDING, np.uint8)
        with path.open("rb") as file:
            self.size = file.readinto(self.bytes[:-PADDING].data)
        self.data = self.bytes.data
        self._words = self.view_unaligned("<i8")

    def view_unaligned(self, data_type: str, count: int | None = None) -> NDArray[Any]:
        """Return a view whose row i is the value, or the `count` values, that start at byte i."""
        dtype = np.dtype(data_type if count is None else (data_type, count))
        return np.ndarray((len(self.bytes) - dtype.itemsize + 1,), dtype, self.bytes, strides=(1,))

    def _get_field(self, offsets: IntArray, headers: ByteArray, width_bits: int, masks: IntArray) -> IntArray:
        """Read an id or a size. Most are one byte, which is several times faster than an unaligned word."""
        values = self.bytes.take(offsets).astype(np.int64)
        wide_indices = (headers & width_bits).nonzero()[0]
        if len(wide_indices):
            values[wide_indices] = self._words[offsets[wide_indices]] & masks.take(headers[wide_indices])
        return values

    def get_entry_ids(self, offsets: IntArray) -> IntArray:
        return self._get_field(offsets + 1, self.bytes.take(offsets), ID_WIDTH_BITS, ID_MASKS)

    def get_timestamps(self, offsets: IntArray) -> IntArray:
        """Return signed microseconds, which is the file's unit in every WPILib version."""
        headers = self.bytes.take(offsets)
        timestamps: IntArray = self._words[offsets + TIME_OFFSETS.take(headers)] & TIME_MASKS.take(headers)
        return timestamps

    def get_payloads(self, offsets: IntArray) -> tuple[IntArray, IntArray]:
        """Return the offsets and the sizes of the payloads."""
        headers = self.bytes.take(offsets)
        indices = headers.astype(np.intp)  # once, and not in each `take`
        sizes = self._get_field(offsets + SIZE_OFFSETS.take(indices), headers, SIZE_WIDTH_BITS, SIZE_MASKS)
        return offsets + PAYLOAD_OFFSETS.take(indices), sizes

    def iterate_payloads(self, offsets: IntArray) -> Iterator[bytes]:
        payload_offsets, sizes = self.get_payloads(offsets)
        for offset, size in zip(payload_offsets.tolist(), sizes.tolist(), strict=True):
            yield self.data[offset : offset + size].tobytes()

    def get_next_offsets(self, offsets: IntArray) -> IntArray:
        payload_offsets, sizes = self.get_payloads(offsets)
        payload_offsets += sizes
        return payload_offsets

    def find_records(self, start: int, stop: int) -> tuple[IntArray, int]:
        """Return the offsets of the records from the one at `start` to the last that begins before `stop`.

        Also return the offset after that last record. It exceeds `size` if the record is truncated.
        """
        anchors = np.append(start, self._guess_anchors(start + ANCHOR_SPACING, stop))
        limits = np.append(anchors[1:], stop)
        chained_offsets, chain_ends = self._follow_chains(anchors, limits)

        # Resume each chain that did not end on the next anchor, and discard the chains that it passes over.
        anchor_set, segments, verified_offset = set(anchors.tolist()), [], start
        for index in np.flatnonzero(chain_ends != limits).tolist():
            if anchors[index] >= verified_offset:
                first, last = chained_offsets.searchsorted([verified_offset, limits[index]])
                scanned_offsets, verified_offset = self._scan_to_anchor(
                    int(chain_ends[index]), stop, anchor_set
                )
                segments += [chained_offsets[first:last], np.array(scanned_offsets, np.int64)]
        segments.append(chained_offsets[chained_offsets.searchsorted(verified_offset) :])
        return np.concatenate(segments), max(verified_offset, stop)

    def _guess_anchors(self, start: int, stop: int) -> IntArray:
        """Return offsets that begin three records with likely header bytes and close timestamps."""
        window_starts = np.arange(start, stop - ANCHOR_WINDOW, ANCHOR_SPACING)
        windows = self.view_unaligned("u1", ANCHOR_WINDOW)[window_starts]
        indices = np.flatnonzero(_IS_LIKELY_HEADER.take(windows))
        offsets = candidates = window_starts[indices // ANCHOR_WINDOW] + indices % ANCHOR_WINDOW
        timestamps = self.get_timestamps(candidates)
        for _ in range(2):
            offsets = np.minimum(self.get_next_offsets(offsets), self.size)
            is_likely = _IS_LIKELY_HEADER.take(self.bytes.take(offsets))
            is_likely &= np.abs(self.get_timestamps(offsets) - timestamps) < MAX_ANCHOR_TIME_STEP
            candidates, offsets, timestamps = candidates[is_likely], offsets[is_likely], timestamps[is_likely]
        return candidates[np.diff(candidates, prepend=-ANCHOR_WINDOW) >= ANCHOR_WINDOW]  # one per window

    def _follow_chains(self, anchors: IntArray, limits: IntArray) -> tuple[IntArray, IntArray]:
        """Follow each chain up to its limit. Return the visited offsets, and where each chain stopped."""
        steps, offsets, active_limits = [anchors], anchors, limits
        while len(offsets) >= MIN_CHAIN_COUNT:
            offsets = self.get_next_offsets(offsets)
            active_indices = (offsets < active_limits).nonzero()[0]
            offsets, active_limits = offsets.take(active_indices), active_limits.take(active_indices)
            steps.append(offsets)
        narrow_offsets = np.concatenate(steps, dtype=np.uint32, casting="unsafe")  # they sort twice as fast
        narrow_offsets.sort()
        visited_offsets = narrow_offsets.astype(np.int64)
        return visited_offsets, self.get_next_offsets(
            visited_offsets[visited_offsets.searchsorted(limits) - 1]
        )

    def _scan_to_anchor(self, offset: int, stop: int, anchors: set[int]) -> tuple[list[int], int]:
        """Return the record offsets from `offset` up to a later anchor or `stop`, and the next offset."""
        data, offsets = self.data, list[int]()
        while offset < stop and not (offset in anchors and offsets):
            offsets.append(offset)
            size_offset, time_offset, payload_offset = _SIZE_FIELDS[data[offset]]
            offset += payload_offset + int.from_bytes(
                data[offset + size_offset : offset + time_offset], "little"
            )
        return offsets, offset
