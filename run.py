"""Run the project with nothing installed but Python.

    python run.py sim      play a simulated match
    python run.py test     run the tests
    python run.py NAME     run brownout, robotpy, ruff, mypy, benchmarks.loop, checks.robotpy2027 ...

Further arguments are passed on. A command's first run installs what it needs into a directory beside this
file. After that it needs no network until pyproject.toml changes.
"""

from __future__ import annotations  # so that an old Python reaches the version check

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv-run"  # not .venv, which may be your own
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALL_RECORD = VENV / "installed.txt"  # the hash of pyproject.toml, then each installed group
MIN_PYTHON, MAX_PYTHON = (3, 11), (3, 14)  # the Pythons that RobotPy 2026 has wheels for

# What each command needs besides the project itself, as dependency groups of pyproject.toml.
GROUPS = {
    "sim": ["rev"],
    "brownout": [],
    "robotpy": ["sim"],
    "test": ["rev", "sim", "test"],  # each is recorded, so that sim and robotpy then need no network
    "pytest": ["rev", "sim", "test"],
    "ruff": ["lint"],
    "mypy": ["dev"],
    "benchmarks": ["bench"],
    "checks": ["sim"],
    "rebuild": ["bench"],
}
# Not built for every laptop. The tests that need one of them are skipped without it.
OPTIONAL_GROUPS = {"test": ["vendors", "replay", "browser"], "benchmarks": ["vendors"]}
PROJECT = "project"
PROJECT_REQUIREMENTS = ("-e", ".[tools]", "--group", "wpilib")
UV_INSTALL = ("uv", "pip", "install", "--quiet", "--python", str(PYTHON))
INSTALL_FAILED_MESSAGE = """The install failed: see above. Check the network, then run this again.
WPILib needs 64-bit Windows on x64, macOS 13, or Linux with glibc 2.35, or later."""


def install_dependencies(command: str) -> None:
    """Install whatever this command needs and the private environment does not have yet."""
    project_key = f"{ROOT} {hashlib.sha256((ROOT / 'pyproject.toml').read_bytes()).hexdigest()}"
    environment_exists = PYTHON.exists() and INSTALL_RECORD.exists()
    installed = INSTALL_RECORD.read_text("utf-8").splitlines() if environment_exists else []
    if installed[:1] != [project_key]:
        installed = [project_key]
    optional = OPTIONAL_GROUPS.get(command, [])
    missing = [group for group in (PROJECT, *GROUPS[command], *optional) if group not in installed]
    if not missing:
        return

    print_status(f"Installing what `{command}` needs into {VENV}. This happens once, and needs the internet.")
    if not environment_exists:
        create_environment()
    for group in missing:
        requirement = PROJECT_REQUIREMENTS if group == PROJECT else ("--group", group)
        wheels_only = (
            ("--only-binary", ":all:") if group in optional else ()
        )  # a source build could take an hour
        if run_module(*UV_INSTALL, *requirement, *wheels_only):
            installed.append(group)
            INSTALL_RECORD.write_text("\n".join(installed), "utf-8")
        elif group in optional:
            print_status(f"Could not install the `{group}` packages. What needs them will be skipped.")
        else:
            sys.exit(INSTALL_FAILED_MESSAGE)


def create_environment() -> None:
    if not MIN_PYTHON <= sys.version_info[:2] <= MAX_PYTHON:
        sys.exit(f"RobotPy needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}.")
    try:
        venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not create {VENV}: {error}\nOn Debian or Ubuntu: sudo apt install python3-venv")
    if not run_module("pip", "install", "--quiet", "--disable-pip-version-check", "uv"):
        sys.exit(INSTALL_FAILED_MESSAGE)


# Both write to stderr, so that stdout holds only the command's output, such as the match's JSON.
def run_module(*command: str) -> bool:
    """Return whether `python -m command` succeeded."""
    return subprocess.call([PYTHON, "-m", *command], cwd=ROOT, stdout=sys.stderr) == 0


def print_status(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        print(__doc__)
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    name, *module_arguments = arguments
    command = name.partition(".")[0]
    if command not in GROUPS:
        sys.exit(f"run.py has no command `{name}`. Choose from: {', '.join(GROUPS)}")
    install_dependencies(command)
    # Paths given to pytest are the project's; any others are relative to the working directory.
    module, working_directory = ("pytest", ROOT) if name == "test" else (name, None)
    search_path = os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()])
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PATH": search_path}
    try:
        # -P, or a `sim` or `brownout` package in the working directory would shadow the project's.
        return subprocess.call(
            [PYTHON, "-P", "-m", module, *module_arguments], cwd=working_directory, env=environment
        )
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
