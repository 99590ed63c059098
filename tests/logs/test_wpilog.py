import struct
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from brownout.logs import read
from tests.logs.writers import encode_wpilog, encode_wpilog_record, encode_wpilog_start, write_with_wpilib

VOLTAGE, TOTAL = "/SystemStats/BatteryVoltage", "/PowerDistribution/TotalCurrent"
CHANNELS = "/PowerDistribution/ChannelCurrent"
SIMPLE_LOG = encode_wpilog({VOLTAGE: [12.0, 11.0, 10.0]})


def encode_double(value):
    return struct.pack("<d", value)


def test_read_wpilog_advantagekit_keys_fill_trace(read_content):
    trace = read_content(
        encode_wpilog(
            {
                VOLTAGE: {1.0: 12.5, 1.03: 6.5, 1.08: 12.0},
                "/SystemStats/BatteryCurrent": [0.5, 0.6, 0.5],
                "/SystemStats/BrownedOut": {1.0: False, 1.04: True, 1.08: False},
                "/SystemStats/BrownoutVoltage": [6.3],
                "/SystemStats/EpochTimeMicros": {1.0: 5, 1.08: 1_774_699_201_080_000},
                "/PowerDistribution/Voltage": [12.4, 12.3],
                "/PowerDistribution/Temperature": [0.0],
                TOTAL: {1.02: 2.0, 1.06: 200.0},
                CHANNELS: [[1.0, 1e228, 3e-313], [90.0, 1e228, 3e-313]],
                "/DriverStation/Enabled": {1.0: False, 1.02: True},
                "/DriverStation/EventName": ["TEST"],
                "/DriverStation/MatchType": [0, 3],
                "/DriverStation/MatchNumber": [0, 4],
            }
        )
    )
    assert_array_equal(trace.time, [1.0, 1.02, 1.04, 1.06, 1.08])
    assert_array_equal(trace.voltage, [12.5, 12.5, 6.5, 6.5, 12.0])
    assert_array_equal(trace.current, [nan, 2, 2, 200, 200])
    assert np.isnan(trace.temperature).all()
    assert trace.enabled.tolist() == [False, True, True, True, True]
    assert trace.browned_out.tolist() == [False, False, True, True, False]
    assert {name: current[-1] for name, current in trace.channels.items()} == {
        "channel 0": 90,
        "channel 2": 0,
    }
    assert (trace.name, trace.brownout_voltage, trace.notices) == ("TEST Elimination 4", 6.3, [])
    assert trace.has_brownout_flag
    assert trace.start == datetime(2026, 3, 28, 12, tzinfo=UTC)


@pytest.mark.parametrize("reading", [0.0, 1e223, 4e-313, 14.0])
def test_read_wpilog_unresponsive_panel_keeps_motor_currents(read_content, reading):
    trace = read_content(
        encode_wpilog(
            {
                VOLTAGE: {1.0: 12.5, 30.0: 9.0},
                "/SystemStats/BatteryCurrent": [0.5, 0.6],
                "/SystemStats/5vRail/Current": [0.1, 0.2],
                "/SystemStats/BrownoutVoltage": [0.0],
                TOTAL: [reading],
                CHANNELS: [[reading] * 24],
                "/Drive/Module0/DriveCurrentAmps": [[0.0], [40.0]],
                "/Drive/Module0/OdometryTimestamps": [[1.0], [1.02]],
                "/RealOutputs/Drive/CurrentLimit": [60.0],
            }
        )
    )
    assert np.isnan(trace.current).all()
    assert "power panel did not respond" in trace.notices[0]
    assert list(trace.channels) == ["/Drive/Module0/DriveCurrentAmps"]
    assert trace.brownout_voltage is None


def test_read_wpilog_panel_timeout_gives_nan_current(read_content):
    panel = {"/PowerDistribution/Voltage": [12.0, 0.0, 12.5], TOTAL: [20.0, 0.0, 0.0]}
    assert_array_equal(
        read_content(encode_wpilog({VOLTAGE: [12.0, 12.1, 12.5], **panel})).current, [20, nan, 0]
    )


