from datetime import UTC, datetime, timedelta

import pytest

from brownout.analysis.battery_health import assess_batteries
from brownout.analysis.diagnosis.findings import Finding, Verdict
from brownout.logs import LoadTestResult
from tests.analysis.matches import build_match

NOON = datetime(2026, 3, 7, 12, tzinfo=UTC)


def get_advice(**trends):
    matches = [build_match(battery=name, milliohms=each) for name, trend in trends.items() for each in trend]
    return {battery.name: battery.advice for battery in assess_batteries(matches)}


@pytest.mark.parametrize(
    ("trend", "expected"),
    [
        ([22, 23, 22], "Keep"),
        ([22, 40, 22, 23], "Keep"),
        ([22, 25, 30, 33], "Retire"),
        ([30, 30], "Retire"),
        ([22, 22, 35], "Watch"),
        ([35], "Watch"),
        ([26, 26.5], "Watch"),
        ([18, 18, 22, 22], "Watch"),
        ([None], "Not enough data"),
    ],
)
def test_assess_batteries_compares_trend_with_peers(trend, expected):
    assert get_advice(a=[22, 21], b=[23, 22], c=trend) == {"a": "Keep", "b": "Keep", "c": expected}


def test_assess_batteries_sorts_worst_first():
    assert list(get_advice(a=[20, 20], b=[34, 35], c=[21, 21])) == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("trend", "expected"), [([22, 23], "Keep"), ([20, 20, 27, 28], "Retire"), ([36, 37], "Retire")]
)
def test_assess_batteries_without_peers_uses_own_trend(trend, expected):
    assert get_advice(a=trend) == {"a": expected}


def test_assess_batteries_one_healthy_peer_rules_out_wiring():
    advice_by_name = get_advice(a=[22, 22], b=[35, 35], c=[36, 35], d=[34, 36])
    assert advice_by_name == {"a": "Keep", "b": "Retire", "c": "Retire", "d": "Retire"}


def test_assess_batteries_worn_or_discharged_logs_give_watch():
    worn_match = build_match(battery="a", findings=[Finding(Verdict.WORN, "It jumped.")])
    assert [
        battery.advice
        for battery in assess_batteries(
            [worn_match, *(build_match(battery="b", start_voltage=11.8) for _ in range(2))]
        )
    ] == ["Watch"] * 2


def test_assess_batteries_all_high_blames_wiring():
    batteries = assess_batteries([build_match(battery=name, milliohms=38) for name in "aabbcc"])
    assert [battery.advice for battery in batteries] == ["Watch"] * 3
    assert "wiring" in batteries[0].reason


def test_assess_batteries_discharged_match_is_excluded_from_trend():
    (battery,) = assess_batteries(
        [build_match(battery="Big Al"), build_match(battery="big  al", milliohms=36, start_voltage=11.8)]
    )
    assert (battery.name, battery.advice, len(battery.matches), len(battery.trend)) == (
        "Big Al",
        "Keep",
        2,
        1,
    )


def test_assess_batteries_two_logs_of_one_match_count_once():
    offsets = {"q1.dslog": 0, "q1.wpilog": 2, "q2.dslog": 3600}
    matches = [
        build_match(path, "a", start_time=NOON + timedelta(seconds=offset))
        for path, offset in offsets.items()
    ]
    assert [point.match.path.name for point in assess_batteries(matches)[0].trend] == ["q1.dslog", "q2.dslog"]


def build_pit_log(*tests, battery=None):
    """Each test is a battery name, milliohms and a verdict."""
    load_tests = [LoadTestResult(1.0, milliohms / 1000, verdict, name) for name, milliohms, verdict in tests]
    match = build_match("pit.wpilog", battery, name="pit", load_tests=load_tests)
    match.metrics.enabled_duration = 3.0
    return match


def test_assess_batteries_load_tests_extend_trend():
    worn_test = "b", 36, "worn or bad connection"
    logs = [build_pit_log(("a", 20, "good"), worn_test, battery="b"), build_pit_log(worn_test, worn_test)]
    worn, healthy = assess_batteries(logs)
    assert (worn.name, worn.advice, healthy.name, healthy.advice) == ("b", "Retire", "a", "Keep")
    assert [(point.resistance, point.is_load_test) for point in worn.trend] == [(0.036, True)] * 2


def test_assess_batteries_inconclusive_load_tests_are_excluded():
    logs = [
        build_pit_log(("a", 36, "charge it")),
        build_pit_log(("a", float("nan"), "too little load to tell")),
    ]
    (battery,) = assess_batteries(logs)
    assert battery.trend == []
    assert (
        battery.describe_exclusions()
        == "Left out of its trend: pit (not charged); pit (resistance not measured)."
    )


def test_assess_batteries_short_run_is_no_baseline_for_matches():
    matches = [
        build_match(battery="a", milliohms=milliohms, name=name)
        for name, milliohms in [("pit", 12), ("q1", 20), ("q2", 20)]
    ]
    for match in matches[1:]:
        match.metrics.charge = 2.5
    (battery,) = assess_batteries(matches)
    assert (battery.advice, battery.describe_exclusions()) == (
        "Keep",
        "Left out of its trend: pit (a short run).",
    )
