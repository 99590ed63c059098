"""The topics, as a dashboard and a .wpilog get them."""

import gc
import json
import re
from pathlib import Path

import numpy as np
import pytest

from brownout import Status, compat
from brownout.analysis.replay import replay_trace
from brownout.logs import read
from tests.frc.harness import KRAKEN, AnyYear, get_network_tables

if compat.IS_2027:
    from wpilog import DataLogReader, DataLogWriter
else:
    from wpiutil import DataLogWriter
    from wpiutil.log import DataLogReader

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "dashboard.md"


def read_documented_topics():
    """{name: (type, unit)}, from the manual's tables."""
    rows = re.findall(r"^\|`(\S+)`\|(double|boolean|int|string)\|(\w*)\|", MANUAL.read_text("utf-8"), re.M)
    return {
        f"/Brownout/{name.replace('NAME', 'arm')}": (type_name, unit or None)
        for name, type_name, unit in rows
    }


def create_monitor_with_load(harness):
    harness.create_monitor(harness.panel).budget.add("arm", KRAKEN, stator_limit=40)


@pytest.fixture
def log(tmp_path):
    """Logs NetworkTables as DataLogManager does. Calling it ends the log, and gives its path."""
    path = tmp_path / "robot.wpilog"
    writer = DataLogWriter(str(path))
    logger = get_network_tables().startEntryDataLog(writer, "", "NT:")

    def finish_log():
        get_network_tables().stopEntryDataLog(logger)
        writer.flush()
        writer.stop()
        return path

    yield finish_log
    finish_log()


def test_topics_first_loop_match_manual(harness):
    create_monitor_with_load(harness)
    harness.run_loops(1, 10.0)
    gc.collect()
    topics = map(AnyYear, get_network_tables().getTopics("/Brownout/"))
    actual = {topic.getName(): (topic.getTypeString(), topic.getProperty("unit")) for topic in topics}
    assert actual == read_documented_topics()
    for name in actual:
        assert harness[name.removeprefix("/Brownout/")] is not None


def test_troubleshooting_page_lists_every_status():
    manual = MANUAL.with_name("troubleshooting.md").read_text("utf-8")
    assert [name for name in Status.__members__ if f"| `{name}` |" not in manual] == []


def test_topics_logged_with_units(harness, log):
    create_monitor_with_load(harness)
    harness.run_loops(1, 10.0)
    names, actual = {}, {}
    for record in map(AnyYear, DataLogReader(str(log()))):
        if record.isStart():
            start = record.getStartData()
            names[start.entry] = start.name.removeprefix("NT:"), start.metadata
        elif not record.isControl():
            name, metadata = names[record.getEntry()]
            if name.startswith("/Brownout/"):
                actual[name] = json.loads(metadata)["properties"].get("unit")
    assert actual == {name: unit for name, (_, unit) in read_documented_topics().items()}


def test_topics_follow_predictor(harness):
    predictor = harness.create_monitor(harness.panel).predictor
    for current in (20.0, 120.0, 280.0, 310.0, 0.0):
        for _ in range(25):
            harness.run_loops(1, current)
            assert harness["Voltage"] == pytest.approx(12.6 - 0.02 * current)
            assert harness["PredictedVoltage"] == pytest.approx(predictor.predicted_voltage, abs=0.01)
            assert harness["Margin"] == pytest.approx(predictor.margin, abs=0.01)
            assert harness["Risk"] == predictor.risk
            assert harness["Warning"] == predictor.warning
    harness.run_loops(1)  # the slow topics are published in the first loop of every 25
    assert harness["PredictedVoltage"] == predictor.predicted_voltage
    assert harness["CurrentLimit"] == predictor.current_limit
    assert harness["Resistance"] == predictor.resistance
    assert harness["RestingVoltage"] == predictor.resting_voltage
    assert harness["BreakerHeat"] == predictor.breaker.heat > 0.0


def test_warning_topic_single_dip_held_for_dashboard(harness):
    harness.run_loops(50, 20.0)
    harness.run_loops(1, 20.0, voltage=6.8)
    for _ in range(15):
        assert harness["Warning"]
        harness.run_loops(1, 20.0)
    harness.run_loops(250, 20.0)
    assert not harness["Warning"]


def test_battery_name_typed_before_start_preserved(harness):
    harness.write_topic("BatteryName", "Zoë 3")
    harness.run_loops(30)
    assert harness["BatteryName"] == "Zoë 3"


def test_logged_topics_replay_to_same_predictions(harness, log):
    harness.temperature, harness.resistance = 30.0, 0.024
    predictor = harness.create_monitor(harness.panel, brownout_voltage=6.3).predictor
    harness.write_topic("BatteryName", "Zoë 3")
    live = []
    for index in range(1000):
        current, delayed_current = (
            270.0 if 700 <= n < 710 else 20.0 + 100.0 * (n // 25 % 2) for n in (index, index - 3)
        )
        harness.run_loops(
            1, current + 0.01 * (index % 7), reported_current=delayed_current, lost=300 <= index < 305
        )
        live.append((predictor.predicted_voltage, predictor.risk))

    trace = read(log())
    assert (trace.battery, trace.brownout_voltage) == ("Zoë 3", 6.3)
    assert trace.enabled.all() and np.isnan(trace.current).sum() == 5
    replayed = replay_trace(trace, brownout_voltage=trace.brownout_voltage)
    assert np.column_stack([replayed.predicted_voltage, replayed.risk]) == pytest.approx(
        np.array(live), abs=1e-6
    )
    assert len(replayed.episodes) == predictor.brownouts == 1


def test_update_steady_state_allocates_no_garbage(harness):
    create_monitor_with_load(harness)
    gc.collect()
    gc.disable()
    try:
        harness.run_square_wave(60)  # fills the fixed-size buffers, and Python's own free lists
        before = gc.get_count()[0]
        harness.run_square_wave(60)
        assert gc.get_count()[0] - before < 20
    finally:
        gc.enable()
