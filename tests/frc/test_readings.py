"""Faults that teams have reported, from the simulated hardware through to the topics."""

import math

import pytest
import wpilib

from brownout import compat
from tests.frc.harness import (
    RoboRioSim,
    only_2026,
    patch_clock,
)


def test_lost_panel_alerts_once_backs_off_and_recovers(harness):
    harness.run_loops(50, 10.0)
    warnings = harness.record_topic("Warning")
    harness.panel.call_counts.clear()

    harness.run_loops(500, voltage=12.4, lost=True)
    assert not any(warnings())
    assert "NO_CURRENT" in harness["Status"]
    assert math.isnan(harness["Current"])
    [alert] = harness.get_alerts()
    assert "panel" in alert and "CAN" in alert
    assert harness.panel.call_counts.total() < 100

    harness.run_loops(100, 10.0)
    assert harness["Current"] == 10.0
    assert "NO_CURRENT" not in harness["Status"]
    assert harness.get_alerts() == []
    assert harness.messages == [alert, f"Cleared: {alert}"]


@pytest.mark.parametrize("temperature", [0.0, 31.0], ids=["PDH", "PDP"])
@pytest.mark.parametrize("initial_loop_count", [0, 1, 2, 49, 50, 51, 52, 53])
def test_lost_panel_never_publishes_zero_current(harness, temperature, initial_loop_count):
    harness.temperature = temperature
    harness.run_loops(initial_loop_count, 10.0)
    currents = harness.record_topic("Current")
    harness.run_loops(120, 10.0, lost=True)
    assert 0.0 not in currents()
    assert math.isnan(harness["Current"]) and math.isnan(harness["Temperature"])


@pytest.mark.parametrize("temperature", [0.0, 31.0], ids=["PDH", "PDP"])
def test_idle_panel_zero_current_not_lost(harness, temperature):
    harness.temperature = temperature
    harness.run_loops(2, 0.0)
    for _ in range(200):
        harness.run_loops(1, 0.0)
        assert harness["Current"] == 0.0
    assert harness.get_alerts() == []


def test_temperature_pdp_reconnects_published_again(harness):
    harness.temperature = 31.0
    harness.run_loops(10, 10.0)
    harness.run_loops(5, 10.0, lost=True)
    harness.run_loops(2, 10.0)
    assert harness["Temperature"] == 31.0


def test_status_current_stuck_at_zero_dead_and_risk_works(harness):
    harness.run_loops(1, voltage=12.5)
    prior = harness["Resistance"]
    for _ in range(10):
        harness.run_loops(25, voltage=12.5)
        harness.run_loops(25, voltage=9.0)
    assert "DEAD_CURRENT" in harness["Status"]
    assert harness["Resistance"] == pytest.approx(prior, rel=0.01)
    [alert] = harness.get_alerts()
    assert "does not follow" in alert and "CAN id" in alert

    harness.run_loops(250, voltage=12.5)
    idle_risk = harness["Risk"]
    for voltage in (10.0, 8.5, 7.5, 7.1, 7.0):
        harness.run_loops(1, voltage=voltage)
    assert harness["Risk"] > 5 * idle_risk
    assert harness["Warning"]


def test_resistance_five_lost_frames_unchanged(harness):
    harness.run_square_wave(10)
    harness.run_loops(50, 100.0)
    before = harness["Resistance"]
    harness.run_loops(5, 100.0, lost=True)
    harness.run_loops(1, 100.0)
    assert harness["Current"] == 100.0
    harness.run_loops(50, 100.0)
    assert harness["Resistance"] == pytest.approx(before, rel=0.01)
    assert harness.messages == []


@pytest.mark.parametrize("resistance", [0.016, 0.020, 0.028])
def test_resistance_delayed_panel_converges(harness, resistance):
    harness.resistance = resistance
    harness.run_square_wave(20, delay_loops=3)
    assert harness["Resistance"] == pytest.approx(resistance, rel=0.1)
    assert harness["Lag"] == pytest.approx(0.06, abs=0.02)
    assert harness["Status"] == "OK"


