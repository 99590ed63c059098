"""Measure how much the budget slows a load's start, on a battery that needs no protection from it."""

from dataclasses import replace

from brownout.simulation.battery import BatterySpec

from .match import MethodFactory, run_plant
from .methods import MeasuredBudget, Unprotected
from .plant import Plant
from .robots import RobotSpec
from .scenario import LOOP_PERIOD, LoadInput, create_scenario

HEALTHY_BATTERY = BatterySpec(open_circuit_voltage=12.6, series_resistance=0.015)
DRIVE, FLYWHEEL, LIFT, INTAKE = LOAD_INDEXES = range(4)
FIRST_LAUNCH = [(2.0, None), (2.0, DRIVE), (2.0, None)]
# Each case is a list of phases: a duration in s, and the one load that gets a full request.
CASES = {
    "first launch, 0.3 s": [(2.0, None), (0.3, DRIVE)],
    "first launch, 1 s": [(2.0, None), (1.0, DRIVE)],
    "second launch, 0.3 s": [*FIRST_LAUNCH, (0.3, DRIVE)],
    "flywheel, 0.3 s": [*FIRST_LAUNCH, (0.3, FLYWHEEL)],
    "arm or elevator, 0.3 s": [*FIRST_LAUNCH, (0.3, LIFT)],
    "the same before any launch": [(2.0, None), (0.3, LIFT)],
}


def measure_start_loss(
    robot: RobotSpec, phases: list[tuple[float, int | None]], create_budget: MethodFactory = MeasuredBudget
) -> float:
    """Return the fraction of its unprotected distance that the last phase's load loses in that phase."""
    inputs = [
        tuple(LoadInput(float(index == active_index)) for index in LOAD_INDEXES)
        for duration, active_index in phases
        for _ in range(round(duration / LOOP_PERIOD))
    ]
    scenario = replace(
        create_scenario(0, len(inputs) * LOOP_PERIOD),
        battery=HEALTHY_BATTERY,
        has_panel=True,
        wiring_resistance=0.005,
        loop_stride=1,
        status_timing=(0, 1),
        speed_timing=(1, 1),
        limit_delay=1,
        unmanaged_currents=[3.0] * len(inputs),
    )
    last_duration, load_index = phases[-1]

    def simulate_position(method: MethodFactory, loop_count: int) -> float:
        plant = Plant(robot, replace(scenario, inputs=inputs[:loop_count]))
        run_plant(plant, method(plant))
        return plant.mechanisms[load_index].position

    start_count = len(inputs) - round(last_duration / LOOP_PERIOD)
    measured, unprotected = (
        simulate_position(method, len(inputs)) - simulate_position(method, start_count)
        for method in (create_budget, Unprotected)
    )
    return 1.0 - measured / unprotected
