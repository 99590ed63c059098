"""Whether power, the radio or the code stopped a robot."""

from datetime import UTC, datetime

import numpy as np
import pytest

from brownout.analysis.diagnosis.findings import Verdict
from brownout.logs import Event, EventKind, read
from tests.analysis.matches import get_verdicts
from tests.synthetic_logs import (
    analyze_match,
    build_trace,
    constant_segment,
    disabled_segment,
    driving_segment,
    insert_data_gap,
    slice_time,
)


def build_outage_trace(events, end_time=42):
    """Return a drive with no data from 12 s to `end_time`. `events` are pairs of time and EventKind name."""
    trace = build_trace(disabled_segment(2), driving_segment(45), disabled_segment(1))
    trace.events = [Event(time, EventKind[name]) for time, name in events]
    return insert_data_gap(trace, 12, end_time)


@pytest.mark.parametrize(
    ("events", "expected", "evidence"),
    [
        ([(13, "RADIO_LOST"), (42, "CONTROLLER_REBOOTED")], Verdict.INTERRUPTED, "both rebooted"),
        ([(13, "CONTROLLER_LOST"), (42, "CONTROLLER_REBOOTED")], Verdict.INTERRUPTED, "the radio did not"),
        ([(13, "RADIO_LOST"), (42, "COMMUNICATION_RESTORED")], Verdict.LINK_LOST, "kept running"),
        ([(12, "DRIVER_STATION_LINK_LOST")], Verdict.LINK_LOST, "its own network link"),
        ([(12, "CODE_CRASHED"), (42, "CODE_STARTED")], Verdict.CODE_STOPPED, "program stopped"),
        ([], Verdict.INTERRUPTED, "no events"),
    ],
)
def test_diagnosis_outage_takes_cause_from_events(events, expected, evidence):
    (finding,) = analyze_match(build_outage_trace(events)).findings
    assert finding.verdict == expected
    assert evidence in finding.evidence
    assert ("main breaker did not trip" in finding.evidence) == (expected == Verdict.INTERRUPTED)
    assert ("Load-test the battery" in finding.advice) == (expected == Verdict.INTERRUPTED)


def test_diagnosis_brief_radio_loss_follows_battery_fault():
    trace = build_outage_trace([(13, "RADIO_LOST"), (16, "COMMUNICATION_RESTORED")], end_time=16)
    trace.voltage -= 0.7
    assert get_verdicts(analyze_match(trace)) == [Verdict.NOT_CHARGED, Verdict.LINK_LOST]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (Event(14.5, EventKind.CODE_CRASHED), Verdict.CODE_STOPPED),
        (Event(15.0, EventKind.NO_CODE), Verdict.CODE_STOPPED),
        (Event(21.0, EventKind.NO_CODE), Verdict.HEALTHY),  # a deploy while disabled
    ],
)
def test_diagnosis_code_stop_without_data_gap_is_detected(event, expected):
    trace = build_trace(disabled_segment(2), driving_segment(12), disabled_segment(10), events=[event])
    assert get_verdicts(analyze_match(trace)) == [expected]


def test_diagnosis_sudden_log_end_advises_battery_test():
    (finding,) = analyze_match(build_trace(disabled_segment(2), driving_segment(12))).findings
    assert finding.verdict == Verdict.LOG_STOPPED
    assert "Load-test the battery" in finding.advice


def build_dip_trace(dip_times, panel_follows, **trace_fields):
    trace = build_trace(disabled_segment(2), driving_segment(20, 100), disabled_segment(1), **trace_fields)
    trace.panel_voltage = trace.voltage if panel_follows else trace.voltage.copy()
    for time in dip_times:
        window = slice_time(time, time + 0.06)
        trace.voltage[window], trace.browned_out[window] = 5.8, True
    return trace


@pytest.mark.parametrize(("year", "controller"), [(2026, "roboRIO"), (2027, "Systemcore")])
def test_diagnosis_dips_absent_from_panel_blame_controller_fuse(year, controller):
    trace = build_dip_trace([5, 11, 17], panel_follows=False, start=datetime(year, 3, 1, tzinfo=UTC))
    (finding,) = analyze_match(trace).findings
    assert finding.verdict == Verdict.INTERRUPTED
    assert f"{controller}'s fuse" in finding.advice


def test_diagnosis_deep_dips_shared_by_panel_blame_battery_leads():
    (finding,) = analyze_match(build_dip_trace([5, 11, 17], panel_follows=True)).findings
    assert finding.verdict == Verdict.INTERRUPTED
    assert finding.advice.startswith("Check the connections")


def test_diagnosis_real_reboot_is_primary_finding(shared):
    (finding,) = analyze_match(read(shared / "field-logs/3847-20190302-115136.dslog")).findings
    assert finding.verdict == Verdict.INTERRUPTED
    assert all(text in finding.evidence for text in ("45 s", "both rebooted", "breaker did not trip"))


@pytest.mark.parametrize(("earlier_current", "is_interrupted"), [(280, False), (130, True)])
def test_diagnosis_log_that_ends_in_a_dip_is_interrupted_only_if_no_load_dipped_as_deep(
    earlier_current, is_interrupted
):
    earlier_load = constant_segment(earlier_current, 0.5)
    final_segments = constant_segment(5, 1), constant_segment(270, 0.04)  # shorter than the panel's delay
    trace = build_trace(disabled_segment(2), driving_segment(12), earlier_load, *final_segments)
    assert (Verdict.INTERRUPTED in get_verdicts(analyze_match(trace))) == is_interrupted


@pytest.mark.parametrize("stride", [25, 40])
def test_diagnosis_slow_export_with_outage_is_power_interruption(tmp_path, stride):
    trace = build_outage_trace([]).slice_samples(slice(None, None, stride))
    rows = np.column_stack([trace.time, trace.voltage, trace.current, trace.enabled])
    path, header = tmp_path / "export.csv", "time,/SystemStats/BatteryVoltage,current,enabled"
    np.savetxt(path, rows[np.isfinite(trace.voltage)], "%.3f", ",", header=header, comments="")
    match = analyze_match(read(path))
    assert get_verdicts(match)[0] == Verdict.INTERRUPTED
    assert match.metrics.enabled_duration < 20
