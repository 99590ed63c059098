"""The result of `recommend_limits`."""

from dataclasses import dataclass, field


@dataclass
class MechanismLimit:
    name: str
    channels: list[int | str]  # panel channel numbers or signal names
    motor_count: int
    priority: int | None
    supply_limit: int  # A for each motor
    peak_current: float  # A in its busiest motor, as logged
    limited_fraction: float  # of its logged running time that was above `supply_limit`
    smart_current_limit: int | None  # stator amps for a REV controller. None: leave its limit as it is
    may_hold_load: bool = True  # its name or its logged current suggests that a low limit could drop it

    @property
    def is_needed(self) -> bool:
        """False if the present limit can stay. `supply_limit` is then one that the logs never reached."""
        return self.limited_fraction > 0.0


@dataclass
class LimitLevel:
    """One set of limits, and the estimated result of replaying the logs with it."""

    name: str  # such as "Recommended"
    limits: dict[str, int | None]  # supply amps for each motor, by mechanism. None: no new limit
    brownout_count: int
    excess_fraction: float  # of the mechanisms' logged charge, that was drawn above these limits


@dataclass
class LimitAdvice:
    """`mechanisms` is empty if the logs cannot give advice, and `summary` then says why."""

    summary: str
    mechanisms: list[MechanismLimit] = field(default_factory=list)  # by descending charge
    levels: list[LimitLevel] = field(default_factory=list)  # from the highest limits to the lowest
    match_count: int = 0  # of the logs that were replayed
    brownout_count: int = 0  # in those logs
    notes: list[str] = field(default_factory=list)

    @property
    def has_changes(self) -> bool:
        return any(limit.is_needed for limit in self.mechanisms)
