"""Run the layer's, predictor's and budget's tests on an emulated Cortex-A9, the roboRIO's 32-bit CPU.

    python run.py checks.arm [--suite trixie] [--keep DIRECTORY]

It needs Debian with qemu-user-static, but not root: Debian's armhf Python and numpy are downloaded from
the machine's own mirror and unpacked into a directory. It checks results, not speed. WPILib has no wheels
for that system, so tests/frc does not run here, and the budget's tests use a stub of DCMotor.
"""

import argparse
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from wpimath.system.plant import DCMotor

from .common import CORE_TESTS, PYTEST_ARGUMENTS, ROOT, run_command
from .debian import unpack_packages

PACKAGES = ["python3-numpy", "python3-pytest", "python3-hypothesis"]
MOTOR_NAMES = ["CIM", "NEO", "NEO550", "falcon500", "krakenX44", "krakenX60", "krakenX60FOC", "neoVortex"]
MOTOR_ATTRIBUTES = [
    "R",
    "Kv",
    "Kt",
    "freeCurrent",
    "freeSpeed",
    "nominalVoltage",
    "stallCurrent",
    "stallTorque",
]
MOTOR_STUB_TEMPLATE = """
from types import SimpleNamespace
constants = {}
DCMotor = SimpleNamespace(
    **{{name: lambda count=1, name=name: SimpleNamespace(**constants[name, count]) for name, _ in constants}}
)
"""
PRINT_PLATFORM_SCRIPT = """
import platform, struct, numpy
print(platform.machine(), f"{8 * struct.calcsize('P')}-bit,", "Python", platform.python_version(), end=", ")
print("numpy", numpy.__version__)
"""


def write_motor_stub(directory):
    """Write a `wpimath.system.plant` that contains only the constants of the real DCMotors."""
    constants = {
        (name, count): {
            attribute: getattr(getattr(DCMotor, name)(count), attribute) for attribute in MOTOR_ATTRIBUTES
        }
        for name in MOTOR_NAMES
        for count in range(1, 9)
    }
    package = Path(directory, "wpimath", "system")
    package.mkdir(parents=True)
    (package / "plant.py").write_text(MOTOR_STUB_TEMPLATE.format(constants))


def write_launcher(directory, sysroot):
    """Return a script that runs the ARM Python. It is also `sys.executable`, for the tests' subprocesses."""
    library_path = sysroot / "usr/lib/arm-linux-gnueabihf"
    search_path = f"LD_LIBRARY_PATH={library_path}:{library_path}/blas:{library_path}/lapack"
    emulator = shlex.join(["qemu-arm-static", "-cpu", "cortex-a9", "-L", str(sysroot), "-E", search_path])
    python = shlex.quote(str(sysroot / "usr/bin/python3"))
    launcher = Path(directory, "python")
    launcher.write_text(f'#!/bin/sh\nexec {emulator} -0 "$0" {python} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--suite", default="trixie", help="the Debian release to take Python and numpy from")
    parser.add_argument("--keep", type=Path, help="keep the ARM system in this directory, for the next run")
    options = parser.parse_args()
    if not (shutil.which("qemu-arm-static") and shutil.which("apt-get")):
        sys.exit("This check needs Debian, and: sudo apt install qemu-user-static")

    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = (options.keep or Path(temporary_directory)).absolute() / options.suite
        sysroot = unpack_packages(directory, options.suite, "armhf", PACKAGES)
        write_motor_stub(temporary_directory)
        python = [write_launcher(temporary_directory, sysroot), "-O"]
        env = {"PYTHONHOME": str(sysroot / "usr"), "PYTHONPATH": f"{ROOT / 'src'}:{temporary_directory}"}
        platform_description = run_command(
            *python, "-c", PRINT_PLATFORM_SCRIPT, env=env, capture=True
        ).strip()
        if "32-bit" not in platform_description:
            sys.exit(f"FAILED: expected a 32-bit Python, and got {platform_description}")
        run_command(*python, *PYTEST_ARGUMENTS, *CORE_TESTS, env=env)
    print(f"OK: {platform_description}")


if __name__ == "__main__":
    main()
