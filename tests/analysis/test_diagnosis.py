import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brownout.analysis.diagnosis.findings import Verdict
from brownout.analysis.match import analyze_trace
from brownout.logs import Trace, read
from brownout.numeric import SAMPLE_PERIOD
from brownout.report.series import pack_series
from brownout.report.terminal import format_match
from tests.analysis.matches import get_verdicts
from tests.logs.writers import (
    BROWNOUT,
    DISABLED,
    LOST,
    TELEOP,
    encode_dslog,
    encode_dslog_record,
    encode_rev_block,
)
from tests.synthetic_logs import (
    DRIVE_CHANNELS,
    analyze_match,
    build_stall_trace,
    build_trace,
    constant_segment,
    disabled_segment,
    driving_segment,
    insert_data_gap,
    slice_time,
)


def build_collapse_trace():
    return build_trace(
        disabled_segment(3),
        constant_segment(40, 0.5),
        constant_segment(2, 1),
        disabled_segment(2),
        no_load_voltage=12.83,
        resistance=0.158,
    )


def build_power_loss_trace():
    trace = build_trace(
        disabled_segment(2), driving_segment(8), constant_segment(10, 32), disabled_segment(5)
    )
    trace.voltage[slice_time(11.9, 12)], trace.browned_out[slice_time(11.9, 12)] = 5.0, True
    return insert_data_gap(trace, 12, 42)


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (build_trace(disabled_segment(5)), Verdict.INSUFFICIENT_DATA),
        (build_collapse_trace(), Verdict.WORN),
        (build_stall_trace(), Verdict.OVERLOAD),
        (build_power_loss_trace(), Verdict.INTERRUPTED),
        (build_trace(disabled_segment(2), driving_segment(12)), Verdict.LOG_STOPPED),
    ],
)
def test_diagnosis_from_dslog_gives_same_verdicts(tmp_path, trace, expected):
    """A .dslog records a brownout or a lost packet as disabled."""
    status = np.where(trace.browned_out, BROWNOUT | DISABLED, np.where(trace.enabled, TELEOP, DISABLED))
    voltage, current = np.nan_to_num(trace.voltage, nan=LOST), np.nan_to_num(list(trace.channels.values())).T
    path = tmp_path / "match.dslog"
    path.write_bytes(
        encode_dslog(
            map(
                encode_dslog_record,
                voltage.tolist(),
                map(encode_rev_block, current.tolist()),
                status.tolist(),
            )
        )
    )
    assert get_verdicts(analyze_match(read(path))) == [expected]


def test_diagnosis_never_enabled_is_insufficient_data(analyze_csv):
    match = analyze_csv(build_trace(disabled_segment(10), no_load_voltage=11.5))
    assert get_verdicts(match) == [Verdict.INSUFFICIENT_DATA]
    assert "disabled for the whole log" in match.findings[0].evidence
    assert "no grade" in match.findings[0].evidence
    assert match.metrics.resistance is None


@pytest.mark.parametrize("current", [25, 40, 80])
@pytest.mark.parametrize("duration", [0.2, 3])
@pytest.mark.parametrize("after", [disabled_segment(2), constant_segment(2, 2), disabled_segment(0)])
def test_diagnosis_collapse_under_modest_load_is_worn(analyze_csv, current, duration, after):
    match = analyze_csv(
        build_trace(
            disabled_segment(3),
            constant_segment(current, duration),
            after,
            no_load_voltage=12.6 + 9.15 / current,
            resistance=6.1 / (current - 1.5),
        )
    )
    assert get_verdicts(match)[0] == Verdict.WORN
    assert not {Verdict.NOT_CHARGED, Verdict.OVERLOAD} & set(get_verdicts(match))
    assert "12.6 V, yet fell to 6.5 V" in match.findings[0].evidence
    assert "failed battery or connection" in match.findings[0].evidence


