"""Format the mechanisms' usage for the page, which fits more columns than the terminal."""

from ..analysis.mechanisms import MechanismUsage, ModeUsage
from ..logs.trace import CHANNEL_PREFIX
from .mechanism_text import format_percent

MIN_LISTED_SHARE = 0.01  # of a brownout's current: shares are shown in whole percent
USAGE_HEADERS = (  # the most useful first, since a phone shows only three
    "Mechanism",
    "Used (Ah)",
    "Peak (A)",
    "Brownout share",
    "Branch breaker heat",
    "Auto (Ah)",
    "Auto peak (A)",
    "Teleop (Ah)",
    "Teleop peak (A)",
)


def build_usage_table(usages: list[MechanismUsage]) -> tuple[tuple[str, ...], list[list[str]]]:
    """Return the headers and the rows. An unknown value is ""."""
    rows = [
        [
            usage.name,
            *format_mode_cells(ModeUsage(usage.amp_hours, usage.peak_current)),
            format_percent(usage.brownout_share),
            format_percent(usage.breaker_heat),
            *format_mode_cells(usage.autonomous),
            *format_mode_cells(usage.teleop),
        ]
        for usage in usages
    ]
    return USAGE_HEADERS, rows


def format_mode_cells(mode: ModeUsage | None) -> tuple[str, str]:
    return (f"{mode.amp_hours:.2f}", f"{mode.peak_current:.0f}") if mode else ("", "")


def format_shares(usages: list[MechanismUsage], brownout_index: int) -> str:
    """Return text such as "Drive (80%), Shooter (20%)", in descending order."""
    shares = sorted(((usage.brownout_shares[brownout_index], usage.name) for usage in usages), reverse=True)
    text = ", ".join(f"{name} ({share:.0%})" for share, name in shares if share >= MIN_LISTED_SHARE)
    return text or "no current was logged"


def has_unnamed_channel(usages: list[MechanismUsage]) -> bool:
    return any(usage.channels and usage.name.startswith(CHANNEL_PREFIX.strip()) for usage in usages)


def list_nonempty_columns(rows: list[list[str]]) -> list[int]:
    return [index for index, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
