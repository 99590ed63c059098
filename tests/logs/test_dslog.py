from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from brownout.logs import read
from tests.logs.writers import (
    BROWNOUT,
    DISABLED,
    LOST,
    encode_ctre_block,
    encode_dsevents,
    encode_dslog,
    encode_dslog_record,
    encode_rev_block,
)

ENABLED_RECORD, DISABLED_RECORD = (
    encode_dslog_record(12.0, encode_rev_block([30])),
    encode_dslog_record(12.5, encode_rev_block([1]), DISABLED),
)
LOST_RECORD = encode_dslog_record(LOST, encode_rev_block([30]), DISABLED)
BROWNOUT_RECORD = encode_dslog_record(6.5, encode_rev_block([30]), BROWNOUT | DISABLED)


def test_read_dslog_rev_channels_18_and_19_are_decoded(read_content):
    block = bytes(25) + bytes.fromhex("2C8501") + bytes(5)
    trace = read_content(encode_dslog([encode_dslog_record(block=block)]))
    assert (trace.channels["channel 18"][0], trace.channels["channel 19"][0]) == (37.5, 12.125)
    assert trace.current[0] == 49.625
    assert np.isnan(trace.temperature[0])


def test_read_dslog_version_4_ctre_record_is_decoded(read_content):
    record = bytes.fromhex("0000 0C80 00 DF 00000000 00000019 00 C800") + bytes(19) + bytes([255, 170, 96])
    trace = read_content(encode_dslog([record]))
    assert (trace.voltage[0], trace.channels["channel 0"][0], trace.current[0]) == (12.5, 100.0, 100.0)
    assert trace.temperature[0] == pytest.approx(31.26446)


@given(st.lists(st.integers(1, 127), min_size=24, max_size=24), st.integers(0, 19), st.integers(128, 1023))
def test_read_dslog_any_channel_counts_round_trip(tmp_path_factory, counts, large_channel, count):
    counts[large_channel] = count
    currents = [channel_count / 8 for channel_count in counts]
    path = tmp_path_factory.getbasetemp() / "channels.dslog"
    for version, block, size in (
        (3, encode_ctre_block(currents), 16),
        (4, encode_ctre_block(currents), 16),
        (4, encode_rev_block(currents), 24),
    ):
        path.write_bytes(encode_dslog([encode_dslog_record(block=block, version=version)], version))
        trace = read(path)
        assert [channel[0] for channel in trace.channels.values()] == currents[:size]
        assert trace.current[0] == sum(currents[:size])


def test_read_dslog_missing_panel_block_gives_nan_current(read_content):
    assert_array_equal(
        read_content(
            encode_dslog(
                [encode_dslog_record(), encode_dslog_record(), ENABLED_RECORD, encode_dslog_record()]
            )
        ).current,
        [nan, nan, 30, nan],
    )
    version_3_trace = read_content(
        encode_dslog(
            [encode_dslog_record(block=block, version=3) for block in (bytes(25), encode_ctre_block([5]))], 3
        )
    )
    assert_array_equal(version_3_trace.current, [nan, 5])
    assert np.isnan(version_3_trace.temperature[0])


def test_read_dslog_placeholder_voltage_becomes_nan(read_content):
    trace = read_content(
        encode_dslog(
            [encode_dslog_record(voltage, encode_rev_block([30])) for voltage in (0x2560 / 256, 0, 12, LOST)]
        )
    )
    assert_array_equal(trace.voltage, [nan, nan, 12, nan])
    assert_array_equal(trace.current, [nan, nan, 30, nan])
    assert_array_equal(trace.time, [0, 0.02, 0.04, 0.06])


def test_read_dslog_brownout_or_short_loss_holds_mode(read_content):
    trace = read_content(
        encode_dslog(
            [
                DISABLED_RECORD,
                ENABLED_RECORD,
                BROWNOUT_RECORD,
                BROWNOUT_RECORD,
                ENABLED_RECORD,
                *[LOST_RECORD] * 50,
                ENABLED_RECORD,
                DISABLED_RECORD,
            ]
        )
    )
    assert trace.enabled.tolist() == [False, *[True] * 55, False]
    assert np.flatnonzero(trace.browned_out).tolist() == [2, 3]


