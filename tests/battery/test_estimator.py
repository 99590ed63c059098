import math

import pytest

from brownout import Predictor, Status
from tests.battery.harness import PredictorHarness, compute_random_steps, compute_square_wave


@pytest.mark.parametrize("resistance", [0.014, 0.020, 0.035])
@pytest.mark.parametrize("lag", [0.0, 0.06, 0.12])
def test_estimator_delayed_current_finds_resistance_and_lag(resistance, lag):
    predictor = PredictorHarness(delay=lag, resistance=resistance).run_load(10)
    assert predictor.resistance == pytest.approx(resistance, rel=0.05)
    assert predictor.lag == pytest.approx(lag, abs=0.01)
    assert predictor.status == Status.OK


def test_lag_fractional_delay_is_interpolated():
    predictor = PredictorHarness(delay=0.09).run_load(
        20, lambda t: 80 + 40 * math.sin(9 * t) + 30 * math.sin(14.3 * t)
    )
    assert predictor.lag == pytest.approx(0.09, abs=0.004)


def test_estimator_varied_load_fits_load_line_in_layer():
    predictor = Predictor()
    before = predictor.layer.parameters.copy()
    PredictorHarness(predictor, delay=0.08, resistance=0.026, no_load_voltage=12.2).run_load(
        40, compute_random_steps
    )
    for current in 0, 50, 150, 200:
        assert predictor.voltage_at(current) == pytest.approx(12.2 - 0.026 * current, abs=0.1)
        assert predictor.current_at(predictor.voltage_at(current)) == pytest.approx(current)
    assert (predictor.layer.parameters != before).any()
    assert predictor.layer(predictor.layer.inputs)[0] == pytest.approx(predictor.predicted_voltage)
    assert predictor.voltage_at(predictor.current) == pytest.approx(predictor.predicted_voltage)
    assert predictor.voltage_at(predictor.current_limit) == pytest.approx(6.75 + predictor.dip_margin)


def test_estimator_temperature_effect_is_learned():
    def compute_temperature(time):
        return 30 + 10 * math.sin(time / 2)

    def compute_voltage(time):
        return 12.6 - 0.02 * compute_square_wave(time) - 0.025 * compute_temperature(time)

    predictor = PredictorHarness().run_load(120, temperature=compute_temperature, voltage=compute_voltage)
    assert predictor.layer.weights[0, 1] < -0.01
    assert PredictorHarness().run_load(120, voltage=compute_voltage).layer.weights[0, 1] == 0


def test_resistance_idle_quantization_noise_is_unchanged():
    predictor = PredictorHarness().run_load(60, lambda time: 2.0 * (int(time / 0.08) % 2))
    assert predictor.resistance == Predictor().resistance
    assert predictor.status == Status.NOT_LEARNED


@pytest.mark.parametrize("load", [compute_square_wave, compute_random_steps, 40.0, 100.0, 150.0])
@pytest.mark.parametrize("before", [4, 60])
def test_status_resistance_step_is_loose_connection(load, before):
    harness = PredictorHarness(delay=0.06)
    assert Status.LOOSE_CONNECTION not in harness.run_load(before, load).status
    harness.resistance = 0.030
    predictor = harness.run_load(5, load)
    assert predictor.resistance > 0.027
    assert Status.LOOSE_CONNECTION in predictor.status
    harness.resistance = 0.020
    assert Status.LOOSE_CONNECTION not in harness.run_load(15, compute_random_steps).status


def test_status_gradual_resistance_rise_is_not_loose_connection():
    harness = PredictorHarness(resistance=0.035)
    for _ in range(150):
        harness.resistance += 0.0001
        assert Status.LOOSE_CONNECTION not in harness.run_load(1).status


@pytest.mark.parametrize("period", [0.005, 0.01, 0.04, 0.05])
def test_estimator_other_loop_periods_converge(period):
    predictor = Predictor()
    for loop in range(round(10 / period)):
        time = loop * period + 1e-6
        predictor.update(time, compute_square_wave(time - 0.1), 12.6 - 0.025 * compute_square_wave(time))
    assert predictor.resistance == pytest.approx(0.025, rel=0.07)
    assert predictor.lag == pytest.approx(0.1, abs=0.025)


def test_resting_voltage_new_battery_after_gap_is_reinitialized():
    harness = PredictorHarness(no_load_voltage=11.8)
    harness.run_load(20)
    harness.loop_count += 30_000
    harness.no_load_voltage = 12.9
    assert harness.run_load(0.1, 0.0).resting_voltage == pytest.approx(12.9, abs=0.15)


def test_predicted_voltage_start_under_load_converges():
    harness = PredictorHarness()
    harness.run_load(0.08, 180.0, current=0.0)
    predictor = harness.run_load(2, 180.0)
    assert predictor.current == 180
    assert predictor.predicted_voltage == pytest.approx(9.0, abs=0.1)
    assert not harness.has_warned


def test_estimator_invalid_start_then_step_load_converges():
    """A step load must not be mistaken for a slow sensor while the fit is still poor."""
    harness = PredictorHarness()
    harness.run_load(1.2, current=0.0, voltage=6.8)
    predictor = harness.run_load(10)
    assert predictor.status == Status.OK
    assert predictor.resistance == pytest.approx(0.02, rel=0.05)


@pytest.mark.parametrize("phase", [0, 7, 25, 40])
@pytest.mark.parametrize("initial_voltage", [6.8, 9.0, 14.5])
def test_resistance_after_invalid_startup_readings_converges_in_seconds(initial_voltage, phase):
    predictor = Predictor()
    for _ in range(60):
        predictor.update(0.0, 0.0, initial_voltage, 1.0)
    predictor.update(0.0, 0.0, 0.0, browned_out=True)
    for index in range(1000):
        current = 120.0 if (index + phase) % 50 < 25 else 20.0
        predictor.update(0.02 * index, current, 12.6 - 0.020 * current)
        if index > 400:
            assert predictor.resistance == pytest.approx(0.020, rel=0.15)
            assert predictor.current_limit < 1.15 * (12.6 - 7.25) / 0.020
