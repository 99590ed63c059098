from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from brownout.analysis.limits import recommend_limits
from brownout.analysis.limits.costs import profile_load
from brownout.analysis.limits.roles import Role, infer_role
from brownout.analysis.limits.search import CANDIDATE_LIMITS, cap_demand
from tests.limits.robot_logs import (
    BROWNOUT_VOLTAGE,
    analyze_robot,
    build_assignments,
    build_robot_trace,
    generate_demands,
)


@cache
def build_traces():
    return [build_robot_trace(generate_demands(seed)) for seed in range(2)]


def recommend(traces=None, **assignment_options):
    assignments = build_assignments(**assignment_options)
    return recommend_limits([analyze_robot(trace, assignments) for trace in traces or build_traces()])


def get_limits(advice):
    return {limit.name: limit.supply_limit for limit in advice.mechanisms}


def compute_min_voltage(limits):
    return min(build_robot_trace(generate_demands(seed), limits).voltage.min() for seed in range(10, 20))


@pytest.fixture(scope="module")
def advice():
    return recommend()


def test_recommend_limits_new_matches_stay_just_above_the_threshold(advice):
    assert compute_min_voltage({}) < BROWNOUT_VOLTAGE - 1.0
    assert BROWNOUT_VOLTAGE < compute_min_voltage(get_limits(advice)) < BROWNOUT_VOLTAGE + 0.8
    assert "estimate" in advice.summary


def test_recommend_limits_levels_are_in_order(advice):
    assert [level.name for level in advice.levels] == ["As logged", "Light", "Recommended", "Strict"]
    assert advice.levels[0].brownout_count == advice.brownout_count > 5
    assert advice.levels[2].brownout_count == 0
    for higher, lower in pairwise(advice.levels):
        assert higher.excess_fraction <= lower.excess_fraction
        assert all(
            (lower.limits[name] or np.inf) <= (limit or np.inf) for name, limit in higher.limits.items()
        )


def test_recommend_limits_higher_priority_keeps_more_current():
    drive_first, shooter_first = (
        get_limits(recommend(priorities={name: 1})) for name in ("drive", "shooter")
    )
    assert drive_first["drive"] > shooter_first["drive"]
    assert drive_first["shooter"] < shooter_first["shooter"]


def test_recommend_limits_load_missing_from_every_channel_is_allowed_for():
    traces = []
    for trace in build_traces():
        voltage = trace.voltage - 0.022 * 40.0 * (trace.enabled & (trace.time % 3.1 < 0.4))
        traces.append(replace(trace, voltage=voltage, browned_out=voltage < BROWNOUT_VOLTAGE))
    assert compute_min_voltage(get_limits(recommend(traces))) - 0.022 * 40.0 > BROWNOUT_VOLTAGE - 0.1


def test_recommend_limits_no_brownout_changes_nothing():
    advice = recommend([build_robot_trace(generate_demands(), resistance=0.014)])
    assert not advice.has_changes
    assert get_limits(advice) == {"drive": 45, "shooter": 55, "arm": 45}
    assert "no lower limit is needed" in advice.summary


def test_recommend_limits_unused_mechanism_is_not_limited():
    demands = generate_demands(drive_current=55.0)
    advice = recommend([build_robot_trace(demands | {"arm": demands["arm"] / 15})])
    arm = advice.mechanisms[-1]
    assert advice.has_changes
    assert (arm.name, arm.is_needed, arm.supply_limit) == ("arm", False, 40)


def test_recommend_limits_discharged_battery_is_left_out():
    healthy = build_robot_trace(generate_demands(), resistance=0.016)
    advice = recommend([healthy, build_robot_trace(generate_demands(1), no_load_voltage=11.3)])
    assert (advice.match_count, advice.has_changes) == (1, False)
    assert "battery or a connection was at fault: 1 log" in advice.notes[0]


def test_recommend_limits_brownouts_with_no_channels_are_reported_as_left_out():
    healthy = build_robot_trace(generate_demands(), resistance=0.014)
    advice = recommend([healthy, replace(build_traces()[0], channels={})])
    assert "no usable channel currents" in advice.notes[0]


def test_recommend_limits_brownout_with_no_load_changes_nothing():
    trace = build_robot_trace(generate_demands(), resistance=0.014)
    trace.browned_out[120:123] = True
    advice = recommend([trace])
    assert not advice.has_changes
    assert any("drew too little" in note for note in advice.notes)


