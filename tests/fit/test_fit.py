import json

import numpy as np
import pytest

from brownout import Predictor
from brownout.analysis.model_fit import CrossValidationResult
from brownout.analysis.risk_calibration import EpisodeCounts, fit_risk_offsets
from brownout.cli import main
from brownout.commands.fit import format_validation
from tests.synthetic_logs import build_trace, constant_segment, disabled_segment, driving_segment, save_csv


def save_season(directory, *resistances):
    for seed, resistance in enumerate(resistances):
        save_csv(
            build_trace(
                disabled_segment(1),
                driving_segment(15, seed=seed),
                disabled_segment(1),
                resistance=resistance,
            ),
            directory / f"match{seed}.csv",
        )
    return str(directory)


def test_fit_atypical_robot_beats_default(tmp_path, capsys, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))  # `replay` writes channels.csv there
    model = tmp_path / "model.json"
    assert main(["fit", save_season(tmp_path, 0.034, 0.035, 0.036), "-o", str(model)]) == 0
    assert "It beats the default" in capsys.readouterr().out
    predictor = Predictor(model=model)
    assert predictor.resistance == pytest.approx(0.035, rel=0.05)
    assert predictor.lag == pytest.approx(0.06, abs=0.006)
    assert json.loads(model.read_text())["version"] == 2
    assert main(["replay", str(tmp_path / "match0.csv"), "--model", str(model)]) == 0
    assert main(["fit", str(tmp_path), "-o", str(model)]) == 0  # an existing model may be overwritten


def test_fit_depleted_battery_stores_initial_resistance(tmp_path):
    trace = build_trace(disabled_segment(1), driving_segment(90), resistance=0.022)
    trace.voltage[:] -= np.interp(trace.time, [25, 90], [0.0, 0.015]) * np.roll(trace.current, -3)
    model = tmp_path / "m.json"
    assert main(["fit", str(save_csv(trace, tmp_path / "a.csv")), "-o", str(model)]) == 0
    assert Predictor(model=model).resistance == pytest.approx(0.022, rel=0.07)


def test_fit_dissimilar_logs_fail_cross_validation(tmp_path, capsys):
    assert main(["fit", save_season(tmp_path, 0.011, 0.040), "-o", str(tmp_path / "m.json")]) == 0
    assert "It is worse than the default" in capsys.readouterr().out


def test_fit_single_valid_log_skips_validation(tmp_path, capsys):
    (tmp_path / "bad.dslog").write_bytes(b"nonsense")
    assert main(["fit", save_season(tmp_path, 0.03), "-o", str(tmp_path / "m.json")]) == 0
    output = capsys.readouterr()
    assert "Not checked" in output.out
    assert "The risk is unchanged" in output.out
    assert "Left out: bad.dslog" in output.err


def test_fit_without_current_estimates_margin_only(tmp_path):
    trace = build_trace(disabled_segment(1), *[constant_segment(210, 0.3), driving_segment(2)] * 5)
    trace.browned_out[:] = trace.voltage < 8.5
    trace.current[:], trace.channels = np.nan, {}
    model = tmp_path / "m.json"
    assert main(["fit", str(save_csv(trace, tmp_path / "a.csv")), "-o", str(model)]) == 0
    assert Predictor(model=model).dip_margin == pytest.approx(1.6, abs=0.1)
    assert Predictor(model=model).resistance == pytest.approx(Predictor().resistance, rel=1e-3)


@pytest.mark.parametrize(("is_flagged", "expected_sign"), [(True, 1), (False, -1)])
def test_fit_brownout_history_calibrates_first_risk(tmp_path, capsys, is_flagged, expected_sign):
    """One robot browns out far above the threshold; the other comes close to it and never does."""
    for seed in range(8):
        dip = constant_segment(150 if is_flagged else 275, 0.3)
        trace = build_trace(disabled_segment(1), *[driving_segment(3, seed=seed), dip] * 6)
        trace.browned_out[-10:] = is_flagged
        save_csv(trace, tmp_path / f"match{seed}.csv")
    assert main(["fit", str(tmp_path), "-o", str(tmp_path / "m.json")]) == 0
    assert expected_sign * json.loads((tmp_path / "m.json").read_text())["first_risk_offset"] > 0.3
    assert ("makes the warning later" in capsys.readouterr().out) == (not is_flagged)


@pytest.mark.parametrize(
    ("observed_counts", "is_calibrated"),
    [([3] * 8, True), ([0] * 8, True), ([24] + [0] * 7, False), ([24], False)],
    ids=["consistently_more", "consistently_fewer", "one_outlier", "one_log"],
)
def test_fit_risk_offsets_without_held_out_gain_are_zero(observed_counts, is_calibrated):
    counts = [EpisodeCounts(np.array([1.0, count]), np.ones(2)) for count in observed_counts]
    first_offset, repeat_offset = fit_risk_offsets(counts)
    assert first_offset == 0.0
    assert (repeat_offset != 0.0) == is_calibrated


def test_fit_idle_log_fails_without_output(tmp_path, capsys):
    path = save_csv(build_trace(disabled_segment(5)), tmp_path / "idle.csv")
    assert main(["fit", str(path), "-o", str(tmp_path / "m.json")]) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["match0.csv", "elastic-layout.json"])
def test_fit_output_not_a_model_is_preserved(tmp_path, name):
    directory = save_season(tmp_path, 0.03)
    (tmp_path / "elastic-layout.json").write_text('{"version": 1.0}')
    original_content = (tmp_path / name).read_bytes()
    assert main(["fit", directory, "-o", str(tmp_path / name)]) == 2
    assert (tmp_path / name).read_bytes() == original_content


@pytest.mark.parametrize(
    ("error", "expected"), [(0.09, "It beats"), (0.1, "It does not beat"), (0.12, "It is worse")]
)
def test_format_validation_compares_errors(error, expected):
    assert format_validation(
        CrossValidationResult(default_error=0.1, fitted_error=error, improved_count=1, log_count=2)
    ).startswith(expected)


def test_fit_duplicate_log_is_skipped(tmp_path, capsys):
    directory = save_season(tmp_path, 0.035)
    (tmp_path / "spare.csv").write_bytes((tmp_path / "match0.csv").read_bytes())
    assert main(["fit", directory, "-o", str(tmp_path / "m.json")]) == 0
    output = capsys.readouterr()
    assert "Not checked" in output.out
    assert "spare.csv: it is a copy of match0.csv" in output.err
