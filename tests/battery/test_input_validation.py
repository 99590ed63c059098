import math
import random
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brownout import Predictor, Status
from tests.battery.harness import PredictorHarness, compute_random_steps, compute_square_wave

INVALID_VALUES = [math.nan, math.inf, -math.inf, 1e223, -1e223, 1100, 10**400, "lots", object(), [1, 2]]


@pytest.mark.parametrize("invalid_value", [*INVALID_VALUES, 400.0])
def test_update_invalid_current_is_dropped(invalid_value):
    harness, control = PredictorHarness(), PredictorHarness()
    harness.run_load(2, 40.0)
    predictor = harness.run_load(0.02, 40.0, current=invalid_value)
    assert predictor.current is None
    assert predictor.predicted_voltage == pytest.approx(11.8, abs=0.05)
    assert Status.BAD_READING in harness.run_load(0.3, 40.0).status
    assert Status.BAD_READING not in harness.run_load(0.68, 40.0).status
    assert not harness.has_warned
    assert predictor.breaker.heat == control.run_load(3, 40.0).breaker.heat


@pytest.mark.parametrize("invalid_value", [*INVALID_VALUES, 0.0, 37.375, None])
def test_update_invalid_voltage_counts_no_brownout(invalid_value):
    harness = PredictorHarness()
    harness.run_load(5)
    predictor = harness.run_load(3, voltage=invalid_value)
    assert Status.NO_VOLTAGE in predictor.status
    assert (predictor.voltage, predictor.brownouts, harness.has_warned) == (None, 0, False)
    assert harness.run_load(2).status == Status.OK


@pytest.mark.parametrize("invalid_value", [*INVALID_VALUES, -67.86])
def test_update_invalid_temperature_equals_none(invalid_value):
    assert (
        PredictorHarness().run_load(3, temperature=invalid_value).predicted_voltage
        == PredictorHarness().run_load(3).predicted_voltage
    )


@pytest.mark.parametrize("number_type", [int, np.float32, np.float64, np.int64, Decimal])
def test_update_any_numeric_type_is_accepted(number_type):
    predictor = Predictor()
    predictor.update(number_type(1), number_type(50), number_type(11), number_type(30), np.bool_(False))
    assert (predictor.current, predictor.voltage, predictor.temperature, predictor.status) == (
        50,
        11,
        30,
        Status.NOT_LEARNED,
    )
    assert type(predictor.predicted_voltage) is float
    assert predictor.warning is False


@pytest.mark.parametrize("lost_value", [0.0, None, math.nan])
def test_resistance_five_lost_frames_is_unchanged(lost_value):
    harness = PredictorHarness()
    harness.run_load(10)
    before = harness.run_load(1, 100.0).resistance
    harness.run_load(0.1, 100.0, current=lost_value)
    assert harness.run_load(0.5, 100.0).resistance == pytest.approx(before, rel=0.01)


@pytest.mark.parametrize("period", [0.04, 0.5, 1.0, 2.0])
@pytest.mark.parametrize("stuck_current", [0.0, 38.0])
def test_status_stuck_current_with_voltage_steps_is_dead(stuck_current, period):
    def compute_voltage(time):
        return 12.5 if time % period < period / 2 else 9.0

    harness = PredictorHarness()
    predictor = harness.run_load(6, current=stuck_current, voltage=compute_voltage)
    assert Status.DEAD_CURRENT in predictor.status
    assert predictor.resistance == pytest.approx(Predictor().resistance, rel=0.02 if stuck_current else 0)
    assert predictor.predicted_voltage == pytest.approx(predictor.voltage, abs=0.5)
    assert predictor.current_limit > 130
    assert harness.run_load(0.2, current=stuck_current, voltage=6.9).warning
    assert harness.run_load(10).status == Status.OK


def test_status_current_without_sag_is_dead():
    harness = PredictorHarness()
    predictor = harness.run_load(20, current=lambda time: compute_square_wave(time) * 0.7, voltage=11.8)
    assert Status.DEAD_CURRENT in predictor.status
    assert not harness.has_warned
    assert harness.run_load(20).status == Status.OK


def test_resting_voltage_regeneration_without_current_is_ignored():
    predictor = PredictorHarness().run_load(
        30, current=None, voltage=lambda t: 12.4 + 2 * max(0, math.sin(4 * t)) ** 4
    )
    assert predictor.resting_voltage == pytest.approx(12.4, abs=0.3)


def test_update_irregular_loops_uses_elapsed_time():
    predictor, time = Predictor(), 100.0
    for dt in [0.020, 0.205, 0.0135, 0.0135, 0.0] * 20:
        time += dt
        predictor.update(time, 200.0, 8.6)
    assert predictor.time == pytest.approx(5.04)
    assert predictor.breaker.heat == pytest.approx(
        PredictorHarness().run_load(5.04, 200.0).breaker.heat, rel=0.06
    )
    assert Status.BAD_TIME not in predictor.status


@pytest.mark.parametrize("clock", [lambda time: -time, 5.0, math.nan, math.inf, None])
def test_update_invalid_time_is_flagged_and_estimation_continues(clock):
    harness = PredictorHarness(resistance=0.03)
    predictor = harness.run_load(10, time=clock)
    assert Status.BAD_TIME in predictor.status
    assert predictor.resistance == pytest.approx(0.03, rel=0.1)
    assert harness.run_load(2).status == Status.OK