def test_read_wpilog_variable_length_arrays_are_padded(read_content):
    motors = {"/Arm/CurrentAmps": [[], []], "/Lift/CurrentAmps": [[], [5.0, 6.0], [7.0]]}
    channels = read_content(encode_wpilog({VOLTAGE: [12.0] * 3, **motors})).channels
    assert list(channels) == ["/Lift/CurrentAmps/0", "/Lift/CurrentAmps/1"]
    assert_array_equal(list(channels.values()), [[nan, 5, 7], [nan, 6, nan]])


def test_read_wpilog_channels_without_total_are_summed(read_content):
    trace = read_content(
        encode_wpilog({VOLTAGE: [12.0, 11.0], CHANNELS: [[1.0] * 23 + [1e228], [2.0] * 23 + [1e228]]})
    )
    assert_array_equal(trace.current, [23, 46])


@pytest.mark.parametrize("prefix", ["SmartDashboard/PDH", "LiveWindow/Ungrouped/PowerDistribution[1]", "Hub"])
def test_read_wpilog_panel_sendable_is_found_under_any_name(read_content, prefix):
    values = {
        "Voltage": [12.5, 11.0],
        "TotalCurrent": [2.0, 70.0],
        "Chan0": [1.0, 9.0],
        "Chan11": [1.0, 61.0],
    }
    signals = {f"NT:/{prefix}/{leaf}": samples for leaf, samples in values.items()}
    others = {"NT:/Arm/Voltage": [3.0, 4.0], "NT:/Drive/TotalCurrent": [1.0, 5.0]}
    trace = read_content(encode_wpilog({**signals, **others, "NT:/FMSInfo/FMSControlData": [48, 49]}))
    assert (trace.voltage.tolist(), trace.current.tolist()) == ([12.5, 11], [2, 70])
    assert trace.channels["channel 11"][1] == 61
    assert trace.enabled.tolist() == [False, True]


@pytest.mark.parametrize("prefix", ["", "NT:"])
def test_read_wpilog_monitor_topics_from_wpilib_writer_round_trip(tmp_path, prefix):
    topics = {
        "Voltage": [12.5, 6.4, nan],
        "Current": [2.0, nan, 180.0],
        "Temperature": [30.0] * 3,
        "BrownoutVoltage": [6.75, 6.75, 5.5],
        "RecoveryVoltage": [nan, 7.25],
        "PredictedVoltage": [9.0] * 3,
        "CurrentLimit": [250.0] * 3,
        "Enabled": [True] * 3,
        "BrownedOut": [False, True, False],
        "BatteryName": ["", "Zoë", ""],
    }
    path = tmp_path / "équipe.wpilog"
    write_with_wpilib(path, {f"{prefix}/Brownout/{name}": values for name, values in topics.items()})
    trace = read(path)
    assert trace.time.tolist() == [1.0, 1.02, 1.04]
    assert_array_equal(trace.voltage, topics["Voltage"])
    assert_array_equal(trace.current, topics["Current"])
    assert_array_equal(trace.browned_out, topics["BrownedOut"])
    assert (trace.temperature[0], trace.battery, trace.brownout_voltage) == (30, "Zoë", 5.5)
    assert (trace.channels, trace.notices) == ({}, [])
    assert (trace.has_monitor, trace.recovery_voltage, trace.paths) == (True, 7.25, (path,))


def test_read_wpilog_unordered_and_negative_timestamps_are_sorted(read_content):
    trace = read_content(
        encode_wpilog({VOLTAGE: {60.04: 10.0, 60.0: 12.0, 60.02: 11.0}, "DS:enabled": {-5.9: True}})
    )
    assert trace.voltage.tolist() == [12, 11, 10]
    assert trace.enabled.all()


def test_read_wpilog_steady_voltage_holds_to_last_record(read_content):
    trace = read_content(encode_wpilog({VOLTAGE: {1.0: 12.6}, "NT:/Anything": {11.0: 1.0}}))
    assert trace.voltage.tolist() == [12.6] * 501


@pytest.mark.parametrize("enabled", [True, False])
def test_read_wpilog_data_gap_is_nan_only_while_enabled(read_content, enabled):
    voltages = {1.0: 12.0, 1.02: 11.0, 1.04: 6.0, 31.0: 12.5, 31.02: 12.4}
    trace = read_content(encode_wpilog({VOLTAGE: voltages, "DS:enabled": [enabled]}))
    assert np.isnan(trace.voltage).sum() == (1497 if enabled else 0)
    assert trace.enabled.sum() == (5 if enabled else 0)
    assert not trace.has_brownout_flag