@pytest.mark.parametrize(("current", "duration"), [(300, 2), (300, 0.5), (220, 4), (170, 40)])
def test_diagnosis_stall_is_overload_and_names_channels(analyze_csv, current, duration):
    match = analyze_csv(
        build_trace(
            disabled_segment(2),
            driving_segment(12),
            constant_segment(current, duration),
            driving_segment(3),
            disabled_segment(1),
        )
    )
    assert get_verdicts(match) == [Verdict.OVERLOAD]
    text = match.findings[0].evidence + match.findings[0].advice
    assert all(f"channel {number} ({current * 0.23:.0f} A)" in text for number in DRIVE_CHANNELS)
    assert "battery" not in text


@pytest.mark.parametrize("interval", [0.2, 1.5])
def test_diagnosis_stall_with_unsampled_first_surge_is_overload(analyze_csv, interval):
    trace = build_trace(
        disabled_segment(2),
        driving_segment(12),
        constant_segment(5, 1),
        constant_segment(300, 0.04),
        constant_segment(5, interval),
        constant_segment(300, 0.1),
        driving_segment(3),
        disabled_segment(1),
    )
    for column in (trace.current, *trace.channels.values()):
        column[slice_time(15, 15.2)] = column[slice_time(14.8, 15)]
    match = analyze_csv(trace)
    assert get_verdicts(match) == [Verdict.OVERLOAD]
    assert "channel 18" in match.findings[0].evidence


def test_diagnosis_stall_throughout_is_overload(analyze_csv):
    assert (
        get_verdicts(analyze_csv(build_trace(disabled_segment(2), constant_segment(300, 3))))[0]
        == Verdict.OVERLOAD
    )


@pytest.mark.parametrize("before", [constant_segment(10, 8), driving_segment(8)])
@pytest.mark.parametrize("dip", [5.0, 8.0])
def test_diagnosis_light_load_dip_then_gap_is_interrupted(analyze_csv, before, dip):
    trace = build_trace(disabled_segment(2), before, constant_segment(10, 32), disabled_segment(5))
    trace.voltage[slice_time(11.9, 12)] = dip
    match = analyze_csv(insert_data_gap(trace, 12, 42))
    assert get_verdicts(match) == [Verdict.INTERRUPTED]
    assert f"{dip} V with only 10 A" in match.findings[0].evidence
    assert "no data for 30 s" in match.findings[0].evidence
    assert "Check the connections" in match.findings[0].advice


def test_diagnosis_long_gap_without_dip_mentions_radio(analyze_csv):
    match = analyze_csv(
        insert_data_gap(build_trace(disabled_segment(2), driving_segment(45), disabled_segment(1)), 12, 42)
    )
    assert get_verdicts(match) == [Verdict.INTERRUPTED]
    assert "radio" in match.findings[0].evidence


def test_diagnosis_short_gap_adds_note_only(analyze_csv):
    match = analyze_csv(
        insert_data_gap(build_trace(disabled_segment(2), driving_segment(20), disabled_segment(1)), 12, 15)
    )
    assert get_verdicts(match) == [Verdict.HEALTHY]
    assert any("too brief for a restart" in note for note in match.notes)


def test_diagnosis_log_ends_enabled_mentions_hot_terminal(analyze_csv):
    match = analyze_csv(build_trace(disabled_segment(2), driving_segment(12)))
    assert get_verdicts(match) == [Verdict.LOG_STOPPED]
    assert match.metrics.breaker_heat < 0.2
    assert "does not rule out a loose, hot terminal" in match.findings[0].evidence


def test_diagnosis_log_ends_during_acceleration_is_not_power_loss(analyze_csv):
    assert get_verdicts(
        analyze_csv(build_trace(disabled_segment(2), driving_segment(12), constant_segment(200, 0.04)))
    ) == [Verdict.LOG_STOPPED]


def test_diagnosis_log_ends_with_hot_breaker_mentions_trip(analyze_csv):
    match = analyze_csv(build_trace(disabled_segment(2), driving_segment(8), constant_segment(240, 12)))
    assert get_verdicts(match) == [Verdict.OVERLOAD, Verdict.LOG_STOPPED]
    assert "may have tripped" in match.findings[1].evidence


