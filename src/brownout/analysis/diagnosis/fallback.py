"""The findings for a log in which no rule found a cause."""

from ..metrics import MatchMetrics
from . import thresholds
from .findings import BREAKER_HEAT_NOTE, Finding, Verdict, describe_resistance, pluralize
from .overload import describe_top_loads

MISSING_CURRENT_ADVICE = "To measure the battery, log the total current: see this log's notes."
UNUSABLE_CURRENT_ADVICE = "To measure the battery, check the panel's CAN wires, id and firmware."


def build_never_enabled_finding(metrics: MatchMetrics) -> Finding:
    voltage_text = f" It rested at {metrics.start_voltage:.1f} V." if metrics.start_voltage else ""
    return Finding(
        Verdict.INSUFFICIENT_DATA,
        f"The robot was disabled for the whole log, so the battery gets no grade.{voltage_text}",
        "Use a log in which the robot drives.",
    )


def describe_charge(metrics: MatchMetrics) -> str:
    """Return a sentence with the resting voltage before the drive, and after it if there is no current."""
    if not metrics.start_voltage:
        return ""
    text = f"The battery began at {metrics.start_voltage:.1f} V"
    if metrics.start_voltage < thresholds.CHARGED_VOLTAGE:
        text += ", partly charged"
    if metrics.end_voltage and metrics.peak_current is None:
        text += f", and rested at {metrics.end_voltage:.1f} V afterwards"
    return f"{text}."


def get_current_advice(metrics: MatchMetrics) -> str:
    if metrics.peak_current is not None:
        return ""
    return UNUSABLE_CURRENT_ADVICE if metrics.has_current else MISSING_CURRENT_ADVICE


def build_unknown_cause_finding(metrics: MatchMetrics) -> Finding:
    has_load = any(brownout.surge.current is not None for brownout in metrics.brownouts)
    reason, logging_advice = "With no usable total current", get_current_advice(metrics)
    if has_load and metrics.is_cycling_aliased:
        reason = "With the motors cutting out and restarting faster than the log's samples"
        logging_advice = "To measure the battery, log the voltage and current at 50 Hz."
    elif has_load:
        reason = "With too few readings under load to measure the resistance"
    evidence = [
        f"The robot had {pluralize(len(metrics.brownouts), 'brownout')}, "
        f"the first at {metrics.brownouts[0].load.time:.1f} s.",
        describe_charge(metrics),
        f"{reason}, a worn battery and a heavy load look the same.",
        describe_top_loads([brownout.surge for brownout in metrics.brownouts]),
    ]
    advice = (
        "Repeat the run on a battery that you know is good. If the brownouts stop, load-test this one. "
        f"If not, check the lugs, then lower the current limits. {logging_advice}"
    )
    return Finding(Verdict.INSUFFICIENT_DATA, " ".join(filter(None, evidence)), advice.strip())


def is_cleared_by_voltage(metrics: MatchMetrics) -> bool:
    """Return whether a charged battery carried a long drive, with heavy loads, well above a brownout."""
    min_voltage = metrics.min_voltage_snapshot.min_voltage if metrics.min_voltage_snapshot else None
    if not (min_voltage and metrics.start_voltage):
        return False
    return (
        metrics.enabled_duration >= thresholds.MIN_UNMEASURED_DURATION
        and metrics.start_voltage >= thresholds.CHARGED_VOLTAGE
        and metrics.start_voltage - min_voltage >= thresholds.DEEP_SAG
        and min_voltage - metrics.brownout_voltage >= thresholds.LOW_HEADROOM
    )


def build_no_fault_finding(metrics: MatchMetrics) -> Finding:
    evidence, advice = ["There was no brownout.", describe_charge(metrics)], []
    if metrics.min_voltage_snapshot and (min_voltage := metrics.min_voltage_snapshot.min_voltage):
        headroom = min_voltage - metrics.brownout_voltage
        side = "under" if headroom < 0 else "over"
        evidence.append(
            f"The lowest dip was {min_voltage:.2f} V, {abs(headroom):.2f} V {side} the brownout voltage."
        )
        if headroom < thresholds.LOW_HEADROOM:
            advice.append("That was close: on a slightly weaker battery, the same driving could brown out.")
    if (heat := metrics.breaker_heat or 0.0) >= thresholds.BREAKER_TRIP_HEAT:
        evidence.append(f"The main breaker reached {heat:.0%} heat. {BREAKER_HEAT_NOTE}")
        advice.append("The main breaker ran hot: let it cool between matches, and keep its terminals tight.")
    verdict = Verdict.HEALTHY
    if metrics.resistance is not None:
        evidence.append(f"The resistance was {describe_resistance(metrics.resistance)}.")
        if metrics.resistance > thresholds.MAX_HEALTHY_RESISTANCE:
            advice.append("The resistance is a little high: watch this battery, and check its lugs.")
    elif metrics.peak_current is not None:
        verdict = Verdict.INSUFFICIENT_DATA
        evidence.append("The load was too light or brief, so the battery gets no grade.")
    else:
        verdict = Verdict.HEALTHY if is_cleared_by_voltage(metrics) else Verdict.INSUFFICIENT_DATA
        evidence.append("There is no usable current, so the battery's resistance gets no grade.")
    advice.append(get_current_advice(metrics))
    return Finding(verdict, " ".join(filter(None, evidence)), " ".join(filter(None, advice)))
