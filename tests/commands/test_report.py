import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from brownout.analysis.match import analyze_log
from brownout.analysis.season import analyze_season
from brownout.cli import main
from tests.commands.outputs import read_csv_rows, snapshot_files
from tests.logs.writers import (
    DISABLED,
    NOON,
    TELEOP,
    encode_dslog,
    encode_dslog_record,
    encode_rev_block,
    encode_wpilog,
    simulate_match,
)
from tests.synthetic_logs import (
    build_trace,
    disabled_segment,
    save_csv,
)


def test_report_csv_has_one_row_per_log(run_cli):
    exit_code, stdout, stderr = run_cli("report season -o page.html --csv table.csv")
    assert (exit_code, stderr) == (0, "")
    stall_row, discharged_row = read_csv_rows()
    assert (stall_row["Log"], stall_row["Verdict"], stall_row["Brownouts"]) == (
        "q2.csv",
        "Too much load",
        "1",
    )
    assert (discharged_row["Verdict"], discharged_row["Starting voltage (V)"]) == ("Not charged", "11.87")
    assert "q10: Not charged" in stdout
    assert "began at 11.9 V" in Path("page.html").read_text(encoding="utf-8")


def test_report_invalid_files_are_skipped(run_cli):
    Path("season/a.dslog").write_bytes(b"\0\0\0\4 cut short")
    Path("season/z.csv").write_text("not,a\nlog,either")
    exit_code, _, stderr = run_cli("report season missing.wpilog --csv table.csv")
    assert (exit_code, len(read_csv_rows()), len(stderr.splitlines())) == (0, 2, 3)
    for name in ("a.dslog", "z.csv", "missing.wpilog"):
        assert name in stderr
        assert name in Path("report.html").read_text(encoding="utf-8")


def test_report_internal_error_skips_only_that_log(run_cli, monkeypatch):
    monkeypatch.setattr(
        "brownout.analysis.season.analyze_log",
        lambda log, *args: 1 / 0 if log.name == "q2" else analyze_log(log, *args),
    )
    exit_code, _, stderr = run_cli("report season --csv table.csv")
    assert (exit_code, len(read_csv_rows())) == (0, 1)
    assert "q2.csv: Brownout failed" in stderr


def test_report_generated_files_are_not_read_as_logs(run_cli):
    Path("season/batteries.csv").write_text("log,battery\nq2,Al\n")
    Path("season/bare.csv").write_text("q2,Al\n")
    run_cli("replay season/q2.csv -o season/q2.wpilog")
    for _ in range(2):
        exit_code, _, stderr = run_cli(
            "report season -o season/r.html --csv season/t.csv --batteries season/bare.csv"
        )
        assert (exit_code, stderr) == (0, "")
        assert [(row["Log"], row["Battery"]) for row in read_csv_rows("season/t.csv")] == [
            ("q2.csv", "Al"),
            ("q10.csv", ""),
        ]
    assert run_cli("replay season/q10.csv -o season/q2.wpilog")[0] == 0
    assert "own results" in run_cli("replay season/q2.wpilog")[2]


