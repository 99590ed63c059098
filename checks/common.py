"""Test selections and subprocess functions that the checks share."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Together, the tests of all the code that runs on the robot.
CORE_TESTS = ["tests/test_layers.py", "tests/battery", "tests/budget"]
WPILIB_TESTS = ["tests/frc"]
PYTEST_ARGUMENTS = [
    "-m",
    "pytest",
    "-q",
    "-p",
    "no:cacheprovider",
    "-W",
    "ignore:assertions not in test modules",
]


def run_command(*command, cwd=ROOT, env=None, capture=False):
    """Run `command` without the inherited PYTHONPATH, and exit if it fails. Return stdout if `capture`."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1", **(env or {})}
    arguments = [str(argument) for argument in command]
    try:
        result = subprocess.run(
            arguments, cwd=cwd, env=environment, text=True, stdout=subprocess.PIPE if capture else None
        )
    except OSError as error:
        sys.exit(f"FAILED: could not start {arguments[0]}: {error.strerror}")
    if result.returncode:
        sys.exit(f"FAILED with exit code {result.returncode}: {' '.join(arguments)}\n{result.stdout or ''}")
    return result.stdout


def create_virtualenv(directory, *requirements, python=sys.executable):
    """Create a virtual environment in `directory` with only `requirements`. Return its interpreter."""
    uv = (sys.executable, "-m", "uv", "--quiet")
    run_command(*uv, "venv", "--python", python, directory)
    interpreter = directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    run_command(*uv, "pip", "install", "--python", interpreter, *requirements)
    return interpreter
