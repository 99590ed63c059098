import csv
import io
import re

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from brownout.logs.csv import reader as csv_reader

TIMES, VOLTAGES, CURRENTS = [1200.0, 1200.02, 1200.04], [12.625, 11.5, 9.875], [2.0, 60.125, 140.0]
CSV_FORMATS = {
    "plain": "time,voltage,current,enabled\n1200,12.625,2,0\n1200.02,11.5,60.125,1\n1200.04,9.875,140,1\n",
    "team": (
        "TIME, Mode, MeasPDPVoltage, LeftCurrent, BattDrawCurrent, Enabled, \nms, state, V, A, A, bit, \n"
        "1200000, off, 12.625, 1, 2, 0.0, \n"
        "1200020, tele, 11.5, , 60.125, 1.0, \n1200040, tele, 9.875, 9, 140, 1.0, \n"
    ),
    "AdvantageScope table": (
        "Timestamp,/DriverStation/Enabled,/Note,/PowerDistribution/TotalCurrent,/SystemStats/BatteryVoltage\n"
        '1200,false,null,2,12.625\n1200.02,true,"a; b",60.125,11.5\n1200.04,true,"c",140,9.875'
    ),
    "AdvantageScope list": (
        "Timestamp,Key,Value\n1200,/DriverStation/Enabled,false\n1200.02,/DriverStation/Enabled,true\n"
        + "\n".join(
            f"{time},/SystemStats/BatteryVoltage,{voltage}\n{time},/PowerDistribution/TotalCurrent,{current}"
            for time, voltage, current in zip(TIMES, VOLTAGES, CURRENTS, strict=True)
        )
    ),
    "DataLogTool list": (
        'Timestamp,Name,Value\n1200.02,"DS:enabled",true\n1200,"messages","two\nlines, ""quoted"""\n'
        + "".join(
            f'{time},"NT:/PDH/Voltage",{voltage}\n{time},"NT:/PDH/TotalCurrent",{current}\n'
            for time, voltage, current in reversed(list(zip(TIMES, VOLTAGES, CURRENTS, strict=True)))
        )
    ),
    "DataLogTool table": (
        'Timestamp,"DS:enabled","NT:/PDH/TotalCurrent","NT:/PDH/Voltage"\n1200.02,true\n'
        + "".join(
            f"{t},,,{voltage}\n{t},,{current}\n"
            for t, voltage, current in zip(TIMES, VOLTAGES, CURRENTS, strict=True)
        )
    ),
}


