import numpy as np
import pytest

from brownout import Predictor
from brownout.analysis.replay import iter_readings, replay_trace
from brownout.numeric import SAMPLE_PERIOD
from tests.synthetic_logs import build_stall_trace, build_trace, insert_data_gap, slice_time


def test_replay_trace_records_predictor_outputs_for_each_sample_or_window():
    trace, predictor, expected = insert_data_gap(build_stall_trace(), 5, 7.3), Predictor(), []
    names = "predicted_voltage", "risk", "warning", "resistance", "current_limit"
    for reading in iter_readings(trace):
        predictor.update(*reading)
        outputs = [getattr(predictor, name) for name in names]
        expected.append([*outputs, predictor.breaker.heat, predictor.status.value])
    replay = replay_trace(trace)
    recorded = np.column_stack([getattr(replay, name) for name in (*names, "breaker_heat", "status")])
    exact_columns = [0, 1, 2, 5, 6]
    np.testing.assert_allclose(recorded[:, exact_columns], np.array(expected)[:, exact_columns])
    is_sampled = np.diff(replay.breaker_heat, prepend=-1) != 0
    assert is_sampled.mean() > 0.06
    np.testing.assert_allclose(recorded[is_sampled], np.array(expected)[is_sampled])


def test_replay_trace_threshold_above_idle_voltage_keeps_brownout():
    (episode,) = replay_trace(build_trace(no_load_voltage=11.9), brownout_voltage=12).episodes
    assert episode.start * SAMPLE_PERIOD == 2.0


@pytest.mark.parametrize(
    ("voltage", "has_flag", "expected_count"), [(6.7, True, 0), (6.7, False, 1), (6.4, True, 1)]
)
def test_replay_trace_marginal_dip_needs_logged_flag(voltage, has_flag, expected_count):
    trace = build_trace(has_brownout_flag=has_flag)
    trace.voltage[slice_time(8, 8.02)] = voltage
    assert len(replay_trace(trace).episodes) == expected_count


@pytest.mark.parametrize(("recovery_voltage", "expected_duration"), [(None, 0.1), (8.5, 0.5), (6.0, 0.1)])
def test_replay_trace_uses_logged_recovery_voltage(recovery_voltage, expected_duration):
    trace = build_trace(recovery_voltage=recovery_voltage)
    trace.voltage[slice_time(8, 8.5)] = 8.0
    trace.voltage[slice_time(8, 8.1)] = 6.0
    (episode,) = replay_trace(trace).episodes
    assert (episode.end - episode.start) * SAMPLE_PERIOD == pytest.approx(expected_duration)
