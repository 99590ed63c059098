"""`python -m sim`: whole scripted matches."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from brownout.analysis.replay import replay_trace
from brownout.logs import read
from brownout.simulation.panel import PDH
from tests.sim.commands import run_python


def play_match(output_directory, *options):
    result = run_python("-m", "sim", "--json", "--output", output_directory, *options, cwd=output_directory)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def unprotected(tmp_path_factory):
    return play_match(tmp_path_factory.mktemp("match"), "--battery", "weak", "--no-budget")


@pytest.fixture(scope="module")
def protected(tmp_path_factory):
    return play_match(tmp_path_factory.mktemp("match"), "--battery", "weak")


def test_match_weak_battery_without_budget_browns_out(unprotected):
    assert unprotected["brownouts"] >= 3
    assert unprotected["min_voltage"] < 6.75
    assert unprotected["rms_error"] < 0.2
    assert unprotected["warning_seconds"] > 1
    assert unprotected["limited_seconds"] == 0


def test_match_weak_battery_with_budget_has_no_brownout_and_drives_as_far(unprotected, protected):
    assert protected["brownouts"] == 0
    assert protected["min_voltage"] > 6.75
    assert protected["limited_seconds"] > 1
    assert protected["distance"] > 0.95 * unprotected["distance"]
    assert 0.030 < protected["resistance"] < 0.039


def test_match_fresh_battery_summary_shows_no_brownout(tmp_path):
    options = "--battery", "fresh", "--no-budget", "--panel", "pdp"
    result = run_python("-m", "sim", *options, "--output", "test", cwd=tmp_path)
    assert len(list((tmp_path / "test").iterdir())) == 2  # "test" is not taken for a robotpy command
    lines = [line.split() for line in result.stdout.splitlines()]
    assert lines[0][0] == "Simulated"
    assert ["Brownouts", "0"] in lines


def test_match_output_is_one_plot_and_the_complete_robot_log(unprotected):
    plot_path, log_path = Path(unprotected["plot"]), Path(unprotected["log"])
    assert set(plot_path.parent.iterdir()) == {plot_path, log_path}
    assert plot_path.read_bytes().startswith(b"\x89PNG")
    trace = read(log_path)
    assert trace.enabled.sum() * 0.02 == pytest.approx(160, abs=0.1)
    assert trace.time[-1] > 169.9
    assert np.nanmin(trace.voltage) < 6.75
    assert np.nanmax(trace.current) > 150


def test_match_log_replays_to_the_summary_metrics(unprotected):
    trace = read(unprotected["log"])
    assert trace.browned_out.any()
    result = replay_trace(trace)
    assert len(result.episodes) == pytest.approx(unprotected["brownouts"], abs=1)
    assert result.rms_error == pytest.approx(unprotected["rms_error"], abs=0.02)
    assert result.lag == pytest.approx(PDH.lag, abs=0.01)


def test_match_same_seed_gives_identical_metrics(protected):
    """With the budget on, so that the limits' worker thread is covered."""
    assert play_match(Path(protected["log"]).parent, "--battery", "weak") == protected


@pytest.mark.parametrize("options", [["--battery", "flat"], ["--seed", "x"], ["--output", __file__]])
def test_main_invalid_option_prints_message_without_traceback(options):
    result = run_python("-m", "sim", *options)
    assert result.returncode != 0
    assert options[1] in result.stderr
    assert "Traceback" not in result.stderr


def test_main_closed_pipe_exits_without_traceback():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "wb") as pipe:
        result = run_python("-m", "sim", "--help", stdout=pipe)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("method_name", ["robotInit", "disabledPeriodic"])
def test_start_program_robot_exception_is_raised_with_console_output(method_name):
    program = f"""
import wpilib, wpilib.simulation
from sim.program import capture_console, start_program
class Robot(wpilib.TimedRobot):
    def {method_name}(self):
        print("console marker")
        1 / 0
with capture_console(), start_program(Robot):
    for _ in range(100):
        wpilib.simulation.stepTiming(0.02)
"""
    result = run_python("-c", program)
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stderr
    assert "console marker" in result.stderr
