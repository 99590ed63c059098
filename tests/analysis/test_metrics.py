import numpy as np
import pytest

from brownout.analysis.diagnosis.findings import Verdict
from brownout.logs import read
from brownout.numeric import SAMPLE_PERIOD
from tests.analysis.matches import get_verdicts
from tests.synthetic_logs import (
    DRIVE_CHANNELS,
    analyze_match,
    build_stall_trace,
    build_trace,
    constant_segment,
    disabled_segment,
    driving_segment,
)


def test_metrics_healthy_match_equal_simulated_values(analyze_csv):
    trace = build_trace(disabled_segment(2), driving_segment(20), disabled_segment(1))
    match = analyze_csv(trace)
    metrics = match.metrics
    assert get_verdicts(match) == [Verdict.HEALTHY]
    assert metrics.start_voltage == pytest.approx(12.57, abs=0.01)
    assert metrics.resistance == pytest.approx(0.020, rel=0.08)
    assert metrics.min_voltage_snapshot.min_voltage == pytest.approx(trace.voltage.min(), abs=0.001)
    assert metrics.charge == pytest.approx(driving_segment(20)[0].sum() * SAMPLE_PERIOD / 3600, rel=0.01)
    assert 0 < metrics.breaker_least_heat < metrics.breaker_heat < 0.5
    assert metrics.brownouts == metrics.data_gaps == []


def test_metrics_power_off_has_no_start_voltage(analyze_csv):
    assert analyze_csv(build_trace(disabled_segment(3), no_load_voltage=4.9)).metrics.start_voltage is None


def test_metrics_slow_current_gives_charge_but_no_resistance(analyze_csv):
    trace = build_trace(
        disabled_segment(2),
        driving_segment(40, peak_current=200),
        constant_segment(300, 0.4),
        driving_segment(3),
        disabled_segment(1),
    )
    expected_charge = analyze_csv(trace).metrics.charge
    trace.current = np.repeat(trace.current[::50], 50)[: len(trace.time)]
    match = analyze_csv(trace)
    assert get_verdicts(match) == [Verdict.INSUFFICIENT_DATA]
    assert match.metrics.resistance is None
    assert match.metrics.charge == pytest.approx(expected_charge, rel=0.15)


def test_metrics_current_offset_is_excluded_from_charge(analyze_csv):
    trace = build_trace()
    expected_charge = analyze_csv(trace).metrics.charge
    trace.current += 36.5
    match = analyze_csv(trace)
    assert match.metrics.charge == pytest.approx(expected_charge, rel=0.02)
    assert any("36 A too much" in note for note in match.notes)


def test_metrics_brownout_has_load_and_channels(analyze_csv):
    (brownout,) = analyze_csv(build_stall_trace()).metrics.brownouts
    assert brownout.load[:3] == pytest.approx((14.0, 6.6, 300))
    assert brownout.duration == pytest.approx(2.0)
    assert dict(brownout.load.channels) == pytest.approx(
        {f"channel {number}": 69 for number in DRIVE_CHANNELS} | {"Other": 24}
    )


def test_metrics_brownout_load_excludes_current_after_onset(shared):
    brownouts = analyze_match(read(shared / "logs/3459-20260329-e4.dslog")).metrics.brownouts
    (brownout,) = (each for each in brownouts if each.load.time == pytest.approx(179.5))
    assert brownout.load.current < 35 < 100 < brownout.surge.current
    assert sum(current for _, current in brownout.load.channels) < 35


@pytest.mark.parametrize(("load_current", "expected"), [(9, pytest.approx(12.26, abs=0.005)), (16, None)])
def test_start_voltage_log_that_begins_under_load_excludes_its_drop(load_current, expected):
    trace = build_trace(constant_segment(load_current, 3), driving_segment(12), no_load_voltage=12.3)
    trace.current[:7] = 0.0  # the panel's delay, and then one frame
    assert analyze_match(trace).metrics.start_voltage == expected
