"""Split the body of a CSV into cells.

`iterate_rows` handles any CSV, through the `csv` module. Most logs are plain tables of numbers, of which only
a few columns are needed, and `PlainRows` extracts those several times faster.
"""

import csv
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...numeric import FloatArray
from ..signals import Recording
from .layout import Layout

NumberedRow = tuple[int, list[str]]  # a line number, and the row's cells

MAX_LINE_LENGTH = 4 * 2**20  # characters: an export of 20,000 names has a header of about 1 MB
MAX_FLOAT_LENGTH = 32  # characters: a double needs at most 24
PREFIX_MASKS = np.tri(MAX_FLOAT_LENGTH + 1, MAX_FLOAT_LENGTH, -1, np.uint8)  # row n starts with n ones


class PlainRows:
    """The first lines of `text` that have no quotes or escapes, a time, and as many cells as the header.

    The last such line is excluded, so that `iterate_rows` can compare a truncated line with it.
    """

    def __init__(self, text: str, layout: Layout) -> None:
        special_offsets = [offset for character in '"\\\0' if (offset := text.find(character)) >= 0]
        self._text = text
        plain_text = text[: min(special_offsets, default=None)]
        self._data = plain_text.encode("ascii", "replace") + bytes(MAX_FLOAT_LENGTH)  # one byte per character
        data = np.frombuffer(self._data, np.uint8, len(plain_text))
        if "\r" in text:  # by itself it also ends a line, which is left to the csv module
            is_lone = (data[:-1] == ord("\r")) & (data[1:] != ord("\n"))
            data = data[: np.append(is_lone, True).argmax() + 1]
        separators = np.flatnonzero((data == ord(layout.delimiter)) | (data == ord("\n")))
        self._width = len(layout.header)
        line_ends = np.flatnonzero(data[separators] == ord("\n"))  # as indices into `separators`
        is_plain = line_ends == np.arange(1, len(line_ends) + 1) * self._width - 1
        self._bounds = np.concatenate([[-1], separators])  # cell i lies between bounds i and i + 1
        self.row_count = _count_leading(is_plain)
        starts, ends = self._get_spans(layout.time_index)
        has_time = (ends > starts) & (data[ends - 1] > ord(" "))
        self.row_count = max(_count_leading(has_time) - 1, 0)
        self.length = int(self._bounds[self.row_count * self._width]) + 1  # characters

    def _get_spans(self, column_index: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        bounds = self._bounds[: self.row_count * self._width + 1]
        return bounds[column_index : -1 : self._width] + 1, bounds[column_index + 1 :: self._width]

    def parse_floats(self, column_index: int) -> tuple[NDArray[np.intp], FloatArray] | None:
        """Return the row indices and values of the column's non-empty cells, if all are float literals."""
        starts, ends = self._get_spans(column_index)
        rows = np.flatnonzero(ends > starts)
        starts, lengths = starts[rows], ends[rows] - starts[rows]
        if not len(rows) or (width := int(lengths.max())) > MAX_FLOAT_LENGTH:
            return None
        characters = np.ndarray((self.length,), f"S{width}", self._data, strides=(1,))[starts]
        characters.view(np.uint8).reshape(-1, width)[:] *= PREFIX_MASKS[:, :width].take(lengths, axis=0)
        is_new = np.append(True, characters[1:] != characters[:-1])  # parsing is slow, and most values repeat
        try:
            return rows, characters[is_new].astype(np.float64)[np.cumsum(is_new) - 1]
        except ValueError:
            return None

    def get_cells(self, column_index: int) -> tuple[NDArray[np.intp], list[str]]:
        """Return the row indices and the text of the column's non-empty cells."""
        starts, ends = self._get_spans(column_index)
        rows, text = np.flatnonzero(ends > starts), self._text
        return rows, [
            text[start:end] for start, end in zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
        ]


def _count_leading(mask: NDArray[np.bool_]) -> int:
    return int(np.append(mask, False).argmin())


def iterate_lines(file: TextIO) -> Iterator[str]:
    return iter(partial(file.readline, MAX_LINE_LENGTH), "")


def iterate_rows(
    lines: Iterable[str], line_count: int, layout: Layout, recording: Recording
) -> Iterator[NumberedRow]:
    """Yield each non-empty row, padded to the width of the header. `line_count` lines came before `lines`."""
    reader, width = layout.create_reader(_drop_truncated_line(lines, layout, recording)), len(layout.header)
    skipped_count = first_line = line_count
    row = [""]
    try:
        for row in reader:
            if len(row) < width:
                row += [""] * (width - len(row))
            elif len(row) > width and not layout.is_export and any(map(str.strip, row[width:])):
                raise InputError(
                    f"line {line_count + 1} has {len(row)} cells but the header has {width}: "
                    "if commas are also the decimal separators, save it with semicolons between the cells"
                )
            if row[layout.time_index] or any(map(str.strip, row)):
                yield line_count + 1, row
            first_line, line_count = line_count + 1, skipped_count + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line_count + 1} cannot be read ({error}): is a quote left open?") from None
    if line_count > first_line and any(cell.endswith(("\r", "\n")) for cell in row):
        raise InputError(f"a quote that opens on line {first_line} is never closed")


def _drop_truncated_line(lines: Iterable[str], layout: Layout, recording: Recording) -> Iterator[str]:
    """Omit a truncated last line, since its last number may have lost digits."""
    previous_line = ""
    for line in lines:
        if line[-1] not in "\r\n" and line.strip():
            is_zero_filled = line[-1] == "\0"  # as a power cut leaves the end of a file
            if len(line) >= MAX_LINE_LENGTH and not is_zero_filled:
                raise InputError(f"it has a line of over {MAX_LINE_LENGTH:,} characters, so it is damaged")
            expected_count = min(previous_line.count(layout.delimiter), len(layout.header) - 1)
            if is_zero_filled or line.count(layout.delimiter) < expected_count:
                recording.is_truncated = True
                return
        yield line
        previous_line = line
