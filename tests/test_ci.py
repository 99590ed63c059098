"""The exit status of .ci/run, in a copy whose commands are stubs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason=".ci/run is a shell script")

SCRIPT = Path(__file__).resolve().parents[1] / ".ci" / "run"
STUBS = {
    "python3": 'shift; echo "ran $*"; [ "$*" != "$FAILING_STEP" ]',
    "apt-get": "echo 'Label: Debian'",
    "chromium": "",
    "firefox-esr": "",
}
STEPS = ["ruff check .", "ruff format --check .", "mypy", "test", "checks.robotpy2027"]


def run_script(directory, failing_step=""):
    for name, body in STUBS.items():
        (directory / name).write_text(f"#!/bin/sh\n{body}\n")
        (directory / name).chmod(0o755)
    (directory / ".ci").mkdir()
    environment = {"PATH": f"{directory}{os.pathsep}{os.environ['PATH']}", "FAILING_STEP": failing_step}
    script = shutil.copy(SCRIPT, directory / ".ci")
    return subprocess.run([script], env=environment, capture_output=True, text=True)


def test_ci_all_steps_pass_exits_zero_with_each_output(tmp_path):
    result = run_script(tmp_path)
    assert result.returncode == 0
    assert result.stdout.splitlines() == [f"ran {step}" for step in STEPS]


@pytest.mark.parametrize("step", STEPS)
def test_ci_failing_step_exits_nonzero_with_its_output(tmp_path, step):
    result = run_script(tmp_path, step)
    assert result.returncode != 0
    assert f"ran {step}" in result.stdout.splitlines()
