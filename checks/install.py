"""Install as a new team would, and run its robots: python run.py checks.install

From a wheel, then from a git URL, each into a new environment outside the checkout. Both are built from
the last commit. Two robots run in each environment:

- the README's first block of Python, whose topics a real NetworkTables client reads;
- checks/new_robot, whose own test must brown out without its two `add_motors` lines, and pass with them.
"""

import json
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ntcore

from .common import ROOT, create_virtualenv, run_command

HOST = "127.0.0.1"
STARTUP_TIMEOUT = 60.0  # s for the robot to start and publish
TEST_TIMEOUT = 180.0  # s
TEAM_REQUIREMENTS = ("robotpy>=2026.2,<2027", "phoenix6>=26.3,<27", "robotpy-rev>=2026,<2027")
# `robotpy run`, with the server started first so that it listens on this computer only.
START_ROBOT_CODE = f"""
import runpy, sys, ntcore
ntcore.NetworkTableInstance.getDefault().startServer("networktables.json", "{HOST}", 0, int(sys.argv[1]))
sys.argv = ["robotpy", "run"]
runpy.run_module("robotpy", run_name="__main__")
"""
# (minimum, maximum, unit) of each topic, while the simulated roboRIO reads 12 V and the panel 0 A.
EXPECTED_TOPICS = {
    "Voltage": (12.0, 12.0, "volts"),
    "Current": (0.0, 0.0, "amps"),
    "PredictedVoltage": (11.8, 12.2, "volts"),
    "Margin": (5.0, 5.5, "volts"),
    "CurrentLimit": (110.0, 135.0, "amps"),  # not learned yet: (12 - 7.25) V over the cautious 0.039 ohm
    "Resistance": (0.015, 0.030, "ohms"),
    "Risk": (0.0, 0.05, None),
    "Warning": (False, False, None),
}


def find_free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def find_topic_errors(client):
    errors = []
    for name, (minimum, maximum, unit) in EXPECTED_TOPICS.items():
        topic = f"/Brownout/{name}"
        value = client.getEntry(topic).getValue().value()
        if value is None or not minimum <= value <= maximum:
            errors.append(f"{name} is {value}")
        elif client.getTopic(topic).getProperty("unit") != unit:
            errors.append(f"{name} is not in {unit}")
    alerts = client.getEntry("/SmartDashboard/Alerts/warnings").getStringArray([])
    if not any(alert.startswith("Low battery") for alert in alerts):
        errors.append(f"12 V gave no low-battery alert, only {alerts}")
    return errors


def check_readme_robot(python, robot_directory):
    port = find_free_port()
    output_path = robot_directory / "output.txt"
    client = ntcore.NetworkTableInstance.create()
    with output_path.open("w") as file:
        command = [python, "-I", "-O", "-c", START_ROBOT_CODE, str(port)]
        robot = subprocess.Popen(command, cwd=robot_directory, stdout=file, stderr=file)
    try:
        client.setServer(HOST, port)
        client.startClient4("check")
        deadline = time.monotonic() + STARTUP_TIMEOUT
        while errors := find_topic_errors(client):
            if robot.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"FAILED: {'; '.join(errors)}\nThe robot printed:\n{output_path.read_text()}")
            time.sleep(0.2)
    finally:
        ntcore.NetworkTableInstance.destroy(client)
        robot.kill()
        robot.wait()


def run_new_robot_tests(python, source_directory, with_budget):
    """Run `robotpy test` on a copy of the robot, and return the finished process."""
    with tempfile.TemporaryDirectory() as directory:
        robot_path = Path(shutil.copytree(source_directory, directory, dirs_exist_ok=True)) / "robot.py"
        if not with_budget:
            code, line_count = re.subn(r".*\.add_motors\(.*\n", "", robot_path.read_text("utf-8"))
            if line_count != 2:
                sys.exit(f"FAILED: the new robot has {line_count} add_motors lines, not 2")
            robot_path.write_text(code, "utf-8")
        command = [python, "-I", "-m", "robotpy", "test", "--no-isolation", "--init-timeout", "30"]
        return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=TEST_TIMEOUT)


def check_new_robot(python, source_directory):
    result = run_new_robot_tests(python, source_directory, with_budget=False)
    if not result.returncode or "AssertionError: the robot browned out" not in result.stdout:
        sys.exit(f"FAILED: without add_motors, expected a brownout:\n{result.stdout}{result.stderr}")
    result = run_new_robot_tests(python, source_directory, with_budget=True)
    if result.returncode:
        sys.exit(f"FAILED: with add_motors, expected the test to pass:\n{result.stdout}{result.stderr}")


def main():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        clone, robot_directory = directory / "clone", directory / "robot"
        run_command("git", "clone", "--quiet", ROOT, clone)
        run_command(sys.executable, "-m", "uv", "--quiet", "build", "--out-dir", directory / "dist", clone)
        [wheel] = (directory / "dist").glob("*.whl")
        robot_directory.mkdir()
        code_block = re.search(r"```python\n(.*?)```", (clone / "README.md").read_text("utf-8"), re.DOTALL)
        if code_block is None:
            sys.exit("FAILED: the README has no block of Python")
        (robot_directory / "robot.py").write_text(code_block[1], "utf-8")

        for name, source in (("wheel", wheel.as_uri()), ("git URL", f"git+{clone.as_uri()}")):
            requirements = f"brownout @ {source}", f"brownout=={wheel.name.split('-')[1]}", *TEAM_REQUIREMENTS
            python = create_virtualenv(directory / name, *requirements)
            check_readme_robot(python, robot_directory)
            print(f"OK from a {name}: the README's robot ran, and a client read its topics and alerts")
            check_new_robot(python, clone / "checks" / "new_robot")
            print(f"OK from a {name}: a new robot browns out on a weak battery, and not with add_motors")

        python = create_virtualenv(directory / "laptop", f"brownout[tools] @ {wheel.as_uri()}")
        command = python.with_name("brownout"), "lesson", "penguins", "--json"
        lesson_output = run_command(*command, cwd=robot_directory, capture=True)
        if not json.loads(lesson_output)["accuracy"] > 0.8:
            sys.exit(f"FAILED: the penguins lesson gave {lesson_output}")
        print(f"OK: the laptop tools and their data work from the wheel ({wheel.stat().st_size // 1000} kB)")


if __name__ == "__main__":
    main()
