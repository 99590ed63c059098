"""The connection and power events that a Driver Station records."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple


class EventKind(Enum):
    """Each value is a description for a timeline."""

    COMMUNICATION_LOST = "The Driver Station lost communication with the robot"
    COMMUNICATION_RESTORED = "The Driver Station regained communication with the robot"
    DRIVER_STATION_LINK_LOST = "The Driver Station lost its own network link"
    RADIO_LOST = "The robot's radio stopped answering pings"
    RADIO_RESTORED = "The robot's radio answered pings again"
    CONTROLLER_LOST = "The robot controller stopped answering pings"
    CONTROLLER_RESTORED = "The robot controller answered pings again"
    CONTROLLER_REBOOTED = "The robot controller restarted"
    ROBOT_KEPT_LOGGING = "The robot program kept logging while communication was lost"
    CODE_CRASHED = "The robot program crashed"
    NO_CODE = "No robot program was running"
    CODE_STARTED = "The robot program started"
    BROWNOUT = "The robot controller counted a brownout"
    RAIL_FAULT = "The robot controller counted a short circuit on a power rail"


class Event(NamedTuple):
    time: float  # s, on the clock of `Trace.time`
    kind: EventKind


class OutageCause(Enum):
    """Why a robot stopped responding."""

    POWER = "power"  # the radio and the robot controller both restarted
    CONTROLLER_POWER = "controller power"  # the robot controller restarted, and the radio did not
    RADIO = "radio"  # the link was down, and the robot program kept running
    DRIVER_STATION = "driver station"  # the laptop lost its own network link
    CODE = "code"  # the robot program stopped, and the robot controller did not
    UNKNOWN = "unknown"  # such as a robot that never came back, whose power or radio may have failed


ONSET_WINDOW = 5.0  # s either side of an outage's start: the Driver Station reports pings 1 to 3 s late
RESTART_WINDOW = 30.0  # s after an outage: the controller reconnects before the robot program has started


def classify_outage(events: Sequence[Event], start_time: float, end_time: float) -> OutageCause:
    """Return the cause of an outage from `start_time` to `end_time`, as far as `events` show it."""

    def get_kinds(latest_time: float) -> set[EventKind]:
        return {event.kind for event in events if start_time - ONSET_WINDOW <= event.time <= latest_time}

    at_onset, during = get_kinds(start_time + ONSET_WINDOW), get_kinds(end_time + ONSET_WINDOW)
    through_restart = get_kinds(end_time + RESTART_WINDOW)
    has_rebooted = EventKind.CONTROLLER_REBOOTED in through_restart
    has_code_restarted = EventKind.CODE_STARTED in through_restart
    was_radio_lost = EventKind.RADIO_LOST in during
    was_unreachable = was_radio_lost or EventKind.CONTROLLER_LOST in during
    if EventKind.CODE_CRASHED in at_onset:
        return OutageCause.CODE
    if EventKind.DRIVER_STATION_LINK_LOST in at_onset and not has_rebooted:
        return OutageCause.DRIVER_STATION
    if EventKind.ROBOT_KEPT_LOGGING in during:
        return OutageCause.RADIO
    if has_rebooted or (has_code_restarted and was_unreachable):
        return OutageCause.POWER if was_radio_lost else OutageCause.CONTROLLER_POWER
    if has_code_restarted or (EventKind.NO_CODE in at_onset and not was_unreachable):
        return OutageCause.CODE
    if EventKind.COMMUNICATION_RESTORED in during and EventKind.NO_CODE not in through_restart:
        return OutageCause.RADIO
    return OutageCause.UNKNOWN
