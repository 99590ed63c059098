"""`robotpy test` on the example robot, on teams' copies of it, and on the autonomous recipe."""

import json
import shutil

import pytest

from tests.sim.commands import ROOT, copy_directories, run_python
from tests.simulation.test_battery_simulation import MODEL_V1

pytest.importorskip("pyfrc")


def run_robot_tests(working_directory, *main_arguments):
    result = run_python(
        "-m", "robotpy", *main_arguments, "test", "--init-timeout", "30", cwd=working_directory
    )
    return result.returncode, result.stdout + result.stderr


@pytest.fixture
def robot_directory(tmp_path):
    """A copy of the example robot beside sim/, with no tests."""
    copy_directories(tmp_path, "robot", "sim")
    (tmp_path / "robot/tests/test_robot.py").unlink()
    return tmp_path / "robot"


def test_robotpy_test_in_checkout_runs_only_robot_tests(tmp_path):
    copy_directories(tmp_path, "robot", "sim", "src")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)  # its testpaths must be ignored
    (tmp_path / "tests").mkdir()
    exit_code, output = run_robot_tests(tmp_path, "--main", "robot")
    assert exit_code == 0, output
    assert " 4 passed" in output


def test_copy_without_sim_names_the_fix_then_passes_without_physics(tmp_path):
    copy_directories(tmp_path, "robot")
    exit_code, output = run_robot_tests(tmp_path / "robot")
    assert exit_code != 0
    assert "copy it, or delete physics.py" in output

    (tmp_path / "robot/physics.py").unlink()
    exit_code, output = run_robot_tests(tmp_path / "robot")
    assert exit_code == 0, output
    assert "2 passed, 2 skipped" in output


def test_physics_engine_with_pwm_robot_browns_out_only_without_budget(robot_directory):
    shutil.copy(ROOT / "tests/sim/pwm_robot.py", robot_directory / "robot.py")
    (robot_directory / "tests/test_reversals.py").write_text("""
def test_reversals(robot, control):
    with control.run_robot():
        control.step_timing(seconds=1, autonomous=False, enabled=False)
        for budget_enabled in True, False:
            robot.battery.budget.enabled = budget_enabled
            for robot.forward in 1, -1, 1, -1:
                control.step_timing(seconds=1.1, autonomous=False, enabled=True)
                assert robot.drivetrain.right_encoder.getRate() * robot.forward > 50
            assert (robot.battery.predictor.brownouts == 0) == budget_enabled
""")
    exit_code, output = run_robot_tests(robot_directory)
    assert exit_code == 0, output


@pytest.mark.parametrize("resistance", [0.018, 0.045])
def test_autonomous_recipe_without_budget_fails_only_on_high_resistance(robot_directory, resistance):
    robot_path = robot_directory / "robot.py"
    lines = robot_path.read_text().splitlines(keepends=True)
    robot_path.write_text("".join(line for line in lines if ".add_motors(" not in line))
    shutil.copy(ROOT / "recipes/autonomous_battery_test.py", robot_directory / "tests")
    model = MODEL_V1 | {"weights": MODEL_V1["weights"] | {"amps": -resistance}, "margin": 0.3}
    (robot_directory / "deploy/worst-battery.json").write_text(json.dumps(model))
    exit_code, output = run_robot_tests(robot_directory)
    assert ("AssertionError: the voltage fell to" in output) == (exit_code != 0) == (resistance > 0.02), (
        output
    )


def test_checkout_module_is_identical_in_both_example_robots():
    assert (ROOT / "robot/checkout.py").read_text() == (ROOT / "robot2027/checkout.py").read_text()
