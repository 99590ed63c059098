"""`read_inputs` and `update(inputs)`."""

import dataclasses
import json

import pytest

from brownout import compat
from brownout.frc import MonitorInputs
from tests.frc.harness import FakeDrive, RoboRioSim, simulation

TOPIC_NAMES = [
    *("Voltage", "Current", "Risk", "Warning", "Status", "Brownouts", "Resistance", "BrownoutVoltage"),
    *("Budget/Available", "Budget/UnmanagedAmpHours", "Loads/drive/SupplyLimit", "Loads/drive/AmpHours"),
    *("Loads/compressor/SupplyCurrent", "LoadTest/Resistance", "LoadTest/BatteryName", "LoadTest/Count"),
]


def create_robot(harness):
    monitor = harness.create_monitor(harness.panel)
    monitor.add_channels("compressor", [12])
    return FakeDrive(monitor)


def get_outputs(harness, drive):
    """Return a string, so that NaN equals NaN."""
    monitor = harness.monitor
    attributes = monitor.predictor.predicted_voltage, monitor.budget.enabled, drive.load.shown_limits
    return repr([*attributes, *(harness[name] for name in TOPIC_NAMES)])


def record_match(harness):
    """Run a match with brownouts, a lost panel, a disable, the switch and a pit test."""
    harness.resistance = 0.030
    drive, recorded_inputs, outputs = create_robot(harness), [], []
    harness.write_topic("BatteryName", "7")
    harness.panel_sim.setCurrent(12, 4.0)
    for index in range(700):
        harness.set_enabled(not 500 <= index < 530)
        if index in (10, 400, 450):
            harness.write_topic("LoadTest/Start" if index == 10 else "Budget/Enabled", index != 400)
        if index == 100 and not compat.IS_2027:
            RoboRioSim.setBrownoutVoltage(6.5)
        compat.set_simulated_brownout(index in (200, 600))
        drive.total_current = 4.0 * min(drive.supply_limit, 70 if index // 40 % 2 else 3) * harness.enabled
        harness.set_readings(drive.total_current, lost=250 <= index < 350)
        simulation.stepTimingAsync(0.02)
        recorded_inputs.append(harness.monitor.read_inputs())
        harness.monitor.update(recorded_inputs[-1])
        harness.monitor.budget.wait_for_limits()
        outputs.append(get_outputs(harness, drive))
    return drive, recorded_inputs, outputs


def test_update_own_inputs_sets_limits(harness):
    drive, _, _ = record_match(harness)
    assert min(drive.limits)[0] < 60


@pytest.mark.parametrize("overwrites_live_inputs", [False, True])
def test_update_recorded_inputs_gives_same_outputs_and_sets_no_limits(harness, overwrites_live_inputs):
    _, recorded_inputs, expected_outputs = record_match(harness)
    assert harness["Brownouts"] >= 2 and harness["LoadTest/Count"] == 1
    log = json.dumps([dataclasses.asdict(inputs) for inputs in recorded_inputs])

    RoboRioSim.resetData()
    harness.set_enabled(False)
    harness.set_readings(lost=True, voltage=12.0)
    harness.write_topic("BatteryName", "")
    drive, outputs = create_robot(harness), []
    for values in json.loads(log):
        inputs = harness.monitor.read_inputs() if overwrites_live_inputs else MonitorInputs()
        vars(inputs).update(values)
        harness.monitor.update(inputs)
        harness.monitor.budget.wait_for_limits()
        outputs.append(get_outputs(harness, drive))
    harness.close_monitor()
    assert outputs == expected_outputs
    assert drive.limits == []


def test_update_with_inputs_reads_no_hardware(harness):
    drive = create_robot(harness)
    harness.set_readings(50.0)
    inputs = harness.monitor.read_inputs()
    harness.panel.call_counts.clear()
    drive.total_current = 200.0
    for index in range(30):
        harness.monitor.update(dataclasses.replace(inputs, timestamp=0.02 * index))
    assert harness.panel.call_counts.total() == 0
    assert drive.load.supply_current == 0.0


def test_update_foreign_inputs_on_real_robot_still_sets_limits(harness, monkeypatch):
    monkeypatch.setattr(compat, "is_real_robot", lambda: True)
    monitor = harness.create_monitor(harness.panel)
    monitor.update(MonitorInputs(voltage=12.6))
    assert monitor.budget.hardware_enabled


def test_update_live_after_replay_enables_hardware(harness):
    monitor = harness.create_monitor(harness.panel)
    monitor.update(MonitorInputs(voltage=12.6))
    assert not monitor.budget.hardware_enabled
    monitor.update()
    assert monitor.budget.hardware_enabled


def test_update_recorded_function_exception_suspends_budget(harness):
    inputs = harness.create_monitor(lambda: 1 / 0).read_inputs()
    monitor = harness.create_monitor(lambda: 20.0)
    monitor.update(inputs)
    assert monitor.budget.suspended


@pytest.mark.parametrize("inputs", [0.02, {"voltage": 12.0}, MonitorInputs(voltage=None)])
def test_update_invalid_inputs_does_not_raise(harness, inputs):
    monitor = harness.create_monitor(harness.panel)
    monitor.update(inputs)
    harness.run_loops(100, 20.0)
    assert harness["Current"] == 20.0 and harness.get_alerts() == []


def test_update_load_added_after_read_inputs_budget_keeps_limiting(harness):
    monitor = harness.create_monitor(harness.panel)
    harness.set_readings(2.0)
    inputs = monitor.read_inputs()
    drive = FakeDrive(monitor)
    monitor.update(inputs)
    drive.total_current = 280.0
    harness.run_loops(25, 280.0)
    monitor.budget.wait_for_limits()
    assert drive.supply_limit < 70
