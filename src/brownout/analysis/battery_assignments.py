"""Read a team's two-column CSV that assigns a battery to each log."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..logs.csv.dialect import TableRow, read_table
from ..logs.discovery import LOG_SUFFIXES
from ..logs.duplicates import find_originals
from .diagnosis.findings import pluralize
from .match import Match

LOG_HEADER_PATTERN = re.compile(r"(?:log|file|match|path)(?:log|file|name|path)*s?")
BATTERY_HEADER_PATTERN = re.compile(r"batter(?:y|ies)(?:name|id|number|no|used|label)?")
# The apostrophe that the report's CSV puts before text that a spreadsheet would evaluate.
FORMULA_ESCAPE_PATTERN = re.compile(r"""(^|;)'(?=[ "]*[-=+@])""")
FORMAT_HINT = "each row needs a log's name and then its battery's, as in q10.dslog,Bertha"


class Assignment(NamedTuple):
    line_number: int
    log: str
    battery: str


def normalize_name(name: str) -> str:
    return " ".join(name.replace("\\", "/").casefold().split()).removeprefix("./")


def find_header(rows: list[TableRow]) -> tuple[int, int, int] | None:
    """Return the indices of the header row, the log column and the battery column, or None."""
    for row_index, (_, cells) in enumerate(rows):
        names = ["".join(filter(str.isalnum, cell)).casefold() for cell in cells]
        log_columns = [index for index, name in enumerate(names) if LOG_HEADER_PATTERN.fullmatch(name)]
        battery_columns = [
            index for index, name in enumerate(names) if BATTERY_HEADER_PATTERN.fullmatch(name)
        ]
        if log_columns and battery_columns:  # a Log column takes precedence over a Match column
            log_column = min(log_columns, key=lambda index: names[index].startswith("match"))
            return row_index, log_column, battery_columns[0]
    return None


def is_assignment_file(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".csv" and path.is_file() and find_header(read_table(path)) is not None
    except (InputError, OSError):
        return False


def count_log_names(rows: list[TableRow], column: int) -> int:
    return sum(cells[column].lower().endswith(LOG_SUFFIXES) for _, cells in rows if column < len(cells))


def infer_columns(rows: list[TableRow], path: Path) -> tuple[int, int]:
    """Return the indices of the log column and the battery column of a file with no header."""
    columns = sorted({index for _, cells in rows for index, cell in enumerate(cells) if cell})
    if len(columns) > 2:
        raise InputError(f"{path}: it has {len(columns)} columns, so add a header that names log and battery")
    if len(columns) < 2:
        raise InputError(f"{path}: {FORMAT_HINT}")
    left, right = columns
    return (right, left) if count_log_names(rows, right) > count_log_names(rows, left) else (left, right)


def read_assignments(path: Path) -> list[Assignment]:
    rows = read_table(path)
    if header := find_header(rows):
        header_index, log_column, battery_column = header
        rows = rows[header_index + 1 :]
    else:
        log_column, battery_column = infer_columns(rows, path)
    assignments: dict[str, Assignment] = {}
    for line_number, cells in rows:
        cells = cells + [""] * (max(log_column, battery_column) + 1)
        log, battery = (
            FORMULA_ESCAPE_PATTERN.sub(r"\1", cells[index]) for index in (log_column, battery_column)
        )
        if "\n" in log + battery:
            raise InputError(
                f'{path}, line {line_number}: a name spans several lines: is a " left open above?'
            )
        if log and battery:
            assignment = Assignment(line_number, log, " ".join(battery.split()))
            earlier = assignments.setdefault(normalize_name(log), assignment)
            if normalize_name(earlier.battery) != normalize_name(battery):
                raise InputError(
                    f"{path}: lines {earlier.line_number} and {line_number} give {log} different batteries"
                )
    if not assignments:
        raise InputError(f"{path}: {FORMAT_HINT}")
    return list(assignments.values())


def assign_batteries(
    matches: list[Match], assignments: list[Assignment], path: Path, log_paths: Sequence[Path] = ()
) -> list[str]:
    """Set each listed match's battery, overriding a logged name. Return the errors of unusable rows.

    A row may name a copy, among `log_paths`, of a match's log.
    """
    copies: dict[Path, list[Path]] = defaultdict(list)
    for copy, original in find_originals(list(log_paths)).items():
        copies[original].append(copy)
    matches_by_name: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        for name in list_match_names(match, [copy for each in match.paths for copy in copies[each]]):
            matches_by_name[name].append(match)
    errors, unmatched, applied = [], [], dict[Match, Assignment]()
    for assignment in assignments:
        candidates = matches_by_name.get(normalize_name(assignment.log), [])
        if not candidates:
            unmatched.append(assignment)
        elif len({match.path.suffix.lower() for match in candidates}) < len(candidates):
            # Candidates with distinct suffixes are one match in several formats. These are ambiguous.
            errors.append(
                f"{path.name}, line {assignment.line_number}: {assignment.log} could be any of "
                f"{len(candidates)} logs: give a name such as {candidates[0].file_label}, "
                "with its directory if necessary"
            )
            continue
        for match in candidates:
            earlier = applied.setdefault(match, assignment)
            if normalize_name(earlier.battery) == normalize_name(assignment.battery):
                match.battery = assignment.battery
            else:
                match.battery = None
                errors.append(
                    f"{path.name}: lines {earlier.line_number} and {assignment.line_number} "
                    f"give {match.file_label} different batteries"
                )
    if unmatched:
        errors.append(
            f"{path.name}: no log in this report matches {pluralize(len(unmatched), 'row')}, "
            f"the first of them {unmatched[0].log} on line {unmatched[0].line_number}"
        )
    return errors


def list_match_names(match: Match, copy_paths: list[Path]) -> set[str]:
    """Return the match's name, and each trailing subpath of its logs with and without the extension."""
    paths = [
        variant
        for path in {match.path, *match.paths, *copy_paths}
        for variant in (path.absolute(), path.absolute().with_suffix(""), path)
    ]
    split_paths = [normalize_name(path.as_posix()).split("/") for path in paths]
    subpaths = {"/".join(parts[start:]) for parts in split_paths for start in range(len(parts))}
    return {normalize_name(match.name), *subpaths, *(subpath + match.part_suffix for subpath in subpaths)}
