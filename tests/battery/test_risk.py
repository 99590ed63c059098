import math

import pytest

from brownout import Predictor
from brownout.battery.risk_model import REGIMES
from brownout.battery.warning_policy import FIRST_THRESHOLD, REPEAT_THRESHOLD, WarningPolicy
from tests.battery.harness import PredictorHarness, compute_square_wave


@pytest.mark.parametrize("overrides", [{}, {"current": None}])
def test_risk_each_regime_is_logistic_function_of_its_output(overrides):
    harness = PredictorHarness()
    for regime in "first", "repeat":
        predictor = harness.run_load(5, **overrides)
        layer = predictor.risk_model.layer
        assert predictor.risk == pytest.approx(
            1 / (1 + math.exp(-layer(layer.inputs)[REGIMES.index(regime)]))
        )
        harness.run_load(0.1, browned_out=True, **overrides)


@pytest.mark.parametrize(
    "load", [0.0, 2.0, 40.0, 100.0, 150.0, compute_square_wave, lambda t: 80 + 70 * math.sin(3 * t)]
)
@pytest.mark.parametrize("threshold", [4.6, 6.3, 6.75])
def test_warning_healthy_battery_stays_clear(load, threshold):
    harness = PredictorHarness(Predictor(threshold), delay=0.06)
    assert harness.run_load(30, load).risk < 0.02
    assert not harness.has_warned


@pytest.mark.parametrize("threshold", [4.6, 5.5, 6.3, 6.75, 8.0])
@pytest.mark.parametrize("panel", [{}, {"current": None}, {"current": 0.0}])
def test_warning_ramping_load_precedes_brownout(threshold, panel):
    harness = PredictorHarness(Predictor(threshold), delay=0.1)
    predictor = harness.run_load(5, 0.0, **panel)
    assert not harness.has_warned
    lead_time = 0.0
    while not predictor.brownouts:
        lead_time = lead_time + 0.02 if predictor.warning else 0.0
        harness.run_load(0.02, lambda time: max(0.0, time - 5) * 200, **panel)
    assert lead_time >= 0.1
    assert predictor.risk == 1


def test_risk_same_dip_after_brownout_is_higher():
    risks = []
    for flagged in False, True:
        harness = PredictorHarness()
        harness.run_load(5)
        harness.run_load(0.1, 230.0, browned_out=flagged)
        harness.run_load(3)
        risks.append(harness.run_load(0.1, 220.0).risk)
    assert risks[1] > 2 * risks[0]


def test_warning_one_sample_dip_is_held_then_clears():
    harness = PredictorHarness()
    harness.run_load(5, 20.0)
    harness.run_load(0.02, 20.0, voltage=6.5)
    assert all(harness.run_load(0.02, 20.0).warning for _ in range(24))
    assert not harness.run_load(5, 20.0).warning


def test_warning_policy_cause_removed_clears_after_half_second():
    policy = WarningPolicy()
    warnings = [policy.update(loop * 0.02, 0.2 if loop <= 50 else 0.0, 1.0, False) for loop in range(100)]
    assert warnings == [True] * 75 + [False] * 25


@pytest.mark.parametrize(
    ("risk", "headroom", "is_repeat", "expected"),
    [
        (2 * FIRST_THRESHOLD, 1.5, False, True),
        (FIRST_THRESHOLD / 2, 1.5, False, False),
        (2 * FIRST_THRESHOLD, 1.5, True, False),
        (2 * REPEAT_THRESHOLD, 4.0, True, True),
        (0.0, 0.4, False, True),
    ],
)
def test_warning_policy_each_regime_uses_its_threshold(risk, headroom, is_repeat, expected):
    assert WarningPolicy().update(0.0, risk, headroom, is_repeat) is expected


@pytest.mark.parametrize(("threshold", "no_load_voltage"), [(6.75, 12.6), (4.6, 13.2), (8.0, 12.3)])
def test_risk_idle_robot_is_negligible(threshold, no_load_voltage):
    harness = PredictorHarness(Predictor(threshold), no_load_voltage=no_load_voltage)
    risks = [harness.run_load(0.1, 1.0).risk for _ in range(200)]
    assert max(risks) < 0.03  # at first it knows nothing of the robot
    assert risks[-1] < 0.01


def test_risk_steady_load_increases_toward_threshold():
    risks = [PredictorHarness().run_load(3, current).risk for current in (100.0, 250.0, 275.0, 288.0)]
    assert risks == sorted(risks)
    assert risks[-1] > 0.2


def test_risk_rebound_after_brownout_retains_dip():
    """The roboRIO disables the motors, so the voltage rebounds while their demand is unchanged."""
    risks = []
    for dip_voltage in 6.2, 6.7:
        harness = PredictorHarness()
        harness.run_load(4.84, 20.0)  # early in a window
        harness.run_load(0.02, 20.0, voltage=dip_voltage)
        risks.append(harness.run_load(0.02, 20.0).risk)
    assert 1 > risks[0] > risks[1] > 0.01
