"""Run the robot-side tests as the roboRIO runs its code: Python 3.14 with -O, and its numpy.

    python run.py checks.python314 [PATH/TO/python3.14]

pytest rewrites the asserts in tests, so they still run under -O, which strips any in the library.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from .common import CORE_TESTS, PYTEST_ARGUMENTS, ROOT, WPILIB_TESTS, create_virtualenv, run_command

ROBORIO_NUMPY = "numpy==2.3.5"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", nargs="?", default="python3.14", help="a Python 3.14 interpreter")
    requested_python = parser.parse_args().python
    interpreter = shutil.which(requested_python)
    if interpreter is None:
        sys.exit(f"{requested_python} was not found. Install Python 3.14, and give its path.")
    interpreter = Path(interpreter).absolute()
    version = run_command(interpreter, "--version", capture=True).strip()
    if not version.startswith("Python 3.14."):
        sys.exit(f"{requested_python} is {version}, not Python 3.14.")

    with tempfile.TemporaryDirectory() as directory:
        requirements = (ROOT, ROBORIO_NUMPY, "pytest", "hypothesis")
        python = create_virtualenv(Path(directory, "env"), *requirements, python=interpreter)
        run_command(python, "-O", *PYTEST_ARGUMENTS, *CORE_TESTS, *WPILIB_TESTS)
    print(f"OK: {version} with -O and {ROBORIO_NUMPY}")


if __name__ == "__main__":
    main()
