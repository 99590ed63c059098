"""Diagnostic rules for the battery and its connections."""

from statistics import median

from ...battery.constants import LOW_BATTERY_VOLTAGE, WORN_RESISTANCE, WORN_RESISTANCE_IF_DISCHARGED
from ..metrics import Brownout, MatchMetrics
from . import thresholds
from .findings import (
    CONNECTION_ADVICE,
    Finding,
    Verdict,
    describe_brownouts,
    describe_resistance,
    describe_rise,
    format_milliohms,
)

WORN_ADVICE = (
    f"{CONNECTION_ADVICE} If they are tight, try another battery, and retire this one if that cures it."
)


def is_discharged(metrics: MatchMetrics) -> bool:
    return metrics.start_voltage is not None and metrics.start_voltage < LOW_BATTERY_VOLTAGE


def check_initial_charge(metrics: MatchMetrics) -> Finding | None:
    if not is_discharged(metrics):
        return None
    evidence = [
        f"The battery began at {metrics.start_voltage:.1f} V; "
        f"a charged one rests above {thresholds.CHARGED_VOLTAGE} V.",
        describe_brownouts(metrics.brownouts),
    ]
    resistance = metrics.resistance or 0.0
    if thresholds.MAX_HEALTHY_RESISTANCE < resistance < WORN_RESISTANCE_IF_DISCHARGED:
        evidence.append(f"Low charge alone can explain its resistance of {format_milliohms(resistance)}.")
    return Finding(
        Verdict.NOT_CHARGED,
        " ".join(evidence),
        "Swap in a charged battery. If this one came straight off a charger, test both it and the charger.",
    )


def estimate_collapse_resistance(metrics: MatchMetrics) -> float | None:
    """Return sag / peak current if a charged battery sagged deeply near its peak load, and has failed."""
    start_voltage, dip, peak_current = (
        metrics.start_voltage,
        metrics.min_voltage_snapshot,
        metrics.peak_current,
    )
    if not (start_voltage and peak_current and dip and dip.min_voltage and dip.current):
        return None
    sag = start_voltage - dip.min_voltage
    under_load = dip.current >= max(thresholds.MIN_DRIVING_CURRENT, peak_current / 2)
    if is_discharged(metrics) or not under_load or sag < thresholds.DEEP_SAG:
        return None
    if (metrics.resistance or metrics.early_resistance or WORN_RESISTANCE) < WORN_RESISTANCE:
        return None  # the battery carried that load at other times, so this dip has another cause
    resistance = sag / peak_current
    return resistance if resistance >= thresholds.FAILED_RESISTANCE else None


def check_collapse(metrics: MatchMetrics) -> Finding | None:
    resistance = estimate_collapse_resistance(metrics)
    if resistance is None or metrics.min_voltage_snapshot is None:
        return None
    return Finding(
        Verdict.WORN,
        f"The battery rested at {metrics.start_voltage:.1f} V, yet fell to "
        f"{metrics.min_voltage_snapshot.min_voltage:.1f} V "
        f"with no more than {metrics.peak_current:.0f} A drawn. "
        f"That is about {describe_resistance(resistance)}: "
        "a failed battery or connection, which charging will not fix.",
        WORN_ADVICE,
    )


def is_sag_unexplained(brownouts: list[Brownout], metrics: MatchMetrics) -> bool:
    """Return whether the currents logged at `brownouts` are too small to explain them."""
    currents = [brownout.surge.current for brownout in brownouts if brownout.surge.current is not None]
    if not (currents and metrics.resistance):
        return False
    headroom = (metrics.start_voltage or thresholds.CHARGED_VOLTAGE) - metrics.brownout_voltage
    return median(currents) * metrics.resistance < thresholds.MIN_EXPLAINED_SAG_FRACTION * headroom


def is_voltage_erratic(metrics: MatchMetrics) -> bool:
    """Return whether the prediction error is high and the load does not explain the brownouts."""
    has_high_error = (metrics.rms_error or 0.0) >= thresholds.ERRATIC_RMS_ERROR
    return has_high_error and is_sag_unexplained(metrics.brownouts, metrics)


