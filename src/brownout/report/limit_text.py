"""Format the limit advice as table cells, terminal lines and JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ..analysis.limits import LimitAdvice, MechanismLimit
from .mechanism_text import format_percent, format_table

LIMIT_HEADERS = (
    "Mechanism",
    "Motors",
    "Priority",
    "Peak (A each)",
    "Supply limit (A each)",
    "Time over it",
    "Spark (stator A)",
)
UNCHANGED = "keep"  # the present limit can stay


def format_limit_cells(limit: MechanismLimit) -> list[str]:
    """Return a cell for each of LIMIT_HEADERS."""
    return [
        limit.name,
        str(limit.motor_count),
        "" if limit.priority is None else str(limit.priority),
        f"{limit.peak_current:.0f}",
        str(limit.supply_limit) if limit.is_needed else UNCHANGED,
        format_percent(limit.limited_fraction) if limit.is_needed else "",
        str(limit.smart_current_limit or UNCHANGED),
    ]


def build_level_table(advice: LimitAdvice) -> tuple[list[str], list[list[str]]]:
    """Return the headers and rows of the trade-off, with one column for each level."""
    levels = advice.levels
    names = [limit.name for limit in advice.mechanisms if any(level.limits[limit.name] for level in levels)]
    rows = [
        [f"{name} (A each)", *(str(level.limits[name] or UNCHANGED) for level in levels)] for name in names
    ]
    rows += [
        ["Brownouts", *(str(level.brownout_count) for level in levels)],
        ["Charge over the limits", *(format_percent(level.excess_fraction) for level in levels)],
    ]
    return ["Estimate", *(level.name for level in levels)], rows


def format_limit_table(advice: LimitAdvice) -> Iterator[str]:
    """Yield the lines of the recommended limits, or nothing if there are none."""
    return format_table(LIMIT_HEADERS, [format_limit_cells(limit) for limit in advice.mechanisms])


def serialize_advice(advice: LimitAdvice) -> dict[str, Any]:
    """Return the object that `brownout limits --json` prints."""
    return {
        "limits": {limit.name: limit.supply_limit for limit in advice.mechanisms},
        "summary": advice.summary,
        "log_count": advice.match_count,
        "brownout_count": advice.brownout_count,
        "mechanisms": {
            limit.name: {
                "channels": limit.channels,
                "motor_count": limit.motor_count,
                "priority": limit.priority,
                "is_needed": limit.is_needed,
                "smart_current_limit": limit.smart_current_limit,
            }
            for limit in advice.mechanisms
        },
        "levels": [asdict(level) for level in advice.levels],
        "notes": advice.notes,
    }
