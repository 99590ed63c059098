"""Logs with 2027's keys, from the installed RobotPy's writer: the 2027 one under checks.robotpy2027."""

import struct
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from brownout import compat
from brownout.logs import EmptyLogError, EventKind, OutageCause, classify_outage, read
from tests.logs.writers import write_with_wpilib

BATTERY, STATUS = "DS:/Dscomm/Status/Power/Battery", "DS:/Dscomm/Status/Robot/StatusWord"
AUTONOMOUS, TELEOP, ENABLED, BROWNOUT = 0x01, 0x02, 0x04, 0x10
VOLTAGES = [12.5, 11.0, 6.5, 10.0]


@pytest.fixture
def read_signals(tmp_path):
    return lambda signals: read(write_with_wpilib(tmp_path / "FIRST_DS_1.wpilog", signals))


def encode_control_word(mode, enabled):
    return "struct:ControlWord", struct.pack("<Q", 0xFFFFFFFFFFFFFF | mode << 56 | enabled << 58 | 1 << 61)


@pytest.mark.parametrize("battery_key", [BATTERY, "DS:/Dscomm/Status/Battery"])
def test_read_2027_driver_station_log_gives_voltage_modes_and_match(read_signals, battery_key):
    match_info = "proto:mrc.proto.ProtobufMatchInfo", b"\x0a\x04TEST\x10\x82\x01\x18\x02\x20\x02"
    trace = read_signals(
        {
            battery_key: VOLTAGES,
            STATUS: [AUTONOMOUS, AUTONOMOUS | ENABLED, AUTONOMOUS | BROWNOUT, 0x100 | TELEOP | ENABLED],
            "DS:/Dscomm/Status/DriverStation/DsBattery": [12, 11],
            "DS:/Dscomm/Status/Robot/CurrentOpModeTrace": [5, 6],
            "DS:/Dscomm/Control/Robot/MatchInfo": [(match_info[0], b""), match_info],
        }
    )
    assert trace.time.tolist() == [1.0, 1.02, 1.04, 1.06]
    assert trace.voltage.tolist() == VOLTAGES
    assert trace.enabled.tolist() == [False, True, True, True]
    assert trace.autonomous.tolist() == [False, True, True, False]
    assert trace.browned_out.tolist() == [False, False, True, False]
    assert (trace.name, trace.is_driver_station_log) == ("TEST Qualification 130 (play 2)", True)
    assert np.isnan(trace.current).all()
    [notice] = trace.notices
    assert all(line in notice for line in ("Telemetry.log(", "wpi::telemetry::Log(", "telemetry.log("))
    assert ".dslog" not in notice


def test_read_2027_driver_station_log_without_robot_raises_empty_log_error(read_signals):
    with pytest.raises(EmptyLogError, match="never connected"):
        read_signals({BATTERY: [0.0], STATUS: [0]})


@pytest.mark.parametrize(
    ("state", "final_uptime", "final_code_uptime", "expected_cause"),
    [
        (2, 20.0, 1.0, OutageCause.POWER),
        (3, 20.0, 1.0, OutageCause.CONTROLLER_POWER),
        (2, 131.0, 121.0, OutageCause.RADIO),
        (6, 131.0, 1.0, OutageCause.CODE),
    ],
)
def test_read_2027_driver_station_outage_is_classified(
    read_signals, state, final_uptime, final_code_uptime, expected_cause
):
    trace = read_signals(
        {
            BATTERY: {1.0: 12.0, 2.0: 11.0, 32.0: 12.5},
            STATUS: {1.0: TELEOP | ENABLED, 2.1: 0},
            "DS:/Dscomm/Status/Connection/UdpConnAddr": {1.0: 5, 2.1: 0, 32.0: 5},
            "DS:/Dscomm/Status/DriverStation/RobotState": {1.0: 30, 3.0: state, 32.0: 31},
            "DS:/Dscomm/Status/Robot/RobotUpTime": {1.0: 100.0, 2.1: 0.0, 32.0: final_uptime},
            "DS:/Dscomm/Status/Robot/RobotCodeUpTime": {1.0: 90.0, 2.1: 0.0, 32.0: final_code_uptime},
        }
    )
    assert trace.time[np.isnan(trace.voltage)][[0, -1]].tolist() == [2.1, 31.98]
    assert classify_outage(trace.events, 2.1, 32.0) is expected_cause


def test_read_2027_program_crash_gives_event(read_signals):
    crash = {1.04: ("proto:mrc.proto.ProtobufProgramCrashInfoTimestamp", b"\x10\x01")}
    trace = read_signals({BATTERY: VOLTAGES, "DS:/Dscomm/Console/ProgramCrashInfo": crash})
    assert trace.events == [(pytest.approx(1.04), EventKind.CODE_CRASHED)]


