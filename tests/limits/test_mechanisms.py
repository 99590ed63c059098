from dataclasses import replace

import numpy as np
import pytest

from brownout.analysis.mechanisms import (
    ChannelAssignment,
    compute_mechanism_currents,
    read_channel_file,
    summarize_mechanisms,
)
from brownout.analysis.mechanisms.branch_breaker import ATO_CURVE, SNAP_ACTION_CURVE, compute_peak_heats
from brownout.analysis.mechanisms.grouping import suggest_groups
from brownout.logs import LoadCurrent
from brownout.report.channel_template import offer_channel_file
from tests.limits.robot_logs import (
    CHANNELS,
    DISABLED_SAMPLES,
    IDLE_CURRENT,
    analyze_robot,
    build_assignments,
    build_robot_trace,
    generate_demands,
)

DEMANDS = generate_demands(duration=30.0)


def get_usages(trace, assignments=()):
    return {usage.name: usage for usage in analyze_robot(trace, assignments).mechanisms.usages}


def compute_amp_hours(name, span=slice(None)):
    return len(CHANNELS[name]) * DEMANDS[name][span].sum() * 0.02 / 3600


def build_signal_trace(source="supply", signal="SupplyCurrent", has_names=True):
    """The motors' own signals and the panel's total, with no panel channels."""
    loads = [
        LoadCurrent(
            f"/{name}{index}/{signal}",
            np.pad(DEMANDS[name], DISABLED_SAMPLES),
            source,
            name if has_names else None,
            1,
        )
        for name, channels in CHANNELS.items()
        for index in range(len(channels))
    ]
    return replace(build_robot_trace(DEMANDS), channels={}, loads=loads)


def test_measure_mechanisms_named_channels_give_charge_and_peak():
    usages = get_usages(build_robot_trace(DEMANDS), build_assignments())
    assert list(usages) == ["drive", "shooter", "arm", "Other"]
    for name, channels in CHANNELS.items():
        assert usages[name].amp_hours == pytest.approx(compute_amp_hours(name), rel=0.005)
        assert usages[name].peak_current == pytest.approx(len(channels) * DEMANDS[name].max())
        assert usages[name].motor_count == len(channels)
    assert usages["Other"].amp_hours == pytest.approx(IDLE_CURRENT * 30 / 3600)
    assert usages["drive"].autonomous is None


def test_measure_mechanisms_autonomous_mask_splits_the_charge():
    trace = build_robot_trace(DEMANDS)
    trace.autonomous = trace.enabled & (trace.time < 12.0)
    drive = get_usages(trace, build_assignments())["drive"]
    assert drive.autonomous.amp_hours == pytest.approx(compute_amp_hours("drive", slice(497)))
    assert drive.autonomous.amp_hours + drive.teleop.amp_hours == pytest.approx(drive.amp_hours)


def test_measure_mechanisms_brownout_share_ignores_load_after_onset():
    demands = {name: np.pad(0.3 * demand, (0, 200)) for name, demand in DEMANDS.items()}
    demands["drive"][1550:1555], demands["arm"][1550:1555] = 60.0, 58.0
    demands["shooter"][1557:1570] = 120.0
    usages = get_usages(build_robot_trace(demands), build_assignments())
    assert usages["drive"].brownout_shares == pytest.approx([240 / 300])
    assert usages["shooter"].brownout_shares == [0.0]


def test_measure_mechanisms_biased_panel_is_corrected():
    trace = build_robot_trace(DEMANDS)
    biased = replace(
        trace,
        current=trace.current + 36.0,
        channels={name: each + 1.5 for name, each in trace.channels.items()},
    )
    assert get_usages(biased, build_assignments())["arm"].amp_hours == pytest.approx(
        compute_amp_hours("arm"), rel=0.005
    )


def test_measure_mechanisms_breaker_rating_scales_the_heat():
    trace = build_robot_trace(DEMANDS)
    default, small = (
        get_usages(trace, [ChannelAssignment(1, 6, "arm", None, None, rating)])["arm"]
        for rating in (None, 20)
    )
    assert small.breaker_heat == pytest.approx(4 * default.breaker_heat)
    assert default.breaker_heat > 0.05


@pytest.mark.parametrize(
    ("curve", "ratio", "trip_time"),
    [
        (SNAP_ACTION_CURVE, 1.5, 3.9),
        (SNAP_ACTION_CURVE, 3.0, 0.5),
        (ATO_CURVE, 1.35, 29.5),
        (ATO_CURVE, 2.0, 4.6),
        (ATO_CURVE, 3.0, 1.3),
    ],
)
def test_compute_peak_heats_data_sheet_trip_time_gives_heat_of_one(curve, ratio, trip_time):
    # The long idle time puts a boundary between the filter's chunks inside the pulse.
    loads = np.pad(
        np.full((1, round(trip_time * 50)), ratio), ((0, 0), (2190 if curve is ATO_CURVE else 2290, 500))
    )
    assert compute_peak_heats(loads, curve) == pytest.approx([1.0], abs=0.07)


def test_measure_mechanisms_supply_signals_name_themselves():
    usages = get_usages(build_signal_trace())
    assert usages["shooter"].amp_hours == pytest.approx(compute_amp_hours("shooter"))
    assert usages["shooter"].motor_count == 2