@pytest.mark.parametrize("invalid_current", [1100.0, math.nan, math.inf, -math.inf, 1e223])
def test_current_invalid_reading_dropped(harness, invalid_current):
    harness.run_loops(2, 40.0)
    warnings = harness.record_topic("Warning")
    harness.run_loops(1, 40.0, reported_current=invalid_current)
    assert math.isnan(harness["Current"])
    assert harness["PredictedVoltage"] == pytest.approx(11.8, abs=0.5)
    harness.run_loops(50, 40.0)
    assert not any(warnings())
    assert harness["BreakerHeat"] < 0.02


def test_temperature_zero_from_panel_treated_as_missing(harness):
    def record_predictions(source):
        harness.create_monitor(source)
        values = harness.record_topic("PredictedVoltage")
        harness.run_square_wave(3)
        assert math.isnan(harness["Temperature"])
        return values()

    assert record_predictions(harness.panel) == pytest.approx(
        record_predictions(harness.panel.getTotalCurrent)
    )


def test_resistance_idle_minute_unchanged(harness):
    harness.run_loops(1, 0.0)
    prior = harness["Resistance"]
    for _ in range(375):
        harness.run_loops(4, 1.0, reported_current=0.0)
        harness.run_loops(4, 1.0, reported_current=2.0)
    assert harness["Resistance"] == pytest.approx(prior, rel=0.01)
    assert harness["Status"] == "NOT_LEARNED"
    assert harness.get_alerts() == []


def test_loose_connection_alert_resistance_step_raised(harness):
    harness.run_square_wave(30)
    assert harness.get_alerts() == []
    harness.resistance = 0.030
    harness.run_square_wave(5)
    assert harness["Resistance"] > 0.027
    [alert] = harness.get_alerts()
    assert "Loose connection" in alert


def test_update_irregular_loops_uses_elapsed_time(harness):
    harness.run_loops(1, 40.0)
    start = harness.monitor.predictor.time
    for dt in (0.020, 0.205, 0.0135, 0.0135, 0.0):
        harness.run_loops(1, 40.0, dt=dt)
    assert harness.monitor.predictor.time - start == pytest.approx(0.252, abs=1e-4)
    assert harness.messages == []


def test_update_clock_steps_back_recovers(harness, monkeypatch):
    get_timestamp, offset = compat.bind_controller_getters().get_timestamp, 0.0
    patch_clock(monkeypatch, lambda: get_timestamp() + offset)
    harness.run_loops(25, 40.0)
    offset = -1000.0
    harness.run_loops(1, 40.0)
    assert "BAD_TIME" in harness["Status"]
    harness.run_loops(50, 40.0)
    assert "BAD_TIME" not in harness["Status"]
    assert harness["PredictedVoltage"] == pytest.approx(11.8, abs=0.1)


