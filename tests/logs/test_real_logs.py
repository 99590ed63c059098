"""Other teams' logs, against values that were decoded from them separately."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brownout.errors import InputError
from brownout.logs import OutageCause, classify_outage, find_logs, read, read_logs

COLUMNS = "time", "voltage", "current", "temperature", "enabled", "browned_out"


def test_read_real_logs_match_reference_traces(shared):
    index = list(csv.DictReader((shared / "traces/index.csv").read_text().splitlines()))
    assert index
    for row in index:
        path = shared / "traces" / row["trace"]
        expected = np.loadtxt(path, delimiter=",", skiprows=1, converters=lambda cell: float(cell or "nan")).T
        log, exported = read(shared / "logs" / row["log"]), read(path)
        first_index = round((expected[0, 0] - log.time[0]) / 0.02)
        for name, values in zip(COLUMNS, expected, strict=True):
            actual = getattr(log, name)[first_index : first_index + len(values)]
            assert_allclose(actual, values, rtol=0, atol=1e-4, err_msg=f"{row['log']} {name}")
            assert_array_equal(getattr(exported, name), values, err_msg=f"{row['trace']} {name}")


def test_read_real_dslog_is_named_after_match(shared):
    assert read(shared / "logs/3459-20260328-q10.dslog").name == "NCPEM Qualification 10"


@pytest.mark.parametrize(
    ("name", "has_current", "notice"),
    [
        ("3932-20200309.dslog", True, "only every 1.0 s"),
        ("1257-20240201.wpilog", False, "panel did not respond"),
        ("odd/flat-voltage.dslog", False, "no sag"),
        ("odd/no-panel.dslog", False, "did not respond"),
        ("odd/placeholder-37v.dslog", False, "did not respond"),
        ("odd/power-off.dslog", True, "switched off"),
        ("odd/zero-volt-first.dslog", True, None),
        ("odd/junk-channels.wpilog", True, None),
        ("odd/junk-panel.wpilog", False, "panel did not respond"),
    ],
)
def test_read_real_faulty_log_gives_valid_trace(shared, name, has_current, notice):
    trace = read(shared / "logs" / name)
    assert 4 < np.nanmin(trace.voltage) <= np.nanmax(trace.voltage) < 15
    assert np.isfinite(trace.current).any() == has_current
    assert not any((np.abs(current) > 400).any() for current in (trace.current, *trace.channels.values()))
    assert not (np.abs(trace.temperature - 30) > 20).any()
    assert trace.browned_out.any() == name.startswith("1257")
    assert notice in trace.notices[0] if notice else not trace.notices


@pytest.mark.parametrize("name", ["negative-time.wpilog", "truncated.wpilog", "datalogtool-export.csv"])
def test_read_real_log_without_voltage_raises(shared, name):
    with pytest.raises(InputError, match="did not log its battery's voltage") as caught:
        read(shared / "logs/odd" / name)
    assert ("ends inside a record" in str(caught.value)) == name.startswith("truncated")


def test_read_real_corrupt_timestamps_gives_true_enabled_time(shared):
    trace = read(shared / "field-logs/8567-20240316-201307.wpilog")
    assert trace.enabled.sum() * 0.02 == pytest.approx(6.6, abs=0.05)


def test_read_real_frozen_panel_has_no_current_from_162_s(shared):
    trace = read(shared / "field-logs/3847-20230422-101816.dslog")
    assert trace.time[np.isfinite(trace.current)][-1] == pytest.approx(162, abs=0.2)


def test_read_real_simulation_is_flagged(shared):
    assert read(shared / "field-logs/1836-20240611-184825.wpilog").is_simulation


def test_read_real_dsevents_gives_event_name_and_outage_cause(shared):
    assert read(shared / "field-logs/8515-20220924-122320.dslog").match_id.event == "TXTW"
    trace = read(shared / "field-logs/3847-20190302-115136.dslog")
    assert classify_outage(trace.events, 1272.6, 1318.0) is OutageCause.POWER


def test_read_logs_real_event_day_merges_and_drops_nothing(shared):
    paths, failed_paths = find_logs([shared / "field-logs"]), []
    traces = list(read_logs(paths, lambda path, error: failed_paths.append(path)))
    assert [trace.paths for trace in traces] == [(path,) for path in paths if path not in failed_paths]
