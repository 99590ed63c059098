"""Diagnostic rules for a robot that stopped: whether its power, its radio or its code failed."""

from ...logs import OutageCause
from ..events import DataGap
from ..metrics import MatchMetrics
from . import thresholds
from .findings import CONNECTION_ADVICE, Finding, Verdict, pluralize
from .intermittent import is_light_load

BATTERY_TEST_ADVICE = "Load-test the battery too: a collision can break a connection inside it."
CODE_ADVICE = "Read the error in the Driver Station's Log Viewer. The battery and wiring are not at fault."
# For each cause: the verdict, what the log's events show, and the advice. {0} is the controller's name.
OUTAGE_FINDINGS = {
    OutageCause.POWER: Finding(
        Verdict.INTERRUPTED,
        "The events show that the radio and the {0} both rebooted, so power was lost, and not only the link.",
        f"{CONNECTION_ADVICE} {BATTERY_TEST_ADVICE}",
    ),
    OutageCause.CONTROLLER_POWER: Finding(
        Verdict.INTERRUPTED,
        "The events show that the {0} rebooted and the radio did not.",
        f"Check the {{0}}'s fuse and power wires first. {CONNECTION_ADVICE} {BATTERY_TEST_ADVICE}",
    ),
    OutageCause.RADIO: Finding(
        Verdict.LINK_LOST,
        "The events show that the robot program kept running, so the {0} kept its power.",
        "Check the radio's power and network cables. A radio that loses power takes about a minute to boot.",
    ),
    OutageCause.DRIVER_STATION: Finding(
        Verdict.LINK_LOST,
        "The events show that the Driver Station lost its own network link.",
        "Check the laptop's network cable and port. The robot is not at fault.",
    ),
    OutageCause.CODE: Finding(
        Verdict.CODE_STOPPED,
        "The events show that the robot program stopped, and the {0} did not.",
        CODE_ADVICE,
    ),
    OutageCause.UNKNOWN: Finding(
        Verdict.INTERRUPTED,
        "That is long enough for the {0} or the radio to reboot, and the log has no events that say which.",
        f"{CONNECTION_ADVICE} {BATTERY_TEST_ADVICE} Check the radio's power and network cables as well.",
    ),
}


def is_restart(gap: DataGap) -> bool:
    return gap.duration is not None and gap.duration >= thresholds.MIN_RESTART_DURATION


def is_power_loss(gap: DataGap, metrics: MatchMetrics) -> bool:
    """Return whether the last readings before `gap` show a dip that the load does not explain."""
    if OUTAGE_FINDINGS[gap.cause].verdict != Verdict.INTERRUPTED:
        return False
    # An acceleration looks the same until the delayed current arrives. So with no restart, the dip must come
    # near a brownout, and be deeper than any that this robot's loads caused.
    dip_threshold = min(metrics.brownout_voltage + thresholds.LOW_HEADROOM, gap.min_loaded_voltage)
    if is_restart(gap):
        dip_threshold = (metrics.start_voltage or thresholds.CHARGED_VOLTAGE) - thresholds.DEEP_SAG
    return is_light_load(gap.load) and (gap.load.min_voltage or dip_threshold) < dip_threshold


def is_major(gap: DataGap, metrics: MatchMetrics) -> bool:
    """Return whether `gap` outranks the log's other findings. Many teams log only while enabled."""
    is_explained = gap.cause != OutageCause.UNKNOWN
    return is_power_loss(gap, metrics) or (is_restart(gap) and (metrics.ever_disabled or is_explained))


def is_interruption(gap: DataGap, metrics: MatchMetrics) -> bool:
    return is_major(gap, metrics) and OUTAGE_FINDINGS[gap.cause].verdict == Verdict.INTERRUPTED


