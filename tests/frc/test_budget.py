"""The budget's topics, the driver's switch, and what an exception in the loop does to the limits."""

import pytest

from brownout.frc.alerts import MonitorAlerts
from brownout.frc.debounced_alert import DebouncedAlert
from brownout.frc.telemetry import BatteryTelemetry
from tests.frc.harness import KRAKEN, FakeDrive

CONFIGURED_LIMITS = (70, 120)


def run_drive(harness, drive, loop_count=100, demand=70.0):
    """Draw up to `demand` A per motor from a weak battery. Return the last supply limit."""
    harness.resistance = 0.024
    for _ in range(loop_count):
        drive.total_current = 4.0 * min(drive.supply_limit, demand)
        harness.run_loops(1, drive.total_current)
        harness.monitor.budget.wait_for_limits()
    return drive.supply_limit


def create_drive(harness, source=None):
    drive = FakeDrive(harness.create_monitor(source or harness.panel))
    run_drive(harness, drive, 25, demand=1.0)
    return drive


def raise_error(*_):
    raise RuntimeError("a bug")


def get_budget_alerts(harness):
    """Omit the alerts that an unlimited drive causes."""
    return [text for text in harness.get_alerts() if "browned out" not in text and "breaker" not in text]


def test_load_topics_limited_load_show_demand_allocation_and_limits(harness):
    harness.run_loops(40)
    drive = FakeDrive(harness.monitor)  # loads may be added at any time
    run_drive(harness, drive, 25, demand=1.0)
    assert 40 < run_drive(harness, drive) == harness["Loads/drive/SupplyLimit"] < 60
    assert harness["Loads/drive/StatorLimit"] == drive.limits[-1][1]
    assert harness["Loads/drive/SupplyCurrent"] == drive.supply_limit
    assert harness["Loads/drive/Asked"] > harness["Loads/drive/Granted"] > 0.0
    assert harness["Loads/drive/Limited"] and harness["Budget/Limited"]
    assert 4 * harness["Loads/drive/Granted"] <= 1.01 * harness["Budget/Available"]

    run_drive(harness, drive, demand=10.0)
    assert harness["Loads/drive/Asked"] == pytest.approx(harness["Loads/drive/Granted"])
    assert not harness["Loads/drive/Limited"] and not harness["Budget/Limited"]


def test_load_topics_follow_load_as_it_stops_and_starts(harness):
    drive = create_drive(harness)
    for demand in (70.0, 0.0, 70.0, 0.0):
        run_drive(harness, drive, demand=demand)
        allocation = drive.load.asked, drive.load.granted
        harness.run_loops(1, drive.total_current)  # a fast cycle, which publishes the previous loop's values
        actual = [harness[f"Loads/drive/{name}"] for name in ("SupplyCurrent", "Asked", "Granted", "Limited")]
        assert actual == [drive.total_current / 4, *allocation, demand > 0]
        harness.run_loops(4, drive.total_current)


def test_budget_switch_from_dashboard_toggles_limiting(harness):
    drive = create_drive(harness)
    assert run_drive(harness, drive) < 60

    harness.write_topic("Budget/Enabled", False)
    run_drive(harness, drive, 6)
    assert drive.limits[-1] == CONFIGURED_LIMITS
    run_drive(harness, drive, 25)
    assert "switched off" in harness.get_alerts("infos")[0]

    harness.write_topic("Budget/Enabled", True)
    assert run_drive(harness, drive) < 60
    assert harness.get_alerts("infos") == []


def test_budget_switch_from_code_updates_topic(harness):
    budget = harness.create_monitor(harness.panel).budget
    FakeDrive(harness.monitor)
    for enabled in (False, True, False):
        budget.enabled = enabled
        harness.run_loops(10)
        assert harness["Budget/Enabled"] is budget.enabled is enabled


