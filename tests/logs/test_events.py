"""Events from a .dsevents file, and the cause of an outage."""

import pytest

from brownout.logs import EventKind, OutageCause, classify_outage
from tests.logs.writers import DISABLED, LOST, encode_dsevents, encode_dslog, encode_dslog_record

CONNECTED, DISCONNECTED = encode_dslog_record() * 50, encode_dslog_record(LOST, status=DISABLED) * 50  # 1 s
COMMUNICATION_LOST = "<TagVersion>1 <time> 00.000 <count> 1 <flags> 2 <Code> 44004 <details> FRC: lost"
NO_CODE, CODE_START = "<Code> 44003 <details> FRC: No robot code", "Code Start Notification. "


def format_ping(link="GOOD", radio="GOOD", controller="GOOD"):
    return (
        f"<Code> 44002 <details> Ping Results:  link-bad,  DS radio(.4)-{link},  robot radio(.1)-{radio},  "
        f"roboRIO(.2)-{controller},  FMS-GOOD"
    )


ALL_DOWN, CONTROLLER_DOWN = format_ping(radio="bad", controller="bad"), format_ping(controller="bad")


@pytest.fixture
def read_events(read_content, tmp_path):
    """Read a log whose robot is lost from 10 s to 50 s."""

    def read_events(*messages, reconnects=True):
        (tmp_path / "a.dsevents").write_bytes(encode_dsevents(*messages))
        return read_content(
            encode_dslog([CONNECTED * 10, DISCONNECTED * 40, CONNECTED * reconnects]), "a.dslog"
        )

    return read_events


@pytest.mark.parametrize(
    ("messages", "expected_cause"),
    [
        ([(12, ALL_DOWN), (47, CONTROLLER_DOWN), (50, CODE_START + NO_CODE)], OutageCause.POWER),
        ([(12, ALL_DOWN), (58, "<message> ***** Robot program starting *****")], OutageCause.POWER),
        ([(12, CONTROLLER_DOWN), (50, CODE_START)], OutageCause.CONTROLLER_POWER),
        ([(50, "Warning <Code> 44007 <secondsSinceReboot> 21.5\r")], OutageCause.CONTROLLER_POWER),
        ([(12, ALL_DOWN), (50, "Warning <Code> 44007 <secondsSinceReboot> 300.5\r")], OutageCause.RADIO),
        ([(12, ALL_DOWN), (49, format_ping())], OutageCause.RADIO),
        ([(11, format_ping("bad", "bad", "bad"))], OutageCause.DRIVER_STATION),
        ([(10, "Warning: The robot program quit unexpectedly."), (50, CODE_START)], OutageCause.CODE),
        ([(10, "Robots should not quit, but yours did!")], OutageCause.CODE),
        ([(11, NO_CODE), (50, CODE_START)], OutageCause.CODE),
    ],
)
def test_classify_outage_from_dsevents_gives_cause(read_events, messages, expected_cause):
    trace = read_events((0, CODE_START + format_ping()), (10, COMMUNICATION_LOST), *messages)
    assert classify_outage(trace.events, 10.0, 50.0) is expected_cause


def test_classify_outage_without_evidence_is_unknown(read_events):
    assert classify_outage(read_events().events, 10.0, 50.0) is OutageCause.UNKNOWN
    trace = read_events((10, COMMUNICATION_LOST), (12, ALL_DOWN), reconnects=False)
    assert classify_outage(trace.events, 10.0, 50.0) is OutageCause.UNKNOWN


def test_read_dsevents_gives_times_on_log_clock(read_events):
    trace = read_events(
        (1, "Info Rail Faults: 12V - 0, 5V - 0, 3.3V - 0. " + format_ping(radio="bad")),
        (4, "Info Communications Timeout: 0 Input Voltage Brownouts: 1. "),
        (7, "Input Voltage Brownouts: 1. Info Rail Faults: 12V - 0, 5V - 2, 3.3V - 0. "),
        (10, COMMUNICATION_LOST * 2),
    )
    assert trace.events == [
        (4.0, EventKind.BROWNOUT),
        (7.0, EventKind.RAIL_FAULT),
        (10.0, EventKind.COMMUNICATION_LOST),
        (50.0, EventKind.COMMUNICATION_RESTORED),
    ]


@pytest.mark.parametrize(
    "next_message", ["", "Info Joystick 0: ", "Code Start Notification. ", "<TagVersion>1"]
)
def test_read_dsevents_event_name_ends_at_next_message(read_events, next_message):
    trace = read_events("Info FMS Event Name: TXTW" + next_message, "FMS Connected:   Qualification - 15:1, ")
    assert trace.name == "TXTW Qualification 15"


def test_read_dsevents_truncated_anywhere_still_reads_log(read_content, tmp_path):
    content = encode_dsevents((1, COMMUNICATION_LOST), (2, ALL_DOWN))
    for size in range(0, len(content), 7):
        (tmp_path / "a.dsevents").write_bytes(content[:size])
        assert all(
            event.time in (1, 2) for event in read_content(encode_dslog([CONNECTED]), "a.dslog").events
        )
