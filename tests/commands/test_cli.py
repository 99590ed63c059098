import re
from pathlib import Path

import pytest
from wpiutil.log import DataLogReader

from brownout.battery.model_file import WEIGHT_RANGES, InitialParameters
from tests.commands.outputs import read_csv_rows, snapshot_files
from tests.synthetic_logs import (
    build_trace,
    disabled_segment,
    driving_segment,
    insert_data_gap,
    save_csv,
    slice_time,
)


def test_cli_brownout_voltage_option_is_applied(run_cli):
    assert re.search(r"Brownouts +0", run_cli("replay season/q10.csv")[1])
    assert re.search(r"Brownouts +[1-9]", run_cli("replay season/q10.csv --brownout-voltage 10")[1])
    run_cli("report season --csv table.csv --brownout-voltage 10")
    assert [row["Brownout voltage (V)"] for row in read_csv_rows()] == ["10", "10"]


def test_cli_model_option_changes_output(run_cli):
    weights = dict.fromkeys(WEIGHT_RANGES, 0.0) | {"amps": -0.1}
    Path("model.json").write_text(InitialParameters(weights, 0.06, 0.5).as_json())
    for command, output in (("replay season/q2.csv", "o.wpilog"), ("report season", "o.html")):
        written = []
        for option in ("", "", "--model model.json"):
            assert run_cli(f"{command} -o {output} {option}")[0] == 0
            written.append(Path(output).read_bytes())
        assert written[0] == written[1] != written[2]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay missing.csv", "missing.csv"),
        ("replay season", "2 logs"),
        ("replay list.csv", "list.csv"),
        ("replay season/q2.csv --brownout-voltage 0", "--brownout-voltage must be"),
        ("replay season/q2.csv --plot out.txt", ".png"),
        ("replay season/q2.csv --plot season/q2.csv", "is an input"),
        ("replay season/q2.csv --plot q.png -o nowhere/out.wpilog", "does not exist"),
        ("replay -o robot.wpilog season/q2.csv", "it is kept"),
        ("replay robot.wpilog -o robot.wpilog", "is an input"),
        ("replay season/q2.csv -o q.dsevents", ".wpilog"),
        ("replay season/q2.csv --model list.csv", "list.csv"),
        ("report missing", "missing"),
        ("report list.csv", "no robot log"),
        ("report season --brownout-voltage nan", "--brownout-voltage must be"),
        ("report season --model missing.json", "missing.json"),
        ("report season --batteries missing.csv", "missing.csv"),
        ("report -o robot.wpilog season", ".html"),
        ("report season -o q.dsevents", ".html"),
        ("report season --csv season/q2.csv", "is an input"),
        ("report --csv season/q2.csv season/q10.csv", "it is kept"),
        ("report season --batteries list.csv --csv list.csv", "is an input"),
    ],
)
def test_cli_invalid_input_prints_one_line_and_changes_no_file(run_cli, command, cause):
    Path("robot.wpilog").write_bytes(b"WPILOG\0\1\0\0\0\0")
    Path("q.dsevents").write_bytes(b"\0\0\0\4")
    Path("list.csv").write_text("log,battery\nq2,Al\n")
    original_files = snapshot_files()
    exit_code, stdout, stderr = run_cli(command)
    assert (exit_code, stdout, len(stderr.splitlines())) == (2, "", 1)
    assert cause in stderr
    assert snapshot_files() == original_files


def test_cli_battery_swap_splits_log_into_parts(run_cli):
    trace = build_trace(
        disabled_segment(2),
        driving_segment(20),
        disabled_segment(45),
        driving_segment(20),
        disabled_segment(1),
    )
    trace.voltage[slice_time(40, 90)] -= 0.8
    save_csv(insert_data_gap(trace, 24, 64), Path("day.csv"))
    Path("list.csv").write_text("log,battery\nday.csv (part 1),Al\nday (part 2),Bo\n")
    assert run_cli("report day.csv --batteries list.csv --csv table.csv")[2] == ""
    assert [(row["Log"], row["Battery"], row["Verdict"]) for row in read_csv_rows()] == [
        ("day.csv (part 1)", "Al", "No problem found"),
        ("day.csv (part 2)", "Bo", "Not charged"),
    ]
    _, stdout, _ = run_cli("replay day.csv -o out.wpilog")
    assert re.search(r"(?s)^day \(part 1\).*No problem found.*day \(part 2\).*began at 11.8 V", stdout)
    records = DataLogReader("out.wpilog")
    enables = [each.getTimestamp() for each in records if each.getEntry() == 1 and each.getBoolean()]
    assert enables == [2e6, 67e6]