def test_watch_only_publishes_limits_and_sets_none(harness):
    drive = FakeDrive(harness.create_monitor(harness.panel))
    harness.monitor.budget.watch_only = True
    run_drive(harness, drive, 25, demand=1.0)
    run_drive(harness, drive)
    assert harness["Budget/WatchOnly"] and harness["Loads/drive/Limited"]
    assert harness["Loads/drive/SupplyLimit"] < 60
    assert drive.limits == []
    assert "only watching" in harness.get_alerts("infos")[0]


def test_update_mode_change_sets_robot_enabled(harness):
    for enabled in (True, False, True):
        harness.set_enabled(enabled)
        harness.run_loops()
        assert harness.monitor.budget.robot_enabled is harness["Enabled"] is enabled


def test_close_restores_configured_limits(harness):
    drive = create_drive(harness)
    assert run_drive(harness, drive) < 60
    harness.close_monitor()
    assert drive.limits[-1] == CONFIGURED_LIMITS


def test_budget_problem_raises_one_alert(harness):
    budget = harness.create_monitor(harness.panel).budget
    budget.add("arm", KRAKEN, stator_limit=120, set_stator_limit=raise_error)
    for _ in range(10):
        harness.run_loops(30, 20.0)
        budget.wait_for_limits()
    [alert] = harness.get_alerts()
    assert "arm" in alert and "a bug" in alert
    assert harness.messages == [alert]


@pytest.mark.parametrize("component", ["function", "predictor", "breaker", "telemetry", "alerts"])
def test_fault_handler_exception_alerts_once_and_restores_limits(harness, monkeypatch, component):
    sensor = {"read": lambda: 0.0}
    drive = FakeDrive(harness.create_monitor(lambda: sensor["read"]()))
    sensor["read"] = lambda: drive.total_current
    run_drive(harness, drive, 25, demand=1.0)
    assert run_drive(harness, drive) < 60

    with monkeypatch.context() as patch:
        if component == "function":
            patch.setitem(sensor, "read", raise_error)
        else:
            owner, name = {
                "predictor": (type(harness.monitor.predictor), "update"),
                "breaker": (harness.monitor.predictor.breaker, "update"),
                "telemetry": (BatteryTelemetry, "publish_each_cycle"),
                "alerts": (MonitorAlerts, "check_conditions"),
            }[component]
            patch.setattr(owner, name, raise_error)
        run_drive(harness, drive, 50, demand=40.0)
        assert {run_drive(harness, drive, 1, demand=40.0) for _ in range(200)} == {70}
        [alert] = get_budget_alerts(harness)
        assert "a bug" in alert and "not limited" in alert
        assert harness["Budget/Enabled"]

    run_drive(harness, drive, demand=40.0)
    assert run_drive(harness, drive) < 60
    assert get_budget_alerts(harness) == []
    assert [message for message in harness.messages if "a bug" in message] == [alert, f"Cleared: {alert}"]


def test_fault_handler_budget_raises_suspends_it_and_keeps_publishing(harness, monkeypatch):
    drive = create_drive(harness)
    monkeypatch.setattr(harness.monitor.budget, "update", raise_error)
    run_drive(harness, drive, demand=10.0)
    [alert] = harness.get_alerts()
    assert alert.startswith("The power budget failed") and harness.monitor.budget.suspended
    assert harness["Current"] == 40.0


def test_warning_current_function_raises_still_works(harness):
    harness.create_monitor(raise_error)
    harness.run_loops(50, voltage=12.0)
    harness.run_loops(3, voltage=6.9)
    assert harness["Warning"]


def test_fault_handler_recurring_exception_logged_once(harness):
    results = [20.0]
    harness.create_monitor(lambda: results[0])
    for _ in range(5):
        results.clear()
        harness.run_loops(1, 20.0)
        assert len(harness.get_alerts("errors")) == 1
        results.append(20.0)
        harness.run_loops(100, 20.0)
    assert len(harness.messages) == 2


def test_fault_handler_alert_raises_still_suspends_budget(harness, monkeypatch):
    drive = FakeDrive(harness.create_monitor(raise_error))
    monkeypatch.setattr(DebouncedAlert, "activate", raise_error)
    run_drive(harness, drive)
    assert set(drive.limits) == {CONFIGURED_LIMITS}