def test_diagnosis_never_disabled_log_end_adds_note_only(analyze_csv):
    match = analyze_csv(build_trace(constant_segment(2, 1), driving_segment(12)))
    assert get_verdicts(match) == [Verdict.HEALTHY]
    assert match.metrics.start_voltage == pytest.approx(12.56, abs=0.02)
    assert any("stops while enabled" in note and "hot terminal" in note for note in match.notes)


def test_diagnosis_log_begins_under_load_is_not_discharged(analyze_csv):
    match = analyze_csv(build_trace(constant_segment(90, 3), driving_segment(12), disabled_segment(1)))
    assert match.metrics.start_voltage is None
    assert get_verdicts(match) == [Verdict.HEALTHY]


@pytest.mark.parametrize(
    ("no_load_voltage", "resistance", "expected"),
    [
        (11.9, 0.020, [Verdict.NOT_CHARGED]),
        (11.9, 0.036, [Verdict.NOT_CHARGED]),
        (11.9, 0.055, [Verdict.NOT_CHARGED, Verdict.WORN]),
        (12.7, 0.038, [Verdict.WORN]),
        (12.7, 0.028, [Verdict.HEALTHY]),
    ],
)
def test_diagnosis_distinguishes_low_charge_from_wear(analyze_csv, no_load_voltage, resistance, expected):
    assert (
        get_verdicts(
            analyze_csv(
                build_trace(
                    disabled_segment(2),
                    driving_segment(20, peak_current=90),
                    disabled_segment(1),
                    no_load_voltage=no_load_voltage,
                    resistance=resistance,
                )
            )
        )
        == expected
    )


@pytest.mark.parametrize(("duration", "expected"), [(40, Verdict.WORN), (300, Verdict.NOT_CHARGED)])
def test_diagnosis_depleted_battery_is_not_overload(duration, expected):
    trace = build_trace(
        disabled_segment(2), driving_segment(duration), constant_segment(220, 0.5), disabled_segment(1)
    )
    trace.voltage -= np.interp(trace.time, [2, 2 + duration], [0, 1.6])
    match = analyze_match(trace)
    assert get_verdicts(match) == [expected]
    assert "fell from 12.6 to 11." in match.findings[0].evidence


def test_diagnosis_brownout_after_current_loss_is_insufficient_data():
    trace = build_stall_trace()
    trace.current[slice_time(13, 20)], trace.channels = np.nan, {}
    assert get_verdicts(analyze_match(trace)) == [Verdict.INSUFFICIENT_DATA]


def test_diagnosis_resistance_step_is_worn(analyze_csv):
    resistance = np.full(round(43 / SAMPLE_PERIOD), 0.020)
    resistance[slice_time(32, 43)] = 0.032
    match = analyze_csv(
        build_trace(disabled_segment(2), driving_segment(40), disabled_segment(1), resistance=resistance)
    )
    assert get_verdicts(match) == [Verdict.WORN]
    assert match.metrics.resistance_rise == pytest.approx((32, 0.020, 0.032, True), rel=0.1)


@pytest.mark.parametrize(
    ("times", "dip", "expected"),
    [
        ([15], None, Verdict.INSUFFICIENT_DATA),
        ([15, 17], None, Verdict.INTERRUPTED),
        ([15], 6.0, Verdict.INTERRUPTED),
    ],
)
def test_diagnosis_intermittent_power_requires_dip_or_second_flag(analyze_csv, times, dip, expected):
    trace = build_trace(
        disabled_segment(2), driving_segment(12), constant_segment(10, 4), disabled_segment(1)
    )
    for time in times:
        trace.browned_out[slice_time(time, time + 0.04)] = True
        trace.voltage[slice_time(time, time + 0.04)] = dip or 12.4
    match = analyze_csv(trace)
    assert get_verdicts(match) == [expected]
    assert "Check the connections" in match.findings[0].advice