def check_wear(metrics: MatchMetrics) -> Finding | None:
    return check_resistance(metrics) or check_depletion(metrics)


def check_resistance(metrics: MatchMetrics) -> Finding | None:
    """Detect a resistance that is high from the start, steps up, or varies erratically."""
    evidence, start_voltage, discharged = [], metrics.start_voltage, is_discharged(metrics)
    resistance, rise = metrics.initial_resistance, metrics.resistance_rise
    if resistance and resistance >= (WORN_RESISTANCE_IF_DISCHARGED if discharged else WORN_RESISTANCE):
        evidence.append(f"The resistance was {describe_resistance(resistance)}.")
        if start_voltage and LOW_BATTERY_VOLTAGE <= start_voltage < thresholds.CHARGED_VOLTAGE:
            evidence.append(
                f"The battery was only partly charged, at {start_voltage:.1f} V, which adds a little."
            )
    # A discharged battery shows both of the following symptoms with no other fault.
    if rise and rise.is_step and rise.after >= thresholds.MIN_STEP_RESISTANCE and not discharged:
        evidence.append(
            f"At {rise.time:.0f} s the resistance jumped {describe_rise(rise)}, as when a lug works loose."
        )
    if is_voltage_erratic(metrics) and not discharged:
        evidence.append(
            f"The voltage deviated by {metrics.rms_error:.1f} V RMS from what the current explains, where "
            "healthy robots show about 0.2 V. That points to an intermittent connection, or else to a load "
            "that the log misses."
        )
    if not evidence:
        return None
    return Finding(Verdict.WORN, " ".join([*evidence, describe_brownouts(metrics.brownouts)]), WORN_ADVICE)


def describe_depletion(metrics: MatchMetrics) -> str | None:
    """Return a clause on how the battery showed that it was nearly empty, or None if it did not."""
    rise, min_voltage, end_voltage = metrics.resistance_rise, metrics.min_no_load_voltage, metrics.end_voltage
    if rise and rise.after >= WORN_RESISTANCE:
        return f"The battery's resistance climbed {describe_rise(rise)}"
    start_text = f" from {metrics.start_voltage:.1f}" if metrics.start_voltage else ""
    if end_voltage is not None:
        if end_voltage < thresholds.DEPLETED_END_VOLTAGE:
            return f"The battery's resting voltage fell{start_text} to {end_voltage:.1f} V"
    elif min_voltage and min_voltage < thresholds.DEPLETED_VOLTAGE and not has_stall(metrics):
        return f"The battery's no-load voltage fell{start_text} to {min_voltage:.1f} V"
    return None


def has_stall(metrics: MatchMetrics) -> bool:
    """Return whether the log has a stall, which lowers any battery's no-load voltage for a while."""
    load = metrics.peak_mean_load
    return load is not None and (load.current or 0.0) >= thresholds.STALL_CURRENT


def check_depletion(metrics: MatchMetrics) -> Finding | None:
    """Detect a battery that became depleted, either through long use or through low capacity."""
    symptom, charge = describe_depletion(metrics), metrics.charge
    if symptom is None or is_discharged(metrics):
        return None
    symptom += f" in {metrics.enabled_duration:.0f} s." if charge is None else f" on {charge:.1f} Ah."
    was_charged = (metrics.start_voltage or 0.0) >= thresholds.CHARGED_VOLTAGE
    if was_charged and charge is not None and charge < thresholds.MIN_HEALTHY_CAPACITY:
        return Finding(
            Verdict.WORN,
            f"{symptom} That is too soon: it holds little charge. {describe_brownouts(metrics.brownouts)}",
            "Charge the battery fully and test it. If it does this again, retire it.",
        )
    return Finding(
        Verdict.NOT_CHARGED,
        f"{symptom} It was depleted in use. {describe_brownouts(metrics.brownouts)}",
        "Swap in a fully charged battery sooner. If one match did this to a full battery, load-test it.",
    )
