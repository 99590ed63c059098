"""Share the battery's current among the motors, so that the robot does not brown out.

    cycle.py            one loop: it calls the rest, for each load through managed_load.py
    meter.py            each load's measured currents
    capacity.py         the current that the battery and the main breaker can deliver
    policy.py           the current that a load needs, and the limit for what it gets
    allocator.py        the current that each load gets, by priority
    stator_policy.py    the same as policy.py, for controllers with only a stator limit
    dispatcher.py       the worker threads that apply the limits
    command_limiter.py  the `limit_` methods, which scale requests where no limit can act
    diagnostics.py      readings that contradict each other

Each field is written by one module. The tuned constants are in config.py.
"""

from .dispatcher import ControllerError
from .load import Load
from .power_budget import PowerBudget

__all__ = ["ControllerError", "Load", "PowerBudget"]
