import math

import pytest

from brownout import Predictor
from tests.battery.harness import PredictorHarness


def feed_voltages(predictor, voltages):
    states = []
    for loop, sample in enumerate(voltages):
        predictor.update(loop * 0.02, None, sample)
        states.append(predictor.browned_out)
    return states


@pytest.mark.parametrize(("threshold", "count"), [(6.75, 1), (6.3, 0), (5.5, 0)])
def test_brownouts_dip_counts_only_under_threshold(threshold, count):
    predictor = Predictor(brownout_voltage=threshold)
    feed_voltages(predictor, [12.0, 6.5, 12.0])
    assert predictor.brownouts == count


def test_browned_out_default_recovery_lasts_until_recovery_voltage():
    predictor = Predictor(6.3)
    assert feed_voltages(predictor, [8.0, 6.2, 6.9, 6.2, 7.4, 7.6]) == [False, True, True, True, True, False]
    assert predictor.brownouts == 1
    assert feed_voltages(Predictor(8.0), [9.0, 7.9, 8.4, 8.6]) == [False, True, True, False]


@pytest.mark.parametrize(("loops_apart", "episodes"), [(45, 1), (55, 2)])
def test_brownouts_under_one_second_apart_are_one_episode(loops_apart, episodes):
    predictor = Predictor()
    feed_voltages(predictor, [6.0, *[12.0] * loops_apart, 6.0])
    assert predictor.brownouts == episodes


@pytest.mark.parametrize("invalid_value", [0, -1, math.nan, math.inf, 675, None, "6.75"])
def test_brownout_voltage_invalid_value_raises(invalid_value):
    with pytest.raises(ValueError, match=r"brownout_voltage .* 6\.75"):
        Predictor(invalid_value)
    predictor = Predictor()
    with pytest.raises(ValueError, match="brownout_voltage"):
        predictor.brownout_voltage = invalid_value
    assert predictor.brownout_voltage == 6.75


def test_dip_margin_unsampled_brownouts_increases():
    harness = PredictorHarness()
    predictor = harness.run_load(5)
    limit = predictor.current_limit
    for _ in range(4):
        harness.run_load(0.2, 225.0)
        harness.run_load(0.04, 225.0, browned_out=True)
        harness.run_load(2)
    assert predictor.brownouts == 4
    assert predictor.dip_margin == pytest.approx(1.3, abs=0.15)
    assert predictor.current_limit < limit - 25


def test_browned_out_missing_sample_stays_set():
    assert feed_voltages(Predictor(), [12, 6.5, 7.0, None, 7.0, 8]) == [False, True, True, True, True, False]


def test_dip_margin_sampled_brownout_does_not_decrease():
    predictor = Predictor()
    feed_voltages(predictor, [12, 6.0, 12])
    assert predictor.dip_margin == Predictor().dip_margin


def test_warning_threshold_change_stays_clear():
    harness = PredictorHarness()
    harness.run_load(10, 40.0).brownout_voltage = 8.0
    harness.run_load(5, 40.0)
    assert not harness.has_warned


def test_browned_out_custom_recovery_lasts_until_recovery_voltage():
    predictor = Predictor(6.0, recovery_voltage=6.6)
    assert feed_voltages(predictor, [9.0, 5.9, 6.5, 6.7]) == [False, True, True, False]
    predictor.recovery_voltage = 9.0
    assert feed_voltages(predictor, [5.9, 8.9, 9.1]) == [True, True, False]


@pytest.mark.parametrize("invalid_value", [6.75, 14, math.nan, "7.5"])
def test_recovery_voltage_invalid_value_raises(invalid_value):
    with pytest.raises(ValueError, match=r"recovery_voltage .* brownout_voltage=6\.75"):
        Predictor(recovery_voltage=invalid_value)
