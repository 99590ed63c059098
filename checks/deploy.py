"""Run the real `robotpy deploy` against a stub, then start what it uploaded: `python -m checks.deploy`.

Deploy always uses port 22, so this runs in a network namespace of its own, which has only a loopback
address. That needs Linux, with `unshare` and `ip`. It deploys a copy of the project, with a temporary HOME.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from importlib.metadata import Distribution, distribution
from pathlib import Path

from ntcore import NetworkTableInstance
from packaging.requirements import Requirement
from robotpy_installer import pypackages, pyproject

from . import stub_roborio

ROOT = Path(__file__).resolve().parent.parent
NAMESPACE_FLAG = "--inside-namespace"
STARTUP_TIMEOUT = 30.0  # s for the robot program to start


def main() -> None:
    if NAMESPACE_FLAG not in sys.argv:
        if not (shutil.which("unshare") and shutil.which("ip")):
            sys.exit("This check needs Linux, with unshare and ip (Debian's util-linux and iproute2).")
        unshare = ["unshare", "--user", "--map-root-user", "--net"]
        sys.exit(subprocess.call([*unshare, sys.executable, "-m", "checks.deploy", NAMESPACE_FLAG], cwd=ROOT))
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(f"This is not a loopback-only network: run it without {NAMESPACE_FLAG}.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # A NetworkTables client does not connect while 127.0.0.1 is the machine's only address.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)

    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        packages = find_robot_packages()
        upload_directory = deploy_to_stub(directory, packages)
        files = [path for path in upload_directory.rglob("*") if path.is_file()]
        print(f"Deployed {len(files)} files, {sum(path.stat().st_size for path in files) / 1000:.0f} kB.")
        predicted_voltage = run_deployed_robot(directory, upload_directory, packages)
        print(f"The uploaded program runs with -O on {len(packages)} packages, none of them brownout.")
        print(f"A NetworkTables client read /Brownout/PredictedVoltage = {predicted_voltage:.2f} V.")


def find_robot_packages() -> dict[str, Distribution]:
    """Return the local distributions of the packages that robot/pyproject.toml installs on a roboRIO."""
    marker_environment = {**pypackages.roborio_env(), "extra": ""}
    pending_requirements = pyproject.load(ROOT / "robot").get_install_reqs()
    packages: dict[str, Distribution] = {}
    while pending_requirements:
        requirement = pending_requirements.pop()
        if requirement.marker is None or requirement.marker.evaluate(marker_environment):
            package = distribution(requirement.name)
            if packages.setdefault(package.name, package) is package:
                pending_requirements += map(Requirement, package.requires or [])
    return packages


def deploy_to_stub(directory: Path, packages: dict[str, Distribution]) -> Path:
    """Run `robotpy deploy`, and return the directory of the uploaded files."""
    project, home = directory / "project", directory / "home"
    (home / "wpilib/2026/robotpy/pip_cache").mkdir(parents=True)  # a first `robotpy sync` makes this
    for name in "robot", "sim", "src":
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    stub_roborio.start_server(
        directory / "roborio", {name: package.version for name, package in packages.items()}
    )
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "robotpy",
            "--main",
            "robot",
            "deploy",
            "--robot",
            "127.0.0.1",
            "--no-resolve",
        ],
        cwd=project,
        env={**os.environ, "HOME": str(home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    if result.returncode or "SUCCESS" not in result.stdout:
        sys.exit(f"{result.stdout}\nFAILED: the deploy did not succeed.")
    if (project / "robot" / "brownout").exists():
        sys.exit("FAILED: the deploy left its copy of the library in robot/.")
    shutil.rmtree(project)
    return directory / "roborio" / "py_new"


def run_deployed_robot(directory: Path, upload_directory: Path, packages: dict[str, Distribution]) -> float:
    """Start the uploaded program as a roboRIO would, with only `packages`. Return its predicted voltage."""
    site = directory / "site-packages"
    site.mkdir()
    package_by_entry = {
        file.parts[0]: package for package in packages.values() for file in package.files or []
    }
    for entry in package_by_entry.keys() - {".."}:
        (site / entry).symlink_to(str(package_by_entry[entry].locate_file(entry)))
    python = [sys.executable, "-S", "-u", "-O"]  # -S hides this environment's own packages
    environment = {"HOME": str(directory / "home"), "PYTHONPATH": str(site), "OPENBLAS_NUM_THREADS": "1"}
    if not subprocess.call(
        [*python, "-c", "import brownout"], cwd=site, env=environment, stderr=subprocess.DEVNULL
    ):
        sys.exit("FAILED: the library is installed in the robot's environment, so this check proves nothing.")

    client = NetworkTableInstance.create()
    subscriber = client.getDoubleTopic("/Brownout/PredictedVoltage").subscribe(0.0)
    client.setServer("127.0.0.1")
    client.startClient4("deploy check")
    console_path = directory / "console.txt"
    with console_path.open("w") as output:
        command = [*python, "-m", "robotpy", "--main", str(upload_directory / "robot.py"), "run"]
        robot_process = subprocess.Popen(
            command, cwd=upload_directory.parent, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + STARTUP_TIMEOUT
        while not subscriber.get() and robot_process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(1.0)  # also detect a crash in a later cycle
        predicted_voltage: float = subscriber.get()
        if (
            robot_process.poll() is not None
            or not 11.0 < predicted_voltage < 13.5
            or "Traceback" in console_path.read_text()
        ):
            sys.exit(
                f"{console_path.read_text()}\n"
                f"FAILED: the uploaded program did not run ({predicted_voltage} V predicted)."
            )
        return predicted_voltage
    finally:
        robot_process.kill()
        robot_process.wait()
        client.stopClient()


if __name__ == "__main__":
    main()
