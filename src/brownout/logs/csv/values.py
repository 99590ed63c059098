"""Parse CSV cells as numbers, in any locale, and convert them to volts, amps and degrees Celsius."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from unicodedata import normalize

import numpy as np

from ...numeric import FloatArray
from ..signals import MAX_ARRAY_LENGTH

# A spreadsheet saves booleans in its own language.
TRUE_WORDS = "true t yes y on enabled auto autonomous teleop test wahr vrai verdadero verdadeiro"
FALSE_WORDS = "false f no n off disabled falsch faux falso"
MISSING_WORDS = "null none na n/a #n/a - -- <invalid>"
WORD_VALUES = {"": np.nan} | {
    word: value
    for words, value in ((TRUE_WORDS, 1.0), (FALSE_WORDS, 0.0), (MISSING_WORDS, np.nan))
    for word in words.split()
}
# By separator. 12,5 and 0,020 can only be decimals, but 1,020 could also be one thousand and twenty.
UNAMBIGUOUS_DECIMALS = {
    sep: re.compile(rf"[-+]?(?:0\{sep}\d+|\d{{4,}}\{sep}\d+|[\d.,]*\d\{sep}(?:\d\d?|\d{{4,}}))")
    for sep in ".,"
}
GROUPED_NUMBERS = {
    sep: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{sep}\d{{3}})+(?:[^\d\{sep}]\d*)?") for sep in ".,"
}
NUMBER_WITH_UNIT = re.compile(r"(.*\d)(?:v|a|s|sec|°?c)")  # only the units that are the default anyway
CHARACTER_MAP = str.maketrans({" ": None, "'": None, "\u2019": None, "\u2212": "-"})  # U+2212 is a minus sign
CLOCK_TIME = re.compile(r"(?:.*[ t_])?(?:(\d\d?):)?(\d\d?):(\d\d(?:\.\d+)?) *([ap]m)?", re.IGNORECASE)
ANY_SEPARATOR = ""  # as a decimal separator: a single comma or point in a cell is one
MAX_NUMBER_LENGTH = 64  # characters
MILLI_UNITS = ("mv", "ma", "millivolts", "milliamps")


def detect_decimal_separator(cells: Iterable[str], delimiter: str) -> str:
    """Return the decimal separator that most of `cells` use. In a tie, the delimiter ";" implies a comma."""
    sample = {cell.strip() for cell in set(cells) if len(cell) < MAX_NUMBER_LENGTH}
    if delimiter != ";" and "," not in "".join(sample):
        return "."
    counts = {
        separator: sum(1 for cell in sample if pattern.fullmatch(cell))
        for separator, pattern in UNAMBIGUOUS_DECIMALS.items()
    }
    if counts["."] == counts[","]:
        return "," if delimiter == ";" and any("," in cell for cell in sample) else "."
    return max(counts, key=lambda separator: counts[separator])


def parse_number(cell: str, decimal_separator: str) -> float | None:
    """Return the cell's value: NaN if it marks a missing reading, and None if it cannot be parsed."""
    text = normalize("NFKC", cell[: 2 * MAX_NUMBER_LENGTH]).strip().lower()
    if text in WORD_VALUES:
        return WORD_VALUES[text]
    if len(text) > MAX_NUMBER_LENGTH:
        return None
    text = text.translate(CHARACTER_MAP)
    if match := NUMBER_WITH_UNIT.fullmatch(text):
        text = match[1]
    has_one_separator = text.count(".") + text.count(",") == 1
    for separator, pattern in GROUPED_NUMBERS.items():
        is_decimal = has_one_separator and decimal_separator in (separator, ANY_SEPARATOR)
        if pattern.fullmatch(text) and not is_decimal:
            text = text.replace(separator, "")
            break
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def parse_numbers(cells: Sequence[str], decimal_separator: str) -> tuple[FloatArray, list[int]]:
    """Return the values of `cells`, and the indices of those that could not be parsed."""
    text = "".join(cells)
    if decimal_separator == ANY_SEPARATOR or ("," if decimal_separator == "." else ".") not in text:
        literals = (cell.replace(",", ".") for cell in cells) if "," in text else cells
        with suppress(ValueError):  # most columns hold only float literals
            return np.fromiter(map(float, literals), np.float64, len(cells)), []
    values_by_cell = {cell: parse_number(cell, decimal_separator) for cell in set(cells)}
    values = [values_by_cell[cell] for cell in cells]
    has_invalid = None in values_by_cell.values()
    invalid_indices = [index for index, value in enumerate(values) if value is None] if has_invalid else []
    return np.array(values, np.float64), invalid_indices


def parse_array(cell: str) -> FloatArray:
    """Parse an array, which AdvantageScope writes as "[1.5; 2]" and DataLogTool as "1.5;2"."""
    separators = "[;,]" if "[" in cell and ";" not in cell else ";"
    elements = re.split(separators, cell.strip("[] "), maxsplit=MAX_ARRAY_LENGTH)
    return parse_numbers(elements[:MAX_ARRAY_LENGTH], ANY_SEPARATOR)[0]


def parse_clock_time(cell: str) -> float:
    """Return the seconds of a time written as 2026-03-28 12:27:16.02, 12:27:16.02 or 27:16.02, or NaN."""
    text = cell.strip()[:MAX_NUMBER_LENGTH]
    if ":" not in text:
        return np.nan
    try:
        date = datetime.fromisoformat(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except ValueError:
        match = CLOCK_TIME.fullmatch(text.replace(",", "."))
    if not match:
        return np.nan
    hours = int(match[1] or 0)
    if match[4]:
        hours = hours % 12 + (12 if match[4].lower() == "pm" else 0)
    return hours * 3600 + int(match[2]) * 60 + float(match[3])


def convert_units(values: FloatArray, unit: str) -> FloatArray:
    if unit in MILLI_UNITS:
        return values / 1000.0
    if unit.lstrip("°\ufffd ") in ("f", "degf", "deg f", "fahrenheit"):
        return (values - 32.0) / 1.8
    return values
