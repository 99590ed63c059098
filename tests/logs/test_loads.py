"""Currents that are logged by name, and the monitor's pit tests."""

import json

import numpy as np
import pytest
from numpy import nan

from brownout import cli
from brownout.logs.mechanism_names import derive_mechanism_name
from tests.logs.writers import encode_wpilog, simulate_match

VOLTAGE = {"/SystemStats/BatteryVoltage": [12.5, 11.0]}


def summarize_loads(trace):
    return [(load.mechanism, load.source, load.motor_count, load.current[-1]) for load in trace.loads]


@pytest.mark.parametrize(
    ("signal_name", "expected_name"),
    [
        ("/Drive/Module2/DriveSupplyCurrentAmps", "Drive"),
        ("/Drive/Module2/TurnCurrentAmps/0", "Steer"),
        ("/RealOutputs/SwerveDrive/Modules/FL/Steer/Current", "Steer"),
        ("MeasDT_LF_PDP_DrawCurrent", "Drive"),
        ("/Intake/DriveCurrent", "Intake Drive"),
        ("/RealOutputs/Shooter/PivotMotorCurrent", "Shooter Pivot"),
        ("NT:/SmartDashboard/Left Elevator Supply Current (A)", "Elevator"),
        ("NT:/Robot/m_robotContainer/m_climber/follower/supply_current", "Climber"),
        ("/Élévateur/Current", "Élévateur"),
        ("Phoenix6/TalonFX-12/SupplyCurrent", None),
    ],
)
def test_derive_mechanism_name_drops_context_and_motor_words(signal_name, expected_name):
    assert derive_mechanism_name(signal_name) == expected_name


@pytest.mark.parametrize("prefix", ["NT:/Brownout", "/RealOutputs/Brownout"])
def test_read_monitor_loads_gives_total_current_of_each(read_content, prefix):
    signals = {
        f"{prefix}/Loads/drive/SupplyCurrent": [0.0, 30.0],
        f"{prefix}/Loads/drive/MotorCount": [4],
        f"{prefix}/Loads/drive/AmpHours": [0.0, 0.5],
        f"{prefix}/Loads/Bras gauche/SupplyCurrent": [0.0],
        f"{prefix}/Loads/Bras gauche/MotorCount": [1],
        f"{prefix}/Loads/unmeasured/SupplyCurrent": [nan],
        f"{prefix}/Budget/UnmanagedCurrent": [2.0, 9.0],
        "/Drive/Module0/SupplyCurrent": [0.0, 30.0],
        "/PowerDistribution/ChannelCurrent": [[0.0] * 24, [5.0] * 24],
    }
    trace = read_content(encode_wpilog(VOLTAGE | signals))
    assert summarize_loads(trace) == [("drive", "monitor", 4, 120), ("Bras gauche", "monitor", 1, 0)]
    assert (trace.unmanaged_current.tolist(), len(trace.get_panel_channels())) == ([2, 9], 24)
    last_sample = trace.slice_samples(slice(1, 2))
    assert (last_sample.loads[0].current.tolist(), last_sample.loads[0].amp_hours.tolist()) == ([120], [0.5])
    assert last_sample.unmanaged_current.tolist() == [9]


def test_read_energy_logger_gives_total_and_leaves(read_content):
    currents = {
        "": 66.0,
        "/Drive": 45.0,
        "/Drive/Module0": 45.0,
        "/Drive/Module0-Drive": 40.0,
        "/Drive/Module0-Turn": 5.0,
        "/Controls": 1.0,
        "/Controls/Radio": 1.0,
        "/Flywheel": 20.0,
    }
    signals = {f"/RealOutputs/EnergyLogger/Current{path}": [0.5, value] for path, value in currents.items()}
    trace = read_content(encode_wpilog(VOLTAGE | signals | {"/Flywheel/SupplyCurrentAmps": [0.0, 20.0]}))
    assert trace.current[-1] == 66
    assert summarize_loads(trace) == [
        (name, "subsystem", None, current)
        for name, current in (("Drive", 40), ("Steer", 5), ("Controls", 1), ("Flywheel", 20))
    ]


