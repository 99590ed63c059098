"""Logs with no current, such as the 2027 Driver Station's."""

import numpy as np
import pytest

from brownout.analysis.diagnosis.findings import Verdict
from tests.analysis.matches import get_verdicts
from tests.synthetic_logs import analyze_match, build_trace, disabled_segment, driving_segment


def build_voltage_trace(duration=70, peak_current=200, decline=0.3, **options):
    trace = build_trace(
        disabled_segment(2), driving_segment(duration, peak_current), disabled_segment(3), **options
    )
    trace.voltage -= np.interp(trace.time, [2, 2 + duration], [0, decline])
    trace.current[:], trace.channels = np.nan, {}
    return trace


@pytest.mark.parametrize(
    ("options", "expected", "evidence"),
    [
        ({}, Verdict.HEALTHY, "rested at 12.3 V afterwards"),
        ({"duration": 12}, Verdict.INSUFFICIENT_DATA, "no grade"),
        ({"peak_current": 60}, Verdict.INSUFFICIENT_DATA, "no grade"),
        ({"no_load_voltage": 11.9}, Verdict.NOT_CHARGED, "began at 11.9 V"),
        ({"decline": 1.1}, Verdict.NOT_CHARGED, "resting voltage fell from 12.6 to 11.5 V"),
        ({"peak_current": 320}, Verdict.INSUFFICIENT_DATA, "a worn battery and a heavy load look the same"),
    ],
)
def test_diagnosis_voltage_alone_gives_supported_verdict(options, expected, evidence):
    match = analyze_match(build_voltage_trace(**options))
    assert get_verdicts(match) == [expected]
    assert evidence in match.findings[0].evidence
    assert match.metrics.charge is match.metrics.resistance is match.metrics.breaker_heat is None


def test_diagnosis_simulation_gets_no_verdict():
    (finding,) = analyze_match(build_trace(no_load_voltage=12, resistance=0, is_simulation=True)).findings
    assert finding.verdict == Verdict.INSUFFICIENT_DATA
    assert "simulation" in finding.evidence


def test_metrics_stale_current_gives_no_charge_or_heat():
    trace = build_trace(disabled_segment(2), driving_segment(40), disabled_segment(1))
    trace.current = np.roll(trace.current, 80)
    match = analyze_match(trace)
    assert match.metrics.charge is match.metrics.breaker_heat is None
    assert match.mechanisms.usages == []


def test_metrics_implausibly_large_current_is_not_used():
    trace = build_trace(disabled_segment(2), driving_segment(30), disabled_segment(1))
    trace.current, trace.channels = np.where(trace.enabled, 4 * trace.current, trace.current), {}
    match = analyze_match(trace)
    assert match.metrics.charge is match.metrics.resistance is None
    assert Verdict.OVERLOAD not in get_verdicts(match)
