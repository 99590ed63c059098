"""Detect a CSV's delimiter, and read a small table such as a list of batteries or channels."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError

DELIMITERS = ";\t|,"  # in a tie the comma loses, because it is also part of names and of decimal numbers
MAX_TABLE_SIZE = 2**20  # bytes: about 20,000 rows
SAVE_AS_CSV = 'save it again as "CSV UTF-8"'


class TableRow(NamedTuple):
    line_number: int  # of the row's last line, from 1
    cells: list[str]  # without surrounding whitespace


def detect_delimiter(lines: Sequence[str]) -> str:
    """Return the delimiter that splits the most of `lines` into several non-empty cells."""

    def count_split_lines(delimiter: str) -> int:
        candidates = (line for line in lines if delimiter in line)
        try:
            return sum(sum(map(bool, split_line(line, delimiter))) > 1 for line in candidates)
        except csv.Error:
            return 0

    return max(DELIMITERS, key=count_split_lines)


def split_line(line: str, delimiter: str) -> list[str]:
    """Return the cells of one line, without surrounding whitespace."""
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def read_table(path: Path) -> list[TableRow]:
    """Return the non-empty rows of a small CSV, with any of DELIMITERS and any line ending.

    Raises InputError, with a message that starts with `path`, if the file is not such a table.
    """
    if path.stat().st_size > MAX_TABLE_SIZE:
        raise InputError(f"{path}: it is over {MAX_TABLE_SIZE // 2**20} MB, too large for a table")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.readlines()
    if any("\0" in line for line in lines):
        raise InputError(f"{path}: it is a spreadsheet or UTF-16 text: {SAVE_AS_CSV}")
    reader = csv.reader(lines, delimiter=detect_delimiter(lines), skipinitialspace=True)
    try:
        rows = [TableRow(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    return [row for row in rows if any(row.cells)]