def test_measure_mechanisms_signal_pattern_assigns_its_matches():
    usages = get_usages(
        build_signal_trace(), [ChannelAssignment(1, "shooter*/SupplyCurrent", "Flywheel", None)]
    )
    assert usages["Flywheel"].amp_hours == pytest.approx(compute_amp_hours("shooter"))
    assert "shooter" not in usages


def test_measure_mechanisms_stator_signals_are_never_counted():
    trace = build_signal_trace("motor", "StatorCurrent")
    mechanisms = analyze_robot(trace, [ChannelAssignment(1, "arm0/StatorCurrent", "arm", None)]).mechanisms
    assert not mechanisms.usages
    assert "stator currents" in mechanisms.notes[0]


def test_measure_mechanisms_panel_and_signals_count_each_motor_once():
    trace = replace(build_robot_trace(DEMANDS), loads=build_signal_trace().loads)
    expected_total = sum(map(compute_amp_hours, CHANNELS)) + IDLE_CURRENT * 30 / 3600
    for assignments in (
        (),
        build_assignments(),
        [*build_assignments(), ChannelAssignment(1, "arm0/*", "arm", None)],
    ):
        total = sum(usage.amp_hours for usage in get_usages(trace, assignments).values())
        assert total == pytest.approx(expected_total, rel=0.03)


def test_measure_mechanisms_no_channels_says_so():
    mechanisms = analyze_robot(replace(build_robot_trace(DEMANDS), channels={})).mechanisms
    assert not mechanisms.usages
    assert "no current for single channels" in mechanisms.notes[0]


def test_compute_mechanism_currents_layers_sum_to_the_total():
    trace = build_robot_trace(DEMANDS)
    layers = compute_mechanism_currents(trace, build_assignments())
    assert list(layers) == ["drive", "shooter", "arm", "Other"]
    np.testing.assert_allclose(sum(layers.values()), trace.current)


def test_summarize_mechanisms_absent_mechanism_has_no_share_of_that_match():
    without_arm = DEMANDS | {"arm": 0 * DEMANDS["arm"]}
    matches = [analyze_robot(build_robot_trace(each)).mechanisms for each in (DEMANDS, without_arm)]
    usages = {usage.name: usage for usage in summarize_mechanisms(matches)}
    assert usages["channel 0"].amp_hours == pytest.approx(compute_amp_hours("drive") / 2, rel=0.005)
    assert usages["channel 6"].match_count == 1
    assert sum(usage.brownout_share for usage in usages.values()) == pytest.approx(1.0)


def test_suggest_groups_correlated_channels_are_grouped():
    groups = suggest_groups([analyze_robot(build_robot_trace(DEMANDS)).mechanisms.samples])
    assert [group.channels for group in groups] == [[0, 1, 2, 3], [4, 5], [6]]


def test_offer_channel_file_template_is_readable_and_never_overwrites(tmp_path):
    matches, path = [analyze_robot(build_robot_trace(DEMANDS)).mechanisms], tmp_path / "channels.csv"
    assert "Wrote" in offer_channel_file(matches, tmp_path)
    assert [row.name for row in read_channel_file(path)] == [
        *["group 1"] * 4,
        "group 2",
        "group 2",
        "group 3",
    ]
    path.write_text("ours")
    assert "exists" in offer_channel_file(matches, tmp_path)
    assert path.read_text() == "ours"


def test_offer_channel_file_named_mechanisms_write_nothing(tmp_path):
    assert offer_channel_file([analyze_robot(build_signal_trace()).mechanisms], tmp_path) is None
    assert not list(tmp_path.iterdir())


def test_offer_channel_file_formula_in_signal_name_stays_text(tmp_path):
    trace = build_signal_trace(has_names=False)
    trace.loads[-1].name = "=1+2/SupplyCurrent"
    offer_channel_file([analyze_robot(trace).mechanisms], tmp_path)
    assert "\n'=1+2/SupplyCurrent," in (tmp_path / "channels.csv").read_text("utf-8-sig")
    usages = get_usages(trace, read_channel_file(tmp_path / "channels.csv"))
    assert usages["group 3"].channels == ["=1+2/SupplyCurrent"]


@pytest.mark.parametrize("has_signals", [False, True])
def test_measure_mechanisms_brownout_currents_equal_the_listed_loads(has_signals):
    trace = build_signal_trace() if has_signals else build_robot_trace(DEMANDS)
    match = analyze_robot(trace, () if has_signals else build_assignments())
    assert match.metrics.brownouts
    for index, brownout in enumerate(match.metrics.brownouts):
        currents = {usage.name: usage.brownout_currents[index] for usage in match.mechanisms.usages}
        for name in CHANNELS:
            assert dict(brownout.load.channels).get(name, 0.0) == pytest.approx(currents[name], abs=2.0)


def test_measure_mechanisms_mistyped_channel_number_gives_a_note():
    rows = [ChannelAssignment(1, channel, "drive", None) for channel in (0, "1O", "/Drive/SupplyCurrent")]
    notes = analyze_robot(build_robot_trace(DEMANDS), rows).mechanisms.notes
    assert notes == ['The log has no supply current named "1O".']