def test_read_dslog_long_loss_is_disabled(read_content):
    assert read_content(
        encode_dslog([ENABLED_RECORD, *[LOST_RECORD] * 51, ENABLED_RECORD])
    ).enabled.tolist() == [True, *[False] * 51, True]


def test_read_dslog_flag_while_disabled_is_not_brownout(read_content):
    trace = read_content(encode_dslog([ENABLED_RECORD, DISABLED_RECORD, BROWNOUT_RECORD, BROWNOUT_RECORD]))
    assert not trace.browned_out.any()
    assert "switched off" in trace.notices[0]


def test_read_dslog_zero_filled_tail_is_not_brownout(read_content):
    assert not read_content(encode_dslog([ENABLED_RECORD, ENABLED_RECORD]) + bytes(140)).browned_out.any()


@pytest.mark.parametrize("version", [3, 4])
def test_read_dslog_truncated_record_is_dropped_with_notice(read_content, version):
    content = encode_dslog(
        [encode_dslog_record(block=encode_ctre_block([5]), version=version)] * 100, version
    )
    assert read_content(content).notices == []
    trace = read_content(content[:-3])
    assert len(trace.time) == 99
    assert "ends inside a record" in trace.notices[0]


def test_read_dslog_corrupt_block_size_keeps_earlier_records(read_content):
    trace = read_content(
        encode_dslog(
            [
                ENABLED_RECORD,
                ENABLED_RECORD,
                ENABLED_RECORD[:10] + b"\xff\xff\xff\x21" + encode_rev_block(),
                ENABLED_RECORD,
                ENABLED_RECORD,
            ]
        )
    )
    assert len(trace.time) == 2
    assert "damaged" in trace.notices[0]


def test_read_dslog_long_runs_are_read_whole(read_content):
    trace = read_content(
        encode_dslog([ENABLED_RECORD] * 9000 + [encode_dslog_record()] * 5000 + [DISABLED_RECORD])
    )
    assert (len(trace.time), np.nansum(trace.current)) == (14001, 9000 * 30 + 1)


def test_read_dslog_heavy_current_without_sag_is_rejected(read_content):
    def encode_log(loaded_voltage):
        return encode_dslog(
            [encode_dslog_record(12.5, encode_rev_block([2]))] * 50
            + [encode_dslog_record(loaded_voltage, encode_rev_block([75, 75]))] * 50
        )

    assert read_content(encode_log(10.0)).current[-1] == 150
    trace = read_content(encode_log(12.4))
    assert np.isnan(trace.current).all()
    assert "no sag" in trace.notices[0]


@pytest.mark.parametrize(("update_period", "expected_slow"), [(4, False), (50, True)])
def test_read_dslog_slow_panel_sets_slow_current(read_content, update_period, expected_slow):
    trace = read_content(
        encode_dslog(
            [
                encode_dslog_record(12.5 - currents / 50, encode_rev_block([currents])) * update_period
                for currents in range(1, 40)
            ]
        )
    )
    assert (trace.slow_current, len(trace.notices)) == (expected_slow, expected_slow)


def test_read_dslog_with_dsevents_sets_name_and_start(read_content, tmp_path):
    assert read_content(encode_dslog([ENABLED_RECORD]), "a.dslog").name == "a"
    (tmp_path / "a.dsevents").write_bytes(encode_dsevents("FMS Connected:   None - 0:0, Field Time: 0"))
    assert read_content(encode_dslog([ENABLED_RECORD]), "a.dslog").name == "a"
    events = encode_dsevents(
        "FMS Connected:   Qualification - 9:1, Field Time",
        "Info FMS Event Name: TEST",
        "FMS Connected:   Qualification - 10:2, Field Time",
    )
    (tmp_path / "B.DSEVENTS").write_bytes(events[:-5])
    trace = read_content(encode_dslog([ENABLED_RECORD]), "B.DSLOG")
    assert trace.name == "TEST Qualification 10 (play 2)"
    assert trace.start == datetime(2026, 3, 28, 12, 0, 0, 500_000, UTC)


def test_read_dslog_without_readings_names_cause(get_error_message):
    assert "version 5" in get_error_message(encode_dslog([ENABLED_RECORD], 5))
    assert "inside its header" in get_error_message(encode_dslog([])[:10])
    assert "no whole record" in get_error_message(encode_dslog([]))
    assert "never connected to the robot" in get_error_message(encode_dslog([LOST_RECORD] * 5))
