"""Mutate small logs at random. Each must give a valid Trace or a one-line InputError.

For a longer run, set BROWNOUT_FUZZ to the number of files of each format.
"""

import os
import random

import numpy as np
import pytest

from brownout.errors import InputError
from tests.logs.test_csv import CSV_FORMATS
from tests.logs.writers import (
    BROWNOUT,
    LOST,
    encode_ctre_block,
    encode_dslog,
    encode_dslog_record,
    encode_rev_block,
    encode_wpilog,
)

ITERATION_COUNT = int(os.environ.get("BROWNOUT_FUZZ", "200"))
SEED_FILES = {
    "dslog 3": encode_dslog(
        [encode_dslog_record(12, encode_ctre_block([index, 5]), version=3) for index in range(9)], 3
    ),
    "dslog 4": encode_dslog(
        [
            encode_dslog_record(),
            encode_dslog_record(LOST, encode_rev_block()),
            encode_dslog_record(6, encode_rev_block([9]), BROWNOUT),
            encode_dslog_record(9, encode_ctre_block()),
        ]
        * 3
    ),
    "wpilog": encode_wpilog(
        {
            "/SystemStats/BatteryVoltage": [12.0, 11.0, 6.0],
            "/SystemStats/BrownedOut": [False, True],
            "/PowerDistribution/Voltage": [12.0, 0.0],
            "/PowerDistribution/TotalCurrent": [2.0, 0.0, 90.0],
            "/PowerDistribution/ChannelCurrent": [[1.0] * 3, [2.0] * 3],
            "NT:/FMSInfo/FMSControlData": [48, 49],
            "NT:/FMSInfo/MatchType": [2],
            "NT:/FMSInfo/MatchNumber": [2],
            "NT:/Brownout/BatteryName": ["A"],
            "systemTime": [1_774_699_200_000_000],
        }
    ),
    "wpilog 2027": encode_wpilog(
        {
            "DS:/Dscomm/Status/Power/Battery": [12.0, 11.0, 6.0],
            "DS:/Dscomm/Status/Robot/StatusWord": [1, 5, 17],
            "DS:/Dscomm/Status/Robot/RobotUpTime": [9.0, 1.0],
            "DS:/Dscomm/Status/Connection/UdpConnAddr": [5, 5, 0],
            "DS:/Dscomm/Control/Robot/MatchInfo": [("proto:mrc.proto.ProtobufMatchInfo", b"\n\1A\x10\1 \2")],
            "DS:controlWord": [("struct:ControlWord", bytes(7) + b"\5")] * 2,
        }
    ),
    "wpilog with loads": encode_wpilog(
        {
            "/Brownout/Voltage": [12.0, 11.0, 6.0],
            "/Brownout/Loads/drive/SupplyCurrent": [1.0, 9.0],
            "/Brownout/Loads/drive/MotorCount": [4],
            "/Brownout/LoadTest/Count": [0, 1],
            "/Brownout/LoadTest/Resistance": [0.02],
            "/Brownout/LoadTest/Verdict": ["good"],
            "/DriverStation/RobotMode": ["AUTONOMOUS"],
        }
    ),
    "clock": b"Date;Time;Battery (mV);PDH/Currents;BatteryName\n"
    b'x;12:30:01,00;12.500;"[1; 2]";A\nx;12:30:01,02;9.000;"3;4";\n',
    **{log_format: text.encode() for log_format, text in CSV_FORMATS.items()},
}
FRAGMENTS = [
    *(
        text.encode()
        for text in ("nan", "-inf", "1e308", "-1e308", "9" * 30, "time", "\u0663", "²", "2026-01-01T")
    ),
    *(bytes([byte]) for byte in b'\0\n\r",;:.[]\\-e*/\t'),
    *(b"\xff" * 4, b"\xff" * 8, b"\xff\xff\xff\x7f", bytes(8), bytes(64)),
]


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        offset, source_offset = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        fragment = rng.choice(
            [
                rng.choice(FRAGMENTS),
                rng.choice(FRAGMENTS),
                rng.randbytes(1),
                data[source_offset : source_offset + 40],
                b"",
            ]
        )
        data[offset : offset + rng.choice([len(fragment), len(fragment), 0, 1, rng.randrange(30)])] = fragment
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.15 else data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log_format", SEED_FILES)
def test_read_mutated_file_gives_valid_trace_or_one_line_error(read_content, log_format):
    read_content(SEED_FILES[log_format])
    success_count = 0
    for iteration in range(ITERATION_COUNT):
        data = mutate_bytes(SEED_FILES[log_format], random.Random(f"{log_format} {iteration}"))
        try:
            trace = read_content(data)
        except InputError as error:
            assert len(str(error).splitlines()) == 1, data
            continue
        success_count += 1
        arrays = trace.voltage, trace.current, trace.temperature, *trace.get_panel_channels().values()
        assert all(len(load.current) == len(trace.time) for load in trace.loads), data
        assert {len(values) for values in (*arrays, trace.enabled, trace.browned_out)} == {len(trace.time)}, (
            data
        )
        assert np.isfinite(trace.time).all(), data
        steps = np.diff(trace.time) / 0.02
        assert np.allclose(steps, steps.round().clip(1), rtol=0, atol=1e-3), data
        is_skip = steps > 1.5  # allowed only inside a data gap, where the robot counts as disabled
        assert not (trace.enabled[1:] | trace.enabled[:-1])[is_skip].any(), data
        assert not any((np.abs(values) > 1000).any() for values in arrays), data
        assert 1 < np.nanmin(trace.voltage) <= np.nanmax(trace.voltage) < 20, data
        assert all(len(notice.splitlines()) == 1 for notice in trace.notices), data
    assert ITERATION_COUNT / 20 < success_count < ITERATION_COUNT  # some mutations are fatal and some are not