def test_diagnosis_unexplained_sag_is_stated(analyze_csv):
    trace = build_trace(
        disabled_segment(2), driving_segment(12), constant_segment(90, 2), disabled_segment(1)
    )
    trace.voltage[slice_time(15, 15.02)], trace.browned_out[slice_time(15, 15.02)] = 6.7, True
    assert "only part of the fall" in analyze_csv(trace).findings[0].evidence
    assert "only part of the fall" not in analyze_csv(build_stall_trace()).findings[0].evidence


def test_diagnosis_resistance_above_healthy_range_is_stated(analyze_csv):
    (finding,) = analyze_csv(
        build_trace(
            disabled_segment(2),
            driving_segment(20),
            constant_segment(220, 0.5),
            disabled_segment(1),
            resistance=0.0305,
        )
    ).findings
    assert finding.verdict == Verdict.OVERLOAD
    assert "was sound" not in finding.evidence
    assert "healthy robots show up to 29" in finding.evidence


def test_diagnosis_never_disabled_gap_adds_note_only(analyze_csv):
    match = analyze_csv(insert_data_gap(build_trace(constant_segment(2, 1), driving_segment(45)), 15, 30))
    assert get_verdicts(match) == [Verdict.HEALTHY]
    assert any("stop for 15 s" in note for note in match.notes)


@pytest.mark.parametrize("scale", [np.nan, 0.1])
def test_diagnosis_unmeasured_constant_load_is_not_discharged(analyze_csv, scale):
    trace = build_trace(constant_segment(40, 2), driving_segment(12), constant_segment(2, 1))
    trace.current, trace.channels = trace.current * scale, {}
    match = analyze_csv(trace)
    assert match.metrics.start_voltage is None
    assert Verdict.NOT_CHARGED not in get_verdicts(match)


@pytest.mark.parametrize("reading", [np.nan, 0.0, 14.0])
def test_diagnosis_invalid_current_is_insufficient_data(analyze_csv, reading):
    trace = build_trace(
        disabled_segment(2),
        driving_segment(12, peak_current=200),
        constant_segment(300, 1),
        driving_segment(3),
        disabled_segment(1),
    )
    trace.current[:], trace.channels = reading, {}
    match = analyze_csv(trace)
    assert get_verdicts(match) == [Verdict.INSUFFICIENT_DATA]
    assert len(match.metrics.brownouts) == 1
    assert match.metrics.charge is match.metrics.resistance is match.metrics.breaker_heat is None


reading_values = st.one_of(st.just(np.nan), st.floats(1, 16))


segments = st.tuples(st.integers(1, 200), reading_values, reading_values, st.booleans(), st.booleans())


@given(st.lists(segments, min_size=1, max_size=8))
def test_diagnosis_arbitrary_trace_gives_finite_text(segments):
    lengths, *columns = zip(*segments, strict=True)
    voltage, current, enabled, flagged = (np.repeat(column, lengths) for column in columns)
    time = np.arange(len(voltage)) * SAMPLE_PERIOD
    trace = Trace(time, voltage, (current - 1) * 30, time * np.nan, enabled, flagged & enabled)
    match, replay = analyze_trace(trace, analyze_match(build_trace(disabled_segment(0.1))).path)
    text = " ".join(format_match(match, replay.lag))
    assert match.findings[0].evidence
    assert not {"nan", "inf", "None"} & set(text.replace(",", " ").replace(".", " ").split())
    assert pack_series(trace, match, replay)["packed"]


@pytest.mark.parametrize(
    ("name", "expected", "evidence"),
    [
        ("3459-20260328-q10.dslog", [Verdict.NOT_CHARGED], "began at 11.9 V"),
        ("3459-20260328-q34.dslog", [Verdict.HEALTHY], "7.12 V"),
        ("3459-20260328-q25.dslog", [Verdict.HEALTHY], "no brownout"),
        ("3459-20260329-e4.dslog", [Verdict.WORN, Verdict.LOG_STOPPED], "intermittent connection"),
        ("3459-20260329-q60.dslog", [Verdict.INSUFFICIENT_DATA], "309.4 s"),
        ("1741-20240327.wpilog", [Verdict.WORN], "resistance"),
        ("1257-20240201.wpilog", [Verdict.INSUFFICIENT_DATA], "DriveCurrentAmps"),
        ("3932-20200309.dslog", [Verdict.HEALTHY], "resistance gets no grade"),
        ("odd/power-off.dslog", [Verdict.INSUFFICIENT_DATA], "disabled"),
    ],
)
def test_diagnosis_real_logs_give_expected_verdicts(shared, name, expected, evidence):
    match = analyze_match(read(shared / "logs" / name), name)
    assert get_verdicts(match) == expected
    assert evidence in match.findings[0].evidence


