"""Find a log's match, start time, battery name and pit tests."""

from datetime import datetime

import numpy as np

from . import signal_patterns as patterns
from .signal_selection import find_last_text, find_last_value, find_signal
from .signals import Recording, Signal
from .trace import LoadTestResult, MatchId, to_datetime

MATCH_TYPES = {1: "Practice", 2: "Qualification", 3: "Elimination"}  # WPILib's MatchType
PUBLISH_TOLERANCE = 0.01  # s: the topics of one pit test are published in one loop


def find_match_id(recording: Recording) -> MatchId | None:
    match_type = round(find_last_value(recording.signals, patterns.MATCH_TYPE, 1, len(MATCH_TYPES)) or 0)
    number = round(find_last_value(recording.signals, patterns.MATCH_NUMBER, 1, 9999) or 0)
    replay_number = round(find_last_value(recording.signals, patterns.REPLAY_NUMBER, 1, 99) or 1)
    event = find_last_text(recording.texts, patterns.EVENT_NAME) or ""
    return MatchId(event, MATCH_TYPES[match_type], number, replay_number) if match_type and number else None


def find_battery_name(recording: Recording) -> str | None:
    number = find_last_value(recording.signals, patterns.BATTERY_NAME, 1, 1e9)
    return find_last_text(recording.texts, patterns.BATTERY_NAME) or (f"{number:.10g}" if number else None)


def find_start_time(signals: list[Signal]) -> datetime | None:
    """Use the last value, because the robot's calendar is wrong until the Driver Station sets it."""
    unix_time = find_signal(signals, patterns.UNIX_TIME)
    return to_datetime(unix_time.values[-1] / 1e6 - unix_time.times[-1]) if unix_time else None


def find_load_tests(recording: Recording) -> list[LoadTestResult]:
    """Return a result for each increase of the monitor's test counter."""
    counter = find_signal(recording.signals, patterns.LOAD_TEST_COUNT)
    resistance = find_signal(recording.signals, patterns.LOAD_TEST_RESISTANCE)
    if not counter:
        return []
    results = []
    for time in counter.times[np.diff(counter.values, prepend=0.0) > 0.0].tolist():
        end_time = time + PUBLISH_TOLERANCE
        value = float(resistance.resample_hold(np.array([end_time]))[0]) if resistance else np.nan
        verdict = find_last_text(recording.texts, patterns.LOAD_TEST_VERDICT, end_time) or ""
        battery_names = (
            find_last_text(recording.texts, role, end_time, skip_empty=False)
            for role in (patterns.LOAD_TEST_BATTERY_NAME, patterns.BATTERY_NAME)
        )
        battery = next(filter(None, battery_names), None)
        results.append(LoadTestResult(time, value if 0.0 < value < np.inf else np.nan, verdict, battery))
    return results
