"""For any hardware reading: nothing raises, the topics stay in range, and valid readings restore them."""

import math

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from brownout import compat
from tests.frc.harness import (
    KRAKEN,
    RoboRioSim,
    patch_clock,
    set_controller_voltage,
)


def build_reading_strategy(minimum, maximum):
    return st.one_of(st.floats(minimum, maximum), st.just(0.0), st.floats())


# Loop count, time step, current, voltage, temperature, panel voltage, threshold, browned out, enabled.
SEGMENT = st.tuples(
    st.sampled_from([1, 2, 7, 30]),
    st.one_of(st.just(0.02), build_reading_strategy(-1.0, 3.0)),
    build_reading_strategy(0.0, 500.0),
    build_reading_strategy(4.0, 13.0),
    build_reading_strategy(10.0, 60.0),
    build_reading_strategy(4.0, 13.0),
    build_reading_strategy(4.0, 8.0),
    st.booleans(),
    st.booleans(),
)
RANGES = {
    "PredictedVoltage": (0.0, 20.0),
    "Margin": (-12.0, 16.0),
    "Risk": (0.0, 1.0),
    "CurrentLimit": (1.0, 5000.0),
    "Resistance": (0.001, 0.2),
    "RestingVoltage": (0.0, 20.0),
    "BrownoutVoltage": (4.0, 12.0),
    "Lag": (0.0, 1.0),
    "BreakerHeat": (0.0, 100.0),
    "Budget/Available": (0.0, 5000.0),
    "Loads/drive/Granted": (0.0, 5000.0),
}
# Each example runs thousands of loops, so shrinking a failure would take minutes.
fixture_reuse_settings = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], phases=[Phase.generate]
)


def assert_in_range(harness):
    for topic, (minimum, maximum) in RANGES.items():
        assert minimum <= harness[topic] <= maximum, topic


@fixture_reuse_settings
@given(segments=st.lists(SEGMENT, min_size=1, max_size=12))
def test_update_arbitrary_readings_keeps_topics_in_range_and_recovers(harness, monkeypatch, segments):
    clock = {
        "time": 0.0,
    }
    patch_clock(monkeypatch, lambda: clock["time"])
    monitor = harness.create_monitor(harness.panel)
    drive = monitor.budget.add("drive", KRAKEN, count=4, stator_limit=80)

    for (
        loop_count,
        step,
        current,
        voltage,
        temperature,
        panel_voltage,
        threshold,
        browned_out,
        enabled,
    ) in segments:
        harness.set_enabled(enabled)
        harness.panel_sim.setCurrent(0, current)
        harness.panel_sim.setTemperature(temperature)
        harness.panel_sim.setVoltage(panel_voltage)
        set_controller_voltage(voltage)
        RoboRioSim.setBrownoutVoltage(threshold)
        compat.set_simulated_brownout(browned_out)
        for _ in range(loop_count):
            clock["time"] += step
            monitor.update()
            assert 0.0 <= drive.limit_duty(1.0, 100.0) <= 1.0
        assert_in_range(harness)
    assert not any("failed" in message for message in harness.messages)

    RoboRioSim.setBrownoutVoltage(6.75)
    harness.set_enabled()
    compat.set_simulated_brownout(False)
    for index in range(1500):
        clock["time"] = 0.02 * index
        harness.run_loops(1, 120.0 if index // 25 % 2 == 0 else 20.0)
    assert harness["PredictedVoltage"] == pytest.approx(12.2, abs=0.3)
    assert harness["Resistance"] == pytest.approx(0.020, rel=0.2)
    assert harness["Status"] in ("OK", "LOOSE_CONNECTION")
    for _ in range(250):  # after brownouts, a warning under heavy load is correct for a while
        clock["time"] += 0.02
        harness.run_loops(1, 20.0)
    assert not harness["Warning"] and not harness["InBrownout"]


class Unprintable(Exception):
    def __repr__(self):
        raise self


RESULTS = st.one_of(
    st.floats(),
    st.integers(),
    st.just(10**400),
    st.none(),
    st.text(max_size=3),
    st.lists(st.floats(), max_size=2),
    st.complex_numbers(),
    st.builds(OSError, st.text(max_size=3)),
    st.builds(Unprintable),
)


@fixture_reuse_settings
@given(results=st.lists(RESULTS, min_size=1, max_size=40))
def test_update_arbitrary_function_results_keeps_topics_in_range_and_recovers(harness, results):
    result = 20.0

    def get_total_current():
        if isinstance(result, Exception):
            raise result
        return result

    drive = harness.create_monitor(get_total_current).budget.add("drive", KRAKEN)
    for result in results:  # noqa: B007 (get_total_current reads it)
        harness.run_loops(1, 20.0)
        assert math.isfinite(drive.limit_duty(1.0, 100.0))
        assert_in_range(harness)

    result = 20.0
    for _ in range(150):
        drive.limit_duty(0.1, 0.0)
        harness.run_loops(1, 20.0)
    assert harness["Current"] == 20.0
    assert harness.get_alerts() == []