def test_recommend_limits_stator_limit_is_never_lowered_for_a_possible_arm():
    traces = [build_robot_trace(generate_demands(drive_current=60.0))]
    advice = recommend(traces, names={"shooter": "shooter pivot"})
    stator_limits = {limit.name: limit.smart_current_limit for limit in advice.mechanisms}
    assert stator_limits["arm"] is stator_limits["shooter pivot"] is None
    assert 25 <= stator_limits["drive"] < 60
    unnamed = recommend_limits([analyze_robot(traces[0])])
    assert unnamed.has_changes
    assert {limit.smart_current_limit for limit in unnamed.mechanisms} == {None}


def test_recommend_limits_compressor_gets_no_limit():
    assert list(get_limits(recommend(names={"arm": "Compressor"}))) == ["drive", "shooter"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"channels": {}}, "single channels or motors"), ({"slow_current": True}, "battery's resistance")],
)
def test_recommend_limits_insufficient_log_gives_the_reason(changes, reason):
    advice = recommend([replace(build_traces()[0], **changes)])
    assert not advice.mechanisms
    assert reason in advice.summary


def test_cap_demand_capped_load_draws_for_longer():
    demand = np.array([0, 80, 80, 0, 0, 0, 0], np.float32)
    capped = dict(zip(CANDIDATE_LIMITS.tolist(), cap_demand(demand, motor_count=1).tolist(), strict=True))
    assert capped[80] == demand.tolist()
    assert capped[16] == [0, 16, 16, 16, 16, 0, 0]


@pytest.mark.parametrize(
    ("name", "expected_role"),
    [
        ("FL Drive", Role.DRIVE),
        ("swerve_steer", Role.STEER),
        ("topFlywheels", Role.WHEEL),
        ("Pneumatic Hub", Role.NO_CONTROLLER),
        ("roboRIO", Role.NO_CONTROLLER),
        *[
            (name, Role.LOAD_BEARING)
            for name in ("arm drive", "shooter angle", "intake", "group 1", "base", "camera turret", "\u81c2")
        ],
    ],
)
def test_infer_role_unknown_word_is_load_bearing(name, expected_role):
    assert infer_role(name) is expected_role


def build_holding_trace(holding_current):
    """The motor on channel 6 lifts a load every 8 s, and then holds it for 2 s at `holding_current`."""
    demands = generate_demands(drive_current=60.0)
    cycle = np.repeat([0.0, 90.0, holding_current], [260, 40, 100])
    return build_robot_trace(demands | {"arm": np.resize(cycle, len(demands["arm"]))})


@pytest.mark.parametrize("name", ["roller", "shooter", "left drive", "steer"])
def test_recommend_limits_misnamed_arm_keeps_its_holding_stator_current(name):
    holding_stator_current, motor_resistance = 45.0, 0.057  # a NEO Vortex
    holding_supply_current = holding_stator_current**2 * motor_resistance / 12.0
    advice = recommend([build_holding_trace(holding_supply_current)], names={"arm": name})
    (limit,) = (limit for limit in advice.mechanisms if limit.name == name)
    assert limit.may_hold_load
    assert (limit.smart_current_limit or np.inf) > 1.2 * holding_stator_current


def test_recommend_limits_steadily_holding_arm_keeps_its_holding_supply_current():
    demands = generate_demands(drive_current=60.0)
    demands["arm"][:] = 15.0
    advice = recommend([build_robot_trace(demands)])
    assert advice.has_changes
    assert all((level.limits["arm"] or np.inf) >= 15 for level in advice.levels)


def test_recommend_limits_channel_row_that_matches_nothing_gives_a_note():
    *assignments, last_row = build_assignments()
    assignments.append(last_row._replace(channel="1O"))
    advice = recommend_limits([analyze_robot(trace, assignments) for trace in build_traces()])
    assert 'The log has no supply current for the channels of "arm".' in advice.notes


def test_profile_load_arm_that_mostly_holds_is_not_steady():
    arm_currents = np.repeat(np.float32([4.0, 55.0]), [93, 7])
    roller_currents = np.repeat(np.float32([25.0, 40.0]), [93, 7])
    assert not profile_load(arm_currents).is_steady
    assert profile_load(roller_currents).is_steady
