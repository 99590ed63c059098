"""Everything that a match's seed decides: the battery, the sensors, and each load's inputs."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from brownout.simulation.battery import BatterySpec, sample_battery_spec
from brownout.simulation.panel import PanelSpec, sample_panel_spec

LOOP_PERIOD = 0.02  # s
MATCH_DURATION = 150.0  # s
START_DELAY = 1.0  # s before the first request
OPPONENT_CURRENT, OPPONENT_RETENTION = 20.0, 0.95  # the friction and damping of a robot that is being pushed
GAME_PIECE_CURRENT = 25.0  # A of friction in an intake
SHOT_RETENTION, FIRST_SHOT_LOOP, SHOT_LOOP_COUNT = 0.85, 70, 25  # shots come after 1.4 s, then every 0.5 s


class LoadInput(NamedTuple):
    """One load's request and disturbance for one loop."""

    request: float = 0.0  # -1 to 1
    friction_current: float = 0.0  # A, added to the load's own
    speed_retention: float = 1.0  # the fraction of its speed that a collision or a shot leaves


@dataclass(frozen=True, eq=False)
class Scenario:
    seed: int
    battery: BatterySpec
    panel: PanelSpec
    has_panel: bool
    wiring_resistance: float  # ohms per motor, which the data sheet leaves out
    loop_stride: int  # 2 for a robot whose loop overruns to 40 ms
    updates_first: bool  # the budget is updated before the loop's requests, or after them
    status_timing: tuple[int, int]  # the currents' delay and period, in loops
    speed_timing: tuple[int, int]  # the same for the speeds
    limit_delay: int  # loops for a new limit to reach the controllers
    inputs: list[tuple[LoadInput, ...]]  # for each loop, in the order of `RobotSpec.loads`
    unmanaged_currents: list[float]  # A, for each loop


def create_scenario(seed: int, duration: float = MATCH_DURATION) -> Scenario:
    """A shorter `duration` gives the start of the same match."""
    rng, loop_count = random.Random(seed), round(duration / LOOP_PERIOD)
    generators = (generate_driving, generate_shots, generate_moves, generate_intakes)
    scripts = [[LoadInput()] * round(START_DELAY / LOOP_PERIOD) for _ in generators]
    for script, generate_inputs in zip(scripts, generators, strict=True):
        script_rng = random.Random(rng.random())
        inputs = generate_inputs(script_rng)
        script += [next(inputs) for _ in range(loop_count - len(script))]
    unmanaged_currents = generate_unmanaged_currents(random.Random(rng.random()), loop_count)
    return Scenario(
        seed=seed,
        battery=sample_battery_spec(rng),
        panel=sample_panel_spec(rng),
        has_panel=rng.random() > 0.15,
        wiring_resistance=rng.uniform(0.0, 0.015),
        loop_stride=2 if rng.random() < 0.12 else 1,
        updates_first=rng.random() < 0.5,
        status_timing=rng.choice(((0, 1), (0, 1), (1, 1), (1, 1), (0, 5))),
        speed_timing=rng.choice(((0, 1), (1, 1), (1, 1), (1, 1), (2, 1), (6, 1), (1, 5))),
        limit_delay=rng.choice((1, 1, 2, 3)),
        inputs=list(zip(*scripts, strict=True)),
        unmanaged_currents=unmanaged_currents,
    )


def sample_loop_count(rng: random.Random, min_duration: float, max_duration: float) -> int:
    return round(rng.uniform(min_duration, max_duration) / LOOP_PERIOD)


def generate_driving(rng: random.Random):
    """Yield sprints, reversals, pauses, collisions and pushing. Half of the drivers limit the slew rate."""
    aggression, max_change = rng.uniform(0.4, 0.9), rng.choice((2.0, 2.0, 0.2, 0.1))
    direction, stick = 1.0, 0.0
    while True:
        direction *= rng.choice((-1, -1, -1, 1))
        kind = rng.choices(("sprint", "collision", "push", "pause"), (5.0, 0.8, 0.3, 7.0 - 4.0 * aggression))[
            0
        ]
        magnitude = 1.0 if rng.random() < aggression else rng.uniform(0.3, 0.9)
        target = 0.0 if kind == "pause" else direction * magnitude
        loop_count = sample_loop_count(rng, *((1.5, 4.0) if kind == "push" else (0.8, 2.6)))
        impact_index, impact_loop_count = rng.randrange(loop_count // 2, loop_count), rng.randint(1, 4)
        retention = rng.uniform(0.02, 0.6) ** (1.0 / impact_loop_count)
        for index in range(loop_count):
            stick = min(max(target, stick - max_change), stick + max_change)
            if kind == "push" and index * LOOP_PERIOD > 0.5:
                yield LoadInput(stick, OPPONENT_CURRENT, OPPONENT_RETENTION)
            elif kind == "collision" and 0 <= index - impact_index < impact_loop_count:
                yield LoadInput(stick, 0.0, retention)
            else:
                yield LoadInput(stick)


def generate_shots(rng: random.Random):
    while True:
        yield from [LoadInput()] * sample_loop_count(rng, 1.0, 14.0)
        for index in range(sample_loop_count(rng, 2.0, 3.5)):
            is_shot = index >= FIRST_SHOT_LOOP and (index - FIRST_SHOT_LOOP) % SHOT_LOOP_COUNT == 0
            yield LoadInput(1.0, 0.0, SHOT_RETENTION if is_shot else 1.0)


def generate_moves(rng: random.Random):
    while True:
        yield from [LoadInput()] * sample_loop_count(rng, 2.0, 9.0)
        yield from [LoadInput(rng.choice((0.5, 0.75, 1.0)))] * sample_loop_count(rng, 1.5, 3.5)


def generate_intakes(rng: random.Random):
    while True:
        yield from [LoadInput()] * sample_loop_count(rng, 3.0, 9.0)
        yield from [LoadInput(0.7)] * sample_loop_count(rng, 0.4, 1.5)
        yield from [LoadInput(0.7, GAME_PIECE_CURRENT)] * sample_loop_count(rng, 0.3, 0.8)


def generate_unmanaged_currents(rng: random.Random, loop_count: int) -> list[float]:
    """Return the sum of the electronics, a compressor, and short bursts such as those of steer motors."""
    currents = [rng.uniform(2.0, 8.0)] * loop_count
    compressor = rng.choice((0.0, 12.0, 20.0)), (10.0, 40.0), (5.0, 15.0), rng.random()
    bursts = rng.uniform(8.0, 30.0), (1.0, 6.0), (0.1, 0.5), rng.random()
    for current, off_durations, on_durations, seed in (compressor, bursts):
        timing_rng, end_index = random.Random(seed), 0
        while end_index < loop_count:
            start_index = end_index + sample_loop_count(timing_rng, *off_durations)
            end_index = start_index + sample_loop_count(timing_rng, *on_durations)
            for index in range(start_index, min(end_index, loop_count)):
                currents[index] += current
    return currents
