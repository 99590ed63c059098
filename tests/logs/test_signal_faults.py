"""Faulty sensors, stale signals, corrupt timestamps and data gaps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.logs import writers
from tests.logs.writers import encode_dslog, encode_dslog_record, encode_wpilog, simulate_match

ENABLED, VOLTAGE, CURRENT = simulate_match()
READINGS = {"Voltage": VOLTAGE.tolist(), "Current": CURRENT.tolist()}


def format_csv(times, *columns, header="time,voltage,current"):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(times, *columns, strict=True)), ""])


@pytest.mark.parametrize("faulty_value", [6000.0, np.nan])
def test_read_faulty_controller_is_named_and_total_is_kept(read_content, faulty_value):
    faulty_current = CURRENT / 4
    faulty_current[500:1000] = faulty_value
    motors = {f"/Module{index}/SupplyCurrent": (CURRENT / 4).tolist() for index in range(3)}
    signals = {"Voltage": VOLTAGE.tolist(), **motors, "/Faulty/SupplyCurrent": faulty_current.tolist()}
    trace = read_content(encode_wpilog(signals), current="*SupplyCurrent")
    assert_allclose(trace.current, CURRENT, rtol=0.05)
    assert any('"/Faulty/SupplyCurrent" were dropped for 10.00 s' in notice for notice in trace.notices)


def test_read_main_current_term_missing_gives_no_total(read_content):
    signals = {"Voltage": [12.0, 11.0, 11.0], "/Drive/Amps": [50.0, 6000.0, 50.0], "/Arm/Amps": [5.0] * 3}
    assert_array_equal(read_content(encode_wpilog(signals), current="*Amps").current, [55, np.nan, 55])


@pytest.mark.parametrize("logged_names", [["Voltage", "Current"], ["Voltage"]])
def test_read_stale_control_word_is_named_and_loads_count(read_content, logged_names):
    voltage = np.where(np.arange(len(VOLTAGE)) % 150 > 90, 12.6, VOLTAGE)  # idle periods between the loads
    readings = {name: {**READINGS, "Voltage": voltage.tolist()}[name] for name in logged_names}
    trace = read_content(encode_wpilog({**readings, "NT:/FMSInfo/FMSControlData": [0]}))
    assert trace.enabled[voltage < 11].all()
    assert not trace.enabled[0]
    assert trace.autonomous is None
    assert any('"NT:/FMSInfo/FMSControlData" is stale' in notice for notice in trace.notices)


def test_read_stale_enabled_signal_falls_back_to_next(read_content):
    enabled, voltage, current = simulate_match(duration=120)
    signals = {
        "Voltage": voltage.tolist(),
        "Current": current.tolist(),
        "DS:enabled": {1.0: False, 3.0: True, 10.0: False},
        "Enabled": enabled.tolist(),
    }
    assert_array_equal(read_content(encode_wpilog(signals)).enabled, enabled)
    assert read_content(encode_wpilog(signals), enabled="DS:enabled").enabled.sum() == 350


def test_read_disabled_robot_with_voltage_dips_stays_disabled(read_content):
    signals = {"Voltage": VOLTAGE.tolist(), "Current": [2.0, 3.0], "DS:enabled": [False]}
    assert not read_content(encode_wpilog(signals)).enabled.any()


def test_read_disabled_robot_with_slow_voltage_decline_stays_disabled(read_content):
    voltage = np.linspace(13.2, 11.8, 20_000) + np.random.default_rng(0).normal(0, 0.05, 20_000)
    assert not read_content(encode_wpilog({"Voltage": voltage.tolist(), "DS:enabled": [False]})).enabled.any()


def test_read_frozen_panel_has_no_current_from_that_time(read_content):
    current = np.where(np.arange(len(CURRENT)) < 500, CURRENT, 16.5)
    statuses = np.where(ENABLED, writers.TELEOP, writers.DISABLED).tolist()
    blocks = [writers.encode_ctre_block([value / 2] * 2) for value in current]
    trace = read_content(encode_dslog(map(encode_dslog_record, VOLTAGE, blocks, statuses)))
    for values in (trace.current, trace.channels["channel 0"], trace.panel_voltage):
        assert_array_equal(np.isnan(values), np.arange(len(CURRENT)) >= 500)
    assert "frozen at 16.5 A from 10.0 s to 30.0 s" in trace.notices[0]


@pytest.mark.parametrize("pattern", ["discharge", "loose_wire"])
def test_read_constant_load_is_not_a_frozen_panel(read_content, pattern):
    steps = np.arange(5000)
    voltage = 12.5 - steps / 2000 if pattern == "discharge" else np.where(steps % 250 < 5, 7.0, 12.3)
    assert read_content(format_csv(steps / 50, voltage, [10] * 5000)).current.tolist() == [10] * 5000


@pytest.mark.parametrize(("voltage", "expected"), [(12.0, True), (12.01, False)])
def test_read_constant_12_volts_is_simulation(read_content, voltage, expected):
    trace = read_content(encode_wpilog({"Voltage": [voltage], "DS:enabled": {1.0: True, 30.0: False}}))
    assert trace.is_simulation == expected
    assert any("simulation" in notice for notice in trace.notices) == expected


@pytest.mark.parametrize("corrupt_time", [400.0, 3000.0, 4279.0, 1e9])
@pytest.mark.parametrize("name", ["Voltage", "Current", "/Unselected"])
def test_read_corrupt_final_timestamp_is_dropped(read_content, name, corrupt_time):
    signals = {key: dict(writers.get_samples(values)) for key, values in READINGS.items()}
    signals = {"DS:enabled": [True], **signals, name: {**signals.get(name, {}), corrupt_time: 9.0}}
    trace = read_content(encode_wpilog(signals))
    assert_array_equal(trace.voltage, VOLTAGE)
    assert trace.enabled.all()


@pytest.mark.parametrize("corrupt_time", [0.001, 5000.0, -7.0])
def test_read_corrupt_interior_timestamp_is_dropped(read_content, corrupt_time):
    samples = [(500 + index / 50, 12.0 + index % 2) for index in range(300)]
    samples.insert(100, (corrupt_time, 5.0))
    assert read_content(encode_wpilog({"Voltage": dict(samples)})).voltage.tolist() == [12, 13] * 150


@pytest.mark.parametrize("log_format", ["csv", "wpilog"])
def test_read_long_gap_keeps_only_its_ends(read_content, log_format):
    times = [round(start + index / 50, 2) for start in (0, 4 * 3600) for index in range(200)]
    voltages = [12.0 + index % 2 for index in range(400)]
    content = format_csv(times, voltages, header="time,voltage")
    if log_format == "wpilog":
        content = encode_wpilog({"Voltage": dict(zip(times, voltages, strict=True))})
    trace = read_content(content)
    assert len(trace.time) < 400 + 121 * 50
    assert trace.time[np.isfinite(trace.voltage)].tolist() == times
    assert_array_equal(trace.enabled, np.isfinite(trace.voltage))


@pytest.mark.parametrize(("step", "expected_interval"), [(0.005, 0.02), (0.02, 0.02), (0.2, 0.2)])
def test_read_sample_interval_is_that_of_voltage(read_content, step, expected_interval):
    content = format_csv(np.arange(len(VOLTAGE)) * step, VOLTAGE, CURRENT)
    assert read_content(content).sample_interval == expected_interval


def test_read_panel_voltage_is_given_only_as_second_sensor(read_content):
    panel = {"/PowerDistribution/Voltage": [12.4, 10.5, 0.0]}
    trace = read_content(encode_wpilog({"/SystemStats/BatteryVoltage": [12.3, 5.8, 12.0], **panel}))
    assert_array_equal(trace.panel_voltage, [12.4, 10.5, np.nan])
    assert read_content(encode_wpilog(panel)).panel_voltage is None
    record = encode_dslog_record(block=writers.encode_ctre_block([5], voltage_count=130))
    assert read_content(encode_dslog([record])).panel_voltage.tolist() == [10.5]


@pytest.mark.parametrize(
    "mode_signals",
    [
        {"/DriverStation/Enabled": [False, True], "/DriverStation/Autonomous": [True, True, False]},
        {"DS:enabled": [False, True], "DS:autonomous": [True, True, False], "NT:/Auto": ["Two notes"]},
        {"NT:/FMSInfo/FMSControlData": [50, 51, 49], "NT:/Mode": [1, 1, 1]},
    ],
)
def test_read_autonomous_is_subset_of_enabled(read_content, mode_signals):
    trace = read_content(encode_wpilog({"Voltage": [12.0, 11.0, 10.0], **mode_signals}))
    assert trace.autonomous.tolist() == [False, True, False]


def test_read_csv_mode_column_gives_autonomous(read_content):
    text = "time,voltage,mode\n0,12,Disabled\n0.02,12,Auto\n0.04,12,Teleop\n"
    assert read_content(text).autonomous.tolist() == [False, True, False]


def test_read_dslog_autonomous_holds_through_brownout(read_content):
    statuses = [writers.AUTONOMOUS, writers.BROWNOUT | writers.DISABLED, writers.AUTONOMOUS, writers.TELEOP]
    trace = read_content(encode_dslog(encode_dslog_record(status=status) for status in statuses))
    assert trace.autonomous.tolist() == [True, True, True, False]