def rewrite_csv(text, cell=str, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(map(cell, row) for row in csv.reader(io.StringIO(text)))
    return output.getvalue()


def use_decimal_comma(cell):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", cell)


def group_thousands(cell):
    return f"{float(cell):,}" if re.fullmatch(r"\d{4,}(\.\d+)?", cell) else cell


SAVE_VARIANTS = {
    "as it is": str,
    "semicolons": lambda text: rewrite_csv(text, delimiter=";"),
    "tabs": lambda text: rewrite_csv(text, delimiter="\t"),
    "decimal commas": lambda text: rewrite_csv(text, use_decimal_comma, delimiter=";"),
    "quoted decimal commas": lambda text: rewrite_csv(text, use_decimal_comma),
    "thousands": lambda text: rewrite_csv(text, group_thousands),
    "German thousands": lambda text: rewrite_csv(
        text, lambda cell: group_thousands(cell).translate({44: 46, 46: 44}), delimiter=";"
    ),
    "all quoted": lambda text: rewrite_csv(text, quoting=csv.QUOTE_ALL),
    "old Mac lines": lambda text: rewrite_csv(text, lineterminator="\r"),
    "titles": lambda text: "sep=,\nBattery voltage, over time\nTime,12:30\n\n" + text,
    "empty rows": lambda text: "\n" + rewrite_csv(text).replace("\r\n", "\n\n,,\n"),
    "footer": lambda text: text + "\nAverage,11.3,67\n",
    "upper case": str.upper,
    "lower case": str.lower,
    "byte order mark": lambda text: "\ufeff" + text,
    "Windows-1252": lambda text: ("Équipe 9999 à 25 °C\n" + text).encode("cp1252"),
    "an index column": lambda text: rewrite_csv(text).replace("\r\n", "\n,").join(",,"),
}


@pytest.mark.parametrize("variant", SAVE_VARIANTS)
@pytest.mark.parametrize("csv_format", CSV_FORMATS)
def test_read_csv_save_variant_gives_same_trace(read_content, csv_format, variant):
    trace = read_content(SAVE_VARIANTS[variant](CSV_FORMATS[csv_format]))
    assert (trace.time.tolist(), trace.voltage.tolist(), trace.current.tolist()) == (
        TIMES,
        VOLTAGES,
        CURRENTS,
    )
    assert trace.enabled.tolist() == [False, True, True]


@pytest.mark.parametrize("csv_format", CSV_FORMATS)
def test_read_csv_small_batches_give_same_trace(read_content, monkeypatch, csv_format):
    monkeypatch.setattr(csv_reader, "BATCH_SIZE", 2)
    trace = read_content(CSV_FORMATS[csv_format])
    assert (trace.time.tolist(), trace.voltage.tolist(), trace.current.tolist()) == (
        TIMES,
        VOLTAGES,
        CURRENTS,
    )


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("t", "0 0.02 0.04"),
        ("Time", "0 20 40"),
        ("timestamp", "0 20000 40000"),
        ("Time (ms)", "0 20 40"),
        ("elapsed_seconds", "0 .02 4e-2"),
        ("Date time", "2026-03-28T23:59:59.98 2026-03-29T00:00:00 2026-03-29T00:00:00.02"),
        ("Time", "28/03/2026_23:59:59.98 29/03/2026_00:00:00 29/03/2026_00:00:00.02"),
        ("Time", "12:59:59.98PM 1:00:00PM 1:00:00.02PM"),
        ("Time", "00:59.98 01:00.00 01:00.02"),
    ],
)
def test_read_csv_time_format_converts_to_seconds(read_content, name, cells):
    rows = "".join(f"135,{time},{voltage}\n" for time, voltage in zip(cells.split(), VOLTAGES, strict=True))
    trace = read_content(f"MatchTime,{name},voltage\n{rows}")
    assert (trace.time.tolist(), trace.voltage.tolist()) == ([0, 0.02, 0.04], VOLTAGES)


def test_read_csv_ambiguous_time_requires_option(read_content, get_error_message):
    text = "time,voltage\n0,12\n1,11\n2,10\n"
    assert "--time-unit" in get_error_message(text)
    assert read_content(text, time_unit="s").time[-1] == 2
    assert "must be one of" in get_error_message(text, time_unit="hours")
    assert "assumed to be in ms" in read_content("time,voltage\n0,12\n20,11\n").notices[0]
    assert '"Zeit", "Spannung" with --time' in get_error_message("Zeit;Spannung\n0,0;12,5\n")
    assert read_content("Zeit;Spannung\n0,0;12,5\n", time="zeit", voltage="spannung").voltage[0] == 12.5


def test_read_csv_stated_units_are_converted(read_content):
    trace = read_content('time,Battery (mV),current_mA,Temp (°F)\n0.00,"12,500",40000,86\n')
    assert (trace.voltage[0], trace.current[0], trace.temperature[0]) == (12.5, 40, 30)
    trace = read_content("time,Battery,Total\ns,V,A\n0,12.5 V,\u22123.5\n0.02,\uff11\uff12,4\n")
    assert (trace.voltage.tolist(), trace.current.tolist()) == ([12.5, 12], [-3.5, 4])


def test_read_csv_empty_cell_is_nan_only_in_dense_column(read_content):
    rows = [
        f"{index / 50},{'' if index == 5 else 12},{index + 1 if index % 5 == 0 else ' '}\n"
        for index in range(11)
    ]
    trace = read_content("time,voltage,current\n" + "".join(rows))
    assert_array_equal(trace.voltage, [12] * 5 + [nan] + [12] * 5)
    assert_array_equal(trace.current, [1] * 5 + [6] * 5 + [11])


