import json
import os
import subprocess
import sys

import pytest
from matplotlib.image import imread

from brownout.cli import main


def run_python(*arguments, **environment):
    headless_environment = {
        name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")
    }
    return subprocess.run(
        [sys.executable, *arguments],
        env=headless_environment | environment,
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        "boundary --weights 0 0 --bias 6.75 --amps 2000 --temperature -50",
        "heater --learn --no-weight --no-bias --no-gate --temperature 100",
        "zero-bias --weights 0 0 0 0 --input -1000 1000",
        "penguins --rows 3 --steps 0 --bird 1 1000 --seed 4294967295",
    ],
)
def test_lesson_save_with_extreme_options_writes_image(run_lesson, tmp_path, arguments):
    assert run_lesson(*arguments.split(), "--save", tmp_path / "a.PNG")["lesson"] == arguments.split()[0]
    image = imread(tmp_path / "a.PNG")
    assert image.shape[:2] == (640, 1100) and image.std() > 0.05
    assert [path.name for path in tmp_path.iterdir()] == ["a.PNG"]


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ("", "required"),
        ("pengiuns", "penguins"),
        ("penguins --rows 2", "from 3"),
        ("penguins --rows 241", "to 240"),
        ("penguins --rows 1.5", "--rows"),
        ("penguins --seed -1", "an integer from 0"),
        ("penguins --steps 1000000", "to 1000"),
        ("penguins --bird 40", "2 arguments"),
        ("heater --rows 12", "--rows"),
        ("heater --temperature nan", "number from -50 to 100"),
        ("heater --temperature warm", "not 'warm'"),
        ("zero-bias --weights 1 2 3", "4 arguments"),
        ("zero-bias --input inf 1", "--input"),
        ("boundary --brownout-voltage 0", "from 1 to 12"),
        ("boundary --current 120", "use --amps"),
        ("boundary --learn --bias 12", "omit --weights and --bias"),
        ("boundary --log missing.csv", "missing.csv"),
        ("heater --save picture", ".png"),
        ("heater --save notes.txt", ".png"),
        ("heater --save nowhere/a.png", "does not exist"),
        ("heater --save .", "is a directory"),
    ],
)
def test_lesson_invalid_option_prints_one_line_and_writes_nothing(
    get_error_message, tmp_path, monkeypatch, arguments, expected_text
):
    monkeypatch.chdir(tmp_path)
    assert expected_text in get_error_message(*arguments.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("backend", ["agg", "module://a_toolkit_that_is_not_installed"])
def test_lesson_without_gui_backend_suggests_save(backend):
    result = run_python("-m", "brownout", "lesson", "heater", MPLBACKEND=backend)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and "--save FILE.png" in line


def test_lesson_json_without_matplotlib_or_sklearn_succeeds():
    code = """
import sys
sys.modules["matplotlib"] = sys.modules["sklearn"] = None
from brownout.cli import main
sys.exit(sum(main(["lesson", name, "--json"]) for name in ("boundary", "heater", "zero-bias", "penguins")))
"""
    result = run_python("-c", code)
    assert result.returncode == 0, result.stderr


def test_lesson_output_options_before_name_are_accepted(capsys, tmp_path):
    assert main(["lesson", "--json", "--save", str(tmp_path / "a.png"), "heater"]) == 0
    assert json.loads(capsys.readouterr().out)["power"] == 8
    assert (tmp_path / "a.png").exists()
