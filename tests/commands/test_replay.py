import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from brownout.analysis.replay import replay_trace
from brownout.cli import main
from brownout.logs import read
from tests.commands.outputs import read_topics
from tests.logs.writers import encode_dsevents, encode_dslog, encode_dslog_record
from tests.synthetic_logs import DRIVE_CHANNELS, build_stall_trace, build_trace, disabled_segment, save_csv


def test_replay_prints_error_resistance_and_brownouts(run_cli):
    exit_code, stdout, stderr = run_cli("replay season/q2.csv")
    assert (exit_code, stderr) == (0, "")
    assert "Too much load" in stdout
    assert float(re.search(r"Resistance +([\d.]+) milliohms", stdout)[1]) == pytest.approx(20, rel=0.1)
    assert float(re.search(r"Prediction error +([\d.]+) V", stdout)[1]) < 0.2
    assert re.search(r"14.00 s +2.00 s +6.60 V +300 A +(none|[\d.]+ s early) +channel 0: 69 A", stdout)
    assert "6.75 V, a roboRIO 2's default" in stdout


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "trace", [build_stall_trace(), build_trace(disabled_segment(1))], ids=["a brownout", "disabled"]
)
def test_replay_plot_accepts_any_log_name(run_cli, trace):
    assert run_cli("replay --plot out.png", str(save_csv(trace, Path("$x^$ 電池.csv"))))[0] == 0
    image = imread("out.png")
    assert image.shape[:2] == (900, 1200)
    assert image[100:300, :, :3].std() > 0.03


def test_replay_wpilog_has_predictions_at_log_timestamps(run_cli):
    trace = build_stall_trace()
    trace.time += 100
    assert run_cli("replay -o out.wpilog", str(save_csv(trace, Path("late.csv"))))[0] == 0
    expected, written = replay_trace(read("late.csv")), read_topics("out.wpilog")
    assert written["DS:enabled"] == {100_000_000: False, 102_000_000: True, 119_000_000: False}
    assert written["/BrownoutReplay/BrownedOut"] == {
        100_000_000: False,
        114_000_000: True,
        116_000_000: False,
    }
    predicted = written["/BrownoutReplay/PredictedVoltage"]
    assert len(predicted) > 700
    assert all(
        expected.predicted_voltage[(time - 100_000_000) // 20_000] == predicted[time] for time in predicted
    )


def test_replay_replaces_unprintable_characters(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr(
        "brownout.commands.replay.read_match",
        lambda *_: build_trace(name="電\x1b[31mq1", paths=(Path("q.csv"),)),
    )
    assert main(["replay", "season/q2.csv"]) == 0
    assert terminal.buffer.getvalue().startswith(b"? [31mq1")


@pytest.mark.parametrize("argument", ["q1.dsevents", "q1.dsl*"])
def test_replay_resolves_dsevents_and_glob_to_log(run_cli, argument):
    """Windows hides file extensions, and its shells do not expand *."""
    Path("q1.dslog").write_bytes(encode_dslog([encode_dslog_record()] * 5))
    Path("q1.dsevents").write_bytes(encode_dsevents("FMS Connected:   Qualification - 1:1"))
    exit_code, stdout, _ = run_cli("replay", argument)
    assert exit_code == 0
    assert stdout.startswith("Qualification 1 (q1.dslog)")


def write_channel_file():
    Path("names.csv").write_text("channel,name\n" + "".join(f"{number},Drive\n" for number in DRIVE_CHANNELS))


def test_replay_channels_option_names_mechanisms(run_cli):
    write_channel_file()
    stdout = " ".join(run_cli("replay season/q2.csv --channels names.csv")[1].split())
    assert "These drew most: Drive (276 A)" in stdout
    assert "Drive: 276 A" in stdout
    assert "channel 18" not in stdout
    assert not Path("channels.csv").exists()


def test_replay_json_has_verdict_and_mechanisms(run_cli):
    write_channel_file()
    exit_code, stdout, stderr = run_cli("replay season/q2.csv --channels names.csv --json -o out.wpilog")
    assert (exit_code, stderr) == (0, "")
    result, trace = json.loads(stdout), build_stall_trace()
    expected_charge = 0.92 * trace.current[trace.enabled].sum() * 0.02 / 3600
    assert result["mechanisms"]["Drive"]["amp_hours"] == pytest.approx(expected_charge, rel=0.01)
    assert result["mechanisms"]["Drive"]["peak_current"] == 276
    (match,) = result["matches"]
    assert (match["verdict"], match["brownouts"][0]["time"]) == ("Too much load", 14)
    assert Path("out.wpilog").exists()


def test_replay_channels_option_reads_signal_of_any_name(run_cli):
    log = Path("season/q2.csv")
    log.write_text(log.read_text().replace("PDH channel 0,", "Arm Draw,"))
    Path("names.csv").write_text("channel,name\nArm Draw,Arm\n")
    stdout = run_cli("replay season/q2.csv --channels names.csv --json")[1]
    assert json.loads(stdout)["mechanisms"]["Arm"]["peak_current"] == 69


def test_replay_closed_stdout_prints_no_error():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [sys.executable, "-m", "brownout", "replay", "season/q2.csv"]
    result = subprocess.run(command, stdout=write_descriptor, stderr=subprocess.PIPE, check=False)
    os.close(write_descriptor)
    assert (result.returncode, result.stderr) == (0, b"")