@pytest.mark.parametrize("stride", [5, 10])
def test_diagnosis_worn_battery_cycling_between_slow_samples_is_not_overload(analyze_csv, stride):
    cycling_segment = np.resize([140.0, 140.0, 140.0, 140.0, 140.0, 2.0, 2.0], 1000), True
    trace = build_trace(disabled_segment(3), cycling_segment, disabled_segment(3), resistance=0.045)
    trace.voltage = np.maximum(trace.voltage, 9.0)  # the bottom of each dip is between two samples
    trace.browned_out = trace.enabled.copy()
    match = analyze_csv(trace.slice_samples(slice(None, None, stride)))
    assert get_verdicts(match) == [Verdict.INSUFFICIENT_DATA]
    assert "50 Hz" in match.findings[0].advice


@pytest.mark.parametrize("stride", [2, 5, 10])
def test_diagnosis_slow_samples_in_the_off_phase_of_cycling_are_not_power_interruption(analyze_csv, stride):
    cycling_segment = np.resize([2.0] * 9 + [300.0], 1000), True
    segments = disabled_segment(3), driving_segment(12), cycling_segment, disabled_segment(3)
    trace = build_trace(*segments)
    trace.current[trace.current == 300.0] = 2.0  # the panel misses every surge
    trace.browned_out[slice_time(16, 24)] = trace.browned_out[slice_time(26, 35)] = True
    match = analyze_csv(trace.slice_samples(slice(None, None, stride)))
    assert match.metrics.brownouts
    assert Verdict.INTERRUPTED not in get_verdicts(match)


def test_diagnosis_slow_log_with_flags_between_surges_is_not_power_interruption(analyze_csv):
    trace = build_trace(disabled_segment(2), driving_segment(40, peak_current=50), disabled_segment(1))
    trace.browned_out[slice_time(10, 10.1)] = trace.browned_out[slice_time(30, 30.1)] = True
    slow_match = analyze_csv(trace.slice_samples(slice(None, None, 25)))
    assert len(slow_match.metrics.brownouts) == 2
    assert get_verdicts(slow_match) == [Verdict.INSUFFICIENT_DATA]
    assert get_verdicts(analyze_csv(trace)) == [Verdict.INTERRUPTED]


@pytest.mark.parametrize(
    ("late_resistance", "expected"), [(0.020, Verdict.OVERLOAD), (0.034, Verdict.INSUFFICIENT_DATA)]
)
def test_diagnosis_slow_log_with_late_brownout_needs_level_resistance(analyze_csv, late_resistance, expected):
    surge = constant_segment(6.0 / late_resistance, 1)
    segments = disabled_segment(2), driving_segment(48), surge, driving_segment(23), disabled_segment(1)
    resistance = np.full(round(75 / SAMPLE_PERIOD), 0.020)
    resistance[slice_time(49, 75)] = late_resistance
    trace = build_trace(*segments, resistance=resistance)
    assert get_verdicts(analyze_csv(trace.slice_samples(slice(None, None, 25)))) == [expected]


def test_diagnosis_slow_log_with_one_late_deep_dip_is_not_failed_battery(analyze_csv):
    segments = disabled_segment(2), driving_segment(60), constant_segment(100, 2), driving_segment(6)
    trace = build_trace(*segments, disabled_segment(1))
    trace.voltage[slice_time(63, 63.06)], trace.browned_out[slice_time(63, 63.06)] = 4.7, True
    match = analyze_csv(trace.slice_samples(slice(None, None, 25)))
    assert len(match.metrics.brownouts) == 1
    assert Verdict.WORN not in get_verdicts(match)
