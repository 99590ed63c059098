"""The brownout and recovery voltages, in the controller and in the monitor."""

import math

import pytest
import wpilib

from brownout import compat
from brownout.frc import BatteryMonitor
from tests.frc.harness import only_2026, only_2027


def get_monitor_voltages(harness):
    return harness.monitor.predictor.brownout_voltage, harness.monitor.predictor.recovery_voltage


@pytest.mark.parametrize("options", [{}, {"brownout_voltage": 7.2, "recovery_voltage": 7.8}])
def test_set_brownout_voltages_sets_controller_and_monitor(harness, options):
    harness.create_monitor(harness.panel, **options).set_brownout_voltages(5.5, 6.5)
    harness.run_loops(60)
    expected_recovery_voltage = 6.5 if compat.IS_2027 else 7.5
    assert compat.get_simulated_brownout_voltages() == (5.5, expected_recovery_voltage)
    assert harness["BrownoutVoltage"] == 5.5

    harness.run_loops(1, voltage=5.4)
    harness.run_loops(1, voltage=expected_recovery_voltage - 0.1)
    assert harness["InBrownout"]
    harness.run_loops(1, voltage=expected_recovery_voltage + 0.1)
    assert not harness["InBrownout"]


@pytest.mark.parametrize(
    "voltages",
    [
        (0, None),
        (math.nan, None),
        (None, None),
        (6750, 7250),
        (7.0, 6.0),
        (6.0, math.nan),
        pytest.param((4.6, None), marks=only_2027),
        pytest.param((6.0, 6.2), marks=only_2027),
        pytest.param((6.0, 9.0), marks=only_2027),
    ],
)
def test_set_brownout_voltages_invalid_raises_and_changes_nothing(harness, voltages):
    monitor = harness.create_monitor(harness.panel)
    expected = compat.get_simulated_brownout_voltages(), get_monitor_voltages(harness)
    with pytest.raises(ValueError, match="brownout_voltage must be"):
        monitor.set_brownout_voltages(*voltages)
    assert (compat.get_simulated_brownout_voltages(), get_monitor_voltages(harness)) == expected


def test_monitor_voltage_arguments_leave_controller_unchanged(harness):
    expected_voltages = compat.get_simulated_brownout_voltages()
    harness.create_monitor(harness.panel, brownout_voltage=6.0, recovery_voltage=8.0)
    harness.run_loops(60)
    assert (harness["BrownoutVoltage"], harness["RecoveryVoltage"]) == (6.0, 8.0)
    assert compat.get_simulated_brownout_voltages() == expected_voltages
    assert harness.get_alerts() == []


def test_monitor_recovery_below_brownout_voltage_raises(harness):
    with pytest.raises(ValueError, match="recovery_voltage"):
        BatteryMonitor(harness.panel, brownout_voltage=7.0, recovery_voltage=6.5)


@only_2026
def test_set_brownout_voltages_roborio_1_keeps_fixed_threshold(harness, monkeypatch):
    wpilib.RobotController.setBrownoutVoltage(6.3)
    monkeypatch.setattr(wpilib.RobotController, "setBrownoutVoltage", lambda _voltage: None)
    harness.create_monitor(harness.panel).set_brownout_voltages(5.5)
    assert get_monitor_voltages(harness) == (6.3, None)


@only_2027
def test_monitor_brownout_voltage_argument_on_systemcore_recovers_half_volt_higher(harness):
    harness.create_monitor(harness.panel, brownout_voltage=6.0)
    assert get_monitor_voltages(harness) == (6.0, 6.5)


@only_2027
def test_monitor_defaults_equal_systemcore_defaults(harness):
    harness.run_loops()
    assert get_monitor_voltages(harness) == compat.get_simulated_brownout_voltages()


@only_2027
def test_threshold_set_directly_on_simulated_systemcore_raises_alert(harness):
    wpilib.RobotController.set_brownout_voltages(5.5, 6.0)
    harness.run_loops(30)
    [alert] = harness.get_alerts()
    assert "set_brownout_voltages" in alert
    harness.monitor.set_brownout_voltages(5.5)
    harness.run_loops(60)
    assert harness.get_alerts() == []
