"""Every Python block in the README and the docs runs, every link resolves, and the listed names exist.

A page's blocks run in order, in one namespace, in a new interpreter in an empty directory. A robot that
a block defines then runs in disabled, autonomous and teleop. That interpreter runs this file as a script.
"""

import inspect
import logging
import os
import pkgutil
import re
import subprocess
import sys
import textwrap
import threading
import traceback
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
USER_PAGES = [page for page in PAGES if page.parent.name != "benchmarks"]
PROJECT_PAGES = [ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
MAX_WORD_COUNT = 12_000  # over USER_PAGES, counted as by `wc -w`
ROBOT_CLASS_PATTERN = re.compile(r"^class (\w+)\(.*Robot\):", re.MULTILINE)
CYCLES_PER_MODE = 30


def extract_code_blocks(page):
    """Return each block's code, padded with empty lines so that tracebacks give the page's line numbers."""
    text = page.read_text("utf-8")
    return [
        "\n" * text.count("\n", 0, match.start(2)) + textwrap.dedent(match[2])
        for match in re.finditer(r"^( *)```python\n(.*?)^\1```", text, re.MULTILINE | re.DOTALL)
    ]


def generate_page_cases():
    """Yield a case up to each robot class, since a robot never frees its hardware, and one for the page."""
    for page in PAGES:
        code_blocks = extract_code_blocks(page)
        for block_count, code in enumerate(code_blocks, 1):
            if block_count == len(code_blocks) or ROBOT_CLASS_PATTERN.search(code):
                yield pytest.param(page, block_count, id=f"{page.relative_to(ROOT).as_posix()}-{block_count}")


def run_page(page, block_count, working_directory):
    command = [sys.executable, "-P", __file__, page, str(block_count)]
    environment = {**os.environ, "MPLBACKEND": "Agg", "PYTHONUTF8": "1"}
    return subprocess.run(
        command, cwd=working_directory, env=environment, capture_output=True, encoding="utf-8", timeout=120
    )


@pytest.mark.parametrize(("page", "block_count"), list(generate_page_cases()))
def test_page_code_blocks_run_without_error(page, block_count, tmp_path):
    result = run_page(page, block_count, tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    "periodic_code", ["1 / 0", "self.battery.update()"], ids=["uncaught", "caught_by_monitor"]
)
def test_run_page_exception_in_robot_fails(tmp_path, periodic_code):
    page = tmp_path / "page.md"
    page.write_text(f"""
```python
import wpilib
from brownout.frc import BatteryMonitor

class Robot(wpilib.TimedRobot):
    def robotInit(self):
        self.battery = BatteryMonitor(lambda: 1 / 0)

    def teleopPeriodic(self):
        {periodic_code}
```
""")
    result = run_page(page, 1, tmp_path)
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stderr


def test_readme_first_block_defines_robot():
    assert ROBOT_CLASS_PATTERN.search(extract_code_blocks(ROOT / "README.md")[0])


@pytest.mark.parametrize("page", PAGES + PROJECT_PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_page_links_and_images_resolve(page):
    def get_anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    broken_links = []
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and path.suffix == ".md" and anchor not in get_anchors(path)):
            broken_links.append(f"{target}#{anchor}")
    assert broken_links == []


def test_user_pages_total_within_word_limit():
    assert sum(len(page.read_text("utf-8").split()) for page in USER_PAGES) <= MAX_WORD_COUNT


def test_troubleshooting_page_lists_every_load_fault():
    from brownout.budget.diagnostics import Fault

    rows = re.findall(
        r"^\| ?([^|]+?) ?\|", (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.MULTILINE
    )
    assert [fault for fault in Fault if not fault.value.startswith(tuple(rows))] == []


def find_unknown_names(owner, markdown):
    """Return each attribute or parameter in `markdown`'s code spans that `owner` does not have.

    A span is `attribute`, `method(parameters)`, or `(parameters)` for a call of `owner` itself.
    """
    source = inspect.getsource(owner)
    unknown_names = []
    for name, parameters in re.findall(r"`(\w*)(?:\((.*?)\))?`", markdown):
        is_field = name in getattr(owner, "__annotations__", ()) or re.search(rf"self\.{name}\b", source)
        if name and not (hasattr(owner, name) or is_field):
            unknown_names.append(name)
        elif parameters:
            signature = inspect.signature(getattr(owner, name) if name else owner)
            listed_names = re.findall(r"(?:^|, )(\w+)", parameters)
            unknown_names += [listed for listed in listed_names if listed not in signature.parameters]
    return unknown_names


@pytest.mark.parametrize(
    ("row_title", "owner_path"),
    [
        ("brownout.frc.BatteryMonitor", "brownout.frc.BatteryMonitor"),
        ("A pit test", "brownout.frc.load_test.LoadTest"),
        ("brownout.PowerBudget", "brownout.PowerBudget"),
        ("PowerBudget.add", "brownout.PowerBudget.add"),
        ("A load", "brownout.budget.Load"),
        ("brownout.Status", "brownout.Status"),
        ("brownout.simulation.BatterySimulation", "brownout.simulation.BatterySimulation"),
        ("brownout.simulation.BatterySpec", "brownout.simulation.BatterySpec"),
        ("brownout.logs.read", "brownout.logs.read"),
        ("Its result", "brownout.logs.Trace"),
        ("brownout.training", "brownout.training"),
    ],
)
def test_reference_row_names_exist(row_title, owner_path):
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    [names] = re.findall(rf"^\|[ \[`]*{re.escape(row_title)}\b[^|]*\|(.*)\|$", reference, re.MULTILINE)
    assert find_unknown_names(pkgutil.resolve_name(owner_path), names) == []


def test_find_unknown_names_misspelled_names_are_returned():
    owner = pkgutil.resolve_name("brownout.PowerBudget")
    markdown = "`(battery)`, `enabled`, `enable`, `wait_for_limits(seconds=5)`"
    assert find_unknown_names(owner, markdown) == ["battery", "enable", "seconds"]


def exit_with_traceback(*exception):
    """Exit immediately: the main thread may be blocked on a robot loop that has crashed."""
    traceback.print_exception(*exception)
    sys.stderr.flush()
    os._exit(1)


def run_robot(robot_class):
    from wpilib import simulation

    simulation.pauseTiming()
    robot = robot_class()
    threading.excepthook = lambda args: exit_with_traceback(args.exc_value)
    threading.Thread(target=robot.startCompetition, daemon=True).start()
    simulation.waitForProgramStart()
    driver_station = simulation.DriverStationSim
    driver_station.setDsAttached(True)
    for enabled, autonomous in ((False, False), (True, True), (True, False), (False, False)):
        driver_station.setEnabled(enabled)
        driver_station.setAutonomous(autonomous)
        for _ in range(CYCLES_PER_MODE):
            driver_station.notifyNewData()
            simulation.stepTiming(0.02)


def main(page, block_count):
    code_blocks = extract_code_blocks(page)[:block_count]
    if any("wpilib" in code or "frc" in code or ROBOT_CLASS_PATTERN.search(code) for code in code_blocks):
        import ntcore

        ntcore.NetworkTableInstance.getDefault().startLocal()  # so that a robot starts no server
    logging.getLogger("brownout").addFilter(
        lambda record: not record.exc_info or exit_with_traceback(*record.exc_info)
    )
    module = sys.modules["robot"] = types.ModuleType("robot")
    module.__file__ = str(Path("robot.py").absolute())
    for code in code_blocks:
        exec(compile(code, page, "exec"), vars(module))
    for name in ROBOT_CLASS_PATTERN.findall(code_blocks[-1]):
        run_robot(getattr(module, name))
    sys.stdout.flush()
    os._exit(0)  # the robot's thread never ends


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
