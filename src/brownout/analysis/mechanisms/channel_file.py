"""Read channels.csv, in which a team names and groups its panel channels or current signals."""

import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from ...errors import InputError
from ...logs.csv.dialect import TableRow, read_table
from ...logs.signal_names import build_signal_key, quote_name
from ...logs.signal_patterns import CHANNEL
from ...numeric import to_float

MAX_CHANNEL_NUMBER = 23  # a REV PDH has the most channels
MAX_ROW_COUNT = 200  # far more than a robot has motors
MAX_NAME_LENGTH = 100  # characters
MAX_MOTOR_COUNT = 64  # a CAN bus has no more device ids
FORMAT_HINT = "each row needs a channel and then its mechanism's name, as in 0,drive"

PANEL = r"(?:pd[hp]|panel)?"
HEADER_PATTERNS = {
    "channel": re.compile(rf"{PANEL}(?:channel|ch|port|slot|signal)s?(?:number|no|id|orsignal)?"),
    "name": re.compile(r"(?:mechanism|subsystem)?names?|mechanisms?|subsystems?|groups?|label"),
    "priority": re.compile(r"priorit(?:y|ies)|prio"),
    "motors": re.compile(r"motors|motorcount"),
    "breaker": re.compile(r"breakers?(?:rating|size)?(?:a|amps)?"),
}
CHANNEL_NUMBERS = re.compile(
    rf"{PANEL} ?(?:channels?|ch\.?|port|slot)? ?#?([-+.,;&\d ]*\d[.,;]?)", re.IGNORECASE
)
SCIENTIFIC_NUMBER = re.compile(r"\d(?:\.\d+)?E\+0[01]", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
CHANNEL_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9})|\.0+)?\.?")


class ChannelAssignment(NamedTuple):
    line_number: int
    channel: int | str  # a panel channel's number, or a signal's name
    name: str  # the mechanism. Rows of one mechanism have the same spelling
    priority: int | None  # higher is served first. Rows of one mechanism have the same value
    motor_count: int | None = None  # the motors on this channel, if the file says
    breaker_rating: int | None = None  # A, if the file says


def find_columns(cells: list[str]) -> dict[str, int]:
    """Return the index of the first cell that matches each of HEADER_PATTERNS, where one does."""
    names = ["".join(filter(str.isalnum, re.sub(r"\([^()]*\)", "", cell))).casefold() for cell in cells]
    return {
        key: index
        for index, name in reversed(list(enumerate(names)))
        for key, pattern in HEADER_PATTERNS.items()
        if pattern.fullmatch(name)
    }


def find_header(rows: list[TableRow]) -> tuple[int, dict[str, int]] | None:
    """Return the index of the header row and its columns, or None."""
    for row_index, (_, cells) in enumerate(rows[:MAX_ROW_COUNT]):
        if {"channel", "name"} <= (columns := find_columns(cells)).keys():
            return row_index, columns
    return None


def is_channel_file(path: Path) -> bool:
    """Return whether `path` is a CSV with the header of a channel file, and so is not a log."""
    try:
        return path.suffix.lower() == ".csv" and path.is_file() and find_header(read_table(path)) is not None
    except (InputError, OSError):
        return False


def infer_columns(rows: list[TableRow], path: Path) -> dict[str, int]:
    """Return the column indices of a file with no header: channel, name and priority, in that order."""
    indices = sorted({index for _, cells in rows for index, cell in enumerate(cells) if cell})
    if not 2 <= len(indices) <= 3 or any(find_columns(cells) for _, cells in rows[:MAX_ROW_COUNT]):
        raise InputError(f"{path}: it needs the header channel,name, and {FORMAT_HINT}")
    if all(cells[indices[1]].isdecimal() for _, cells in rows if indices[1] < len(cells)):
        raise InputError(
            f"{path}: with no header, the channel comes first and the name second, as in 0,drive"
        )
    return dict(zip(("channel", "name", "priority"), indices, strict=False))


def clean_cell(cell: str) -> str:
    """Return `cell` with single spaces, ASCII digits and dashes, and no spreadsheet text marker."""
    return " ".join(re.sub("[\u2010-\u2015\u2212]", "-", normalize("NFKC", cell)).split()).removeprefix("'")


def parse_channels(text: str) -> list[int] | list[str]:
    """Return the numbers in "3", "channel 3", "0-3" or "0, 1", or else `text` as a signal's name."""
    match = CHANNEL_NUMBERS.fullmatch(f"{float(text):g}" if SCIENTIFIC_NUMBER.fullmatch(text) else text)
    if not match:
        panel_signal = CHANNEL.fullmatch(build_signal_key(text))  # such as PowerDistribution/ChannelCurrent/3
        return [int(panel_signal[1])] if panel_signal else [text]
    numbers: list[int] = []
    for item in re.findall(r"[^ ,;&+]+", re.sub(" ?- ?", "-", re.sub(r"^(\d+),00+$", r"\1", match[1]))):
        bounds = CHANNEL_RANGE.fullmatch(item)
        if not bounds or not int(bounds[1]) <= int(bounds[2] or bounds[1]) <= MAX_CHANNEL_NUMBER:
            raise ValueError(f"channel must be from 0 to {MAX_CHANNEL_NUMBER}, not {quote_name(text)}")
        numbers += range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)
    return numbers


