"""Measured loads: panel channels, their topics, and their sum as the current with no working panel."""

import gc
import math
import weakref

import pytest

from brownout.frc import BatteryMonitor
from tests.frc.harness import KRAKEN, FakeDrive, get_square_wave_current


def run_drive(harness, drive, duration, **readings):
    for index in range(round(50 * duration)):
        drive.total_current = get_square_wave_current(index)
        harness.run_loops(1, drive.total_current, **readings)


def test_add_channels_publishes_current_count_and_charge(harness):
    load = harness.create_monitor(harness.panel).add_channels("winch", [12, 13])
    harness.panel_sim.setCurrent(12, 10.0)
    harness.panel_sim.setCurrent(13, 26.0)
    harness.run_loops(501, 2.0, voltage=12.6 - 0.02 * 38)
    assert load.supply_current == harness["Loads/winch/SupplyCurrent"] == 18.0
    assert harness["Loads/winch/MotorCount"] == 2
    assert harness["Loads/winch/AmpHours"] == pytest.approx(36 * 10 / 3600, rel=0.02)
    assert not harness["Loads/winch/Limited"]


def test_add_channels_polls_ten_times_a_second_in_separate_loops(harness):
    monitor = harness.create_monitor(harness.panel)
    for channel in range(5):
        monitor.add_channels(f"load {channel}", [channel])
    for loop_count in range(1, 101):
        harness.run_loops(1, 10.0)
        assert harness.panel.call_counts["getCurrent"] == loop_count


def test_add_channels_lost_panel_has_no_reading_and_is_not_polled(harness):
    load = harness.create_monitor(harness.panel).add_channels("compressor", [0])
    harness.run_loops(10, 12.0)
    harness.panel.call_counts.clear()
    harness.run_loops(100, lost=True)
    assert math.isnan(load.supply_current) and math.isnan(harness["Loads/compressor/SupplyCurrent"])
    assert harness.panel.call_counts["getCurrent"] == 0
    harness.run_loops(50, 12.0)
    assert load.supply_current == 12.0


@pytest.mark.parametrize(
    ("channels", "error_type", "expected_message"),
    [
        (12, TypeError, r"such as \[12\]"),
        ([], TypeError, "list of channel numbers"),
        ("12", TypeError, "list of channel numbers"),
        ([1.5], TypeError, "list of channel numbers"),
        ([True], TypeError, "list of channel numbers"),
        ([24], ValueError, "0 to 23"),
        ([-1], ValueError, "0 to 23"),
        ([4, 4], ValueError, "twice"),
        ([4, 3], ValueError, "'compressor'"),
    ],
)
def test_add_channels_invalid_channels_raises(harness, channels, error_type, expected_message):
    monitor = harness.create_monitor(harness.panel)
    monitor.add_channels("compressor", [3])
    with pytest.raises(error_type, match=expected_message):
        monitor.add_channels("winch", channels)
    assert len(monitor.budget.loads) == 1


@pytest.mark.parametrize("source", [None, lambda: 10.0], ids=["none", "function"])
def test_add_channels_without_panel_raises(harness, source):
    with pytest.raises(ValueError, match="PowerDistribution"):
        harness.create_monitor(source).add_channels("compressor", [3])


def test_unmanaged_topics_show_current_outside_the_loads(harness):
    drive = FakeDrive(harness.create_monitor(harness.panel))
    for index in range(1501):
        drive.total_current = get_square_wave_current(index)
        previous_current = harness.monitor.budget.unmanaged_current
        harness.run_loops(1, drive.total_current + 30.0)
    assert harness["Loads/drive/AmpHours"] == pytest.approx(70 * 30 / 3600, rel=0.05)
    assert harness["Budget/UnmanagedAmpHours"] == pytest.approx(30 * 30 / 3600, rel=0.25)
    assert harness["Budget/UnmanagedCurrent"] == previous_current == pytest.approx(30)


