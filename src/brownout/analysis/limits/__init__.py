"""Estimate the supply current limits that would have avoided a robot's brownouts."""

from .advice import LimitAdvice, LimitLevel, MechanismLimit
from .recommendation import recommend_limits

__all__ = ["LimitAdvice", "LimitLevel", "MechanismLimit", "recommend_limits"]
