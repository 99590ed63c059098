"""Read the match and the connection events from the .dsevents file beside a .dslog.

The file has a .dslog's header, then records of a timestamp, a size and text. One record can hold several
messages with no separator, and most of the text is the robot's console output.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from .events import Event, EventKind
from .trace import MatchId

FILE_HEADER_SIZE = 20  # bytes
RECORD_HEADER = struct.Struct(">qQI")  # seconds since 1904, fraction in units of 2^-64 s, text size
MAX_READ_SIZE = 32 * 2**20  # bytes: console output can add gigabytes, and a match's messages take about 1 MB
REPEAT_INTERVAL = 2.0  # s: two messages of one kind that are this close report one event
MATCH = re.compile(rb"FMS Connected: {1,9}(Practice|Qualification|Elimination) - (\d{1,4}):(\d{1,2})")
EVENT_NAME = re.compile(  # the name ends where the next message begins
    rb"FMS Event Name: (\w{1,20}?)(?=Info |Warning |ERROR |Code Start|FMS |Game Specific|\W|$)"
)
# Each pattern starts with literal text, which `re` searches for far faster than for alternatives.
STATUS_CODE = re.compile(rb"<Code> ?(440\d\d)")
STATUS_KINDS = {
    b"44003": EventKind.NO_CODE,
    b"44004": EventKind.COMMUNICATION_LOST,
    b"44005": EventKind.DRIVER_STATION_LINK_LOST,  # "FMS Disconnect"
}
PING_RESULTS = re.compile(
    rb"Ping Results:[^<]{0,30}DS radio\(\.4\)-(\w+), +robot radio\(\.1\)-(\w+), +roboRIO\(\.2\)-(\w+)"
)
UPTIME = re.compile(rb"<secondsSinceReboot> *(\d{1,9}(?:\.\d{1,9})?)")
CODE_STARTED = re.compile(rb"Code Start Notification"), re.compile(rb"Robot program starting")
CODE_CRASHED = re.compile(
    rb" quit(?:(?<=program quit) unexpectedly|(?<=Robots should not quit)|(?<=Robots don't quit))"
)
COUNTERS = {
    EventKind.BROWNOUT: re.compile(rb"Input Voltage Brownouts: (\d{1,9})"),
    EventKind.RAIL_FAULT: re.compile(rb"Rail Faults: \d+V - (\d{1,9}), 5V - (\d{1,9}), 3\.3V - (\d{1,9})"),
}


def read_dsevents(dslog_path: Path, log_start_time: float) -> tuple[MatchId | None, list[Event]]:
    """Return the match and the events. `log_start_time` is the .dslog's, in seconds since 1904."""
    path = find_dsevents(dslog_path)
    if not path:
        return None, []
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, MAX_READ_SIZE))
    except OSError:
        return None, []
    return _parse_match_id(data), _parse_events(data, log_start_time)


def find_dsevents(dslog_path: Path) -> Path | None:
    return next(filter(Path.is_file, map(dslog_path.with_suffix, (".dsevents", ".DSEVENTS"))), None)


def _parse_match_id(data: bytes) -> MatchId | None:
    """Search the raw bytes, so that a damaged record hides nothing after it."""
    matches = MATCH.findall(data)
    if not matches:
        return None
    match_type, number, replay_number = matches[
        -1
    ]  # a laptop that connects early logs the previous match too
    event = EVENT_NAME.search(data)
    return MatchId(event[1].decode() if event else "", match_type.decode(), int(number), int(replay_number))


def _parse_events(data: bytes, log_start_time: float) -> list[Event]:
    record_offsets, record_times = [], []
    offset = FILE_HEADER_SIZE
    while offset + RECORD_HEADER.size <= len(data):
        seconds, fraction, text_size = RECORD_HEADER.unpack_from(data, offset)
        if not seconds:  # the zeros that fill the rest of a file after a power cut
            break
        record_offsets.append(offset)
        record_times.append(round(seconds - log_start_time + fraction / 2**64, 2))
        offset += RECORD_HEADER.size + text_size

    def find_messages(pattern: re.Pattern[bytes]) -> Iterator[tuple[float, re.Match[bytes]]]:
        for match in pattern.finditer(data, FILE_HEADER_SIZE, min(offset, len(data))):
            yield record_times[bisect_right(record_offsets, match.start()) - 1], match

    events = [
        Event(time, STATUS_KINDS[match[1]])
        for time, match in find_messages(STATUS_CODE)
        if match[1] in STATUS_KINDS
    ]
    events += _parse_ping_changes(find_messages(PING_RESULTS))
    for pattern in CODE_STARTED:  # the Driver Station's message, and the program's own
        events += [Event(time, EventKind.CODE_STARTED) for time, _ in find_messages(pattern)]
    events += [Event(time, EventKind.CODE_CRASHED) for time, _ in find_messages(CODE_CRASHED)]
    loss_times = [event.time for event in events if event.kind is EventKind.COMMUNICATION_LOST]
    for time, match in find_messages(UPTIME):  # logged at each connection
        previous_loss_index = bisect_right(loss_times, time) - 1
        if previous_loss_index >= 0 and float(match[1]) < time - loss_times[previous_loss_index]:
            events.append(Event(time, EventKind.CONTROLLER_REBOOTED))
    for kind, pattern in COUNTERS.items():
        previous_count = 0
        for time, match in find_messages(pattern):
            count = sum(map(int, match.groups()))
            if count > previous_count:
                events.append(Event(time, kind))
            previous_count = count
    return list(_drop_repeats(sorted(events, key=lambda event: event.time)))


def _drop_repeats(events: list[Event]) -> Iterator[Event]:
    last_times: dict[EventKind, float] = {}
    for event in events:
        if event.kind not in last_times or event.time - last_times[event.kind] > REPEAT_INTERVAL:
            last_times[event.kind] = event.time
            yield event


def _parse_ping_changes(messages: Iterator[tuple[float, re.Match[bytes]]]) -> Iterator[Event]:
    """Each message gives the ping status of the laptop's own link, the robot's radio and the controller."""
    was_link_up, was_radio_up = False, True  # off the field the link is always "bad", and over USB the radio
    is_radio_lost = is_controller_lost = False
    for time, match in messages:
        is_link_up, is_radio_up, is_controller_up = (status == b"GOOD" for status in match.groups())
        if was_link_up and not is_link_up and not is_radio_up:
            yield Event(time, EventKind.DRIVER_STATION_LINK_LOST)  # so the robot's state is unknown
        elif not is_controller_up:  # a radio that misses a ping while the controller answers is not down
            if was_radio_up and not is_radio_up:
                is_radio_lost = True
                yield Event(time, EventKind.RADIO_LOST)
            if not is_controller_lost:
                is_controller_lost = True
                yield Event(time, EventKind.CONTROLLER_LOST)
        if is_radio_lost and is_radio_up:
            is_radio_lost = False
            yield Event(time, EventKind.RADIO_RESTORED)
        if is_controller_lost and is_controller_up:
            is_controller_lost = False
            yield Event(time, EventKind.CONTROLLER_RESTORED)
        was_link_up, was_radio_up = is_link_up, is_radio_up
