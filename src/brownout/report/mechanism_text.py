"""Format the mechanisms' usage as table cells, terminal lines and JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..analysis.mechanisms import MechanismUsage, ModeUsage

USAGE_HEADERS = (
    "Mechanism",
    "Used (Ah)",
    "Auto (Ah)",
    "Teleop (Ah)",
    "Peak (A)",
    "Brownout share",
    "Breaker heat",
)
COLUMN_GAP = "  "


def format_percent(fraction: float | None) -> str:
    if fraction is None:
        return ""
    return "<1%" if 0.0 < fraction <= 0.005 else f"{fraction:.0%}"


def format_usage_cells(usage: MechanismUsage) -> list[str]:
    """Return a cell for each of USAGE_HEADERS. An unknown value is ""."""
    return [
        usage.name,
        f"{usage.amp_hours:.2f}",
        *(f"{mode.amp_hours:.2f}" if mode else "" for mode in (usage.autonomous, usage.teleop)),
        f"{usage.peak_current:.0f}",
        format_percent(usage.brownout_share),
        format_percent(usage.breaker_heat),
    ]


def format_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield aligned lines: the first column to the left, the others to the right. Empty ones are omitted."""
    columns = [column for column in zip(headers, *rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for name, *values in zip(*columns, strict=True):
        cells = [name.ljust(widths[0]), *map(str.rjust, values, widths[1:])]
        yield COLUMN_GAP.join(cells).rstrip()


def format_mechanisms(usages: Sequence[MechanismUsage]) -> Iterator[str]:
    """Yield the lines of a table, or nothing if `usages` is empty."""
    return format_table(USAGE_HEADERS, [format_usage_cells(usage) for usage in usages])


def serialize_mechanisms(usages: Sequence[MechanismUsage]) -> dict[str, dict[str, Any]]:
    """Return the value of the "mechanisms" key of --json."""

    def serialize_mode(mode: ModeUsage | None) -> dict[str, float] | None:
        return mode and {"amp_hours": round(mode.amp_hours, 4), "peak_current": round(mode.peak_current, 2)}

    return {
        usage.name: {
            "amp_hours": round(usage.amp_hours, 4),
            "peak_current": round(usage.peak_current, 2),
            "autonomous": serialize_mode(usage.autonomous),
            "teleop": serialize_mode(usage.teleop),
            "brownout_shares": [round(share, 3) for share in usage.brownout_shares],
            "breaker_heat": None if usage.breaker_heat is None else round(usage.breaker_heat, 3),
            "channels": usage.channels,
            "motor_count": usage.motor_count,
        }
        for usage in usages
    }
