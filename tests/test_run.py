"""run.py, in a copy of the project with a fake installer that records its calls."""

import importlib.util
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def run(tmp_path, monkeypatch):
    project = tmp_path / "Équipe 254's code"
    project.mkdir()
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, project)
    spec = importlib.util.spec_from_file_location("run", project / "run.py")
    run = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(run)

    def create_environment(directory, **_):
        run.PYTHON.parent.mkdir(parents=True, exist_ok=True)
        run.PYTHON.touch()

    def call(command, cwd=None, **_):
        command = command[command.index("-m") + 1 :]
        run.calls.append((command, cwd))
        return max(run.exit_codes.get(argument, 0) for argument in command)

    run.calls, run.exit_codes = [], {}
    monkeypatch.setattr(run.venv, "create", create_environment)
    monkeypatch.setattr(run.subprocess, "call", call)
    return run


def get_called_modules(run):
    return [command[0] for command, _ in run.calls]


def get_installed_groups(run):
    return [
        command[command.index("--group") + 1]
        for command, _ in run.calls
        if "--group" in command and "-e" not in command
    ]


def test_main_repeated_command_installs_once_and_forwards_arguments(run, capsys):
    assert run.main(["sim", "--battery", "weak", "--json"]) == 0
    assert run.main(["test", "-k", "lost panel"]) == 0
    assert get_called_modules(run) == ["pip", "uv", "uv", "sim", "uv", "uv", "uv", "uv", "uv", "pytest"]
    run.calls.clear()
    run.main(["sim", "--battery", "weak", "--json"])
    run.main(["test", "-k", "lost panel"])
    assert run.calls == [
        (["sim", "--battery", "weak", "--json"], None),
        (["pytest", "-k", "lost panel"], run.ROOT),
    ]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("command", "expected_groups"),
    [("sim", ["rev"]), ("brownout", []), ("robotpy", ["sim"]), ("ruff", ["lint"]), ("rebuild", ["bench"])],
)
def test_main_command_installs_only_its_groups(run, command, expected_groups):
    run.main([command])
    assert get_installed_groups(run) == expected_groups


def test_groups_equal_those_in_pyproject(run):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"]
    used = {
        group
        for expected_groups in (*run.GROUPS.values(), *run.OPTIONAL_GROUPS.values())
        for group in expected_groups
    }
    assert used | {run.PROJECT_REQUIREMENTS[-1]} == set(declared)


def test_main_optional_group_fails_runs_tests_and_retries(run, capsys):
    run.exit_codes["vendors"] = 1
    assert run.main(["test"]) == 0
    assert get_called_modules(run)[-1] == "pytest"
    assert "will be skipped" in capsys.readouterr().err
    run.main(["test"])
    assert get_installed_groups(run) == ["rev", "sim", "test", "vendors", "replay", "browser", "vendors"]


def test_main_robotpy_after_tests_installs_nothing(run):
    run.main(["test"])
    run.calls.clear()
    run.main(["robotpy", "--main", "robot", "sim"])
    assert get_called_modules(run) == ["robotpy"]


def test_main_unknown_command_installs_nothing(run):
    with pytest.raises(SystemExit, match="Choose from: sim"):
        run.main(["simulate"])
    assert run.calls == []


def test_main_returns_command_exit_code(run):
    run.exit_codes["pytest"] = 1
    assert run.main(["test"]) == 1


def test_main_pyproject_changed_reinstalls(run):
    run.main(["sim"])
    (run.ROOT / "pyproject.toml").write_text("# changed")
    run.main(["sim"])
    assert get_called_modules(run).count("uv") == 4


def test_main_failed_install_explains_and_retries(run):
    run.exit_codes[".[tools]"] = 1
    with pytest.raises(SystemExit, match="Check the network"):
        run.main(["sim"])
    run.exit_codes.clear()
    run.main(["sim"])
    assert get_called_modules(run) == ["pip", "uv", "pip", "uv", "uv", "sim"]


def test_main_old_python_names_supported_versions(run, monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 0))
    with pytest.raises(SystemExit, match=r"3\.11 to 3\.14"):
        run.main(["sim"])


@pytest.mark.parametrize(("arguments", "exit_code"), [([], 2), (["--help"], 0), (["--json"], 2)])
def test_main_help_installs_nothing(run, capsys, arguments, exit_code):
    assert run.main(arguments) == exit_code
    assert "run.py sim" in capsys.readouterr().out
    assert run.calls == []


def test_project_dependencies_leave_robotpy_version_unconstrained():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert [name for name in dependencies if not name.startswith("numpy")] == ["wpilib"]
