"""Diagnostic rules for brownouts that neither the battery nor the load can have caused."""

from ..events import LIGHT_LOAD_CURRENT, LoadSnapshot
from ..metrics import Brownout, MatchMetrics
from . import thresholds
from .battery import is_sag_unexplained
from .findings import CONNECTION_ADVICE, Finding, Verdict, pluralize


def is_light_load(load: LoadSnapshot) -> bool:
    return load.current is not None and load.current < LIGHT_LOAD_CURRENT


def has_no_dip(load: LoadSnapshot, metrics: MatchMetrics) -> bool:
    return (load.min_voltage or 0.0) > metrics.brownout_voltage + thresholds.NO_DIP_HEADROOM


def is_deep_dip(load: LoadSnapshot, metrics: MatchMetrics) -> bool:
    max_voltage = metrics.brownout_voltage - thresholds.MIN_OPEN_CIRCUIT_DEPTH
    return load.min_voltage is not None and load.min_voltage < max_voltage


def is_open_circuit(load: LoadSnapshot, metrics: MatchMetrics) -> bool:
    if not (load.current and load.min_voltage and metrics.resistance and is_deep_dip(load, metrics)):
        return False
    sag = (metrics.start_voltage or thresholds.CHARGED_VOLTAGE) - load.min_voltage
    return load.current * metrics.resistance < thresholds.MAX_OPEN_CIRCUIT_SAG_FRACTION * sag


def is_intermittent(brownout: Brownout, metrics: MatchMetrics) -> bool:
    """Return whether `brownout` came with a light load, with no dip, or with too deep a dip for its load."""
    load = brownout.surge
    return is_light_load(load) or has_no_dip(load, metrics) or is_open_circuit(load, metrics)


def select_intermittent(brownouts: list[Brownout], metrics: MatchMetrics) -> list[Brownout]:
    """Return those of `brownouts` that show intermittent power, or none if the load explains the rest.

    The panel misses many of the surges that cause brownouts, so one heavy load outweighs light ones.
    """
    if metrics.is_cycling_aliased:
        return []  # a sample's voltage and current are from different phases of a cycle
    intermittent = [brownout for brownout in brownouts if is_intermittent(brownout, metrics)]
    if len(intermittent) == len(brownouts):
        return intermittent
    has_open_circuit = any(is_open_circuit(brownout.surge, metrics) for brownout in brownouts)
    has_heavy_load = not all(is_sag_unexplained([brownout], metrics) for brownout in brownouts)
    return intermittent if has_open_circuit and not has_heavy_load else []


def check_intermittent_power(brownouts: list[Brownout], metrics: MatchMetrics) -> Finding | None:
    if not brownouts:
        return None
    load = brownouts[0].surge
    advice = f"{CONNECTION_ADVICE} Tug the {metrics.controller_name}'s power wires too."
    if is_light_load(load):
        observation = f"only {load.current:.0f} A was drawn"
    elif has_no_dip(load, metrics):
        observation = f"it read {load.min_voltage:.1f} V or more"
    else:
        observation = f"{load.current:.0f} A explains less than half of its fall to {load.min_voltage:.1f} V"
    if metrics.has_low_sample_rate and not any(is_deep_dip(each.surge, metrics) for each in brownouts):
        return Finding(
            Verdict.INSUFFICIENT_DATA,
            f"The robot had {pluralize(len(brownouts), 'brownout')}, the first at {load.time:.1f} s although "
            f"{observation}. The log's samples are too far apart to tell a wire that opened for an instant "
            "from a motor's surge.",
            f"{advice} Log the voltage and current at 50 Hz.",
        )
    if len(brownouts) == 1 and has_no_dip(load, metrics):
        return Finding(
            Verdict.INSUFFICIENT_DATA,
            f"The robot browned out once, at {load.time:.1f} s, although {observation}. One event cannot "
            "tell a wire that opened for an instant from a motor's surge between two samples.",
            advice,
        )
    repeat_text = f", and did so {pluralize(len(brownouts) - 1, 'more time')}" if len(brownouts) > 1 else ""
    return Finding(
        Verdict.INTERRUPTED,
        f"The robot browned out at {load.time:.1f} s although {observation}{repeat_text}. A wire may have "
        "opened or shorted for an instant. A motor's surge can also be too brief for the log to show.",
        advice,
    )


def check_controller_supply(metrics: MatchMetrics) -> Finding | None:
    """Detect brownouts in which the controller's voltage fell and the panel's did not."""
    affected = [
        brownout
        for brownout in metrics.brownouts
        if brownout.panel_voltage
        and brownout.load.min_voltage
        and brownout.panel_voltage - brownout.load.min_voltage >= thresholds.MAX_WIRING_DROP
    ]
    # A panel can miss one brief dip, but not most of them.
    is_resolved = len(affected) > 1 or any(
        brownout.duration >= thresholds.MIN_RESOLVED_DIP_DURATION and is_light_load(brownout.surge)
        for brownout in affected
    )
    if not is_resolved or 4 * len(affected) < 3 * len(metrics.brownouts):
        return None
    first, controller = affected[0], metrics.controller_name
    return Finding(
        Verdict.INTERRUPTED,
        f"At {first.load.time:.1f} s the {controller} fell to {first.load.min_voltage:.1f} V while the panel "
        f"stayed over {first.panel_voltage:.1f} V, as in {len(affected)} of "
        f"{pluralize(len(metrics.brownouts), 'brownout')}. The fault is between the two, not in the load.",
        f"Press the {controller}'s fuse fully into the panel, and tug the {controller}'s power wires at both "
        "ends.",
    )
