"""The prevention benchmark, on the first seconds of a match."""

from functools import partial

import pytest

from benchmarks.prevention.__main__ import main
from benchmarks.prevention.ablation import NEUTRAL_VALUES
from benchmarks.prevention.healthy_battery import CASES, measure_start_loss
from benchmarks.prevention.match import MatchResult, compute_score, simulate_match
from benchmarks.prevention.methods import BUDGET_METHODS, FixedLimits, Oracle, Unprotected
from benchmarks.prevention.robots import ROBOTS
from benchmarks.prevention.scenario import create_scenario
from benchmarks.prevention.tuning import FIXED_LIMITS, tune_fixed_limits
from brownout.budget.config import BudgetConfig

SCENARIO = create_scenario(1001, duration=12.0)


@pytest.mark.parametrize("robot_name", ["ctre-closed", "rev-closed"])
def test_simulate_match_weak_battery_each_method_reduces_brownouts(robot_name):
    simulate = partial(simulate_match, ROBOTS[robot_name], SCENARIO)
    unprotected, oracle = simulate(Unprotected), simulate(Oracle)
    fixed = simulate(partial(FixedLimits, limits=FIXED_LIMITS[robot_name]))
    measured = simulate(BUDGET_METHODS["measured"])
    assert unprotected.brownout_count > measured.brownout_count
    assert oracle.brownout_count == measured.drop_count == 0
    assert oracle.outputs[0] > measured.outputs[0] > fixed.outputs[0]


def test_simulate_match_stator_limit_under_holding_current_counts_drop():
    class LateLimit(Unprotected):
        def apply_limits(self, loop_index):
            elevator = self.plant.mechanisms[2]
            if elevator.position > 0.4 * elevator.spec.travel:
                elevator.motor.stator_limit = 0.3 * elevator.spec.gravity_current

    assert simulate_match(ROBOTS["rev-closed"], create_scenario(1001, 15.0), LateLimit).drop_count >= 1


def test_compute_score_mechanism_gain_does_not_offset_drive_loss():
    oracle = [MatchResult((100.0, 10.0, 10.0), 0, False, 0, False)] * 2
    results = [
        MatchResult((80.0, 12.0, 10.0), 3, True, 1, True),
        MatchResult((100.0, 12.0, 10.0), 0, False, 0, False),
    ]
    score = compute_score(results, oracle)
    assert score == pytest.approx((3, 1, 1, 1, 1, 0.1, -0.1))
    assert score.loss == pytest.approx(0.1)


def test_tune_fixed_limits_result_is_highest_safe_drive_limit():
    robot, scenario = ROBOTS["ctre-closed"], create_scenario(1001, duration=4.0)
    drive_limit, *mechanism_limits = tune_fixed_limits(robot, [scenario])
    brownout_counts = [
        simulate_match(
            robot, scenario, partial(FixedLimits, limits=(limit, *mechanism_limits))
        ).brownout_count
        for limit in (drive_limit, drive_limit + 1)
    ]
    assert brownout_counts == [0, 1]


def test_main_default_mode_prints_each_method(capsys):
    main(["--matches", "1", "--duration", "3", "--robot", "rev-open"])
    rows = capsys.readouterr().out.splitlines()[3:]
    assert [row.split()[0] for row in rows] == ["oracle", "none", "fixed", *BUDGET_METHODS]


def test_main_sweep_changes_budget_config(capsys):
    match_options = ["--matches", "1", "--first-seed", "1001", "--duration", "8"]
    main([*match_options, "--robot", "rev-closed", "--sweep", "power_fraction"])
    rows = [row.split() for row in capsys.readouterr().out.splitlines()[2:]]
    assert [row[0] for row in rows] == ["default", "power_fraction"]
    assert rows[0][1:] != rows[1][1:]
    assert tuple(NEUTRAL_VALUES) == BudgetConfig._fields


def test_measure_start_loss_healthy_battery_loss_is_small():
    assert 0.0 <= measure_start_loss(ROBOTS["ctre-closed"], CASES["first launch, 1 s"]) < 0.1


def test_main_unknown_sweep_field_lists_fields(capsys):
    with pytest.raises(SystemExit):
        main(["--sweep", "idle"])
    assert "idle_share" in capsys.readouterr().err
