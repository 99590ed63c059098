"""Read one status signal from all of a load's Talons, on every loop."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from phoenix6 import phoenix_native
from phoenix6.spns.spn_value import SpnValue

from .controller import Getter

SIGNAL_IDS = {
    "supply_current": "PRO_SUPPLY_AND_TEMP_SUPPLY_CURRENT",
    "stator_current": "PRO_SUPPLY_AND_TEMP_STATOR_CURRENT",
    "rotor_velocity": "PRO_ROTOR_POS_AND_VEL_VELOCITY",
}


def create_mean_getter(
    talons: Sequence[Any], signal_name: str, *, absolute: bool = False, scale: float = 1.0
) -> Getter:
    """Return a function that gives the mean over the Talons whose signal is fresh, or None if none is."""
    try:
        refresh, results = bind_native_refresh(talons, signal_name)
    except (AttributeError, LookupError):
        refresh, results = bind_public_refresh(talons, signal_name)

    def get_mean() -> float | None:
        refresh()
        total, count = 0.0, 0
        for result in results:
            if not result.error:
                total += abs(result.outValue) if absolute else result.outValue
                count += 1
        return scale * total / count if count else None

    return get_mean


def bind_native_refresh(talons: Sequence[Any], signal_name: str) -> tuple[Any, list[Any]]:
    """Bind the C function behind `refresh_all` to buffers that are allocated once.

    The public `refresh` and `refresh_all` take ten times as long, which makes the monitor and the budget cost
    twice as much as commanding the same twelve Talons. This function is not documented, and a wrong layout
    would corrupt memory, so raise LookupError unless its declaration is one that has been tested.
    """
    native: Any = phoenix_native
    function = native.Native.instance().c_ctre_phoenix6_get_signal
    requests, results = (native.SignalValues * len(talons))(), (native.ReturnValues * len(talons))()
    bus_names = [talon.network.name.encode() for talon in talons]
    declaration = (*(name for name, _ in native.SignalValues._fields_), *(function.argtypes or ())[3:])

    bus_arguments: tuple[bytes, ...]
    if declaration == ("network", "devicehash", "spn", ctypes.c_bool, ctypes.c_double):  # Phoenix 26.70
        bus_arguments = ()
        for request, bus_name in zip(requests, bus_names, strict=True):
            request.network = bus_name
    elif declaration == ("devicehash", "spn", ctypes.c_char_p, ctypes.c_bool, ctypes.c_double):  # 26.3
        if len(set(bus_names)) > 1:
            raise LookupError("one call cannot read several CAN buses")
        bus_arguments = (bus_names[0],)
    else:
        raise LookupError(f"unknown declaration {declaration}")
    if not (hasattr(native.ReturnValues, "error") and hasattr(native.ReturnValues, "outValue")):
        raise LookupError("unknown result fields")

    for request, talon in zip(requests, talons, strict=True):
        request.devicehash, request.spn = talon.device_hash, SpnValue[SIGNAL_IDS[signal_name]].value
    wait_for_update, timeout = False, 0.0
    refresh = partial(function, len(talons), requests, results, *bus_arguments, wait_for_update, timeout)
    return refresh, list(results)


class SignalResult:
    """The fields of Phoenix's `ReturnValues` that are used, filled from a `StatusSignal`."""

    error, outValue = True, 0.0


def bind_public_refresh(talons: Sequence[Any], signal_name: str) -> tuple[Any, list[Any]]:
    # Copies, so that the values in the team's own signal objects change only when the team refreshes them.
    signals = [deepcopy(getattr(talon, f"get_{signal_name}")(False)) for talon in talons]
    results = [SignalResult() for _ in signals]

    def refresh() -> None:
        for signal, result in zip(signals, results, strict=True):
            result.error, result.outValue = not signal.refresh(False).status.is_ok(), signal.value

    return refresh, results