def test_read_csv_gap_is_nan_unless_logged_on_change(read_content):
    rows = "".join(f"{time},12,1\n" for time in (0, 0.02, 0.04, 30, 30.02))
    trace = read_content("time,voltage,enabled\n" + rows)
    assert np.flatnonzero(np.isfinite(trace.voltage)).tolist() == [0, 1, 2, 1500, 1501]
    assert np.flatnonzero(trace.enabled).tolist() == [0, 1, 2, 1500, 1501]
    idle_trace = read_content("Timestamp,NT:/Voltage,DS:enabled\n" + rows.replace(",1\n", ",false\n"))
    assert np.isfinite(idle_trace.voltage).all()


def test_read_csv_export_parses_arrays_and_text(read_content):
    header = "Timestamp,/DSLog/BatteryVoltage,/DSLog/PowerDistributionCurrents,/DSLog/Status/Brownout,"
    current = "[" + "; ".join(["2.5"] * 24) + "]"
    trace = read_content(
        f"{header}/DSLog/Status/DSDisabled,/BatteryName\n"
        '0,12,null,false,false,"old\\""\n'
        f'0.02,6.5,{current},true,true,"the \\"B\\""\n'
        f"0.04,12,{current},false,true,null"
    )
    assert_array_equal(trace.current, [nan, 60, 60])
    assert (trace.enabled.tolist(), trace.browned_out.tolist()) == ([True, True, False], [False, True, False])
    assert trace.battery == 'the "B"'
    trace = read_content('Timestamp,Name,Value\n0,"NT:/Voltage",12\n0,"NT:/PDH/Currents",1.5;2\n')
    assert trace.channels["channel 1"][0] == 2


def test_read_csv_invalid_cell_adds_notice_with_line(read_content):
    trace = read_content("title\ntime,voltage\n0,12\n\n0.02,#VALUE!\n0.04,n/a\n")
    assert_array_equal(trace.voltage, [12, nan, nan])
    assert '"#VALUE!" on line 5' in trace.notices[0]


def test_read_csv_truncated_last_row_is_dropped(read_content):
    trace = read_content("time,current,voltage,enabled\n0,5,12.5,1\n0.02,175")
    assert trace.current.tolist() == [5]
    assert "ends inside" in trace.notices[0]
    assert read_content("time,voltage\n120.00,12.5\n120.02,12.4\n12").time.tolist() == [120, 120.02]
    assert read_content("time;voltage;current\n0,00;12,5;5,5\n0,02;12;5").voltage.tolist() == [12.5, 12]


def test_read_csv_duplicate_column_names_are_numbered(read_content, get_error_message):
    text = "time,Voltage,Voltage\n0,12,6\n"
    assert '"Voltage", "Voltage #2"' in get_error_message(text)
    assert [read_content(text, voltage=name).voltage[0] for name in ("Voltage", "Voltage #2")] == [12, 6]


def test_read_csv_reversed_rows_are_sorted_and_two_runs_raise(read_content, get_error_message):
    rows = [f"{index / 10},{9 + index / 100}\n" for index in range(50)]
    assert_array_equal(
        read_content("t,V\n" + "".join(rows[::-1])).voltage, read_content("t,V\n" + "".join(rows)).voltage
    )
    assert "on line 52 time goes back" in get_error_message("t,V\n" + "".join(rows + rows))


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        ("time,voltage\n", "no rows"),
        ("0,12.5,3\n0.02,12.4,3\n", "no header"),
        ("just some words\n", "not a .dslog"),
        ("time,angle\n0,1\n", '"angle" with --voltage'),
        ("time,voltage\n0,\n", "holds no numbers"),
        ("time,voltage\nnoon,12\nlater,12\n", "holds no times"),
        ("time,voltage\n0,00,12,5\n", "line 2 has 4 cells"),
        ('time,voltage,note\n0,12,"oops\n0.02,12,\n0.04,12,\n', "line 2 is never closed"),
        ("time,voltage\n12:30:01,12\n12:30:01,11\n12:30:01,10\n12:30:02,9\n", "share one time"),
        pytest.param("time,voltage" + ",x" * 20_000, "20,000 cells", id="wide"),
        ("time (s),voltage\n0,12\n1e9,12\n", "24 hours"),
    ],
)
def test_read_csv_invalid_file_names_cause(get_error_message, text, expected_cause):
    assert expected_cause in get_error_message(text)


