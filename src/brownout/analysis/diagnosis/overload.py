"""The diagnostic rule for excessive load."""

from collections import defaultdict

from ..events import SUSTAINED_LOAD_DURATION, LoadSnapshot, rank_channels
from ..metrics import Brownout, MatchMetrics
from . import thresholds
from .battery import has_stall, is_sag_unexplained
from .findings import (
    Finding,
    Verdict,
    describe_brownouts,
    describe_resistance,
    describe_rise,
    format_milliohms,
)

MAX_LISTED_LOADS = 4  # per sentence: enough for a drivetrain's channels
OVERLOAD_ADVICE = (
    "Look for a jam or a stall in the mechanisms that drew most. If there is none, lower their supply "
    "current limits."
)


def is_load_known(brownouts: list[Brownout], metrics: MatchMetrics) -> bool:
    """Return whether the log rules out a worn battery as the cause of `brownouts`.

    It does if the resistance was measured, or if the battery sustained a load that a worn one cannot. A load
    that ended well before the first brownout does not count, since a lug may have loosened in between.
    """
    if not any(brownout.surge.current is not None for brownout in brownouts):
        return False
    load = metrics.peak_mean_load
    is_recent = load is not None and load.time >= brownouts[0].load.time - SUSTAINED_LOAD_DURATION
    return metrics.resistance is not None or (has_stall(metrics) and is_recent)


def check_overload(metrics: MatchMetrics, brownouts: list[Brownout], supply_fault: bool) -> Finding | None:
    """`brownouts` are those that no other rule explains. A stall or a hot breaker counts even with none."""
    sustained, heat = metrics.peak_mean_load, metrics.breaker_heat
    if sustained is None or heat is None:
        return None
    evidence = [describe_brownouts(brownouts)] if brownouts else []
    if heat >= thresholds.HIGH_BREAKER_HEAT or (sustained.current or 0.0) >= thresholds.STALL_CURRENT:
        evidence.append(
            f"The load held {sustained.current:.0f} A for {SUSTAINED_LOAD_DURATION:.0f} s, "
            f"until {sustained.time:.0f} s."
        )
    if not evidence:
        return None
    if heat >= thresholds.BREAKER_TRIP_HEAT:
        evidence.append(f"The main breaker reached {heat:.0%} of the heat that trips the quickest ones.")
    evidence.append(describe_top_loads([brownout.surge for brownout in brownouts] or [sustained]))
    if not supply_fault:
        evidence += describe_supply(metrics)
    if is_sag_unexplained(brownouts, metrics):
        evidence.append(
            "The load as logged explains only part of the fall. The panel misses the briefest surges, "
            "but a connection that opens for an instant would look the same."
        )
    return Finding(Verdict.OVERLOAD, " ".join(filter(None, evidence)), OVERLOAD_ADVICE)


def describe_supply(metrics: MatchMetrics) -> list[str]:
    """Return sentences on a resistance and a charge that are too good for a verdict of their own."""
    sentences = []
    if (rise := metrics.resistance_rise) and rise.after > thresholds.MAX_HEALTHY_RESISTANCE:
        sentences.append(f"The resistance rose {describe_rise(rise)}, which left less headroom.")
    elif metrics.resistance and metrics.resistance > thresholds.MAX_HEALTHY_RESISTANCE:
        sentences.append(f"The resistance left less headroom: {describe_resistance(metrics.resistance)}.")
    elif metrics.resistance:
        sentences.append(f"The resistance was normal, at {format_milliohms(metrics.resistance)}.")
    if metrics.start_voltage and metrics.start_voltage < thresholds.CHARGED_VOLTAGE:
        sentences.append(
            f"It began only partly charged, at {metrics.start_voltage:.1f} V, which left less headroom."
        )
    return sentences


def describe_top_loads(snapshots: list[LoadSnapshot]) -> str:
    """Return a sentence that lists the mechanisms or channels with the highest mean current."""
    mean_currents: dict[str, float] = defaultdict(float)
    for snapshot in snapshots:
        for name, current in snapshot.channels:
            mean_currents[name] += current / len(snapshots)
    top_loads = rank_channels(mean_currents.items())[:MAX_LISTED_LOADS]
    text = ", ".join(f"{name} ({current:.0f} A)" for name, current in top_loads)
    return f"These drew most: {text}." if text else ""