def test_update_internal_error_is_flagged_and_recovers(monkeypatch):
    harness = PredictorHarness()
    predictor = harness.run_load(3)
    with monkeypatch.context() as patch:
        patch.setattr(predictor.breaker, "update", lambda *_: 1 / 0)
        for loop in range(150, 180):
            predictor.update(loop * 0.02, 20.0, 12.2)
    assert Status.INTERNAL_FAULT in predictor.status
    assert isinstance(predictor.fault, ZeroDivisionError)
    predictor.fault, harness.loop_count = None, 180
    assert harness.run_load(2).status == Status.OK


def assert_outputs_in_range(predictor):
    assert predictor.fault is None
    assert 0 <= predictor.predicted_voltage <= 20
    assert 0 <= predictor.voltage_at(0) <= 20
    assert 0 <= predictor.risk <= 1
    assert 0 < predictor.current_limit <= 1e4
    assert 0 < predictor.resistance < 1
    assert 0 <= predictor.lag <= 0.24
    assert 0 <= predictor.breaker.heat < 100


def build_reading_strategy(low, high):
    return st.none() | st.floats() | st.floats(low, high) | st.floats(low, high)


@given(
    st.sampled_from([Predictor, Predictor.textbook]),
    st.lists(
        st.tuples(
            st.sampled_from([0.02, 0.02, 0.0, 0.2]) | st.floats(),
            build_reading_strategy(-50, 800),
            build_reading_strategy(1, 20),
            build_reading_strategy(-40, 125),
            st.sampled_from([False, False, False, True]),
            st.integers(1, 80),
        ),
        max_size=30,
    ),
)
def test_update_arbitrary_readings_stays_in_range_and_recovers(make_predictor, segments):
    predictor, time = make_predictor(), 0.0
    for dt, *readings, loop_count in segments:
        for _ in range(loop_count):
            time = time + dt if math.isfinite(time) else 0.0
            predictor.update(time, *readings)
            assert_outputs_in_range(predictor)
    PredictorHarness(predictor).run_load(45)
    assert predictor.status == Status.OK
    assert predictor.resistance == pytest.approx(0.02, rel=0.11)
    assert predictor.voltage_at(120) == pytest.approx(10.2, abs=0.4)


@pytest.mark.parametrize("seed", range(8))
def test_update_random_in_range_readings_recovers(seed):
    rng, predictor = np.random.default_rng(seed), Predictor()
    for loop in range(3000):
        if loop % (1 + 7 * seed) == 0:
            readings = rng.uniform([0, 7, -30], [500, 19, 120]).tolist()
        predictor.update(loop * 0.02 - 60, *readings)
        assert_outputs_in_range(predictor)
    PredictorHarness(predictor).run_load(45)
    assert predictor.status == Status.OK
    assert predictor.resistance == pytest.approx(0.02, rel=0.1)


@given(st.floats())
def test_load_line_any_argument_returns_finite_value(value):
    predictor = Predictor()
    assert 0 <= predictor.voltage_at(value) <= 20
    assert 0 <= predictor.current_at(value) < 1e6


def test_resistance_lost_current_and_voltage_frames_is_unchanged():
    harness = PredictorHarness()
    before = harness.run_load(1, 100.0).resistance
    harness.run_load(0.1, 100.0, current=0.0, voltage=0.0)
    assert harness.run_load(1, 100.0).resistance == pytest.approx(before, rel=0.01)


@pytest.mark.parametrize("frozen_current", [100.0, 150.0, 250.0])
def test_current_limit_current_frozen_under_load_is_unchanged(frozen_current):
    harness = PredictorHarness()
    harness.run_load(20)
    limit = harness.run_load(1, frozen_current).current_limit
    predictor = harness.run_load(5, 2.0, current=frozen_current)
    assert Status.DEAD_CURRENT in predictor.status
    assert predictor.current_limit == pytest.approx(limit, rel=0.08)
    assert not predictor.warning
    assert not harness.run_load(60, 2.0, current=frozen_current).breaker.warning


def test_status_zero_current_during_long_sag_is_dead():
    harness = PredictorHarness()
    harness.run_load(5, 0.0)
    predictor = harness.run_load(2.5, 175.0, current=0.0)
    assert Status.DEAD_CURRENT in predictor.status
    assert predictor.resting_voltage > 12.0  # 12.6 less the sag of that load; 9.1 is what is read


def test_current_limit_one_second_refresh_is_not_overestimated():
    def load(time):
        return random.Random(int(time / 0.37)).uniform(0, 200)

    predictor = PredictorHarness(resistance=0.025).run_load(60, load, current=lambda time: load(int(time)))
    assert 12.6 - 0.025 * predictor.current_limit > 6.75


def test_update_fast_path_matches_general_path():
    """Readings of another float type take the general path."""
    rng, fast, general = random.Random(0), Predictor(), Predictor()
    time, current, temperature = 0.0, 10.0, 25.0
    for _ in range(6000):
        time += rng.choice([0.02] * 20 + [0.017, 0.026, 0.0, 0.05])
        load = compute_random_steps(time) * 1.4
        if rng.random() < 0.4:
            current = rng.choice([load] * 50 + [0.0, -5.0, None, 700.0])
        temperature += rng.random() < 0.01
        readings = (
            current,
            rng.choice([12.6 - 0.021 * load] * 200 + [None]),
            temperature,
            rng.random() < 0.001,
        )
        fast.update(time, *readings)
        general.update(np.float64(time), *readings)
        for name in "predicted_voltage", "risk", "current_limit", "time", "dt":
            assert getattr(fast, name) == pytest.approx(getattr(general, name), rel=1e-6)
        for name in "status", "warning", "browned_out", "current", "voltage", "temperature":
            assert getattr(fast, name) == getattr(general, name)
    assert fast.fault is None
    assert fast.brownouts > 0
