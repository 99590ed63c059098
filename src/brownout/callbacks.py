"""Inspect the functions that a team passes in."""

import inspect
from typing import Any


def accepts_argument_count(function: Any, argument_count: int) -> bool | None:
    """Return whether `function` takes that many positional arguments, or None if it has no signature."""
    try:
        inspect.signature(function).bind(*[0.0] * argument_count)
    except TypeError:
        return False
    except ValueError:  # extension methods, such as WPILib's
        return None
    return True
