"""The resistance measured in hindsight, and the verdicts that depend on it."""

import random

import numpy as np
import pytest

from benchmarks.simulated_faults import CAUSES, COLUMNS, simulate_log
from brownout.analysis.diagnosis.findings import Verdict
from brownout.analysis.load_line import LoadLine
from brownout.logs import read
from tests.analysis.matches import get_verdicts
from tests.synthetic_logs import (
    LAG_SAMPLES,
    analyze_match,
    build_trace,
    constant_segment,
    disabled_segment,
    driving_segment,
    save_csv,
)


@pytest.mark.parametrize("stride", [1, 5, 10, 25])
@pytest.mark.parametrize(("resistance", "expected"), [(0.022, Verdict.HEALTHY), (0.038, Verdict.WORN)])
def test_resistance_is_independent_of_sample_rate(tmp_path, stride, resistance, expected):
    trace = build_trace(disabled_segment(2), driving_segment(40), disabled_segment(1), resistance=resistance)
    match = analyze_match(read(save_csv(trace.slice_samples(slice(None, None, stride)), tmp_path / "a.csv")))
    assert match.metrics.resistance == pytest.approx(resistance, rel=0.1)
    assert get_verdicts(match) == [expected]


@pytest.mark.parametrize("resistance", [0.036, 0.045, 0.055])
@pytest.mark.parametrize("duration", [0.3, 2.0])
def test_diagnosis_brownout_at_first_move_is_worn(resistance, duration):
    load = constant_segment(6.2 / resistance, duration)
    trace = build_trace(disabled_segment(3), load, disabled_segment(3), resistance=resistance)
    assert get_verdicts(analyze_match(trace)) == [Verdict.WORN]


def test_resistance_ignores_regeneration():
    trace = build_trace(disabled_segment(2), driving_segment(30), disabled_segment(1))
    is_braking = trace.enabled & (trace.time % 1.5 < 0.3)
    trace.voltage[is_braking], trace.current[np.roll(is_braking, LAG_SAMPLES)] = 14.3, 0.0
    assert analyze_match(trace).metrics.resistance == pytest.approx(0.020, rel=0.08)


def test_diagnosis_brownout_with_unmeasured_resistance_is_not_overload():
    match = analyze_match(build_trace(constant_segment(130, 0.5), resistance=0.047))
    assert len(match.metrics.brownouts) == 1
    assert get_verdicts(match) == [Verdict.INSUFFICIENT_DATA]


@pytest.mark.parametrize(("duration", "expected"), [(100, Verdict.WORN), (260, Verdict.NOT_CHARGED)])
def test_diagnosis_gradual_rise_depends_on_charge_drawn(duration, expected):
    segments = disabled_segment(2), driving_segment(duration), disabled_segment(1)
    fraction = np.linspace(0, 1, sum(len(current) for current, _ in segments))
    match = analyze_match(build_trace(*segments, resistance=0.016 + 0.024 * fraction**2))
    assert get_verdicts(match) == [expected]
    assert "resistance climbed" in match.findings[0].evidence


@pytest.mark.parametrize("cause", CAUSES)
def test_diagnosis_simulated_fault_gives_its_verdict(tmp_path, cause):
    expected, sample_scenario = CAUSES[cause]
    rng = random.Random(f"{cause} 0")
    rows = simulate_log(sample_scenario(rng), rng)
    np.savetxt(tmp_path / "a.csv", rows, "%.3f", ",", header=COLUMNS, comments="")
    assert get_verdicts(analyze_match(read(tmp_path / "a.csv")))[0] == expected


@pytest.mark.parametrize(("early_milliohms", "has_rise"), [([21, 22, 23], True), ([26, 12, 22], False)])
def test_find_rise_within_the_scatter_of_blocks_is_ignored(early_milliohms, has_rise):
    resistance = np.array(early_milliohms * 4 + [36, 35, 37]) / 1000
    ones = np.ones(len(resistance))
    load_line = LoadLine(3.0 * ones.cumsum(), resistance, 12.0 * ones, 30.0 * ones, ones, 3.0)
    assert (load_line.find_rise() is not None) == has_rise