def test_read_motor_signals_gives_one_load_per_motor(read_content):
    signals = {
        "/Arm/SupplyCurrentAmps": [[1.0, 2.0], [10.0, 11.0]],
        "/Arm/StatorCurrentAmps": [[1.0, 2.0], [50.0, 51.0]],
        "/Intake/StatorCurrent": [0.0, 30.0],
        "/Intake/TorqueCurrent": [0.0, 30.0],
        "NT:/AdvantageKit/Intake/TorqueCurrent": [0.0, 30.0],
        "/Climber/SupplyCurrent": [0.0],
    }
    trace = read_content(encode_wpilog(VOLTAGE | signals))
    assert summarize_loads(trace) == [
        ("Arm", "supply", 1, 10),
        ("Arm", "supply", 1, 11),
        ("Intake", "motor", 1, 30),
    ]
    assert (len(trace.channels), trace.get_panel_channels()) == (3, {})


def test_read_pykit_channel_list_gives_channels(read_content):
    signals = {"/PowerDistribution/ChannelCurrentsList": [[0.0] * 24, [2.0] * 24]}
    trace = read_content(encode_wpilog(VOLTAGE | signals))
    assert (len(trace.get_panel_channels()), trace.current[-1], trace.loads) == (24, 48, [])


def test_read_urcl_export_gives_input_voltage(read_content):
    text = (
        "Timestamp,NT:/URCL/Spark-1/InputVoltage,NT:/URCL/Spark-2/InputVoltage\n0,12.5,12.4\n0.02,11,11.1\n"
    )
    assert read_content(text).voltage.tolist() == [12.5, 11]


def test_read_load_tests_gives_result_for_each_count(read_content):
    signals = {
        "Voltage": {1.0: 12.5, 9.0: 12.4},
        "BatteryName": {1.0: "Ada", 4.0: "Bea", 7.0: ""},
        "LoadTest/Resistance": {1.0: nan, 3.0: 0.019, 6.0: 0.031, 8.0: nan},
        "LoadTest/Verdict": {1.0: "", 3.0: "good", 6.0: "worn", 8.0: "too little load"},
        "LoadTest/Count": {1.0: 0, 2.999: 1, 5.0: 2, 6.0: 3, 6.5: 3, 8.0: 4},
    }
    trace = read_content(encode_wpilog({f"NT:/Brownout/{name}": values for name, values in signals.items()}))
    *measured_tests, last_test = trace.load_tests
    assert [test[1:] for test in measured_tests] == [
        (0.019, "good", "Ada"),
        (0.019, "good", "Bea"),
        (0.031, "worn", "Bea"),
    ]
    assert np.isnan(last_test.resistance)
    assert (last_test.time, last_test.verdict, last_test.battery) == (8, "too little load", None)


def test_read_requested_loads_are_added_once(read_content):
    text = "time,voltage,Arm Draw,Wrist Draw,Drive Supply Current\n0,12,5,6,7\n"
    trace = read_content(text, loads=["arm draw", "Drive Supply Current", "Absent"])
    assert [(load.name, load.source, load.current[0]) for load in trace.loads] == [
        ("Drive Supply Current", "supply", 7),
        ("Arm Draw", "motor", 5),
    ]


def test_replay_channels_file_can_name_any_column(tmp_path, capsys):
    enabled, voltage, current = simulate_match()
    table = np.column_stack([np.arange(len(voltage)) / 50, enabled, voltage, current, current / 2])
    np.savetxt(
        tmp_path / "log.csv", table, "%.3f", ",", header="time,enabled,voltage,current,Arm Draw", comments=""
    )
    (tmp_path / "channels.csv").write_text("channel,name\nArm Draw,Arm\n")
    assert not cli.main(
        ["replay", str(tmp_path / "log.csv"), "--channels", str(tmp_path / "channels.csv"), "--json"]
    )
    amp_hours = json.loads(capsys.readouterr().out)["mechanisms"]["Arm"]["amp_hours"]
    assert amp_hours == pytest.approx(current[enabled].sum() / 2 * 0.02 / 3600, abs=0.01)