@pytest.mark.parametrize("channel_count", [16, 24])
@pytest.mark.parametrize("panel_name", ["PDH", "Hub"])
@pytest.mark.parametrize("control_word_key", ["DS:controlWord", "NT:/DriverStation/ControlWord"])
def test_read_2027_datalogmanager_log_gives_modes_and_channels(
    read_signals, control_word_key, panel_name, channel_count
):
    modes = [(1, 0), (1, 1), (2, 1), (2, 0)]
    trace = read_signals(
        {
            f"NT:/Telemetry/{panel_name}/Voltage": VOLTAGES,
            f"NT:/Telemetry/{panel_name}/TotalCurrent": [2.0, 70.0],
            f"NT:/Telemetry/{panel_name}/Current": [
                [0.0] * channel_count,
                [0.0, 70.0] + [0.0] * (channel_count - 2),
            ],
            control_word_key: [encode_control_word(*mode) for mode in modes],
            "NT:/DriverStation/MatchType": {-3.0: 3},
            "NT:/DriverStation/MatchNumber": [7],
        }
    )
    assert (trace.time[0], trace.name, trace.is_driver_station_log) == (1.0, "Elimination 7", False)
    assert trace.current.tolist() == [2, 70, 70, 70]
    channels = trace.get_panel_channels()
    assert (len(channels), channels[1].tolist(), trace.loads) == (channel_count, [0, 70, 70, 70], [])
    assert trace.enabled.tolist() == [False, True, True, False]
    assert trace.autonomous.tolist() == [False, True, False, False]
    assert not any("damaged" in notice for notice in trace.notices)


def test_read_advantagekit_27_log_gives_flag_mode_and_start(read_signals):
    trace = read_signals(
        {
            "/SystemStats/BatteryVoltage": [*VOLTAGES, nan],
            "/SystemStats/Faults/Brownout": [False, False, True, False],
            "/SystemStats/FaultCounts/Brownout": [0, 0, 1],
            "/SystemStats/EpochTime": [1_774_699_201_000_000.0],
            "/DriverStation/Enabled": [True],
            "/DriverStation/RobotMode": ["AUTONOMOUS", "TELEOPERATED"],
        }
    )
    assert_array_equal(trace.browned_out, [0, 0, 1, 0, 0])
    assert_array_equal(trace.autonomous, [1, 0, 0, 0, 0])
    assert (trace.start, trace.brownout_voltage) == (datetime(2026, 3, 28, 12, tzinfo=UTC), None)
    assert "Telemetry.log(" in trace.notices[0]


def test_read_2026_voltage_only_log_names_2026_logging_line(read_signals):
    notice = read_signals({"NT:/SmartDashboard/Voltage": VOLTAGES}).notices[0]
    assert all(
        text in notice for text in (".dslog", "SmartDashboard.putData(", "frc::SmartDashboard::PutData(")
    )


ROBOT_PROGRAM = """
import sys, time
import hal, ntcore, telemetry, wpilib
from wpilib.simulation import DriverStationSim, PowerDistributionSim

instance = ntcore.NetworkTableInstance.get_default()
instance.start_local()
telemetry.TelemetryRegistry.register_backend("", wpilib.NetworkTablesTelemetryBackend(instance, "/Telemetry"))
wpilib.DataLogManager.start(sys.argv[1], "robot.wpilog")
pdh = wpilib.PowerDistribution(wpilib.CANPort.CAN_S0)
DriverStationSim.set_ds_attached(True)
DriverStationSim.set_robot_mode(hal.RobotMode.AUTONOMOUS)
for step in range(30):
    DriverStationSim.set_enabled(step >= 10)
    DriverStationSim.notify_new_data()
    PowerDistributionSim(pdh).set_voltage(11.0 + step % 2 if step >= 10 else 12.5)
    PowerDistributionSim(pdh).set_current(3, 50.0 if step >= 10 else 1.0)
    telemetry.log("PDH", pdh)
    time.sleep(0.02)
wpilib.DataLogManager.get_log().flush()
time.sleep(0.5)
wpilib.DataLogManager.stop()
"""


@pytest.mark.skipif(not compat.IS_2027, reason="needs RobotPy 2027: run checks.robotpy2027")
def test_read_log_of_real_2027_datalogmanager_has_advised_signals(tmp_path):
    subprocess.run([sys.executable, "-c", ROBOT_PROGRAM, tmp_path], cwd=tmp_path, check=True, timeout=60)
    trace = read(tmp_path / "robot.wpilog")
    assert 0.5 < trace.time[-1] - trace.time[0] < 60
    assert (trace.voltage[0], trace.enabled[0]) == (12.5, False)
    assert (trace.voltage.min(), trace.current[-1], trace.channels["channel 3"][-1]) == (11, 50, 50)
    assert trace.autonomous[-1]
