"""Accumulate the values of one signal in a CSV, a batch of rows at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...numeric import FloatArray
from ..signal_names import build_signal_key, parse_unit, quote_name
from ..signal_patterns import TEXT_SIGNAL
from ..signals import Recording, TextSignal, stack_padded
from .tokenizer import PlainRows
from .values import ANY_SEPARATOR, MILLI_UNITS, convert_units, parse_array, parse_numbers

MIN_DENSE_FRACTION = 0.75  # a column belongs in every row if this fraction of its values are consecutive


class Column:
    def __init__(self, name: str, decimal_separator: str, unit: str = "", label: str = "") -> None:
        self.label = label or name  # distinguishes two table columns with one name
        self.unit = parse_unit(name) or unit
        self.key = build_signal_key(name, unit)
        # No voltage or current reaches 1000, so 12,345 is a decimal whatever the rest of the file does.
        self.decimal_separator = decimal_separator if self.unit in MILLI_UNITS else ANY_SEPARATOR
        self.is_in_table = bool(label)
        self.is_text = bool(TEXT_SIGNAL.fullmatch(self.key))
        self.texts: list[str] = []  # each change of a text column
        self.text_rows: list[int] = []
        self.row_batches: list[NDArray[np.intp]] = []  # the indices of the rows where the cell is not empty
        self.value_batches: list[FloatArray] = []  # one row for each of those, with a column per element
        self.first_invalid_cell: tuple[int, str] | None = None  # its row index and text

    def add_plain_rows(self, plain_rows: PlainRows, column_index: int, first_row_index: int) -> None:
        is_float = not self.is_text and self.decimal_separator == ANY_SEPARATOR
        if is_float and (parsed := plain_rows.parse_floats(column_index)):
            self.row_batches.append(parsed[0] + first_row_index)
            self.value_batches.append(parsed[1][:, None])
        else:
            row_indices, cells = plain_rows.get_cells(column_index)
            self.add_cells(row_indices + first_row_index, cells)

    def add_cells(self, row_indices: NDArray[np.intp], cells: Sequence[str]) -> None:
        cells = list(map(str.strip, cells))
        if not all(cells):
            row_indices, cells = row_indices[list(map(bool, cells))], list(filter(None, cells))
        if not cells:
            return
        if self.is_text:
            for row_index, cell in zip(row_indices.tolist(), cells, strict=True):
                if [cell] != self.texts[-1:] and cell.lower() != "null":
                    self.texts.append(cell)
                    self.text_rows.append(row_index)
        self.row_batches.append(row_indices)
        if ";" in cells[-1] or "[" in cells[-1]:
            arrays = {cell: parse_array(cell) for cell in set(cells)}
            self.value_batches.append(stack_padded([arrays[cell] for cell in cells]))
            return
        values, invalid_indices = parse_numbers(cells, self.decimal_separator)
        if invalid_indices and not self.first_invalid_cell:
            self.first_invalid_cell = int(row_indices[invalid_indices[0]]), cells[invalid_indices[0]]
        self.value_batches.append(values[:, None])

    def add_to_recording(self, times: FloatArray, line_numbers: FloatArray, recording: Recording) -> None:
        """Add this column's signals to `recording`. `times` and `line_numbers` have a value for every row."""
        if self.texts:
            recording.texts.append(TextSignal(self.label, times[self.text_rows], self.texts))
        if not self.row_batches:
            return
        rows = np.concatenate(self.row_batches)
        width = max(batch.shape[1] for batch in self.value_batches)
        values, filled_count = np.full((len(rows), width), np.nan), 0
        for batch in self.value_batches:
            values[filled_count : filled_count + len(batch), : batch.shape[1]] = batch
            filled_count += len(batch)
        # In a dense column an empty cell is a missing reading. In a sparse one the last value holds.
        has_empty_cells = self.is_in_table and recording.is_periodic and 1 < len(rows) < len(times)
        if has_empty_cells and np.mean(np.diff(rows) == 1) >= MIN_DENSE_FRACTION:
            dense_values = np.full((len(times), width), np.nan)
            dense_values[rows] = values
            rows, values = np.arange(len(times)), dense_values
        if self.first_invalid_cell and not self.is_text and np.isfinite(values).any():
            row, text = self.first_invalid_cell
            if np.isfinite(times[row]):
                recording.notices.append(
                    f"{quote_name(self.label)} has cells that are not numbers, such as "
                    f"{quote_name(text[:40])} on line {line_numbers[row]:.0f}. They count as no reading."
                )
        has_time = np.isfinite(times[rows])
        values = convert_units(values[has_time], self.unit)
        recording.add_signal(self.label, times[rows[has_time]], values, self.key)
