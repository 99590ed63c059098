"""Apply the diagnostic rules to a match's metrics, and order their findings."""

from ..metrics import Brownout, MatchMetrics
from . import thresholds
from .battery import check_collapse, check_initial_charge, check_wear, is_sag_unexplained
from .fallback import build_never_enabled_finding, build_no_fault_finding, build_unknown_cause_finding
from .findings import Finding, Verdict
from .intermittent import (
    check_controller_supply,
    check_intermittent_power,
    is_intermittent,
    select_intermittent,
)
from .outages import check_brief_outage, check_log_end, check_outage, is_interruption
from .overload import check_overload, is_load_known

SIMULATION_FINDING = Finding(
    Verdict.INSUFFICIENT_DATA,
    "The voltage is a constant 12.000 V, so this log is from a simulation, and gets no verdict.",
    "Use a log from the real robot.",
)


def diagnose_match(metrics: MatchMetrics) -> list[Finding]:
    """Return at least one finding, with the primary cause first."""
    if metrics.is_simulation:
        return [SIMULATION_FINDING]
    if metrics.min_voltage_snapshot is None:
        return [build_never_enabled_finding(metrics)]
    # With a fault between the panel and the controller, the logged voltage is not the battery's.
    controller_supply = check_controller_supply(metrics)
    collapse = None if controller_supply else check_collapse(metrics)
    low_charge = check_initial_charge(metrics)
    wear = None if collapse or controller_supply else check_wear(metrics)
    supply_fault = bool(controller_supply or collapse or low_charge or wear)
    # A fault in the supply explains every brownout. Otherwise they are due to load or intermittent power.
    brownouts = [] if supply_fault else list_unexplained_brownouts(metrics)
    intermittent = select_intermittent(brownouts, metrics)
    under_load = [] if intermittent else brownouts
    load_known = is_load_known(under_load, metrics)
    candidates = [
        controller_supply,
        collapse,
        check_outage(metrics),
        low_charge,
        wear,
        check_overload(metrics, under_load if load_known else [], supply_fault),
        check_intermittent_power(intermittent, metrics),
        check_brief_outage(metrics),
        check_log_end(metrics),
        build_unknown_cause_finding(metrics) if under_load and not load_known else None,
    ]
    findings = sorted(filter(None, candidates), key=lambda each: each.verdict == Verdict.INSUFFICIENT_DATA)
    return findings or [build_no_fault_finding(metrics)]


def list_unexplained_brownouts(metrics: MatchMetrics) -> list[Brownout]:
    """Return the brownouts that the log's power interruptions do not account for."""
    times = [gap.load.time for gap in metrics.data_gaps if is_interruption(gap, metrics)]
    if times and is_sag_unexplained(metrics.brownouts, metrics):
        return []  # the same loose connection
    return [
        brownout
        for brownout in metrics.brownouts
        if not is_intermittent(brownout, metrics)
        or not any(0 <= time - brownout.load.time < thresholds.POWER_LOSS_WINDOW for time in times)
    ]
