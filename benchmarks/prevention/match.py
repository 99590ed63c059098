"""Simulate matches, and score them against the oracle's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .methods import Unprotected
from .plant import DEFAULT_TRIP_CURVE_FRACTION, STEP_COUNT, Plant
from .robots import RobotSpec
from .scenario import Scenario

MethodFactory = Callable[[Plant], Unprotected]


class MatchResult(NamedTuple):
    outputs: tuple[float, ...]  # each load's `Mechanism.output`, the drive's first
    brownout_count: int  # episodes
    has_tripped: bool
    drop_count: int
    has_alert: bool


class Score(NamedTuple):
    """Totals over several matches. Losses are fractions of the oracle's output."""

    brownout_count: int
    brownout_match_count: int
    trip_count: int
    drop_count: int
    alert_match_count: int
    drive_loss: float
    mechanism_loss: float  # the mean over the loads other than the drive

    @property
    def loss(self) -> float:
        return self.drive_loss + max(self.mechanism_loss, 0.0)


def simulate_match(
    robot: RobotSpec,
    scenario: Scenario,
    create_method: MethodFactory,
    trip_curve_fraction: float = DEFAULT_TRIP_CURVE_FRACTION,
) -> MatchResult:
    plant = Plant(robot, scenario, trip_curve_fraction)
    return run_plant(plant, create_method(plant))


def run_plant(plant: Plant, method: Unprotected) -> MatchResult:
    scenario, circuit, mechanisms = plant.scenario, plant.circuit, plant.mechanisms
    for loop_index, inputs in enumerate(scenario.inputs):
        circuit.base_current, requests = scenario.unmanaged_currents[loop_index], []
        for mechanism, load_input in zip(mechanisms, inputs, strict=True):
            mechanism.begin_loop(load_input, loop_index)
            requests.append(load_input.request * mechanism.request_scale)
        if loop_index % scenario.loop_stride == 0:
            for mechanism, command in zip(mechanisms, method.run_loop(loop_index, requests), strict=True):
                mechanism.send_command(command)
        method.apply_limits(loop_index)
        for _ in range(STEP_COUNT):
            method.prepare_step()
            circuit.step()
        for mechanism in mechanisms:
            mechanism.record_metrics()
    return MatchResult(
        tuple(mechanism.output for mechanism in mechanisms),
        circuit.roborio.brownout_count,
        circuit.breaker.tripped,
        sum(mechanism.drop_count for mechanism in mechanisms),
        method.has_alert,
    )


def compute_score(results: Sequence[MatchResult], oracle_results: Sequence[MatchResult]) -> Score:
    drive_loss, *mechanism_losses = [
        1.0 - total / oracle_total if oracle_total else 0.0
        for total, oracle_total in zip(sum_outputs(results), sum_outputs(oracle_results), strict=True)
    ]
    return Score(
        sum(result.brownout_count for result in results),
        sum(result.brownout_count > 0 for result in results),
        sum(result.has_tripped for result in results),
        sum(result.drop_count for result in results),
        sum(result.has_alert for result in results),
        drive_loss,
        sum(mechanism_losses) / len(mechanism_losses),
    )


def sum_outputs(results: Sequence[MatchResult]) -> list[float]:
    return [sum(outputs) for outputs in zip(*(result.outputs for result in results), strict=True)]
