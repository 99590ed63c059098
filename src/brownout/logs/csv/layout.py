"""Detect a CSV log's header, time column, units and number format from its first lines."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from ...errors import InputError
from ..signal_names import MAX_NAME_LENGTH, format_names, matches_requested_name, normalize_name, quote_name
from ..signal_patterns import NameFilter
from .dialect import DELIMITERS, detect_delimiter, split_line
from .values import UNAMBIGUOUS_DECIMALS, detect_decimal_separator, parse_number

if TYPE_CHECKING:
    from _csv import Reader

TIME_COLUMN = re.compile(  # the group is the unit
    r"(?:(?:elapsed|fpga|log|robot|date|relative)?(?:time(?:stamp)?|t|elapsed)(?:in)?|(?=sec|m))"
    r"(s|secs?|seconds?|ms|msec|millis|milliseconds|[uμ]s|micros|microseconds|ns|nanos|nanoseconds|minutes|)"
)
NAME_COLUMN = re.compile("name|key|topic|signal|field")
MAX_COLUMN_COUNT = 20_000  # a spreadsheet holds 16,384
MIN_SAMPLE_ROW_COUNT, SAMPLE_CELL_COUNT = 30, 3000  # the rows that show the format of the values
DETECTION_LINE_COUNT, DETECTION_LINE_LENGTH = 20, 200  # the lines and characters that show the delimiter


@dataclass
class Layout:
    header_line_count: int  # lines before the first row of values
    delimiter: str
    header: list[str]
    time_index: int
    other_time_names: list[str]  # the other columns that are named like a time
    list_indices: tuple[int, int] | None  # of the name and value columns, if each row holds one value
    is_export: bool  # from AdvantageScope or DataLogTool, which write values on change and times in seconds
    units: list[str] = field(default_factory=list)  # per column, from a row under the header, or ""
    has_clock_times: bool = False  # times are written with colons
    escape_character: str | None = None
    decimal_separator: str = "."

    def create_reader(self, lines: Iterable[str]) -> "Reader":
        return csv.reader(
            lines, delimiter=self.delimiter, escapechar=self.escape_character, skipinitialspace=True
        )


def detect_layout(lines: list[str], name_filter: NameFilter, time_name: str | None) -> Layout:
    """The header is the first line that names a time and a signal. Titles and notes may come before it."""
    likely_delimiter = detect_delimiter(
        [line[:DETECTION_LINE_LENGTH] for line in lines[:DETECTION_LINE_COUNT]]
    )
    delimiters = sorted(DELIMITERS, key=lambda delimiter: delimiter != likely_delimiter)
    fallback, likely_header = None, list[str]()
    for line_number, line in enumerate(lines, 1):
        for delimiter in filter(line.__contains__, delimiters):
            if line.count(delimiter) >= MAX_COLUMN_COUNT:
                raise InputError(
                    f"line {line_number} has over {MAX_COLUMN_COUNT:,} cells: export fewer fields"
                )
            cells = split_line(line, delimiter)
            likely_header = max(likely_header, cells, key=_score_header)
            layout = _parse_header(cells, line_number, delimiter, time_name)
            if layout and (layout.list_indices or any(map(name_filter, cells))):
                return _detect_value_format(layout, lines)
            if layout and (not fallback or len(cells) > len(fallback.header)):
                fallback = layout
    if fallback:
        return _detect_value_format(fallback, lines)
    if not likely_header:
        raise InputError("it is not a .dslog, a .wpilog or a CSV delimited by commas or semicolons")
    if all(parse_number(cell, ".") is not None for cell in likely_header):
        raise InputError(
            "it has no header: add a first row that names the columns, such as time,voltage,current"
        )
    problem = f"no column is named {quote_name(time_name) if time_name else 'like a time'}"
    candidates = format_names(filter(None, likely_header))
    raise InputError(f"{problem}: if this is a log, select one of {candidates} with --time")


def _score_header(cells: list[str]) -> tuple[int, int]:
    return sum(cell[:1].isalpha() for cell in cells), len(cells)


def _parse_header(cells: list[str], line_number: int, delimiter: str, time_name: str | None) -> Layout | None:
    """Return the layout that `cells` describe, or None if none of them names a time."""
    keys = [normalize_name(cell[:MAX_NAME_LENGTH]) for cell in cells]
    time_indices = [
        index
        for index, key in enumerate(keys)
        if (
            key and matches_requested_name(cells[index], time_name)
            if time_name
            else TIME_COLUMN.fullmatch(key)
        )
    ]
    if not time_indices:
        return None
    name_indices = [index for index, key in enumerate(keys) if NAME_COLUMN.fullmatch(key)]
    list_indices = (name_indices[0], keys.index("value")) if name_indices and "value" in keys else None
    has_topic_names = any(re.match(r"/|NT:|DS:", cell, re.IGNORECASE) for cell in cells)
    other_time_names = [] if has_topic_names else [cells[index] for index in time_indices[1:]]
    is_export = has_topic_names or (bool(list_indices) and keys[time_indices[0]] == "timestamp")
    return Layout(line_number, delimiter, cells, time_indices[0], other_time_names, list_indices, is_export)


def _detect_value_format(layout: Layout, lines: list[str]) -> Layout:
    """Complete `layout` from the rows below its header."""
    header_line = lines[layout.header_line_count - 1]
    # AdvantageScope quotes no names, and writes a quote inside text as \" where other programs write "".
    if layout.is_export and '"' not in header_line and not re.search(r"(?i)\bname\b", header_line[:40]):
        layout.escape_character = "\\"
    width, time_index = len(layout.header), layout.time_index
    layout.units = [""] * width
    reader = layout.create_reader(lines[layout.header_line_count :])
    all_rows = ((reader.line_num, (row + [""] * width)[:width]) for row in reader if any(map(str.strip, row)))
    rows = list(islice(all_rows, max(MIN_SAMPLE_ROW_COUNT, SAMPLE_CELL_COUNT // width)))
    if rows and not any(re.search(r"^\W*\d", cell) for cell in (rows[0][1][time_index], *rows[0][1][:3])):
        line_count, units = rows.pop(0)
        layout.header_line_count += line_count
        layout.units = [unit.strip(" ()[]").lower() for unit in units]
    sample = [row[time_index] for _, row in rows]  # the times show the separator, unless they are integers
    layout.has_clock_times = sum(":" in cell for cell in sample) > len(rows) / 2
    if not any(pattern.fullmatch(cell) for cell in sample for pattern in UNAMBIGUOUS_DECIMALS.values()):
        sample = [cell for _, row in rows for cell in row[:200]]
    layout.decimal_separator = detect_decimal_separator(sample, layout.delimiter)
    return layout
