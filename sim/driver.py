"""A scripted driver, who runs scoring cycles at full stick and sometimes meets a defender."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from brownout.numeric import SAMPLE_PERIOD

from .mechanisms import Chassis

LOADING_WALL_X = 0.2  # m: closer than the bumper allows, so the robot hits the wall
DEFENDER_FORCE_RANGE = (350.0, 520.0)  # N: from a lighter robot's traction to nearly all of ours
WAYPOINT_TIMEOUT = 8.0  # s
WAYPOINT_TOLERANCE = 0.7  # m


class DriverInput(NamedTuple):
    forward: float = 0.0  # -1 to 1
    turn: float = 0.0  # -1 to 1, positive to the left
    shoot: bool = False


def generate_cycles(chassis: Chassis, rng: random.Random) -> Iterator[DriverInput]:
    """Yield the input for each robot loop, without end: load, cross the field, brake and shoot."""
    while True:
        yield from _drive_to_waypoint(chassis, LOADING_WALL_X, rng.uniform(1.0, 7.0), rng, backward=True)
        yield from _hold_input(DriverInput(), rng.uniform(1.5, 3.5))
        yield from _drive_to_waypoint(chassis, rng.uniform(5.0, 8.0), rng.uniform(1.5, 6.5), rng)
        yield from _drive_to_waypoint(
            chassis, rng.uniform(10.5, 13.0), rng.uniform(2.0, 6.0), rng, shoot=True
        )
        yield from _hold_input(DriverInput(forward=-1.0, shoot=True), rng.uniform(0.1, 0.4))
        yield from _hold_input(DriverInput(shoot=True), rng.uniform(1.5, 3.0))


def _drive_to_waypoint(
    chassis: Chassis, x: float, y: float, rng: random.Random, backward: bool = False, shoot: bool = False
) -> Iterator[DriverInput]:
    defense_start = rng.uniform(0.3, 1.5) if rng.random() < 0.25 else math.inf  # s
    defense_end, defender_force = defense_start + rng.uniform(0.8, 2.0), rng.uniform(*DEFENDER_FORCE_RANGE)
    for loop_index in range(round(WAYPOINT_TIMEOUT / SAMPLE_PERIOD)):
        if math.hypot(x - chassis.x, y - chassis.y) < WAYPOINT_TOLERANCE:
            break
        is_defended = defense_start < loop_index * SAMPLE_PERIOD < defense_end
        chassis.opposing_force = defender_force if is_defended else 0.0
        bearing = math.atan2(y - chassis.y, x - chassis.x) + math.pi * backward
        heading_error = math.remainder(bearing - chassis.heading, math.tau)
        forward = max(0.0, math.cos(heading_error)) * (-1.0 if backward else 1.0)
        turn = max(-1.0, min(1.0, 1.2 * heading_error - 0.15 * chassis.angular_velocity))
        yield DriverInput(forward, turn, shoot)
    chassis.opposing_force = 0.0


def _hold_input(driver_input: DriverInput, duration: float) -> Iterator[DriverInput]:
    for _ in range(round(duration / SAMPLE_PERIOD)):
        yield driver_input
