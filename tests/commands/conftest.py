from pathlib import Path

import pytest

from brownout.cli import main
from tests.synthetic_logs import build_stall_trace, build_trace, save_csv


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in a directory with two logs: a stall (q2) and a discharged battery (q10)."""
    monkeypatch.chdir(tmp_path)
    save_csv(build_stall_trace(), Path("season/q2.csv"))
    save_csv(build_trace(no_load_voltage=11.9), Path("season/q10.csv"))


@pytest.fixture
def run_cli(capsys):
    def run_command(command, *extra_args):
        return main([*command.split(), *extra_args]), *capsys.readouterr()

    return run_command
