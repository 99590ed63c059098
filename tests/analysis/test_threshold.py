from datetime import UTC, datetime

import numpy as np
import pytest

from brownout.analysis.season import analyze_season
from brownout.analysis.threshold import ThresholdEstimator, choose_threshold
from brownout.logs import read
from tests.synthetic_logs import analyze_match, build_trace, insert_data_gap, save_csv, slice_time


def build_dip_trace(unflagged=(), flagged=(), has_flag=True):
    """Return a trace with a 40 ms dip to each voltage, 1.2 s apart from 3 s."""
    trace = build_trace(has_brownout_flag=has_flag)
    for index, voltage in enumerate([*unflagged, *flagged]):
        time = 3 + 1.2 * index
        trace.voltage[slice_time(time, time + 0.04)] = voltage
        trace.browned_out[slice_time(time + 0.04, time + 0.08)] = index >= len(unflagged)
    return trace


def test_choose_threshold_prefers_override_then_log_then_default():
    logged = build_trace(brownout_voltage=5.5)
    assert choose_threshold(logged, 6.0).voltage == 6.0
    assert choose_threshold(logged) == (5.5, "as logged")
    assert choose_threshold(build_trace()).voltage == 6.75


def test_choose_threshold_before_2022_uses_roborio_1():
    assert choose_threshold(build_trace(start=datetime(2020, 3, 9, tzinfo=UTC))).voltage == 6.3


@pytest.mark.parametrize(
    ("dips", "min_expected", "max_expected"),
    [([6.5, 6.55], 6.3, 6.3), ([6.0, 6.1, 6.2], 5.7, 5.9), ([5.55, 5.7, 6.0], 5.2, 5.5)],
)
def test_choose_threshold_unflagged_dips_lower_threshold(dips, min_expected, max_expected):
    match = analyze_match(build_dip_trace(dips))
    assert min_expected <= match.metrics.brownout_voltage <= max_expected
    assert match.metrics.brownouts == []
    assert f"{match.metrics.brownout_voltage} V, inferred" in match.notes[0]


@pytest.mark.parametrize(
    "trace",
    [
        build_dip_trace(flagged=[6.5]),
        build_dip_trace([6.5], has_flag=False),
        insert_data_gap(build_dip_trace([6.5]), 3.04, 4),
        build_dip_trace([6.0]),
    ],
    ids=["flagged", "no flag is logged", "power was lost", "one lost flag"],
)
def test_choose_threshold_inconclusive_dip_keeps_default(trace):
    metrics = analyze_match(trace).metrics
    assert (metrics.brownout_voltage, len(metrics.brownouts)) == (6.75, 1)


def test_choose_threshold_flagged_dips_outweigh_one_unflagged():
    assert choose_threshold(build_dip_trace([6.55], flagged=[6.8, 6.9, 6.95])).voltage == 6.75


def test_threshold_estimator_uses_value_stated_by_other_log():
    estimator = ThresholdEstimator()
    estimator.add_log(build_trace(brownout_voltage=6.0))
    estimator.add_log(build_dip_trace())
    assert estimator.choose_threshold(None, None, 2026).voltage == 6.0


@pytest.mark.parametrize("step", [1, -1])
def test_analyze_season_infers_one_threshold_in_any_order(tmp_path, step):
    dips = [[], [6.0], [6.05], [6.1]]  # no log decides it alone
    paths = [save_csv(build_dip_trace(each), tmp_path / f"q{index}.csv") for index, each in enumerate(dips)]
    matches = analyze_season(paths[::step]).matches
    assert [match.path for match in matches] == paths[::step]
    (voltage,) = {match.metrics.brownout_voltage for match in matches}
    assert 5.5 <= voltage < 6.0
    assert not any(match.metrics.brownouts for match in matches)


def test_choose_threshold_real_log_with_unflagged_sample_keeps_default(shared):
    assert choose_threshold(read(shared / "field-logs/3847-20220409-102815.dslog")).voltage == 6.75


@pytest.mark.parametrize("setting", [6.75, 6.3])
def test_threshold_estimator_flags_exactly_below_setting_give_that_setting(setting):
    estimator = ThresholdEstimator()
    for _ in range(20):
        unflagged = setting + np.array([-0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2])
        estimator.add_log(build_dip_trace(unflagged, flagged=setting - np.array([0.05, 0.3])))
    assert estimator.estimate_voltage() == setting


@pytest.mark.parametrize("dips", [[6.59], [6.67, 6.81, 7.04], [6.69, 6.76, 6.91, 6.94], [6.82, 6.93, 6.97]])
def test_choose_threshold_marginal_unflagged_dips_keep_default(dips):
    assert choose_threshold(build_dip_trace(dips)).voltage == 6.75
