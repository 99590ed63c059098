"""What a team may pass to BatteryMonitor, and the errors for what it may not."""

import math

import numpy as np
import pytest
import wpilib

from brownout.battery.model_file import WEIGHT_RANGES, InitialParameters
from brownout.frc import BatteryMonitor
from tests.frc.harness import (
    REV_MODULE,
    AnyYear,
)


def test_monitor_pdp_publishes_current_and_temperature(harness):
    harness.temperature = 35.0
    harness.run_loops(1, 120.0)
    assert (harness["Current"], harness["Temperature"]) == (120.0, 35.0)


def test_monitor_real_power_distribution_publishes_current(harness):
    harness.create_monitor(harness.panel.power_distribution)
    harness.run_loops(1, 50.0)
    assert harness["Current"] == 50.0


def test_monitor_current_function_publishes_current(harness):
    harness.create_monitor(lambda: 50)
    harness.run_loops(1, 50.0, lost=True)
    assert harness["Current"] == 50.0


def test_monitor_function_needs_later_hardware_accepted(harness):
    motors = {}
    harness.create_monitor(lambda: motors["left"])
    motors["left"] = 30.0
    harness.run_loops(30, 30.0)
    assert harness["Current"] == 30.0
    assert harness.messages == []


def test_monitor_no_source_works_from_voltage_without_alert(harness):
    harness.create_monitor()
    harness.run_square_wave(5)
    assert "NO_CURRENT" in harness["Status"]
    assert harness["PredictedVoltage"] == pytest.approx(harness["Voltage"], abs=0.3)
    assert harness.get_alerts() == []
    harness.run_loops(3, voltage=7.0)
    assert harness["Warning"]


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        (wpilib.PowerDistribution, r"self.panel = wpilib.PowerDistribution\("),
        (1, "not its CAN id"),
        (12.5, r"leave off its \(\)"),
        ("PDH", "pass your wpilib.PowerDistribution"),
        (REV_MODULE, "pass your wpilib.PowerDistribution"),
        (lambda robot: 1.0, "no arguments"),
        (lambda: [1.0, 2.0], r"sum\(\)"),
        (lambda: np.ones(3), r"sum\(\)"),
        (lambda: "12", "not a number"),
    ],
)
def test_monitor_invalid_source_raises_with_fix(harness, source, expected_message):
    with pytest.raises(TypeError, match=expected_message):
        BatteryMonitor(source)
    assert harness.get_alerts() == []


def test_monitor_method_needing_channel_raises(harness):
    with pytest.raises(TypeError, match="no arguments"):
        BatteryMonitor(AnyYear(harness.panel.power_distribution).getCurrent)


@pytest.mark.parametrize("voltage", [0, math.nan, -6.75, 6750, "6.75"])
def test_monitor_invalid_threshold_raises(harness, voltage):
    with pytest.raises(ValueError, match="brownout_voltage"):
        BatteryMonitor(harness.panel, brownout_voltage=voltage)


def test_monitor_model_file_sets_initial_parameters(harness, tmp_path):
    weights = dict.fromkeys(WEIGHT_RANGES, 0.0) | {"amps": -0.027}
    path = tmp_path / "model.json"
    path.write_text(InitialParameters(weights, lag=0.12, margin=1.0).as_json())
    harness.create_monitor(harness.panel, model=path)
    harness.run_loops()
    assert (harness["Resistance"], harness["Lag"]) == pytest.approx((0.027, 0.12), rel=0.05)


def test_monitor_missing_model_file_raises_with_name(harness, tmp_path):
    with pytest.raises(ValueError, match=r"ours\.json"):
        BatteryMonitor(harness.panel, model=tmp_path / "ours.json")


def test_monitor_update_never_called_shows_alert(harness):
    harness.create_monitor(harness.panel)
    [alert] = harness.get_alerts("errors")
    assert "update()" in alert
    harness.run_loops()
    assert harness.get_alerts() == []


def test_close_removes_topics_and_alerts(harness):
    harness.run_loops(50, lost=True)
    monitor = harness.monitor
    harness.close_monitor()
    monitor.update()
    monitor.close()
    assert harness.get_alerts() == []
    assert not harness.table.getTopic("PredictedVoltage").exists()
