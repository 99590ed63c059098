"""The electrical models, without WPILib."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brownout import Predictor
from brownout.simulation.battery import (
    FRESH,
    MAX_VOLTAGE,
    USED,
    WEAK,
    WORN,
    Battery,
    BatterySpec,
    sample_battery_spec,
)
from brownout.simulation.breaker import MAX_TRIP_TIMES, MIN_TRIP_TIMES, TRIP_CURRENTS, Breaker
from brownout.simulation.circuit import TIME_STEP, Circuit
from brownout.simulation.panel import PDH, PDP, Panel
from brownout.simulation.roborio import RoboRio
from sim.motor import KRAKEN_X60, NEO, Motor

IDEAL = BatterySpec(12.6, 0.020)


def hold_current(battery, current, duration):
    for _ in range(round(duration / 0.02)):
        battery.draw_current(current, 0.02)
    return battery.voltage


@pytest.mark.parametrize("spec", [IDEAL, WORN, WEAK])
def test_circuit_700_amp_load_gives_positive_voltage_and_brownout(spec):
    circuit = Circuit(Battery(spec), base_current=700.0)
    for _ in range(200):
        circuit.step()
        assert 0 < circuit.battery.voltage < 4.5
    assert circuit.battery.current < 700
    assert circuit.roborio.browned_out and circuit.roborio.min_voltage < 4.5
    assert circuit.roborio.brownout_count == 1


def test_battery_10_milliohm_load_converges_in_one_step():
    battery = Battery(IDEAL)
    for _ in range(50):
        battery.supply_load(lambda voltage: voltage / 0.010, 0.02)
        assert (battery.voltage, battery.current) == pytest.approx((4.2, 420.0), rel=1e-3)


def test_circuit_10_milliohm_motors_reach_4_2_volts_then_are_disabled():
    circuit = Circuit(Battery(IDEAL), base_current=0.0)
    circuit.add_motor(Motor(KRAKEN_X60, wiring_resistance=0.040 - 12 / 366), count=4).set_duty(1.0)
    for _ in range(4):  # the outputs respond after OUTPUT_LATENCY
        circuit.step()
        assert (circuit.battery.voltage, circuit.battery.current) == pytest.approx((4.2, 420.0), rel=1e-3)
    circuit.step()
    assert circuit.battery.current == 0.0


@pytest.mark.parametrize("invalid_current", [math.nan, math.inf, -math.inf])
def test_battery_non_finite_current_leaves_state_unchanged(invalid_current):
    faulted, reference = Battery(WORN), Battery(WORN)
    for battery in faulted, reference:
        hold_current(battery, 100, 1.0)
    assert faulted.draw_current(invalid_current, 0.02) == reference.voltage
    assert hold_current(faulted, 50, 1.0) == hold_current(reference, 50, 1.0)


def test_circuit_nan_load_or_command_does_not_propagate():
    circuit = Circuit(base_current=math.nan)
    motor = circuit.add_motor(Motor(NEO))
    motor.set_duty(math.nan)
    circuit.step()
    assert motor.torque == 0.0
    circuit.base_current = 50.0
    for _ in range(50):
        circuit.step()
    assert circuit.panel.current == 50.0
    assert 11 < circuit.roborio.read_voltage() < 12.5
    assert 0 < circuit.breaker.heat < 0.01


def test_circuit_opposed_motors_draw_stator_current_times_duty():
    circuit = Circuit(Battery(IDEAL), base_current=0.0)
    motors = [circuit.add_motor(Motor(KRAKEN_X60, wiring_resistance=0.029 - 12 / 366)) for _ in range(2)]
    for motor, duty in zip(motors, (0.25, -0.25), strict=True):
        motor.set_duty(duty)
    circuit.step()
    assert [motor.stator_current for motor in motors] == pytest.approx([100, -100], rel=1e-3)
    assert circuit.battery.current == pytest.approx(50, rel=1e-3)


def test_circuit_two_instances_have_independent_state():
    loaded, idle = Circuit(base_current=200.0), Circuit(base_current=0.0)
    for _ in range(1000):
        loaded.step()
        idle.step()
    assert loaded.battery.voltage < 9.5
    assert loaded.battery.charge_used == pytest.approx(200 * 5 / 3600)
    assert idle.battery.voltage == FRESH.open_circuit_voltage
    assert idle.battery.charge_used == idle.breaker.heat == idle.panel.current == 0.0


def find_breaker_warning_time(current, duration, idle_loops):
    """Return the time of the predictor's first breaker warning, from the simulated sensors."""
    circuit, predictor = Circuit(), Predictor()
    for loop in range(-idle_loops, round(duration / 0.02)):
        circuit.base_current = current if loop >= 0 else 2.0
        circuit.step(0.02)
        predictor.update(10 + loop * 0.02, circuit.panel.current, circuit.roborio.read_voltage())
        assert not circuit.breaker.tripped
        if predictor.breaker.warning:
            return loop * 0.02
    return None


@pytest.mark.parametrize("idle_loops", [50, 0], ids=["from idle", "started under load"])
def test_predictor_breaker_warning_fires_at_240_amps_but_not_100(idle_loops):
    assert (
        3.0 < find_breaker_warning_time(240.0, 20.0, idle_loops) <= 17.0
    )  # the slowest breaker trips at 37 s
    assert find_breaker_warning_time(100.0, 160.0, idle_loops) is None


def measure_trip_time(current, trip_curve_fraction):
    breaker = Breaker(trip_curve_fraction)
    for step in range(20_000):
        breaker.step(current, 0.02)
        if breaker.tripped:
            return (step + 1) * 0.02
    return math.inf


