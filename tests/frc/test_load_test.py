"""The pit test: its estimator, its verdicts, and its button and topics."""

import math
import random

import pytest

from benchmarks.load_test import PROFILES, run_trial
from brownout.frc.load_test import LoadTest, Verdict, classify_battery


def get_spin_up_current(loop_index, peak_current=80.0):
    """Idle for 0.5 s, at a supply limit for 0.3 s, then decaying."""
    if loop_index < 25:
        return 2.0
    return 2.0 + peak_current * math.exp(-max(loop_index - 40, 0) / 20)


def run_spin_up(harness, peak_current=80.0, loop_count=125):
    """The panel has a frame every 4 loops, 4 loops late, in steps of 2 A."""
    for index in range(loop_count):
        reported_current = 2.0 * round(get_spin_up_current(index - index % 4 - 4, peak_current) / 2)
        harness.run_loops(1, get_spin_up_current(index, peak_current), reported_current=reported_current)


def test_load_test_random_simulated_trials_within_ten_percent():
    rng = random.Random(7)
    errors = [run_trial(rng, name, rng.uniform(40, 150))[1] for name in PROFILES for _ in range(15)]
    assert sum(abs(error) <= 0.1 for error in errors) >= 0.95 * len(errors)


@pytest.mark.parametrize(
    ("no_load_voltage", "resistance", "expected_verdict"),
    [
        (12.7, 0.018, "good"),
        (12.0, 0.022, "charge it"),
        (12.7, 0.038, "worn or bad connection"),
        (12.0, 0.055, "worn or bad connection"),
    ],
)
def test_start_load_test_spin_up_publishes_result(harness, no_load_voltage, resistance, expected_verdict):
    harness.no_load_voltage, harness.resistance = no_load_voltage, resistance
    test = harness.create_monitor(harness.panel).start_load_test()
    harness.write_topic("BatteryName", "Zoë 3")
    harness.run_loops(100, 2.0)
    assert (test.is_finished, test.resistance, test.verdict) == (False, None, None)
    assert harness["LoadTest/Start"] and harness["LoadTest/Count"] == 0

    run_spin_up(harness)
    assert test.is_finished
    assert test.verdict == harness["LoadTest/Verdict"] == expected_verdict
    assert test.resistance == harness["LoadTest/Resistance"] == pytest.approx(resistance, rel=0.1)
    assert harness["LoadTest/RestingVoltage"] == pytest.approx(no_load_voltage - 2 * resistance, abs=0.05)
    assert harness["LoadTest/BatteryName"] == "Zoë 3"
    assert "milliohms" in harness["LoadTest/Message"]
    assert harness["LoadTest/Count"] == 1 and not harness["LoadTest/Start"]


def test_load_test_button_each_press_runs_one_test(harness):
    harness.run_loops(10, 2.0)
    for expected_count in (1, 2):
        harness.write_topic("LoadTest/Start", True)
        run_spin_up(harness)
        run_spin_up(harness)
        assert harness["LoadTest/Count"] == expected_count


def test_load_test_button_released_cancels_without_result(harness):
    test = harness.create_monitor(harness.panel).start_load_test()
    harness.run_loops(10, 2.0)
    harness.write_topic("LoadTest/Start", False)
    run_spin_up(harness)
    assert (test.is_finished, test.verdict, harness["LoadTest/Count"]) == (True, None, 0)


def test_start_load_test_while_running_returns_same_test(harness):
    monitor = harness.create_monitor(harness.panel)
    assert monitor.start_load_test() is monitor.start_load_test()


def test_start_load_test_directly_after_cancel_runs_new_test(harness):
    monitor = harness.create_monitor(harness.panel)
    cancelled_test = monitor.start_load_test()
    harness.run_loops(12, 2.0)
    cancelled_test.cancel()
    test = monitor.start_load_test()
    run_spin_up(harness)
    assert (cancelled_test.verdict, test.verdict) == (None, "good")


@pytest.mark.parametrize("loop_count", range(10, 15))
def test_load_test_cancelled_by_code_does_not_restart(harness, loop_count):
    test = harness.create_monitor(harness.panel).start_load_test()
    harness.run_loops(loop_count, 2.0)
    test.cancel()
    run_spin_up(harness)
    assert (harness["LoadTest/Start"], harness["LoadTest/Count"]) == (False, 0)


def test_start_load_test_between_read_and_update_keeps_running(harness):
    monitor = harness.create_monitor(harness.panel)
    inputs = monitor.read_inputs()
    test = monitor.start_load_test()
    monitor.update(inputs)
    run_spin_up(harness)
    assert test.verdict == "good"


@pytest.mark.parametrize("ending", ["timeout", "disable"])
def test_load_test_small_load_reports_too_little(harness, ending):
    test = harness.create_monitor(harness.panel).start_load_test()
    run_spin_up(harness, peak_current=12.0)
    assert not test.is_finished
    harness.set_enabled(ending == "timeout")
    harness.run_loops(400 if ending == "timeout" else 80, 2.0)
    assert (test.verdict, test.resistance) == ("too little load to tell", None)
    assert math.isnan(harness["LoadTest/Resistance"]) and harness["LoadTest/Count"] == 1


def test_load_test_compressor_before_mechanism_still_measures(harness):
    test = harness.create_monitor(harness.panel).start_load_test()
    harness.run_loops(25, 2.0)
    harness.run_loops(200, 14.0)
    run_spin_up(harness)
    assert test.resistance == pytest.approx(0.020, rel=0.1)


def test_load_test_disabled_robot_waits_with_bounded_memory():
    test = LoadTest()
    for index in range(30_000):
        test.update(0.02 * index, 2.0 * (index % 2), 12.6, enabled=False)
    assert not test.is_finished
    assert len(test._samples) <= 102


def test_load_test_no_current_readings_names_cause(harness):
    test = harness.create_monitor().start_load_test()
    run_spin_up(harness)
    harness.set_enabled(False)
    harness.run_loops(80)
    assert test.verdict == Verdict.TOO_LITTLE_LOAD and "No current" in test.message


def test_load_test_enabled_without_readings_shows_cause_until_readings_arrive(harness):
    test = harness.create_monitor(harness.panel).start_load_test()
    harness.run_loops(10, lost=True)
    assert not test.is_finished and "No current" in harness["LoadTest/Message"]
    harness.run_loops(10, 2.0)
    assert "run a mechanism" in harness["LoadTest/Message"]


@pytest.mark.parametrize("resistance", [0.0, 0.005], ids=["constant_voltage", "stator_current"])
def test_load_test_voltage_contradicts_current_gives_no_grade(resistance):
    test = LoadTest()
    for index in range(125):
        current = get_spin_up_current(index)
        test.update(0.02 * index, current, 12.6 - resistance * current, enabled=True)
    assert (test.verdict, test.resistance) == (Verdict.TOO_LITTLE_LOAD, None)


@pytest.mark.parametrize(
    ("resistance", "resting_voltage", "expected_verdict"),
    [(0.031, 12.2, Verdict.GOOD), (0.032, 12.2, Verdict.WORN), (0.044, 12.19, Verdict.CHARGE)],
)
def test_classify_battery_at_limits_matches_report(resistance, resting_voltage, expected_verdict):
    assert classify_battery(resistance, resting_voltage) is expected_verdict