def build_outage_finding(gap: DataGap, metrics: MatchMetrics) -> Finding:
    verdict, explanation, advice = OUTAGE_FINDINGS[gap.cause]
    load = gap.load
    outcome = "the log stops" if gap.duration is None else f"the robot sent no data for {gap.duration:.0f} s"
    evidence = [f"At {load.time:.1f} s, while enabled, {outcome}.", explanation]
    if is_power_loss(gap, metrics):
        evidence = [
            f"At {load.time:.1f} s the voltage fell to {load.min_voltage:.1f} V with only "
            f"{load.current:.0f} A drawn, and then {outcome}. So little load cannot do that.",
            "Power was interrupted." if gap.cause == OutageCause.UNKNOWN else explanation,
        ]
    if verdict == Verdict.INTERRUPTED and gap.duration is not None:
        evidence.append("The robot came back, so the main breaker did not trip, unless someone reset it.")
    controller = metrics.controller_name
    return Finding(verdict, " ".join(evidence).format(controller), advice.format(controller))


def check_outage(metrics: MatchMetrics) -> Finding | None:
    """Detect a loss of power, a gap long enough for a reboot, or a robot program that stopped."""
    if gaps := [gap for gap in metrics.data_gaps if is_major(gap, metrics)]:
        return build_outage_finding(max(gaps, key=lambda gap: is_interruption(gap, metrics)), metrics)
    if metrics.code_stop_time is None:
        return None
    return Finding(
        Verdict.CODE_STOPPED,
        f"At {metrics.code_stop_time:.1f} s, while enabled, the robot program crashed or was replaced. "
        f"The {metrics.controller_name} kept its power and its link.",
        CODE_ADVICE,
    )


def check_brief_outage(metrics: MatchMetrics) -> Finding | None:
    """Detect any other gap whose cause the events show."""
    gaps = (
        gap for gap in metrics.data_gaps if gap.cause != OutageCause.UNKNOWN and not is_major(gap, metrics)
    )
    gap = next(gaps, None)
    return gap and build_outage_finding(gap, metrics)


def list_unexplained_gaps(metrics: MatchMetrics) -> list[DataGap]:
    return [
        gap for gap in metrics.data_gaps if gap.cause == OutageCause.UNKNOWN and not is_major(gap, metrics)
    ]


def check_log_end(metrics: MatchMetrics) -> Finding | None:
    gaps = list_unexplained_gaps(metrics)
    if not (gaps and gaps[-1].duration is None and metrics.ever_disabled):
        return None
    return Finding(
        Verdict.LOG_STOPPED,
        f"The log stops at {gaps[-1].load.time:.1f} s, while the robot is enabled. Power may have been "
        f"interrupted. {describe_breaker_heat(gaps[-1], metrics)}",
        "Unless someone switched the robot off, check the connections, starting at the main breaker. "
        + BATTERY_TEST_ADVICE,
    )


def describe_breaker_heat(gap: DataGap, metrics: MatchMetrics) -> str:
    if metrics.breaker_heat is None:
        return "With no current to judge by, a tripped breaker or a loose, hot terminal is not ruled out."
    text = f"The main breaker had {gap.breaker_heat:.0%} of the heat that trips the quickest ones"
    if gap.breaker_heat >= thresholds.BREAKER_TRIP_HEAT:
        return f"{text}, so it may have tripped."
    return f"{text}, but that does not rule out a loose, hot terminal, which can trip it at an ordinary load."


def describe_benign_gaps(metrics: MatchMetrics) -> list[str]:
    """Return notes on the data gaps that are in no finding."""
    notes = []
    gaps = list_unexplained_gaps(metrics)
    if short_gaps := [gap for gap in gaps if gap.duration is not None and not is_restart(gap)]:
        notes.append(
            f"The readings stop {pluralize(len(short_gaps), 'time')} while enabled, first at "
            f"{short_gaps[0].load.time:.1f} s. That was too brief for a restart: "
            "suspect the network or the code."
        )
    if gap := next(filter(is_restart, gaps), None):
        notes.append(
            f"At {gap.load.time:.1f} s the readings stop for {gap.duration:.0f} s. The log shows no disabled "
            "time at all, so the robot may only have been disabled. If it was not, check the connections."
        )
    if gaps and gaps[-1].duration is None and not metrics.ever_disabled:
        notes.append(
            "The log stops while enabled, but it shows no disabled time at all, so that may mean nothing. "
            + describe_breaker_heat(gaps[-1], metrics)
        )
    return notes
