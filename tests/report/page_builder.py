"""A small season with every feature of the page, built from synthetic logs."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from brownout.analysis.battery_health import assess_batteries
from brownout.analysis.limits import LimitAdvice, LimitLevel, MechanismLimit
from brownout.analysis.match import analyze_trace
from brownout.analysis.mechanisms import ChannelAssignment
from brownout.analysis.season import Season
from brownout.logs import Event, EventKind, MatchId
from brownout.report.html_report import write_html_report
from brownout.report.series import pack_series
from tests.synthetic_logs import (
    DRIVE_CHANNELS,
    build_stall_trace,
    build_trace,
    constant_segment,
    disabled_segment,
    driving_segment,
    insert_data_gap,
    slice_time,
)

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>{{ 1 }}<!-- &amp; '"
LONG_NAMES = [f"FRC_20260328_163105_NCPEM_district_championship_Q{number}" for number in range(1, 31)]
ASSIGNMENTS = [ChannelAssignment(n, n, MARKUP if n == 0 else "Drive", None) for n in DRIVE_CHANNELS]
LIMIT_ADVICE = LimitAdvice(
    "This is an estimate.",
    [
        MechanismLimit("Drive", [1, 18, 19], 3, None, 45, 69.0, 0.1, 60),
        MechanismLimit(MARKUP, [0], 1, None, 35, 69.0, 0.1, None),
    ],
    [
        LimitLevel("Light", {"Drive": 55, MARKUP: 50}, 1, 0.01),
        LimitLevel("Recommended", {"Drive": 45, MARKUP: 35}, 0, 0.03),
    ],
    match_count=3,
    brownout_count=21,
    notes=[MARKUP],
)


def build_dip_trace():
    """Many samples to a pixel, a data gap, and a dip to 7.5 V for one sample at 123.46 s."""
    segments = disabled_segment(3), driving_segment(240, peak_current=60), disabled_segment(3)
    trace = insert_data_gap(build_trace(*segments, name="dip", battery="Al"), 50, 51)
    trace.voltage[slice_time(123.46, 123.48)] = 7.5
    return trace


def build_brownout_trace():
    """Merged logs with 20 brownouts, every 3 s from 14 s, and with autonomous from 2 to 8 s."""
    cycles = [constant_segment(300, 0.4), driving_segment(2.6)] * 20
    trace = build_trace(disabled_segment(2), driving_segment(12), *cycles, disabled_segment(10))
    trace.name, trace.match_id = "brownouts", MatchId("", "Qualification", 7, 1)
    trace.paths = (Path("robot.wpilog"), Path("station.dslog"))
    trace.start = datetime(2026, 3, 28, tzinfo=UTC)
    trace.autonomous = trace.enabled & (trace.time < 8)
    trace.events = [
        Event(14.5, EventKind.BROWNOUT),
        Event(15.5, EventKind.RADIO_LOST),
        Event(82.0, EventKind.CONTROLLER_REBOOTED),
    ]
    return trace


def build_markup_trace():
    trace = build_stall_trace()
    trace.name, trace.battery, trace.notices = MARKUP, MARKUP, [MARKUP]
    return trace


def analyze(trace):
    """Return the match and its packed series."""
    match, replay = analyze_trace(trace, Path(f"{trace.name[:9]}.csv"), channel_assignments=ASSIGNMENTS)
    return match, pack_series(trace, match, replay)


@cache
def analyze_logs():
    """Return (match, series) pairs by name, oldest first. The latest log has no driving."""
    template, series = analyze(build_trace(match_id=MatchId("", "Qualification", 1, 1)))
    pairs = [(replace(template, name=name, path=Path(f"{name}.wpilog")), series) for name in LONG_NAMES]
    traces = [
        build_trace(no_load_voltage=11.8, name="discharged", battery="Al"),
        build_dip_trace(),
        build_brownout_trace(),
        build_markup_trace(),
        build_trace(disabled_segment(0.08), name="disabled"),
    ]
    return {match.name: (match, series) for match, series in [*pairs, *map(analyze, traces)]}


def write_report(path, pairs=None, limit_advice=LIMIT_ADVICE):
    """Write the report of the (match, series) `pairs`, by default all of `analyze_logs`. Return `path`."""
    series = dict(pairs or analyze_logs().values())
    season = Season(list(series), series, errors=[MARKUP])
    season.limits = limit_advice
    season.empty_paths = [Path("empty1.dslog"), Path("empty2.dslog")]
    write_html_report(season, assess_batteries(season.matches), path)
    return path