def test_report_worn_battery_is_retired(run_cli):
    for number, resistance in enumerate([0.020, 0.021, 0.020, 0.034, 0.021, 0.036]):
        save_csv(build_trace(resistance=resistance), Path(f"event/q{number}.csv"))
    Path("list.csv").write_text("".join(f"q{number},{['Al', 'Bo'][number % 2]}\n" for number in range(6)))
    stdout = run_cli("report event season/q10.csv --batteries list.csv")[1]
    assert "leaves out 1 log with no battery name" in stdout
    assert "Retire battery Bo" in stdout
    assert "battery Al" not in stdout


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", '=A1&"x",2;3'])
def test_report_csv_escapes_formulas(run_cli, name):
    with Path("list.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["log", "battery"], ["=q3", name]])
    save_csv(build_trace(), Path("=q3.csv"))
    run_cli("report =q3.csv --batteries list.csv --csv table.csv")
    (row,) = read_csv_rows()
    assert (row["Log"], row["Match"], row["Battery"]) == ("'=q3.csv", "'=q3", "'" + name)


def test_report_csv_used_as_battery_list_is_preserved(run_cli):
    run_cli("report season --csv table.csv")
    Path("table.csv").write_text(Path("table.csv").read_text("utf-8").replace(",q2,,", ",q2,,Al"), "utf-8")
    assert "is an input" in run_cli("report season --batteries table.csv --csv table.csv")[2]
    run_cli("report season --batteries table.csv --csv new.csv")
    assert read_csv_rows("new.csv")[0]["Battery"] == "Al"


def test_report_write_failure_preserves_existing_files(run_cli, monkeypatch):
    run_cli("report season/q2.csv --csv table.csv")
    original_files = snapshot_files()

    def raise_disk_full(matches, path):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr("brownout.report.csv_export.write_csv", raise_disk_full)
    assert run_cli("report season --csv table.csv")[0] == 2
    assert snapshot_files() == original_files


def test_report_on_terminal_shows_progress_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    main(["report", "season"])
    assert "0/2" in terminal.getvalue()


def test_report_of_csv_logs_does_not_import_wpiutil():
    script = "import sys, brownout.cli as c; c.main(['report', 'season']); sys.exit('wpiutil' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert Path("report.html").exists()


def test_report_locked_csv_is_named_in_error(run_cli, monkeypatch):
    def deny_replace(source, target):
        raise PermissionError(13, "Access is denied", str(source), None, str(target))

    original_files = snapshot_files()
    monkeypatch.setattr(Path, "replace", deny_replace)
    exit_code, _, stderr = run_cli("report season --csv table.csv")
    assert exit_code == 2
    assert stderr.startswith("brownout: cannot write table.csv: Access is denied")
    assert snapshot_files() == original_files


def test_report_many_unusable_logs_are_counted(run_cli):
    for index in range(30):
        Path(f"season/empty{index}.dslog").write_bytes(encode_dslog([], start=NOON + index))
        Path(f"season/notes{index}.csv").write_text(f"not,a\nlog,{index}")
    exit_code, _, stderr = run_cli("report season")
    assert (exit_code, len(stderr.splitlines())) == (0, 12)
    assert "20 more inputs" in stderr
    assert "30 logs with no readings" in stderr


def test_report_terminal_lists_matches_and_advice_without_idle_logs(run_cli):
    save_csv(build_trace(disabled_segment(3)), Path("season/idle.csv"))
    stdout = run_cli("report season")[1]
    assert stdout.startswith("q2: Too much load, 1 brownout\nq10: Not charged\n")
    assert "What to do: Swap in a charged battery" in stdout
    assert "Not listed: 1 log with little or no driving" in stdout
    assert "idle" not in stdout


def test_report_copies_and_robot_log_count_once(run_cli):
    enabled, voltage, current = simulate_match()
    blocks = [encode_rev_block([total / 4] * 4) for total in current]
    statuses = np.where(enabled, TELEOP, DISABLED).tolist()
    Path("event/copy").mkdir(parents=True)
    for name in ("q1.dslog", "copy/q1.dslog"):
        Path("event", name).write_bytes(encode_dslog(map(encode_dslog_record, voltage, blocks, statuses)))
    signals = {"BatteryVoltage": voltage, "TotalCurrent": current, "Enabled": enabled}
    Path("event/robot.wpilog").write_bytes(
        encode_wpilog({name: each.tolist() for name, each in signals.items()})
    )
    Path("list.csv").write_text("robot.wpilog,Al\n")
    assert run_cli("report event --batteries list.csv --csv table.csv")[2] == ""
    assert [row["Battery"] for row in read_csv_rows()] == ["Al"]
    assert run_cli("replay event/q1.dslog event/robot.wpilog")[1].count("Starting voltage") == 1


def test_report_channel_file_among_logs_is_not_read_as_log(run_cli):
    Path("season/names.csv").write_text("0,Drive\n1,Drive\n")
    _, stdout, stderr = run_cli("report season --channels season/names.csv")
    assert stderr == ""
    assert "Drive (138 A)" in " ".join(stdout.split())


def test_report_csv_keeps_columns_of_first_release(run_cli):
    run_cli("report season --csv table.csv")
    assert ",".join(read_csv_rows()[0]) == (
        "Log,Match,Played,Battery,Verdict,Starting voltage (V),Resistance (milliohms),Lowest voltage (V),"
        "Brownouts,Peak current (A),Charge used (Ah),Breaker heat (%),Enabled (s),"
        "Brownout voltage (V),Evidence"
    )


def test_match_identifier_is_independent_of_other_logs():
    other_path = save_csv(build_trace(), Path("other/q2.csv"))
    (alone,) = analyze_season([Path("season/q2.csv")]).matches
    other, together = analyze_season([other_path, Path("season/q2.csv")]).matches
    assert alone.identifier == together.identifier != other.identifier


def test_report_2027_driver_station_log_gives_logging_line(run_cli):
    _, voltage, _ = simulate_match(resistance=0.027)
    Path("q1.wpilog").write_bytes(encode_wpilog({"DS:/Dscomm/Status/Battery": voltage.tolist()}))
    stdout = " ".join(run_cli("report q1.wpilog")[1].split())
    assert "a worn battery and a heavy load look the same" in stdout
    assert 'Java: Telemetry.log("PDH", pdh)' in stdout
    assert ".dslog" not in stdout


def test_report_own_csv_as_battery_list_restores_escaped_names(run_cli):
    Path("season/q2.csv").rename("season/-q2.csv")
    Path("list.csv").write_text("log,battery\n-q2,+A\nq10,@B\n")
    run_cli("report season --batteries list.csv --csv first.csv")
    assert "'-q2.csv" in Path("first.csv").read_text(encoding="utf-8")
    _, _, stderr = run_cli("report season --batteries first.csv --csv table.csv")
    assert stderr == ""
    assert Path("table.csv").read_bytes() == Path("first.csv").read_bytes()
    assert "&#39;@B" not in Path("report.html").read_text(encoding="utf-8")


def test_report_battery_row_that_names_a_copy_applies_to_its_original(run_cli):
    """The first release's CSV has a row for each copy."""
    Path("season/spare.csv").write_bytes(Path("season/q2.csv").read_bytes())
    Path("list.csv").write_text("Log,Match,Played,Battery\nq2.csv,q2,,\nspare.csv,spare,,Ada\n")
    _, _, stderr = run_cli("report season --batteries list.csv --csv table.csv")
    assert stderr == ""
    assert {row["Log"]: row["Battery"] for row in read_csv_rows()} == {"q2.csv": "Ada", "q10.csv": ""}
