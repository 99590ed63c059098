"""Convert a CSV's time column to seconds, and check its order."""

from collections.abc import Sequence

import numpy as np

from ...errors import InputError
from ...numeric import FloatArray
from ..signal_names import format_names, normalize_name, parse_unit, quote_name
from .layout import TIME_COLUMN, Layout
from .values import parse_clock_time, parse_numbers

TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}  # seconds per unit
UNIT_SPELLINGS = {
    "s": ("sec", "secs", "second", "seconds"),
    "ms": ("msec", "millis", "milliseconds"),
    "us": ("μs", "usec", "micros", "microseconds"),
    "ns": ("nanos", "nanoseconds"),
    "min": ("minutes",),
}
# Robots log every 5 to 500 ms. Rows about 1 apart could be a slow log, a fast one, or row numbers.
INTERVAL_RANGES = {"s": (0.0, 0.9), "ms": (4.0, 900.0), "us": (4e3, 9e5), "ns": (4e6, 9e8)}
MAX_REORDERING = 1.0  # s: threads write rows a few ms out of order, but a larger step back is a restart
SECONDS_PER_DAY = 24 * 3600.0


def parse_times(cells: Sequence[str], layout: Layout) -> FloatArray:
    """Return the times in the column's own unit, with NaN for a cell that holds none."""
    if layout.has_clock_times:
        return np.array([parse_clock_time(cell) for cell in cells])
    return parse_numbers(cells, layout.decimal_separator)[0]


def convert_times(
    times: FloatArray, line_numbers: FloatArray, layout: Layout, unit: str | None, notices: list[str]
) -> FloatArray:
    """Return `times` in seconds, and add to `notices` each assumption that was made."""
    has_time = np.isfinite(times)
    name = quote_name(layout.header[layout.time_index])
    if not has_time.any():
        problem = f"{name} holds no times: select another column with --time"
        raise InputError(problem if len(times) else "it has a header but no rows")
    if not has_time.all():
        skipped_lines = line_numbers[~has_time]
        notices.append(
            f"Rows with no time were skipped: {len(skipped_lines)}, from line {skipped_lines[0]:.0f}."
        )
    if layout.other_time_names:
        notices.append(
            f"The time is {name}, not {format_names(layout.other_time_names)}. --time selects another."
        )
    unit = unit or _get_stated_unit(layout)
    if not unit:
        unit = _infer_unit(layout, times[has_time])
        if unit != "s":
            notices.append(f"{name} is assumed to be in {unit}. --time-unit overrides that.")
    times = times * TIME_UNITS[unit]
    if layout.has_clock_times:  # count from the first row, and continue past midnight
        if times[has_time].max() <= SECONDS_PER_DAY:
            times[has_time] = np.unwrap(times[has_time], period=SECONDS_PER_DAY)
        times = np.round(times - times[has_time].min(), 6)
    if not layout.is_export and not layout.list_indices:
        _check_single_run(times[has_time], line_numbers[has_time])
        if np.count_nonzero(np.diff(times[has_time]) < 0.0) > 0.9 * np.count_nonzero(has_time):
            notices.append(
                f"{name} runs backwards, so the rows were reversed. "
                "If it is the match's countdown, select another column with --time."
            )
    return times


def _get_stated_unit(layout: Layout) -> str | None:
    """Return the unit in "Time (ms)", "time_ms" or a row of units."""
    if layout.has_clock_times:
        return "s"
    name = layout.header[layout.time_index]
    match = TIME_COLUMN.fullmatch(normalize_name(name))
    for word in (parse_unit(name), layout.units[layout.time_index], match[1] if match else ""):
        for unit, spellings in UNIT_SPELLINGS.items():
            if word == unit or word in spellings:
                return unit
    return None


def _infer_unit(layout: Layout, times: FloatArray) -> str:
    intervals = np.diff(np.unique(times))
    median_interval = float(np.median(intervals)) if len(intervals) else 0.0
    if layout.is_export and median_interval < INTERVAL_RANGES["ms"][0]:
        return "s"
    for unit, (min_interval, max_interval) in INTERVAL_RANGES.items():
        if min_interval <= median_interval <= max_interval:
            return unit
    raise InputError(
        f"{quote_name(layout.header[layout.time_index])} steps by {median_interval:.6g}, "
        "which could be in several units: specify one with --time-unit"
    )


def _check_single_run(times: FloatArray, line_numbers: FloatArray) -> None:
    """Rows may be in any order, but sorting would interleave two runs that share a file."""
    restart_indices = np.flatnonzero(np.diff(times) < -MAX_REORDERING) + 1
    if 0 < len(restart_indices) <= len(times) / 20:
        index = restart_indices[0]
        raise InputError(
            f"on line {line_numbers[index]:.0f} time goes back from {times[index - 1]:.10g} s to "
            f"{times[index]:.10g} s: if a second run starts there, save it as a separate file"
        )
