"""Run the robot-side, adapter, simulation and log tests, and the 2027 example robot's, under RobotPy 2027.

    python run.py checks.robotpy2027 [PYTEST ARGUMENTS]

The environment is built in .venv-2027, from a cache there. RobotPy 2027 needs glibc 2.41. On an older Debian,
Debian 13's Python and C library are unpacked there too, from the machine's own mirror and without root.
"""

import os
import platform
import shlex
import shutil
import sys

from .common import PYTEST_ARGUMENTS, ROOT, run_command
from .debian import unpack_packages

ROBOTPY_VERSION = "2027.0.0a7"
TEAM_REQUIREMENTS = [
    f"robotpy=={ROBOTPY_VERSION}",
    f"robotpy-commands-v2=={ROBOTPY_VERSION}",
    "phoenix6==26.70.0a2",
    "robotpy-rev==2027.0.0a7.post1",
]
TEST_REQUIREMENTS = ["pytest>=8", "hypothesis>=6.100"]
TEST_PATHS = ["tests/battery", "tests/budget", "tests/frc", "tests/simulation", "tests/logs"]
EXAMPLE_ROBOT = "robot2027"
# In place of `-m pytest`: Phoenix 26.70's threads often abort the interpreter's shutdown, in any program.
RUN_PYTEST = "import os, sys, pytest; status = pytest.main(); sys.stdout.flush(); os._exit(status)"
# A vendor's package that fails to import must fail the check, because pytest would skip its tests.
PRINT_VERSION = "import os, phoenix6, rev, wpilib; print(wpilib.__version__, flush=True); os._exit(0)"

DIRECTORY = ROOT / ".venv-2027"
MIN_GLIBC_VERSION = (2, 41)  # the platform tag of robotpy-native-wpihal
DEBIAN_SUITE = "trixie"  # Debian 13: glibc 2.41 and Python 3.13
DEBIAN_PACKAGES = ["python3", "libstdc++6", "libatomic1"]


def find_interpreter():
    """Return a Python that can load RobotPy 2027's wheels."""
    libc_name, libc_version = platform.libc_ver()
    if libc_name != "glibc" or tuple(map(int, libc_version.split(".")[:2])) >= MIN_GLIBC_VERSION:
        return sys.executable
    if not shutil.which("apt-get"):
        sys.exit(
            f"RobotPy 2027 needs glibc 2.41, or Debian's apt to fetch it. This system has {libc_version}."
        )
    architecture = run_command("dpkg", "--print-architecture", capture=True).strip()
    system_root = unpack_packages(DIRECTORY / DEBIAN_SUITE, DEBIAN_SUITE, architecture, DEBIAN_PACKAGES)
    [loader] = (system_root / "usr/lib").glob("*-linux-gnu/ld-linux-*")
    # --argv0 lets Python find its virtual environment, and makes subprocesses use this script too.
    launcher = system_root / "usr/bin/python"
    loader_command = shlex.join([str(loader), "--library-path", str(loader.parent)])
    python = shlex.quote(str(system_root / "usr/bin/python3"))
    launcher.write_text(f'#!/bin/sh\nexec {loader_command} --argv0 "$0" {python} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def create_environment():
    """Install RobotPy first and the project second, as a team does. Return the environment's Python."""
    environment = DIRECTORY / "venv"
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    uv = (sys.executable, "-m", "uv", "--quiet", "--cache-dir", DIRECTORY / "cache")
    run_command(*uv, "venv", "--clear", "--python", find_interpreter(), environment)
    run_command(*uv, "pip", "install", "--python", python, *TEAM_REQUIREMENTS)
    run_command(*uv, "pip", "install", "--python", python, "--editable", ".[tools]", *TEST_REQUIREMENTS)
    return python


def main(test_selection):
    if test_selection[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    python = create_environment()
    version = run_command(python, "-c", PRINT_VERSION, capture=True).strip()
    if version != ROBOTPY_VERSION:
        sys.exit(f"FAILED: installing the project changed wpilib from {ROBOTPY_VERSION} to {version}")
    run_command(python, "-c", RUN_PYTEST, *PYTEST_ARGUMENTS[2:], *(test_selection or TEST_PATHS))
    if not test_selection:
        run_command(python, "-m", "robotpy", "--main", EXAMPLE_ROBOT, "test")
    print(f"OK: RobotPy {version}")


if __name__ == "__main__":
    main(sys.argv[1:])
