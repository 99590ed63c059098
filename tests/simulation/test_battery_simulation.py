"""BatterySimulation with function loads, on WPILib's simulated controller and panel."""

import gc
import json
import math
import subprocess
import sys

import pytest
import wpilib

from brownout import compat
from brownout.battery.model_file import load_model
from brownout.frc import BatteryMonitor
from brownout.frc.load_test import LoadTest, Verdict
from brownout.simulation import BatterySimulation, BatterySpec
from tests.frc.harness import AnyYear
from tests.frc.harness import simulation as wpilib_simulation

IDEAL = BatterySpec(12.6, 0.020)
RobotController = AnyYear(wpilib.RobotController)
MODEL_V1 = {
    "format": "brownout-model",
    "version": 1,
    "weights": {
        "amps": -0.031,
        "celsius": 0.0,
        "knee": -0.4,
        "worked_amps": -6e-05,
        "recent_volts": 0.07,
        "slow_amps": -0.0002,
    },
    "lag": 0.2,
    "margin": 0.5,
}


def record_voltages(simulation, duration, dt=0.02):
    voltages = []
    for _ in range(round(duration / dt)):
        simulation.update(dt)
        voltages.append(simulation.voltage)
    return voltages


@pytest.fixture
def model_path(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(MODEL_V1))
    return path


def test_update_constant_load_drives_controller_and_panel(create_simulation, panel):
    simulation = create_simulation(IDEAL, panel=panel)
    simulation.add_load(lambda: 99.3)
    record_voltages(simulation, 0.06)
    assert simulation.voltage == pytest.approx(12.6 - 0.020 * 101.3, abs=0.02)
    assert AnyYear(panel).getTotalCurrent() == 0.0  # the first frame has not arrived
    record_voltages(simulation, 0.2)
    assert AnyYear(panel).getTotalCurrent() == 102.0  # a PDH has 2 A steps
    assert RobotController.getBatteryVoltage() == pytest.approx(simulation.voltage, abs=0.05)
    assert not simulation.browned_out


def test_add_load_with_channel_appears_on_that_channel_only(create_simulation, panel):
    simulation = create_simulation(IDEAL, panel=panel)
    simulation.add_load(lambda: 30.0, channel=0)
    simulation.add_load(lambda: 10.3, channel=12)
    simulation.add_load(lambda: 50.0)
    record_voltages(simulation, 0.4)
    readings = AnyYear(panel)
    assert (readings.getCurrent(0), readings.getCurrent(12)) == (30.0, 10.25)
    assert readings.getTotalCurrent() == 92.0


@pytest.mark.parametrize("invalid_current", [math.nan, math.inf, None])
def test_update_invalid_current_holds_last_sample(create_simulation, invalid_current):
    simulation, currents = create_simulation(IDEAL), iter([98.0] * 10 + [invalid_current] + [98.0] * 10)
    simulation.add_load(lambda: next(currents))
    assert record_voltages(simulation, 0.42)[5:] == pytest.approx([10.6] * 16, abs=0.01)


@pytest.mark.parametrize("dt", [0.001, 0.02, 0.05])
def test_monitor_sees_each_simulated_brownout(create_simulation, panel, dt):
    wpilib_simulation.pauseTiming()
    simulation, monitor, load = create_simulation("weak", panel=panel), BatteryMonitor(panel), [0.0]
    simulation.add_load(lambda: load[0])
    try:
        for current, duration in [(0.0, 0.2), (300.0, 0.3), (0.0, 1.2), (300.0, 0.3), (0.0, 0.2)]:
            load[0] = current
            for _ in range(round(duration / max(dt, 0.02))):
                record_voltages(simulation, max(dt, 0.02), dt)
                wpilib_simulation.stepTiming(max(dt, 0.02))
                monitor.update()
                assert compat.bind_controller_getters().is_browned_out() == simulation.browned_out
        assert monitor.predictor.brownouts == simulation.brownout_count == 2
    finally:
        monitor.close()
        wpilib_simulation.resumeTiming()


@pytest.mark.parametrize("panel_type", ["pdh", "pdp"])
@pytest.mark.parametrize(
    ("battery", "expected_resistance", "expected_verdict"),
    [
        ("fresh", 0.018, Verdict.GOOD),
        ("used", 0.024, Verdict.GOOD),
        ("worn", 0.035, Verdict.WORN),
        ("weak", 0.035, Verdict.CHARGE),
    ],
)
def test_load_test_on_preset_gives_its_verdict(
    create_simulation, panel_type, battery, expected_resistance, expected_verdict
):
    simulation, load_test, elapsed_time = create_simulation(battery, panel_type=panel_type), LoadTest(), 0.0
    simulation.add_load(
        lambda: 80.0 * min(math.exp((1.4 - elapsed_time) / 0.5), elapsed_time > 1.0)
    )  # a spin-up
    while not load_test.is_finished:
        simulation.update()
        elapsed_time += 0.02
        current = simulation.circuit.panel.current
        load_test.update(elapsed_time, current, RobotController.getBatteryVoltage(), True)
    assert load_test.verdict == expected_verdict
    assert load_test.resistance == pytest.approx(expected_resistance, rel=0.06)


def test_update_follows_controller_brownout_voltage(create_simulation):
    simulation = create_simulation(IDEAL)
    simulation.add_load(lambda: 220.0)
    record_voltages(simulation, 0.2)
    assert not simulation.browned_out
    compat.set_brownout_voltages(8.0, 8.5)
    record_voltages(simulation, 0.2)
    assert simulation.browned_out


