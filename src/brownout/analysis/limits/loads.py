"""Choose the mechanisms that can be given a current limit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..mechanisms.grouping import LOW_CURRENT_CHANNELS, suggest_groups
from ..mechanisms.samples import BranchInfo, MatchSamples
from .roles import Role, infer_role


@dataclass(eq=False)
class Load:
    """A mechanism that has motor controllers."""

    name: str
    channels: list[int | str]
    motor_count: int  # a signal with an unknown number of motors counts as one
    is_count_known: bool
    is_named: bool
    priority: int | None
    role: Role
    peak_current: float  # A, in its busiest motor
    is_drivetrain: bool  # may be a guess, so only `role` decides on a stator limit


def list_loads(matches: Sequence[MatchSamples]) -> list[Load]:
    """Return the named mechanisms or, if none is named, the groups of channels that move together.

    They are in descending order of charge.
    """
    branches: dict[int | str, BranchInfo] = {}
    for branch in (branch for match in matches for branch in match.branches):
        peak_current = max(branch.peak_current, branches.get(branch.channel, branch).peak_current)
        branches[branch.channel] = branch._replace(peak_current=peak_current)
    groups = defaultdict(list)
    for branch in branches.values():
        if branch.is_named:
            groups[branch.mechanism].append(branch)
    if not groups:
        for group in suggest_groups(matches):
            groups[group.name] = [branches[channel] for channel in group.channels]
    loads = [load for name, group in groups.items() if (load := build_load(name, group, matches))]
    charges: defaultdict[int | str, float] = defaultdict(float)
    for match in matches:
        for branch, charge in zip(
            match.branches, match.branch_currents.sum(axis=1, dtype=float), strict=True
        ):
            charges[branch.channel] += charge
    loads.sort(key=lambda load: -sum(charges[channel] for channel in load.channels))
    if loads and not any(load.is_drivetrain for load in loads):
        loads[0].is_drivetrain = loads[0].role is Role.LOAD_BEARING and loads[0].motor_count > 1
    return loads


def build_load(name: str, branches: list[BranchInfo], matches: Sequence[MatchSamples]) -> Load | None:
    """Return None if `branches` supply no motor controller."""
    role = infer_role(name) if branches[0].is_named else Role.LOAD_BEARING
    motors = [
        branch
        for branch in branches
        if branch.motor_count != 0 and (branch.is_named or branch.channel not in LOW_CURRENT_CHANNELS)
    ]
    if role is Role.NO_CONTROLLER or not motors:
        return None
    channels = [branch.channel for branch in motors]
    return Load(
        name=name,
        channels=channels,
        # One log may have the motors as channels and another as signals, so count them within a log.
        motor_count=max(
            sum(branch.motor_count or 1 for branch in match.branches if branch.channel in channels)
            for match in matches
        ),
        is_count_known=all(branch.motor_count for branch in motors),
        is_named=motors[0].is_named,
        priority=motors[0].priority,
        role=role,
        is_drivetrain=role is Role.DRIVE,
        peak_current=max(branch.peak_current / (branch.motor_count or 1) for branch in motors),
    )