@pytest.mark.parametrize("zero_count", [3, 5 * 2**20])
@pytest.mark.parametrize("last_line", ["", "0.04,11.2,6", "0.04,1"])
def test_read_csv_zero_filled_tail_keeps_earlier_rows(read_content, last_line, zero_count):
    trace = read_content(f"time,voltage,current\n0.00,12.6,2\n0.02,11.4,60\n{last_line}" + "\0" * zero_count)
    assert (trace.voltage.tolist(), trace.current.tolist()) == ([12.6, 11.4], [2, 60])
    assert "damaged" in trace.notices[0]


def test_read_csv_embedded_zero_byte_is_ignored(read_content):
    trace = read_content("time,voltage,current,note\n0.00,12.6,2,a\0b\n0.02,11.4,60,\n")
    assert trace.voltage.tolist() == [12.6, 11.4]


def test_read_csv_countdown_adds_notice(read_content):
    trace = read_content("time,voltage\n" + "".join(f"{150 - row / 50:.2f},12.5\n" for row in range(20)))
    assert "countdown" in trace.notices[0]


def test_read_csv_unlabelled_millivolts_suggests_unit(read_content, get_error_message):
    rows = "\n0.00,12600\n0.02,11400\n"
    assert "(mV)" in get_error_message("time,voltage" + rows)
    assert read_content("time,voltage (mV)" + rows).voltage.tolist() == [12.6, 11.4]


@pytest.mark.parametrize(
    "irregular_line",
    [
        "",
        ",,,\n",
        " ,,,\n",
        "\n",
        "6.01,12\n",
        '6.01,12,5,"a,\nb"\n',
        "6.01,12,5,\r",
        "6.01,#VALUE!,5,é\n",
        "note,,,\n",
    ],
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_read_csv_plain_rows_equal_those_of_csv_module(
    read_content, monkeypatch, line_ending, irregular_line
):
    monkeypatch.setattr(csv_reader, "CHUNK_LENGTH", 100)
    lines = [
        f"{index / 50},{12 - index % 9 / 4}, {index if index % 7 else ''},°{line_ending}"
        for index in range(400)
    ]
    lines.insert(301, irregular_line)
    plain = read_content("time,voltage,current,note\n" + "".join(lines) + "8.0,1")
    lines[0] = lines[0].replace("°", '"°"')  # a quote leaves every later line to the csv module
    expected = read_content("time,voltage,current,note\n" + "".join(lines) + "8.0,1")
    assert_array_equal(
        [plain.time, plain.voltage, plain.current], [expected.time, expected.voltage, expected.current]
    )
    assert plain.notices == expected.notices
    assert (len(plain.time), plain.current[-2]) == (400, 398)


@pytest.mark.parametrize(("max_current", "expected_total"), [(31.875, nan), (90.0, 105.0)])
def test_read_csv_export_of_ctre_dslog_drops_8_bit_currents(read_content, max_current, expected_total):
    row = f"12,[{max_current}{'; 1' * 15}]"
    trace = read_content(f"Timestamp,/DSLog/BatteryVoltage,/DSLog/PowerDistributionCurrents\n0,{row}\n")
    assert_array_equal(trace.current, [expected_total])
    assert ("Read the .dslog itself" in trace.notices[0]) == np.isnan(expected_total)
