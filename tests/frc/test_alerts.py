"""The alerts that the drive team receives."""

import math

import numpy as np
import pytest

from brownout import compat
from brownout.battery.breaker import STRICT_BREAKER_LEVEL
from brownout.logs import read


def test_low_battery_alert_when_enabled_clears(harness):
    harness.set_enabled(False)
    harness.run_loops(50, 2.0, voltage=11.9)
    assert harness.get_alerts() == ["Low battery: 11.9 V. Swap it before the match."]
    harness.set_enabled()
    harness.run_loops(1, 2.0, voltage=11.9)
    assert harness.get_alerts() == []


def test_low_battery_alert_voltage_changes_updates_text_and_logs_once(harness):
    harness.set_enabled(False)
    harness.run_loops(50, 2.0, voltage=12.1)
    harness.run_loops(50, 2.0, voltage=11.2)
    assert harness.get_alerts() == ["Low battery: 11.2 V. Swap it before the match."]
    assert len(harness.messages) == 1


@pytest.mark.parametrize("voltage", [12.25, 12.4, 13.0])
def test_low_battery_alert_charged_battery_inactive(harness, voltage):
    harness.set_enabled(False)
    harness.run_loops(100, 2.0, voltage=voltage)
    assert harness.get_alerts() == []


@pytest.mark.parametrize(("current", "voltage", "alerts"), [(38.0, 12.0, 1), (40.0, 11.8, 0)])
def test_low_battery_alert_above_idle_current_inactive(harness, current, voltage, alerts):
    harness.set_enabled(False)
    harness.run_loops(100, current, voltage=voltage)
    assert len(harness.get_alerts()) == alerts


def test_low_battery_alert_single_low_sample_inactive(harness):
    harness.set_enabled(False)
    for loop_count in range(1, 30):
        harness.run_loops(1, 2.0, voltage=12.0)
        harness.run_loops(loop_count, 2.0, voltage=12.6)
    assert harness.messages == []


def test_low_battery_alert_after_driving_waits_for_relaxation(harness):
    harness.run_square_wave(2)
    harness.set_enabled(False)
    harness.run_loops(150, 2.0, voltage=12.0)  # as between autonomous and teleop
    assert harness.get_alerts() == []
    harness.run_loops(1500, 2.0, voltage=12.0)
    assert len(harness.get_alerts()) == 1


def test_low_battery_alert_near_threshold_has_hysteresis(harness):
    harness.set_enabled(False)
    for voltage in (12.15, 12.25) * 4:
        harness.run_loops(100, 2.0, voltage=voltage)
    assert len(harness.messages) == 1
    harness.run_loops(100, 2.0, voltage=12.7)
    assert harness.get_alerts() == []


@pytest.mark.parametrize(("options", "deadline"), [({}, 17), ({"breaker_level": STRICT_BREAKER_LEVEL}, 10)])
def test_breaker_alert_240_amps_from_cold_raised_before_slow_edge(harness, options, deadline):
    harness.create_monitor(harness.panel, **options)
    harness.run_loops(100, 240.0)
    assert harness.get_alerts("errors") == []
    harness.run_loops(50 * deadline - 100, 240.0)
    [alert] = harness.get_alerts("errors")
    assert "breaker" in alert
    assert 0.1 < harness["BreakerLeastHeat"] < 0.7 < harness["BreakerHeat"]


def test_breaker_alert_100_amps_for_whole_match_inactive(harness):
    harness.run_loops(8000, 100.0)
    assert not any("breaker" in message for message in harness.messages)


def test_lost_panel_alert_intermittent_panel_logged_once(harness):
    for _ in range(10):
        harness.run_loops(60, 10.0, lost=True)
        harness.run_loops(20, 10.0)
    assert len(harness.messages) == 1


def test_lost_source_alert_function_returns_none_raised(harness):
    harness.create_monitor(lambda: None)
    harness.run_loops(100)
    [alert] = harness.get_alerts()
    assert "current function" in alert


def test_invalid_readings_alert_needs_repeated_invalid_readings(harness):
    harness.run_loops(24, 10.0)
    harness.run_loops(1, 10.0, reported_current=math.nan)
    harness.run_loops(100, 10.0)
    assert harness.messages == []
    harness.run_loops(500, 10.0, reported_current=1e223)
    [alert] = harness.get_alerts()
    assert "Impossible" in alert
    harness.run_loops(100, 10.0)
    assert harness.messages == [alert, f"Cleared: {alert}"]


@pytest.mark.parametrize(("real", "expected_count"), [(True, 1), (False, 0)])
def test_alert_on_real_robot_reaches_driver_station(harness, monkeypatch, capfd, real, expected_count):
    monkeypatch.setattr(compat, "is_real_robot", lambda: real)
    harness.run_loops(500, lost=True)
    assert capfd.readouterr().err.count("Warning at brownout: No readings") == expected_count


@pytest.mark.parametrize(
    ("match", "expected_prefixes"),
    [
        ("3459-20260328-q10", ["Low battery", "The robot has browned out"]),
        ("3459-20260307-q7", []),
        ("1736-20160730", []),
        ("3847-20220227", []),
    ],
)
def test_alerts_real_match_equal_expected(harness, shared, match, expected_prefixes):
    trace = read(shared / "traces" / f"{match}.csv")
    rows = np.nan_to_num(np.column_stack([trace.voltage, trace.current, trace.temperature, trace.enabled]))
    for voltage, current, temperature, enabled in rows.tolist():
        if enabled != harness.enabled:
            harness.set_enabled(bool(enabled))
        harness.temperature = temperature
        harness.run_loops(1, current, voltage=voltage)
    started = [message for message in harness.messages if not message.startswith("Cleared")]
    assert len(started) == len(expected_prefixes), started
    assert all(message.startswith(start) for message, start in zip(started, expected_prefixes, strict=True))