def test_read_wpilog_outlier_timestamp_on_other_signal_is_ignored(read_content):
    assert len(read_content(encode_wpilog({VOLTAGE: [12.0, 11.0], "/Arm/Current": {1.7e9: 3.0}})).time) == 2


def test_read_wpilog_flag_pulse_between_samples_is_kept(read_content):
    trace = read_content(
        encode_wpilog({VOLTAGE: [12.0, 7.0, 12.0], "/SystemStats/BrownedOut": {1.021: True, 1.039: False}})
    )
    assert trace.browned_out.tolist() == [False, False, True]


def test_read_wpilog_restarted_entry_and_other_types_are_decoded(read_content):
    records = [
        encode_wpilog_start(1, VOLTAGE, "float"),
        encode_wpilog_record(1, 1.0, struct.pack("<f", 12.5)),
        encode_wpilog_record(0, 1.0, struct.pack("<BI", 1, 1)),
        encode_wpilog_start(1, b"caf\xe9", "float"),
        encode_wpilog_record(1, 1.01, struct.pack("<f", 5.0)),
        encode_wpilog_start(2, VOLTAGE, "float"),
        encode_wpilog_record(2, 1.03, b"too long"),
        encode_wpilog_record(2, 1.04, struct.pack("<f", 11.0)),
        encode_wpilog_start(3, TOTAL, "int"),
        encode_wpilog_record(3, 1.0, struct.pack("<q", 40)),
    ]
    trace = read_content(encode_wpilog({}) + b"".join(records))
    assert (trace.voltage.tolist(), trace.current.tolist()) == ([12.5, 12.5, 11], [40] * 3)


@pytest.mark.parametrize(
    "tail",
    [
        encode_wpilog_record(1, 1.06, encode_double(9.0))[:-3],
        encode_wpilog_record(1, 1.06, encode_double(9.0))[:5],
        bytes(4000),
        *(
            struct.pack("<BIIq", 0x7F, 1, size, 0) + encode_wpilog_record(1, 1.08, encode_double(9.0))
            for size in (10**6, 2**32 - 17, 2**32 - 1)
        ),
    ],
    ids=["in a value", "in a header", "zeros", "past the end", "wraps to itself", "largest size"],
)
def test_read_wpilog_corrupt_tail_keeps_earlier_records(read_content, tail):
    assert not any("damaged" in notice for notice in read_content(SIMPLE_LOG).notices)
    trace = read_content(SIMPLE_LOG + tail)
    assert trace.voltage.tolist() == [12, 11, 10]
    assert "damaged" in trace.notices[0]


def test_read_wpilog_without_readings_names_cause(get_error_message):
    assert "header" in get_error_message(b"WPILOG\0")
    assert "header" in get_error_message(SIMPLE_LOG[:8] + struct.pack("<I", 2**32 - 12) + SIMPLE_LOG[12:])
    assert "version 2" in get_error_message(b"WPILOG\0\2" + SIMPLE_LOG[8:])
    assert "no whole record" in get_error_message(SIMPLE_LOG[:12])
    assert "no whole record" in get_error_message(SIMPLE_LOG[:20])
    assert "log of the same match" in get_error_message(encode_wpilog({"NT:/Arm/Angle": [1.0]}))
    assert "24 hours" in get_error_message(encode_wpilog({VOLTAGE: {1.0: 12.0, 86_402.0: 12.0}}))


def test_read_wpilog_large_entry_ids_are_told_apart(read_content):
    records = [
        encode_wpilog_start(70_000, VOLTAGE, "double"),
        encode_wpilog_start(2**32 - 1, TOTAL, "double"),
        encode_wpilog_start(80_000, "/Other", "double"),
        *(
            encode_wpilog_record(key, 1.0, encode_double(value))
            for key, value in ((70_000, 12), (2**32 - 1, 5), (80_000, 9))
        ),
    ]
    trace = read_content(encode_wpilog({}) + b"".join(records))
    assert (trace.voltage.tolist(), trace.current.tolist()) == ([12], [5])
