"""Real logs that were once judged wrongly. The expected verdicts are inferred from the logs themselves."""

import pytest

from brownout.analysis.diagnosis.findings import Verdict
from brownout.logs import read
from tests.analysis.matches import get_verdicts
from tests.synthetic_logs import analyze_match


@pytest.fixture
def analyze_field_log(shared):
    return lambda name: analyze_match(read(shared / "field-logs" / name), name)


def test_diagnosis_frozen_panel_does_not_blame_battery(analyze_field_log):
    match = analyze_field_log("3847-20230422-101816.dslog")
    assert get_verdicts(match) == [Verdict.OVERLOAD]
    assert any("The charge assumes" in note for note in match.notes)


def test_diagnosis_climbing_resistance_blames_battery(analyze_field_log):
    (finding,) = analyze_field_log("3847-20230920-161345.dslog").findings
    assert finding.verdict == Verdict.NOT_CHARGED
    assert "resistance climbed" in finding.evidence


def test_metrics_rejected_current_gives_no_charge_or_heat(analyze_field_log):
    metrics = analyze_field_log("3847-20200229-130209.dslog").metrics
    assert metrics.charge is metrics.breaker_heat is None


def test_diagnosis_constant_12_volts_gets_no_verdict(analyze_field_log):
    assert get_verdicts(analyze_field_log("1836-20240611-184825.wpilog")) == [Verdict.INSUFFICIENT_DATA]


def test_diagnosis_hard_match_without_brownout_is_not_overload(analyze_field_log):
    match = analyze_field_log("event-day/2022_04_22 08_19_34 Fri.dslog")
    assert get_verdicts(match) == [Verdict.HEALTHY]
    assert "That was close" in match.findings[0].advice
    assert "breaker ran hot" in match.findings[0].advice
    assert "earliest trip" in match.findings[0].evidence


def test_brownout_shares_fractional_lag_match_the_listed_loads(analyze_field_log):
    match = analyze_field_log("../logs/3459-20260329-e4.dslog")
    for index, brownout in enumerate(match.metrics.brownouts):
        currents = {usage.name: usage.brownout_currents[index] for usage in match.mechanisms.usages}
        assert brownout.load.channels
        assert all(currents[name] == current for name, current in brownout.load.channels)
