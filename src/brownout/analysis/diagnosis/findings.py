"""The verdicts, and the text that several findings share."""

from enum import StrEnum
from typing import NamedTuple

from ...battery.breaker import DEFAULT_BREAKER_LEVEL
from ..load_line import ResistanceRise
from ..metrics import Brownout
from .thresholds import HIGH_BREAKER_HEAT, MAX_HEALTHY_RESISTANCE

CONNECTION_ADVICE = (
    "Check the connections: try to twist each lug on the battery, the main breaker and the panel, "
    "and look for a burnt or half-seated battery plug."
)
BREAKER_HEAT_NOTE = (
    "Breaker heat of 100% is the data sheet's earliest trip, which hard matches often pass without one. "
    f"It counts as too much load from {HIGH_BREAKER_HEAT:.0%}, and by default the robot warns at "
    f"{DEFAULT_BREAKER_LEVEL:.0%}."
)


class Verdict(StrEnum):
    NOT_CHARGED = "Not charged"
    WORN = "Worn battery or bad connection"
    OVERLOAD = "Too much load"
    INTERRUPTED = "Power interrupted"
    LINK_LOST = "Radio link lost"
    CODE_STOPPED = "Robot code stopped"
    LOG_STOPPED = "Log stops while enabled"
    INSUFFICIENT_DATA = "Not enough data"
    HEALTHY = "No problem found"


class Finding(NamedTuple):
    verdict: Verdict
    evidence: str
    advice: str = ""


def format_milliohms(resistance: float) -> str:
    return f"{resistance * 1000:.0f} milliohms"


def pluralize(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun + 's'}"


def describe_brownouts(brownouts: list[Brownout]) -> str:
    """Return a sentence with the number of `brownouts` and the range of their currents."""
    if not brownouts:
        return "There was no brownout."
    currents = sorted({round(each.surge.current) for each in brownouts if each.surge.current is not None})
    sentence = f"The robot had {pluralize(len(brownouts), 'brownout')}"
    if len(currents) > 1:
        return f"{sentence}, at {currents[0]} to {currents[-1]} A."
    return f"{sentence}, at {currents[0]} A." if currents else f"{sentence}."


def describe_rise(rise: ResistanceRise) -> str:
    return f"from {rise.before * 1000:.0f} to {format_milliohms(rise.after)}"


def describe_resistance(resistance: float) -> str:
    """Return `resistance` in milliohms, with the healthy maximum for comparison."""
    return (
        f"{format_milliohms(resistance)}, where healthy robots show up to {MAX_HEALTHY_RESISTANCE * 1000:.0f}"
    )
