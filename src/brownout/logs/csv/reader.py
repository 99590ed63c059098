"""Collect the signals of a CSV: a table with a column per signal, or a list of time, name and value."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import numpy as np

from ...errors import InputError
from ...numeric import FloatArray
from ..signal_patterns import NameFilter
from ..signals import Recording
from .column import Column
from .layout import Layout, detect_layout
from .timestamps import convert_times, parse_times
from .tokenizer import MAX_LINE_LENGTH, NumberedRow, PlainRows, iterate_lines, iterate_rows

ParsedRows = tuple[list[Column], FloatArray, FloatArray]  # the columns, and each row's time and line number

MAX_HEADER_LINES = 200  # the header must be among this many first lines
# A large file is never held in memory as text.
BATCH_SIZE = 50_000  # cells that are parsed at one time
CHUNK_LENGTH = 2**20  # characters of plain rows that are parsed at one time


def read_csv(path: Path, name_filter: NameFilter, time_name: str | None, time_unit: str | None) -> Recording:
    recording = Recording()
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        first_lines = _read_first_lines(file)
        try:
            layout = detect_layout([line for line in first_lines if line[-1] != "\0"], name_filter, time_name)
        except csv.Error as error:
            raise InputError(f"its first lines cannot be read as CSV: {error}") from None
        recording.is_periodic = not layout.is_export
        first_rows = first_lines[layout.header_line_count :]
        if layout.list_indices:
            rows = iterate_rows(
                chain(first_rows, iterate_lines(file)), layout.header_line_count, layout, recording
            )
            columns, times, line_numbers = _parse_list(rows, layout, name_filter, recording)
        else:
            columns, times, line_numbers = _parse_table(
                "".join(first_rows), file, layout, name_filter, recording
            )
    times = convert_times(times, line_numbers, layout, time_unit, recording.notices)
    recording.end_time = float(times[np.isfinite(times)].max())
    for column in columns:
        column.add_to_recording(times, line_numbers, recording)
    return recording


def _read_first_lines(file: TextIO) -> list[str]:
    first_lines, total_length = [], 0
    for line in islice(iterate_lines(file), MAX_HEADER_LINES):
        first_lines.append(line)
        total_length += len(line)
        if total_length >= MAX_LINE_LENGTH:
            break
    return first_lines


def _select_columns(layout: Layout, name_filter: NameFilter, recording: Recording) -> dict[int, Column]:
    columns = {}
    name_counts: Counter[str] = Counter()
    for index, (name, unit) in enumerate(zip(layout.header, layout.units, strict=True)):
        if name and index != layout.time_index:
            name_counts[name] += 1
            label = name if name_counts[name] == 1 else f"{name} #{name_counts[name]}"
            recording.names.append(label)
            if name_filter(f"{name} ({unit})" if unit else name) or name_filter(name):
                columns[index] = Column(name, layout.decimal_separator, unit, label)
    return columns


def _parse_table(
    text: str, file: TextIO, layout: Layout, name_filter: NameFilter, recording: Recording
) -> ParsedRows:
    """Parse the lines in `text`, then the rest of `file`."""
    columns = _select_columns(layout, name_filter, recording)
    times, line_numbers, row_count = [np.empty(0)], [np.empty(0)], 0
    while True:
        text += file.read(CHUNK_LENGTH) + file.readline(MAX_LINE_LENGTH)
        plain_rows = PlainRows(text, layout)
        if not plain_rows.row_count:
            break
        times.append(parse_times(plain_rows.get_cells(layout.time_index)[1], layout))
        line_numbers.append(np.arange(1.0, plain_rows.row_count + 1) + layout.header_line_count + row_count)
        for index, column in columns.items():
            column.add_plain_rows(plain_rows, index, row_count)
        text, row_count = text[plain_rows.length :], row_count + plain_rows.row_count

    lines = chain(io.StringIO(text, newline=""), iterate_lines(file))
    rows = iterate_rows(lines, layout.header_line_count + row_count, layout, recording)
    get_cells = itemgetter(layout.time_index, layout.time_index, *columns)  # twice, to always get a tuple
    rows_per_batch = 1 + BATCH_SIZE // (len(columns) + 1)
    while batch := [(line_number, *get_cells(row)) for line_number, row in islice(rows, rows_per_batch)]:
        batch_line_numbers, _, time_cells, *column_cells = zip(*batch, strict=True)
        times.append(parse_times(time_cells, layout))
        line_numbers.append(np.array(batch_line_numbers, np.float64))
        for column, batch_cells in zip(columns.values(), column_cells, strict=True):
            column.add_cells(np.arange(row_count, row_count + len(batch)), batch_cells)
        row_count += len(batch)
    return list(columns.values()), np.concatenate(times), np.concatenate(line_numbers)


def _parse_list(
    rows: Iterator[NumberedRow], layout: Layout, name_filter: NameFilter, recording: Recording
) -> ParsedRows:
    """Keep only the rows that pass `name_filter`, and the first and last of each batch for their times."""
    name_index, value_index = layout.list_indices or (0, 0)
    columns: dict[str, Column | None] = {}
    times, line_numbers, row_count = [np.empty(0)], [np.empty(0)], 0
    while True:
        kept_rows: list[tuple[int, str]] = []
        cells_by_column: dict[Column, list[tuple[int, str]]] = {}
        for line_number, row in islice(rows, BATCH_SIZE):
            name = row[name_index]
            if name not in columns:
                recording.names.append(name.strip())
                columns[name] = Column(name.strip(), layout.decimal_separator) if name_filter(name) else None
            if (column := columns[name]) or not kept_rows:
                if column:
                    cells_by_column.setdefault(column, []).append(
                        (row_count + len(kept_rows), row[value_index])
                    )
                kept_rows.append((line_number, row[layout.time_index]))
        if not kept_rows:
            return list(filter(None, columns.values())), np.concatenate(times), np.concatenate(line_numbers)
        kept_rows.append((line_number, row[layout.time_index]))
        batch_line_numbers, time_cells = zip(*kept_rows, strict=True)
        times.append(parse_times(time_cells, layout))
        line_numbers.append(np.array(batch_line_numbers, np.float64))
        for column, indexed_cells in cells_by_column.items():
            row_indices, cells = zip(*indexed_cells, strict=True)
            column.add_cells(np.array(row_indices), cells)
        row_count += len(kept_rows)