def parse_integer(text: str, column: str, valid_range: range | None = None) -> int | None:
    """Return None for an empty cell. Raise ValueError, naming `column`, for anything but an integer."""
    if text in ("", "-"):
        return None
    number = re.sub("(?i) ?a(?:mps?)?$", "", text) if column == "breaker" else text
    value = to_float(number.replace(",", "."))  # a spreadsheet may format 3 as 3,00
    if not value.is_integer() or (valid_range and int(value) not in valid_range):
        bounds = f" from {valid_range[0]} to {valid_range[-1]}" if valid_range else ""
        raise ValueError(f"{column} must be a whole number{bounds}, not {quote_name(text)}")
    return int(value)


def parse_row(row: TableRow, columns: dict[str, int]) -> list[ChannelAssignment]:
    """Return no assignment for a comment, or for a channel whose name was left empty."""
    raw_cells = {key: row.cells[index] for key, index in columns.items() if index < len(row.cells)}
    if any("\n" in cell for cell in raw_cells.values()):
        raise ValueError('a cell spans several lines: is a " left open above?')
    cells = {key: clean_cell(raw_cells.get(key, "")) for key in HEADER_PATTERNS}
    cells["name"] = " ".join(normalize("NFC", raw_cells.get("name", "")).split())  # as typed
    if cells["name"] and SPREADSHEET_ERROR.fullmatch(cells["channel"]):
        raise ValueError(f"channel is the spreadsheet error {quote_name(cells['channel'])}")
    if not cells["name"] or re.match(r"#(?!\d)", cells["channel"]):
        return []
    if cells["name"].isdecimal() and any(row.cells[max(columns.values()) + 1 :]):
        raise ValueError('it has more cells than the header: put a list of channels in quotes, as in "0,1"')
    if not cells["channel"]:
        raise ValueError(f"{quote_name(cells['name'])} has no channel")
    if len(cells["name"]) > MAX_NAME_LENGTH:
        raise ValueError(f"name must be at most {MAX_NAME_LENGTH} characters, not {len(cells['name'])}")
    options = (
        parse_integer(cells["priority"], "priority"),
        parse_integer(cells["motors"], "motors", range(MAX_MOTOR_COUNT + 1)),
        parse_integer(cells["breaker"], "breaker", range(1, 61)),
    )
    channels = parse_channels(cells["channel"])
    return [ChannelAssignment(row.line_number, channel, cells["name"], *options) for channel in channels]


def unify_mechanisms(assignments: list[ChannelAssignment], path: Path) -> list[ChannelAssignment]:
    """Give each mechanism one spelling and one priority, and drop repeated rows. Raise on a conflict."""
    spellings: dict[str, str] = {}
    priority_rows: dict[str, ChannelAssignment] = {}
    channel_rows: dict[int | str, ChannelAssignment] = {}
    for row in assignments:
        row = row._replace(name=spellings.setdefault(row.name.casefold(), row.name))
        earlier = channel_rows.setdefault(row.channel, row)
        if earlier.name != row.name:
            raise InputError(
                f"{path}: lines {earlier.line_number} and {row.line_number} give channel "
                f"{quote_name(str(row.channel))} different names"
            )
        if (
            row.priority is not None
            and (earlier := priority_rows.setdefault(row.name, row)).priority != row.priority
        ):
            raise InputError(
                f"{path}: lines {earlier.line_number} and {row.line_number} give {quote_name(row.name)} "
                "different priorities"
            )
    return [row._replace(priority=priority_rows.get(row.name, row).priority) for row in channel_rows.values()]


def read_channel_file(path: Path) -> list[ChannelAssignment]:
    """Return one assignment for each named channel. Raise InputError, with the line, for an invalid file."""
    rows = read_table(path)
    if header := find_header(rows):
        header_index, columns = header
        rows = [row for row in rows[header_index + 1 :] if not find_header([row])]
    else:
        columns = infer_columns(rows, path)
    if len(rows) > MAX_ROW_COUNT:
        raise InputError(f"{path}: it has {len(rows)} rows, and a channel file has at most {MAX_ROW_COUNT}")
    assignments = []
    for row in rows:
        try:
            assignments += parse_row(row, columns)
        except ValueError as error:
            raise InputError(f"{path}, line {row.line_number}: {error}") from None
    if not assignments:
        raise InputError(f"{path}: it names no channel: {FORMAT_HINT}")
    return unify_mechanisms(assignments, path)