def test_breaker_steady_current_trips_at_data_sheet_time():
    assert [measure_trip_time(current, 0.0) for current in TRIP_CURRENTS] == pytest.approx(
        MIN_TRIP_TIMES, abs=0.03
    )
    assert [measure_trip_time(current, 1.0) for current in TRIP_CURRENTS] == pytest.approx(
        MAX_TRIP_TIMES, abs=0.03
    )
    assert measure_trip_time(132, 0.0) == pytest.approx(111, rel=0.05)  # a point that is not in the table
    assert measure_trip_time(120, 0.0) == math.inf


def test_breaker_after_trip_stays_open():
    circuit = Circuit(breaker=Breaker(0.0), base_current=300.0)
    while not circuit.breaker.tripped:
        circuit.step(0.02)
    circuit.base_current = 0.0
    circuit.add_motor(Motor(NEO)).set_duty(1.0)
    for _ in range(1000):
        circuit.step(0.1)
    assert circuit.breaker.heat < 0.1
    assert circuit.battery.current == 0.0


def test_battery_under_load_sags_recovers_drains_and_warms():
    battery = Battery(USED)
    initial_voltage, sagged_voltage = hold_current(battery, 100, 0.02), hold_current(battery, 100, 30)
    assert 0.2 < initial_voltage - sagged_voltage < 0.5
    unloaded_voltage, rested_voltage = hold_current(battery, 0, 0.02), hold_current(battery, 0, 120)
    assert unloaded_voltage + 0.2 < rested_voltage < USED.open_circuit_voltage - 0.05
    assert battery.charge_used == pytest.approx(100 * 30.02 / 3600)
    assert 26 < battery.temperature < 27


def test_battery_incremental_resistance_falls_with_current():
    battery = Battery(USED)
    voltage = [battery.compute_voltage(current) for current in (-20, 0, 20, 200, 220)]
    charging, light, heavy = voltage[0] - voltage[1], voltage[1] - voltage[2], voltage[3] - voltage[4]
    assert charging > light > 1.2 * heavy


@given(st.integers(0, 1000), st.floats(-1, 1), st.floats(-600, 600), st.floats(10, 200), st.floats(5, 200))
def test_battery_any_motor_command_solves_operating_point(seed, duty, speed, stator_limit, supply_limit):
    battery = Battery(sample_battery_spec(random.Random(seed)))
    motor = Motor(KRAKEN_X60, stator_limit, supply_limit)
    motor.speed = speed
    motor.set_duty(duty)
    battery.supply_load(lambda voltage: 4 * motor.compute_supply_current(voltage), 0.0)
    assert battery.voltage == pytest.approx(battery.compute_voltage(4 * motor.supply_current), abs=0.002)
    if battery.voltage < MAX_VOLTAGE - 0.01:
        assert battery.compute_current(battery.voltage) == pytest.approx(battery.current, abs=0.2)
    assert abs(motor.duty) <= 1
    assert motor.supply_current <= supply_limit + 1e-6
    assert abs(motor.stator_current) <= stator_limit + 1e-6 or abs(motor.duty) == 1


def test_motor_velocity_command_reaches_target_and_coast_draws_nothing():
    motor = Motor(NEO, stator_limit=40)
    motor.set_velocity(-300.0, kv=motor.back_emf_constant, kp=0.05)
    for _ in range(600):
        motor.compute_supply_current(12.0)
        motor.speed += motor.torque * TIME_STEP / 0.002
    assert motor.speed == pytest.approx(-300, abs=0.1)
    motor.set_coast()
    assert motor.compute_supply_current(12.0) == motor.torque == 0.0


def test_roborio_recovery_has_hysteresis_and_merges_close_trips():
    roborio = RoboRio(6.3)

    def hold_voltage(voltage, duration):
        for _ in range(round(duration / TIME_STEP)):
            roborio.step(voltage, 0.0, TIME_STEP)
        return roborio.browned_out

    assert [hold_voltage(voltage, 0.05) for voltage in (8.0, 6.2, 7.4, 7.6, 6.5, 6.2)] == [0, 1, 1, 0, 0, 1]
    assert (roborio.trip_count, roborio.brownout_count) == (2, 1)
    assert not hold_voltage(12.0, 1.1) and hold_voltage(6.0, 0.05)
    assert roborio.brownout_count == 2


def test_roborio_sensor_short_dip_is_attenuated():
    roborio = RoboRio()
    for voltage in 9.0, 6.5:
        roborio.step(voltage, 200.0, TIME_STEP)
    assert roborio.browned_out
    assert roborio.read_voltage() > 7.5


@pytest.mark.parametrize("spec", [PDP, PDH])
def test_panel_current_ramp_is_delayed_and_quantized(spec):
    panel, ages, readings = Panel(spec), [], set()
    for step in range(800):  # a ramp of 100 A a second
        panel.step(12.01, 100.3 * step * TIME_STEP, TIME_STEP)
        ages.append(step * TIME_STEP - panel.current / 100.3)
        readings.add(panel.current)
    assert sum(ages[200:]) / 600 == pytest.approx(spec.lag, abs=TIME_STEP)
    assert len(readings) == pytest.approx(4.0 / spec.period, abs=2)
    assert all(current % spec.current_resolution == 0 for current in readings)
    assert (panel.temperature == 0.0) == (spec is PDH)
    panel.disconnected = True
    panel.step(12.0, 100.0, TIME_STEP)
    assert panel.current == panel.voltage == panel.temperature == 0.0