def test_current_no_panel_comes_from_loads(harness):
    harness.resistance = 0.028
    drive = FakeDrive(harness.create_monitor())
    run_drive(harness, drive, 20)
    assert (harness["Current"], harness["Status"]) == (120.0, "OK")
    assert harness["Resistance"] == pytest.approx(0.028, rel=0.1)
    assert math.isnan(harness["Budget/UnmanagedCurrent"]) and math.isnan(harness["Budget/UnmanagedAmpHours"])
    assert harness.get_alerts() == []


def test_current_no_panel_and_drive_not_added_raises_no_alert(harness):
    FakeDrive(harness.create_monitor())
    harness.run_square_wave(20)
    assert harness.get_alerts() == []


@pytest.mark.parametrize(
    ("readings", "expected_text"),
    [
        ({"lost": True}, "No readings"),
        ({"reported_current": 0.0}, "does not follow"),
        ({"reported_current": 60.0}, "does not follow"),
    ],
    ids=["lost", "zero", "frozen"],
)
def test_current_failed_panel_comes_from_loads_until_it_recovers(harness, readings, expected_text):
    drive = FakeDrive(harness.create_monitor(harness.panel))
    run_drive(harness, drive, 5)
    run_drive(harness, drive, 20, **readings)
    assert (harness["Current"], harness["Status"]) == (120.0, "OK")
    [alert] = harness.get_alerts()
    assert expected_text in alert and "panel" in alert

    run_drive(harness, drive, 5)
    drive.total_current = 20.0
    harness.run_loops(5, 32.0)
    assert harness["Current"] == 32.0
    assert harness.messages == [alert, f"Cleared: {alert}"]


def test_current_recovered_panel_replaces_loads_that_cover_little(harness):
    harness.create_monitor(harness.panel).add_channels("compressor", [12])
    harness.run_square_wave(10, reported_current=0.0)
    assert "DEAD_CURRENT" in harness["Status"]
    harness.run_square_wave(15)
    assert (harness["Current"], harness["Status"]) == (120.0, "OK")


def test_current_implausible_function_comes_from_loads_until_it_recovers(harness):
    gain = 4.0
    drive = FakeDrive(harness.create_monitor(lambda: gain * drive.total_current))
    run_drive(harness, drive, 30)
    assert (harness["Current"], harness["Status"]) == (120.0, "OK")
    [alert] = [text for text in harness.get_alerts() if "breaker" not in text]
    assert "stator" in alert

    gain = 1.05
    run_drive(harness, drive, 6)
    assert harness["Current"] == pytest.approx(126.0)
    assert alert not in harness.get_alerts()


def test_current_sparse_function_is_not_lost(harness):
    current = None
    drive = FakeDrive(harness.create_monitor(lambda: current))
    currents = harness.record_topic("Current")
    drive.total_current = 4.0
    for index in range(500):
        current = None if index % 28 else 20.0
        harness.run_loops(1, 20.0)
    assert harness.messages == [] and 4.0 not in currents()


def test_monitor_unreferenced_is_freed_without_garbage_collection(harness):
    monitor = BatteryMonitor(harness.panel)
    monitor.add_channels("compressor", [3])
    monitor.start_load_test()
    gc.disable()
    try:
        for _ in range(30):
            monitor.update(monitor.read_inputs())
        reference = weakref.ref(monitor)
        del monitor
        assert reference() is None
    finally:
        gc.enable()
    assert not harness.table.getTopic("PredictedVoltage").exists()


def test_robot_whose_methods_are_callbacks_is_collected(harness, caplog):
    class Robot:
        def __init__(self):
            self.battery = BatteryMonitor(self.raise_error)
            self.battery.budget.add(
                "drive", KRAKEN, stator_limit=80, supply_limit=60, set_limits=self.set_limits
            )

        def raise_error(self):
            raise OSError("no reading")

        def set_limits(self, supply, stator):
            self.limits = supply, stator

    caplog.set_level("ERROR", "brownout")  # a captured log record would hold the traceback
    robot = Robot()
    for _ in range(30):
        robot.battery.update()
    robot.battery.budget.wait_for_limits()
    reference = weakref.ref(robot)
    del robot
    gc.collect()
    assert reference() is None