def test_brownout_flag_is_cleared_by_close_and_by_collection():
    is_browned_out = compat.bind_controller_getters().is_browned_out
    for closes in True, False:
        simulation = BatterySimulation("weak")
        simulation.add_load(lambda: 500.0)
        record_voltages(simulation, 0.1)
        assert is_browned_out()
        if closes:
            simulation.close()
            assert RobotController.getBatteryVoltage() == 12.0
        else:
            del simulation
            gc.collect()
        assert not is_browned_out()
    BatterySimulation().close()


def test_two_simulations_have_independent_state(create_simulation):
    loaded, idle = create_simulation(), create_simulation()
    loaded.add_load(lambda: 200.0)
    for _ in range(100):
        loaded.update()
        idle.update()
    assert loaded.voltage < 9.5
    assert idle.voltage > 12.4


@pytest.mark.parametrize("is_latest_version", [False, True])
def test_model_sets_resistance_panel_lag_and_dip_margin(
    create_simulation, panel, model_path, is_latest_version
):
    if is_latest_version:
        model_path.write_text(load_model(model_path).as_json())
    simulation, load = create_simulation("fresh", panel=panel, model=model_path), [18.0]
    simulation.add_load(lambda: load[0])
    light_voltage = record_voltages(simulation, 0.4)[-1]
    load[0] = 118.0
    heavy_voltage = record_voltages(simulation, 0.06)[-1]
    assert (light_voltage - heavy_voltage) / 100 == pytest.approx(0.0326, rel=0.02)  # amps, and 0.004 x knee
    record_voltages(simulation, 0.08)
    assert AnyYear(panel).getTotalCurrent() == 20.0  # a stock PDH would show the step by now
    while not simulation.browned_out:
        load[0] += 1.0
        simulation.update()
    assert simulation.voltage == pytest.approx(6.75 + MODEL_V1["margin"], abs=0.15)


def test_model_damaged_file_raises_error_with_path(create_simulation, model_path):
    model_path.write_text("{")
    with pytest.raises(ValueError, match=r"model\.json is damaged"):
        create_simulation(model=model_path)


@pytest.mark.parametrize(
    ("call", "error_type", "message"),
    [
        (lambda create: create("flat"), ValueError, "fresh, used, worn, weak, not 'flat'"),
        (lambda create: create("robot.json"), ValueError, "as model="),
        (lambda create: create(BatterySpec(12.6, 20)), ValueError, "in ohms, such as 0.02, not 20"),
        (lambda create: create(BatterySpec(0.02, 0.02)), ValueError, "to 14.5 V, not 0.02"),
        (lambda create: create(panel_type="rev"), ValueError, "pdp, pdh, not 'rev'"),
        (lambda create: create(panel=1), TypeError, "PowerDistribution or None, not 1"),
        (lambda create: create().add_load(40.0), TypeError, "a function that returns amps"),
        (lambda create: create().add_load(float, channel=3), ValueError, "needs a panel"),
        (lambda create: create().add_motors(object()), TypeError, "a list of motor controllers"),
        (lambda create: create().add_motors([object()]), TypeError, "has a object, not a TalonFX"),
        (lambda create: create().add_motors([], channels=[1]), ValueError, "1 entries, but motors has 0"),
        (lambda create: create().add_swerve(object()), TypeError, "CTRE SwerveDrivetrain"),
        (lambda create: create().update(-0.02), ValueError, "not -0.02"),
        (lambda create: create().update("0.02"), ValueError, "not '0.02'"),
        (lambda create: create().update(math.nan), ValueError, "not nan"),
    ],
)
def test_invalid_argument_raises_error_that_names_it(create_simulation, call, error_type, message):
    with pytest.raises(error_type, match=message):
        call(create_simulation)


def test_constructor_on_real_robot_raises(monkeypatch):
    monkeypatch.setattr(compat, "is_real_robot", lambda: True)
    with pytest.raises(RuntimeError, match="only in simulation"):
        BatterySimulation()


def test_import_loads_no_wpilib_or_vendor_package():
    code = "import sys, brownout.simulation; print(*{'wpilib', 'phoenix6', 'rev'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_set_battery_replaces_state_and_model(create_simulation, model_path):
    simulation, reference = create_simulation("weak", model=model_path), create_simulation("fresh")
    simulation.add_load(lambda: 100.0)
    record_voltages(simulation, 5.0)
    simulation.set_battery("fresh")
    reference.add_load(lambda: 100.0)
    assert record_voltages(simulation, 0.4)[-1] == pytest.approx(
        record_voltages(reference, 0.4)[-1], abs=0.01
    )
    assert simulation.circuit.panel.spec == reference.circuit.panel.spec


def test_set_battery_resets_breaker_and_statistics(create_simulation):
    simulation, load = create_simulation("fresh"), [600.0]
    simulation.add_load(lambda: load[0])
    record_voltages(simulation, 4.0)
    assert (simulation.breaker_tripped, simulation.brownout_count) == (True, 1)
    load[0] = 0.0
    simulation.set_battery("fresh")
    record_voltages(simulation, 0.2)
    assert (simulation.breaker_tripped, simulation.brownout_count, simulation.browned_out) == (
        False,
        0,
        False,
    )
    assert simulation.min_voltage > 11.0


@pytest.mark.parametrize("sample", [[40.0], "40", print])
def test_update_non_numeric_current_raises(create_simulation, sample):
    simulation = create_simulation()
    simulation.add_load(lambda: sample)
    with pytest.raises(TypeError, match=f"returned a {type(sample).__name__}, not a number"):
        simulation.update()
