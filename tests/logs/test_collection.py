"""Copies of a log, and the merging of a Driver Station log with a robot log."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from brownout.logs import EmptyLogError, OutageCause, classify_outage, collection, find_logs, read_logs
from tests.logs import writers
from tests.logs.writers import encode_dsevents, encode_dslog, encode_wpilog, simulate_match

DURATION = 60  # s
ROBOT_CLOCK_OFFSET = 413.377  # s: the robot's time when the Driver Station's is 0
UNIX_START = writers.NOON - 2_082_844_800 + 0.5


def encode_match_dslog(seed=0, lost=slice(0), span=slice(None)):
    enabled, voltage, current = simulate_match(seed, DURATION)
    voltage[lost], enabled[lost] = writers.LOST, False
    blocks = {total: writers.encode_rev_block([total / 2] * 2) for total in set(current)}
    statuses = np.where(enabled, writers.TELEOP, writers.DISABLED).tolist()
    return encode_dslog(
        list(map(writers.encode_dslog_record, voltage, map(blocks.get, current), statuses))[span]
    )


def encode_robot_log(
    seed=0, span=slice(60, None), clock_rate=1.0, start_time=ROBOT_CLOCK_OFFSET, **constants
):
    enabled, voltage, current = simulate_match(seed, DURATION)
    times = (start_time + np.arange(len(voltage))[span] * 0.02 * clock_rate).tolist()
    arrays = {
        "NT:/PDH/Voltage": voltage + 0.15,
        "NT:/PDH/TotalCurrent": current,
        "NT:/Drive/SupplyCurrent": current / 2,
        "DS:enabled": enabled,
    }
    signals = {name: dict(zip(times, values[span].tolist(), strict=True)) for name, values in arrays.items()}
    return encode_wpilog({name: {times[0]: value} for name, value in constants.items()} | signals)


@pytest.fixture
def read_files(tmp_path):
    def read_files(contents, expected_errors=()):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        errors = []
        traces = list(
            read_logs(find_logs([tmp_path]), lambda path, error: errors.append((path.name, type(error))))
        )
        assert errors == list(expected_errors)
        return traces

    return read_files


def get_file_names(traces):
    return [[path.name for path in trace.paths] for trace in traces]


def test_read_logs_copies_count_once(read_files):
    content = encode_match_dslog()
    traces = read_files(
        {
            "a partial.dslog": content[:50_000],
            "b.dslog": content,
            "backup/c.dslog": content,
            "backup/c.dsevents": encode_dsevents("FMS Connected:   Qualification - 9:1"),
            "d differs at the end.dslog": content[:-47] + content[-47 * 500 : -47 * 499],
            "empty.dslog": encode_dslog([]),
        },
        expected_errors=[("empty.dslog", EmptyLogError)],
    )
    assert get_file_names(traces) == [["c.dslog"], ["d differs at the end.dslog"]]


def test_read_logs_same_readings_in_other_bytes_count_once(read_files):
    contents = {"a.wpilog": encode_robot_log(), "a_sim.wpilog": encode_robot_log(ReplayOutput=1.0)}
    other_battery = {"b.wpilog": encode_robot_log(BatteryName="Bea")}
    assert get_file_names(read_files(contents | other_battery)) == [["a.wpilog"], ["b.wpilog"]]


@pytest.mark.parametrize("max_cached_samples", [0, 10**7])
def test_read_logs_pairs_each_robot_log_with_its_own_match(read_files, monkeypatch, max_cached_samples):
    monkeypatch.setattr(collection, "MAX_CACHED_SAMPLES", max_cached_samples)
    contents = {f"ds{seed}.dslog": encode_match_dslog(seed) for seed in range(7)}
    contents |= {f"robot{seed}.wpilog": encode_robot_log(seed) for seed in (1, 5, 9)}
    expected_names = [[f"ds{seed}.dslog"] + [f"robot{seed}.wpilog"] * (seed in (1, 5)) for seed in range(7)]
    assert get_file_names(read_files(contents)) == [*expected_names, ["robot9.wpilog"]]


@pytest.mark.parametrize("clock_rate", [1.0, 1.002])
def test_read_logs_merged_trace_has_loads_on_driver_station_clock(read_files, clock_rate):
    robot_log = encode_robot_log(clock_rate=clock_rate, BatteryName="Ada")
    [trace] = read_files({"a.wpilog": robot_log, "b.dslog": encode_match_dslog()})
    _, voltage, current = simulate_match(0, DURATION)
    assert_array_equal(trace.voltage, voltage)
    assert_array_equal(trace.current, current)
    assert (trace.battery, len(trace.get_panel_channels()), trace.loads[0].mechanism) == ("Ada", 24, "Drive")
    assert np.isnan(trace.loads[0].current[:55]).all()
    matching_fraction = np.mean(trace.loads[0].current[trace.enabled] == current[trace.enabled] / 2)
    assert matching_fraction >= (1.0 if clock_rate == 1.0 else 0.97)
    assert '"a.wpilog" is a log of the same run' in trace.notices[-1]


def test_read_logs_2027_driver_station_log_takes_robot_current(read_files):
    enabled, voltage, current = simulate_match(0, DURATION)
    driver_station_log = encode_wpilog(
        {
            "DS:/Dscomm/Status/Power/Battery": voltage.tolist(),
            "DS:/Dscomm/Status/Robot/StatusWord": (2 + 4 * enabled).tolist(),
        }
    )
    system_time = round((UNIX_START + 1.2) * 1e6)
    [trace] = read_files(
        {"FIRST_DS.wpilog": driver_station_log, "robot.wpilog": encode_robot_log(systemTime=system_time)}
    )
    assert_array_equal(trace.current[enabled], current[enabled])
    assert not any("no total current" in notice or "--voltage" in notice for notice in trace.notices)
    assert trace.start.timestamp() == pytest.approx(UNIX_START - 1, abs=0.1)


def test_read_logs_robot_restart_merges_both_robot_logs(read_files):
    [trace] = read_files(
        {
            "a.dslog": encode_match_dslog(lost=slice(1000, 2000)),
            "before.wpilog": encode_robot_log(span=slice(1000)),
            "after.wpilog": encode_robot_log(span=slice(2000, None), start_time=-25.0),
        }
    )
    assert len(trace.paths) == 3
    assert_array_equal(np.isnan(trace.loads[0].current), np.isnan(trace.voltage))
    assert classify_outage(trace.events, 20.0, 40.0) is OutageCause.UNKNOWN


def test_read_logs_robot_log_through_outage_shows_radio_fault(read_files):
    [trace] = read_files(
        {"a.dslog": encode_match_dslog(lost=slice(1000, 1500)), "b.wpilog": encode_robot_log()}
    )
    assert classify_outage(trace.events, 20.0, 30.0) is OutageCause.RADIO


def test_read_logs_partial_driver_station_log_is_merged_into_robot_log(read_files):
    [trace] = read_files({"a.dslog": encode_match_dslog(span=slice(1200)), "b.wpilog": encode_robot_log()})
    assert get_file_names([trace]) == [["b.wpilog", "a.dslog"]]
    assert trace.enabled.sum() == DURATION * 50 - 200
    assert np.isfinite(trace.current).all()


def test_read_logs_different_match_numbers_are_not_merged(read_files):
    match_signals = {"NT:/FMSInfo/MatchType": 2, "NT:/FMSInfo/MatchNumber": 10}
    contents = {
        "a.dslog": encode_match_dslog(),
        "a.dsevents": encode_dsevents("FMS Connected:   Qualification - 9:1"),
        "b.wpilog": encode_robot_log(**match_signals),
    }
    assert [trace.name for trace in read_files(contents)] == ["Qualification 9", "Qualification 10"]


def test_read_logs_internal_error_in_merge_keeps_base_log(read_files, monkeypatch):
    monkeypatch.setattr(collection, "merge_traces", lambda *arguments: 1 / 0)
    contents = {"a.dslog": encode_match_dslog(), "b.wpilog": encode_robot_log()}
    assert get_file_names(read_files(contents, [("b.wpilog", ZeroDivisionError)])) == [["a.dslog"]]
