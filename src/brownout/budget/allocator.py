"""Divide a capacity among loads. Currents are supply amps per motor."""

from __future__ import annotations

from collections.abc import Sequence
from math import hypot

# count, priority, then four currents: the minimum, granted even if it exceeds the capacity; the target,
# granted in order of priority; the maximum, granted from what is left; and the unused part of the target.
Demand = tuple[int, float, float, float, float, float]


def allocate_current(demands: Sequence[Demand], capacity: float) -> list[float]:
    """Return each load's current: strict priority between levels, and equal increases within one."""
    currents, headrooms = [], []
    levels: dict[float, list[tuple[float, int, int]]] = {}
    for index, (count, priority, minimum, target, _, headroom) in enumerate(demands):
        currents.append(minimum)
        headrooms.append(count * headroom)
        capacity -= count * minimum
        if target > minimum:
            levels.setdefault(priority, []).append((target - minimum, index, count))
    # Mechanisms rarely use their headroom together, so it is reserved as a root sum of squares.
    remaining = capacity + sum(headrooms) - hypot(*headrooms)
    for priority in sorted(levels, reverse=True):
        remaining = _increase_equally(currents, levels[priority], remaining)
    if remaining > 0.0:
        shortfalls = [(demand[4] - currents[index], index, demand[0]) for index, demand in enumerate(demands)]
        _increase_equally(currents, shortfalls, remaining)
    return currents


def _increase_equally(
    currents: list[float], shortfalls: list[tuple[float, int, int]], remaining: float
) -> float:
    """Add to `currents` for each (shortfall, index, count). Return what is left of `remaining`."""
    motor_count = sum([count for _, _, count in shortfalls])
    for shortfall, index, count in sorted(shortfalls):
        increase = remaining / motor_count
        if increase > shortfall:
            increase = shortfall
        if increase > 0.0:
            currents[index] += increase
            remaining -= count * increase
        motor_count -= count
    return remaining if remaining > 1e-6 else 0.0