@pytest.mark.parametrize("temperature", [0.0, 31.0], ids=["PDH", "PDP"])
def test_panel_source_any_state_at_most_two_reads_per_loop(harness, monkeypatch, temperature):
    monkeypatch.setattr(wpilib.PowerDistribution, "__init__", lambda *_: pytest.fail("a second panel"))
    harness.temperature = temperature
    for index in range(1000):
        before = harness.panel.call_counts.total()
        harness.run_loops(1, 30.0 * (index // 100 % 2), lost=400 < index < 600)
        assert harness.panel.call_counts.total() - before <= 2
    assert set(harness.panel.call_counts) <= {"getTotalCurrent", "getTemperature", "getVoltage"}


def test_panel_source_working_pdp_reads_temperature_every_fifth_loop(harness):
    harness.temperature = 31.0
    harness.run_loops(100, 10.0)
    harness.temperature = 32.0
    harness.run_loops(5, 10.0)
    assert harness["Temperature"] == 32.0
    assert harness.panel.call_counts == {"getTotalCurrent": 105, "getTemperature": 21}


def test_panel_source_working_pdh_about_one_read_per_loop(harness):
    harness.run_loops(1000, 10.0)
    assert harness.panel.call_counts.total() <= 1025


@pytest.mark.parametrize(("threshold", "brownouts"), [(6.75, 1), (6.3, 0), (5.5, 0)])
@pytest.mark.parametrize("set_by", ["argument", pytest.param("roboRIO", marks=only_2026)])
def test_brownout_count_dip_counts_only_below_threshold(harness, threshold, brownouts, set_by):
    if set_by == "argument":
        harness.create_monitor(brownout_voltage=threshold)
    else:
        RoboRioSim.setBrownoutVoltage(threshold)
        harness.create_monitor()
    harness.run_loops(10, voltage=12.0)
    harness.run_loops(2, voltage=6.5)
    harness.run_loops(25, voltage=12.0)
    assert harness["BrownoutVoltage"] == threshold
    assert harness["Brownouts"] == brownouts
    assert len([alert for alert in harness.get_alerts() if "browned out" in alert]) == brownouts


@pytest.mark.parametrize("controller_value", [0.0, math.nan, -1.0, 37.0])
@only_2026
def test_threshold_invalid_controller_value_uses_default(harness, controller_value):
    RoboRioSim.setBrownoutVoltage(controller_value)
    harness.run_loops()
    assert harness["BrownoutVoltage"] == 6.75
    assert harness.messages == []


def test_in_brownout_holds_until_recovery_voltage(harness):
    harness.create_monitor(brownout_voltage=6.3, recovery_voltage=7.5 if compat.IS_2027 else None)
    flags = []
    for voltage in (8.0, 6.2, 6.9, 6.2, 7.4, 7.6):
        harness.run_loops(1, voltage=voltage)
        flags.append(harness["InBrownout"])
    assert flags == [False, True, True, True, True, False]
    assert harness["Brownouts"] == 1
    harness.run_loops(25)
    assert harness["Brownouts"] == 1


def test_in_brownout_controller_flag_overrides_samples(harness):
    harness.run_loops(10, 200.0)
    compat.set_simulated_brownout(True)
    harness.run_loops(1, 200.0)
    assert harness["BrownedOut"] and harness["InBrownout"] and harness["Warning"]


@pytest.mark.parametrize("initial_loop_count", [0, 33])
@only_2026
def test_threshold_changed_after_construction_followed(harness, initial_loop_count):
    harness.run_loops(initial_loop_count)
    wpilib.RobotController.setBrownoutVoltage(5.5)
    harness.run_loops(25)
    assert harness["BrownoutVoltage"] == 5.5
    assert harness["Margin"] == pytest.approx(harness["PredictedVoltage"] - 5.5, abs=0.01)


@pytest.mark.parametrize("initial_loop_count", [0, 1, 52])
@only_2026
def test_brownout_count_dip_just_after_lowering_threshold_zero(harness, initial_loop_count):
    harness.run_loops(initial_loop_count)
    wpilib.RobotController.setBrownoutVoltage(5.5)
    harness.run_loops(1, voltage=6.5)
    assert harness.monitor.predictor.brownout_voltage == 5.5
    harness.run_loops(30)
    assert harness["Brownouts"] == 0


@only_2026
def test_threshold_given_by_team_not_overwritten(harness):
    harness.create_monitor(brownout_voltage=7.0)
    wpilib.RobotController.setBrownoutVoltage(5.5)
    harness.run_loops(30)
    assert harness["BrownoutVoltage"] == 7.0

    harness.create_monitor().predictor.brownout_voltage = 7.2
    harness.run_loops(30)
    assert harness["BrownoutVoltage"] == 7.2


@pytest.mark.parametrize("voltage", [0.0, math.nan])
def test_brownout_count_missing_voltage_zero(harness, voltage):
    harness.run_loops(25, 10.0)
    harness.run_loops(100, 10.0, voltage=voltage)
    assert math.isnan(harness["Voltage"])
    assert "NO_VOLTAGE" in harness["Status"]
    assert harness["Brownouts"] == 0 and not harness["Warning"]
    [alert] = harness.get_alerts()
    assert "no battery voltage" in alert
