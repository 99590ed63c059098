"""Each recipe runs as a robot program on its vendor's simulated devices, on the red alliance."""

import json
from functools import cache
from importlib.util import find_spec

import pytest

from tests.frc.vendors.processes import needs_vendors, run_python

CONFIGURED_LIMITS = {"differential": 70, "ctre_swerve": 70, "magicbot_shooter": 110, "rev_swerve": 60}  # A

pytestmark = needs_vendors
each_recipe = pytest.mark.parametrize("name", CONFIGURED_LIMITS)


@pytest.fixture(scope="module")
def get_result(tmp_path_factory):
    @cache
    def run_recipe(name):
        directory = tmp_path_factory.mktemp(name)
        run_python(["-m", "tests.recipes.run_recipe", name], directory)
        return json.loads((directory / "result.json").read_text())

    return run_recipe


@each_recipe
def test_recipe_hard_start_browns_out_only_without_the_budget(get_result, name):
    result = get_result(name)
    assert (result["brownout_count"], result["problems"]) == (0, [])
    assert result["brownout_count_without_budget"] > 0
    assert min(abs(speed) for speed in result["cruise"]["speeds"]) > 250, result


@each_recipe
def test_recipe_limits_are_lowered_and_then_restored(get_result, name):
    result, configured_limit = get_result(name), CONFIGURED_LIMITS[name]
    assert max(result["launch"]["limits"]) < configured_limit
    assert set(result["before"]["limits"] + result["after"]["limits"]) == {configured_limit}


def test_ctre_swerve_keeps_the_deadband_and_the_red_alliance_perspective(get_result):
    result = get_result("ctre_swerve")
    assert result["deadband"]["speeds"] == [0] * 4
    assert max(result["cruise"]["speeds"]) < 0  # away from the red driver station


def test_ctre_swerve_measures_drive_and_steer_motors(get_result):
    amp_hours = get_result("ctre_swerve")["amp_hours"]
    assert amp_hours.keys() == {"drive", "drive steering"}
    assert amp_hours["drive"] > 0.01


@pytest.mark.skipif(not find_spec("pathplannerlib"), reason="needs robotpy-pathplannerlib")
def test_ctre_swerve_pathplanner_on_weak_battery_reaches_the_goal_only_with_the_budget(tmp_path):
    run_python(["-m", "tests.recipes.follow_path"], tmp_path)
    results = json.loads((tmp_path / "result.json").read_text())
    result = results["on"]
    assert result["max_force"] > 50  # N: the requests carried feedforwards
    assert result["end_error"] < 0.1 < results["off"]["end_error"]  # m
    assert result["min_limit"] < 70
    assert (result["problems"], result["restored_limits"]) == ([], [70] * 4)
