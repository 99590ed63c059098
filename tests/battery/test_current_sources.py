"""Current sources other than a working panel: missing, sparse, partial and wrong ones."""

import math
import random

import pytest

from brownout import Predictor, Status
from tests.battery.harness import PredictorHarness, compute_random_steps


def compute_driving_load(time):
    return 70 + 40 * math.sin(2.1 * time) + 25 * math.sin(7.3 * time)


@pytest.mark.parametrize(
    ("no_load_voltage", "resistance", "load", "overrides"),
    [(11.9, 0.034, 2.0, {}), (12.5, 0.035, compute_random_steps, {"current": None})],
    ids=["cold_start", "no_current"],
)
def test_current_limit_unmeasured_weak_battery_is_safe(no_load_voltage, resistance, load, overrides):
    harness = PredictorHarness(Predictor(6.0), resistance=resistance, no_load_voltage=no_load_voltage)
    predictor = harness.run_load(20, load, **overrides)
    assert predictor.current_limit > 100
    assert no_load_voltage - resistance * predictor.current_limit > 6.0


def test_current_at_unmeasured_battery_stays_best_estimate():
    predictor = PredictorHarness().run_load(5, 2.0)
    assert predictor.resistance == pytest.approx(0.02, rel=0.1)
    assert predictor.current_at(7.25) > 1.5 * predictor.current_limit


def test_current_limit_measured_battery_drops_cautious_prior():
    predictor = PredictorHarness(resistance=0.016).run_load(2)
    assert predictor.current_limit == pytest.approx((12.6 - 7.25) / 0.016, rel=0.08)


@pytest.mark.parametrize("is_held", [False, True], ids=["none_between", "held"])
@pytest.mark.parametrize("period", [7, 12, 18, 25])
@pytest.mark.parametrize("resistance", [0.015, 0.035])
def test_resistance_sparse_current_is_learned(resistance, period, is_held):
    def read_current(time):
        age = round(time / 0.02) % period
        return round(compute_driving_load(time - 0.02 * age - 0.04), 1) if is_held or age == 0 else None

    harness = PredictorHarness(resistance=resistance)
    predictor = harness.run_load(60, compute_driving_load, current=read_current)
    assert predictor.resistance == pytest.approx(resistance, rel=0.1)
    assert Status.NOT_LEARNED not in predictor.status
    assert not harness.all_flags & (Status.DEAD_CURRENT | Status.IMPLAUSIBLE_CURRENT)


def test_breaker_sparse_current_heats():
    predictor = PredictorHarness().run_load(
        10, 200.0, current=lambda time: None if time % 0.5 > 0.02 else 200.0
    )
    assert predictor.breaker.heat == pytest.approx(
        PredictorHarness().run_load(10, 200.0).breaker.heat, rel=0.05
    )


def test_status_stator_current_is_implausible_until_corrected():
    def compute_stator_current(time):
        supply_current = compute_random_steps(time)
        return supply_current / (0.9 - 0.55 * supply_current / 200)

    harness = PredictorHarness()
    predictor = harness.run_load(30, compute_random_steps, current=compute_stator_current)
    assert Status.IMPLAUSIBLE_CURRENT in predictor.status
    assert predictor.current_limit < (12.6 - 7.25) / 0.02
    assert predictor.current_at(7.25) == pytest.approx((12.6 - 7.25) / 0.02, rel=0.2)
    assert not predictor.breaker.warning
    assert harness.run_load(45, compute_random_steps).status == Status.OK


@pytest.mark.parametrize("delay", [0.0, 0.12])
def test_status_stator_current_in_brief_braking_is_implausible(delay):
    """A drive accelerates, coasts, then brakes: 250 A circulate in its windings, and 40 A regenerate."""

    def compute_supply_current(time):
        phase = time % 1.5
        return 150.0 if 0.5 < phase < 1.0 else -40.0 if phase > 1.26 else 10.0

    def compute_stator_current(time):
        phase = (time - delay) % 1.5
        return 250.0 - 2000.0 * abs(phase - 1.38) if phase > 1.26 else compute_supply_current(time - delay)

    harness = PredictorHarness(delay=delay)
    assert harness.run_load(6, compute_supply_current).status == Status.OK
    predictor = harness.run_load(4.5, compute_supply_current, current=compute_stator_current)
    assert Status.IMPLAUSIBLE_CURRENT in predictor.status


def test_current_limit_stator_current_before_flag_stays_safe():
    def compute_light_load(time):
        return 0.3 * compute_random_steps(time)

    harness = PredictorHarness()
    for _ in range(40):
        predictor = harness.run_load(0.5, compute_light_load, current=lambda t: 1.6 * compute_light_load(t))
        assert predictor.current_limit < 1.1 * (12.6 - 7.25) / 0.02
    assert predictor.status == Status.OK
    assert predictor.resistance < 0.014


def test_status_new_battery_is_plausible():
    harness = PredictorHarness(delay=0.1, resistance=0.012)
    assert harness.run_load(60, lambda time: 2 * compute_random_steps(time)).status == Status.OK
    assert Status.IMPLAUSIBLE_CURRENT not in harness.all_flags


@pytest.mark.parametrize("resistance", [0.014, 0.03])
def test_resistance_sum_of_motor_currents_is_learned(resistance):
    def compute_motor_current(time):
        return max(0.0, random.Random(int(time / 1.7)).uniform(-100, 130))

    def compute_total_current(time):
        return compute_motor_current(time) + (40.0 if time % 1.3 < 0.16 else 4.0)

    harness = PredictorHarness(resistance=resistance)
    predictor = harness.run_load(
        90, compute_total_current, current=lambda time: compute_motor_current(time - 0.02)
    )
    assert predictor.resistance == pytest.approx(resistance, rel=0.1)
    assert harness.all_flags == Status.NOT_LEARNED
    assert predictor.status == Status.OK


@pytest.mark.parametrize("load", [0.0, 60.0, 300.0, compute_driving_load, compute_random_steps])
def test_current_at_constant_simulated_voltage_is_not_weak(load):
    harness = PredictorHarness(resistance=0.0, no_load_voltage=12.0)
    for _ in range(30):
        assert harness.run_load(1, load).current_at(7.25) > 200
    assert not harness.has_warned
    assert Status.LOOSE_CONNECTION not in harness.all_flags


def test_status_discharge_while_held_at_threshold_is_not_loose_connection():
    harness = PredictorHarness(resistance=0.026, no_load_voltage=11.8)
    harness.run_load(20)
    for _ in range(30):  # a current limit holds the voltage at the threshold, where nothing is measured
        harness.resistance += 0.0005
        harness.run_load(1, (11.8 - 6.7) / harness.resistance)
    assert harness.run_load(10).resistance == pytest.approx(0.041, rel=0.1)
    assert Status.LOOSE_CONNECTION not in harness.all_flags
