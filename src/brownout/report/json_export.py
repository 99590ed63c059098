"""Build the output of `brownout replay --json`."""

from collections.abc import Sequence
from typing import Any

from ..analysis.match import Match
from ..analysis.mechanisms import summarize_mechanisms
from ..analysis.metrics import Brownout
from .mechanism_text import serialize_mechanisms

DECIMALS = 5  # 0.01 milliohm


def round_floats(values: dict[str, Any]) -> dict[str, Any]:
    return {
        key: round(value, DECIMALS) if isinstance(value, float) else value for key, value in values.items()
    }


def serialize_brownout(brownout: Brownout) -> dict[str, Any]:
    return round_floats(
        {
            "time": brownout.load.time,
            "duration": brownout.duration,
            "min_voltage": brownout.load.min_voltage,
            "current": brownout.load.current,
            "warning_lead_time": brownout.warning_lead_time,
            "loads": round_floats(dict(brownout.load.channels)),
        }
    )


def serialize_match(match: Match) -> dict[str, Any]:
    """Return the results in V, A, ohms, Ah and s. An unknown value is None."""
    metrics = match.metrics
    return round_floats(
        {
            "name": match.name,
            "start_time": match.start_time and match.start_time.isoformat(timespec="seconds"),
            "battery": match.battery,
            "verdict": match.findings[0].verdict,
            "findings": [finding._asdict() for finding in match.findings],
            "brownout_voltage": metrics.brownout_voltage,
            "start_voltage": metrics.start_voltage,
            "resistance": metrics.resistance,
            "min_voltage": metrics.min_voltage_snapshot and metrics.min_voltage_snapshot.min_voltage,
            "peak_current": metrics.peak_current,
            "amp_hours": metrics.charge,
            "breaker_heat": metrics.breaker_heat,
            "enabled_duration": metrics.enabled_duration,
            "brownouts": [serialize_brownout(brownout) for brownout in metrics.brownouts],
            "mechanisms": serialize_mechanisms(match.mechanisms.usages),
            "notes": match.notes,
        }
    )


def serialize_log(parts: Sequence[Match]) -> dict[str, Any]:
    """Return the results of each power cycle of one log, and the mechanisms' usage over all of them."""
    return {
        "matches": [serialize_match(match) for match in parts],
        "mechanisms": serialize_mechanisms(summarize_mechanisms(match.mechanisms for match in parts)),
    }
