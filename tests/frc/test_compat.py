"""The adapter for RobotPy 2026 and 2027."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import wpilib.simulation

from brownout import compat
from brownout.frc import BatteryMonitor
from tests.frc.harness import only_2027


@pytest.mark.parametrize(
    ("name_2026", "name_2027"),
    [("getTotalCurrent", "get_total_current"), ("Kv", "kv"), ("krakenX60FOC", "kraken_x60_foc")],
)
def test_get_attribute_resolves_either_spelling(name_2026, name_2027):
    for name in (name_2026, name_2027):
        assert compat.get_attribute(SimpleNamespace(**{name: 1}), name_2026) == 1


def test_get_attribute_missing_names_both_spellings():
    with pytest.raises(AttributeError, match=r"getSpeed .* get_speed "):
        compat.get_attribute(object(), "getSpeed")


def test_simulated_brownout_flag_ignored_on_real_robot(harness, monkeypatch):
    compat.set_simulated_brownout(True)
    assert compat.bind_controller_getters().is_browned_out()
    monkeypatch.setattr(compat, "is_real_robot", lambda: True)
    assert not compat.bind_controller_getters().is_browned_out()


def test_alerts_two_monitors_at_once_do_not_conflict(harness):
    other_monitor = BatteryMonitor()
    other_monitor.update()
    harness.run_loops(60, lost=True)
    other_monitor.close()
    [alert] = harness.get_alerts()
    assert "panel" in alert


@only_2027
def test_alerts_2027_reach_driver_station_and_dashboard(harness):
    harness.run_loops(60, lost=True)
    [alert] = harness.get_alerts("warnings")
    assert alert in [info.text for info in wpilib.simulation.AlertSim.get_active()]
    assert harness.table.get_instance().get_entry("/SmartDashboard/Alerts/.type").get_string("") == "Alerts"


@only_2027
def test_start_page_2027_robot_runs(tmp_path):
    """tests/test_docs.py runs the `python` blocks under RobotPy 2026. This one is marked `py`."""
    page = (Path(__file__).resolve().parents[2] / "docs" / "start.md").read_text("utf-8")
    [robot_code] = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    script = f"""
import ntcore
ntcore.NetworkTableInstance.get_default().start_local()  # so that the robot starts no server
{robot_code}
robot = Robot()
robot.robot_periodic()
print("voltage", robot.battery.predictor.voltage)
"""
    assert "voltage 12.0" in subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
