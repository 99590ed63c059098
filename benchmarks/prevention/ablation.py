"""Switch off what one field of `BudgetConfig` does, to show whether the budget needs it."""

from functools import partial
from statistics import mean

from brownout.budget.config import BudgetConfig

from .healthy_battery import CASES, measure_start_loss
from .match import compute_score, run_plant, simulate_match
from .methods import MeasuredBudget, Oracle
from .plant import Plant
from .robots import RobotSpec
from .scenario import LOOP_PERIOD, Scenario

# For each field, the value at which its logic does nothing.
NEUTRAL_VALUES = {
    "capacity_time_constant": 0.1,
    "initial_reserve": 0.0,
    "initial_resistance": 0.0,
    "resistance_prior_weight": 0.1,
    "saturation_ratio": 1.0,
    "hold_time": 0.0,
    "headroom_ratio": 1.0,
    "idle_share": 0.0,
    "drive_share": 0.0,
    "deadband": 0.0,
    "power_fraction": 1.0,
    "braking_share": 0.0,
    "drive_back_emf_rate": 0.1,
    "mechanism_back_emf_rate": 0.0,
    "min_stator_fraction": 0.0,
    "full_weakening_back_emf": 1e6,
    "cruise_fraction": 0.0,
}


def print_ablation(robot: RobotSpec, scenarios: list[Scenario], field_names: list[str]) -> None:
    oracle_results = [simulate_match(robot, scenario, Oracle) for scenario in scenarios]
    load_seconds = len(robot.loads) * LOOP_PERIOD * sum(len(scenario.inputs) for scenario in scenarios)
    print(f"{robot.description}: {len(scenarios)} simulated matches")
    print(f"  {'field':32}brownouts  drops    loss  writes/s  start loss")
    for name in ["default", *field_names]:
        config = BudgetConfig() if name == "default" else BudgetConfig(**{name: NEUTRAL_VALUES[name]})
        create_method = partial(MeasuredBudget, config=config)
        methods = [create_method(Plant(robot, scenario)) for scenario in scenarios]
        score = compute_score([run_plant(method.plant, method) for method in methods], oracle_results)
        write_rate = sum(method.write_count for method in methods) / load_seconds
        start_loss = mean(measure_start_loss(robot, phases, create_method) for phases in CASES.values())
        print(
            f"  {name:32}{score.brownout_count:9}{score.drop_count:7}{score.loss:8.1%}"
            f"{write_rate:10.1f}{start_loss:12.1%}",
            flush=True,
        )
