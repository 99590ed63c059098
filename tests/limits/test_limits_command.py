import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from brownout.analysis.season import analyze_season
from brownout.cli import main
from brownout.report.series import pack_series
from tests.limits.robot_logs import (
    BROWNOUT_VOLTAGE,
    CHANNELS,
    DISABLED_SAMPLES,
    build_robot_trace,
    generate_demands,
)
from tests.logs.writers import encode_wpilog
from tests.synthetic_logs import save_csv

EVENT_DAY = Path(__file__).resolve().parents[3] / "shared" / "field-logs" / "event-day"


@pytest.fixture
def log_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_csv(build_robot_trace(generate_demands()), tmp_path / "logs" / "match.csv").parent


def test_limits_json_with_channels_avoids_the_brownouts(log_directory, capsys):
    rows = [f"{channel},{name}" for name, channels in CHANNELS.items() for channel in channels]
    (log_directory / "names.csv").write_text("\n".join(["channel,name", *rows]))
    assert main(["limits", "logs", "--channels", "logs/names.csv", "--json"]) == 0
    output, errors = capsys.readouterr()
    limits = json.loads(output)["limits"]
    assert list(limits) == list(CHANNELS)
    assert build_robot_trace(generate_demands(), limits).voltage.min() > BROWNOUT_VOLTAGE
    assert not errors


def test_limits_without_names_prints_code_and_offers_a_file(log_directory, capsys):
    assert main(["limits", "logs"]) == 0
    output = capsys.readouterr().out
    for text in (
        "An estimate",
        "channels 0, 1, 2, 3",
        "Spark (stator A)",
        "Strict",
        "CTRE, Java",
        "REV, Python",
        "Wrote channels.csv",
    ):
        assert text in output
    assert main(["limits", ".", "--channels", "channels.csv", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["limits"]) == ["group 1", "group 2", "group 3"]


def test_limits_monitor_topics_need_no_channel_file(tmp_path, capsys):
    demands = generate_demands()
    trace = build_robot_trace(demands)
    signals = {
        "NT:/Brownout/Voltage": trace.voltage.tolist(),
        "NT:/Brownout/Current": trace.current.tolist(),
        "DS:enabled": trace.enabled.tolist(),
    }
    for name, channels in CHANNELS.items():
        signals[f"NT:/Brownout/Loads/{name}/SupplyCurrent"] = np.pad(demands[name], DISABLED_SAMPLES).tolist()
        signals[f"NT:/Brownout/Loads/{name}/MotorCount"] = [len(channels)]
    (tmp_path / "match.wpilog").write_bytes(encode_wpilog(signals))
    assert main(["limits", str(tmp_path), "--json"]) == 0
    advice = json.loads(capsys.readouterr().out)
    assert advice["mechanisms"]["drive"]["motor_count"] == 4
    assert 0.0 < build_robot_trace(demands, advice["limits"]).voltage.min() - BROWNOUT_VOLTAGE < 0.8


def test_limits_log_with_only_a_total_is_an_error(tmp_path, capsys):
    path = save_csv(replace(build_robot_trace(generate_demands()), channels={}), tmp_path / "match.csv")
    assert main(["limits", str(path), "--json"]) == 2
    output, errors = capsys.readouterr()
    assert not output
    assert "no log has a usable current for single channels or motors" in errors


@pytest.mark.skipif(not EVENT_DAY.is_dir(), reason="other teams' logs are not in ../shared")
def test_limits_real_logs_with_a_depleted_battery_keep_the_robot_drivable(capsys):
    paths = [
        str(next(EVENT_DAY.glob(f"* {time} *.dslog")))
        for time in ("10_44_57", "11_42_47", "12_38_38", "14_36_33")
    ]
    assert main(["limits", *paths, "--json"]) == 0
    advice = json.loads(capsys.readouterr().out)
    assert 20 <= advice["limits"]["channels 0, 8, 10, 18"] <= 60
    assert "battery or a connection was at fault" in advice["notes"][0]


def test_analyze_season_unnamed_channels_have_same_groups_in_usage_plot_and_limits(tmp_path):
    demands = [generate_demands(seed) for seed in range(3)]
    demands[0]["arm"] = demands[0]["shooter"]  # this log alone would group the two
    paths = [save_csv(build_robot_trace(each), tmp_path / f"q{n}.csv") for n, each in enumerate(demands)]
    season = analyze_season(paths, pack_series)
    expected = ["channels 0, 1, 2, 3", "channels 4, 5", "channel 6"]
    assert [limit.name for limit in season.limits.mechanisms] == expected
    assert [usage.name for usage in season.mechanisms] == [*expected, "Other"]
    assert all(series["mechanisms"] == [*expected, "Other"] for series in season.series.values())
    assert season.mechanisms[0].peak_current == pytest.approx(4 * 45.0)
