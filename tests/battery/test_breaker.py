import copy
import math

import pytest

from brownout import Predictor
from brownout.battery.breaker import DEFAULT_BREAKER_LEVEL, STRICT_BREAKER_LEVEL, MainBreaker
from tests.battery.harness import PredictorHarness


def measure_trip_time(current, attribute):
    breaker, trip_time = MainBreaker(), 0.0
    while getattr(breaker, attribute) < 1:
        breaker.update(current, 0.02)
        trip_time += 0.02
    return trip_time


@pytest.mark.parametrize(
    ("current", "fast", "slow"),
    [(162, 35, 152), (180, 18.4, 109), (240, 10.2, 37), (360, 4.7, 12.1), (600, 1.0, 3.6)],
)
def test_heat_constant_current_matches_data_sheet_trip_times(current, fast, slow):
    assert measure_trip_time(current, "heat") == pytest.approx(fast, rel=0.25)
    assert measure_trip_time(current, "least_heat") == pytest.approx(slow, rel=0.1)


def test_warning_strict_level_precedes_minimum_trip_time():
    harness = PredictorHarness(Predictor(breaker_level=STRICT_BREAKER_LEVEL))
    assert not harness.run_load(5, 240.0).breaker.warning
    assert harness.run_load(5, 240.0).breaker.warning
    assert not harness.run_load(20, 0.0).breaker.warning


def test_warning_default_level_precedes_maximum_trip_time():
    harness = PredictorHarness()
    assert not harness.run_load(14, 240.0).breaker.warning
    assert harness.run_load(3, 240.0).breaker.warning
    assert harness.predictor.breaker.least_heat < 0.6


@pytest.mark.parametrize("level", [STRICT_BREAKER_LEVEL, DEFAULT_BREAKER_LEVEL])
def test_warning_100_amps_stays_clear(level):
    assert not PredictorHarness(Predictor(breaker_level=level)).run_load(160, 100.0).breaker.warning


@pytest.mark.parametrize("level", [0, 85, math.nan, None, "strict"])
def test_breaker_level_invalid_value_raises(level):
    with pytest.raises(ValueError, match="breaker_level must be between"):
        Predictor(breaker_level=level)


def test_compute_safe_current_warm_breaker_reaches_level():
    breaker = MainBreaker(0.9)
    breaker.update(200, 8)
    after = copy.deepcopy(breaker)
    after.update(breaker.compute_safe_current(3), 3)
    assert after.heat == pytest.approx(0.9)


@pytest.mark.parametrize("invalid_value", [math.nan, math.inf, 1e223])
def test_update_invalid_values_add_no_heat(invalid_value):
    breaker = MainBreaker()
    breaker.update(invalid_value, 0.02)
    breaker.update(100, -invalid_value)
    assert breaker.heat == 0


def test_heat_gap_in_readings_decays():
    harness = PredictorHarness()
    harness.run_load(10, 240.0)
    harness.loop_count += 15_000
    assert harness.run_load(0.02, 0.0).breaker.heat < 0.01
