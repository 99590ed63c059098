import numpy as np
import pytest

from brownout import Predictor
from brownout.lessons import boundary_data
from brownout.lessons.boundary import BoundaryLesson


def write_log(path, delay_samples=0, temperature=None, constant_current=None, enabled=1):
    """Write a match on a 12.5 V, 20 milliohm battery, with the current delayed by `delay_samples`."""
    # A disabled robot draws little. Under heavy load, the reader would take the enabled signal for stale.
    current = boundary_data.simulate_match().inputs[:2000, 0] * (1.0 if enabled else 0.1)
    rows = ["time,voltage,current,temperature,enabled,browned_out"]
    for index, delayed_current in enumerate(np.roll(current, delay_samples)):
        logged_current = delayed_current if constant_current is None else constant_current
        voltage = 12.5 - 0.02 * current[index]
        rows.append(f"{index * 0.02:.2f},{voltage},{logged_current},{temperature or ''},{enabled},0")
    path.write_text("\n".join(rows))
    return path


def test_boundary_defaults_predict_textbook_voltage(run_lesson):
    results = run_lesson("boundary")
    assert (results["amps"], results["temperature"], results["predicted_voltage"]) == (120, 35, 9.565)
    assert (results["margin"], results["below_boundary"]) == (2.815, False)
    assert "simulated" in results["source"]


@pytest.mark.parametrize("brownout_voltage", [6.3, 6.75, 8])
@pytest.mark.parametrize("temperature", [5, 35])
def test_boundary_current_matches_textbook_predictor(run_lesson, brownout_voltage, temperature):
    options = ("boundary", "--brownout-voltage", brownout_voltage, "--temperature", temperature)
    boundary_current = run_lesson(*options)["boundary_amps"]
    for current, expected_below in ((boundary_current - 0.1, False), (boundary_current + 0.1, True)):
        predictor = Predictor.textbook(brownout_voltage)
        predictor.update(0.0, current, temperature=temperature)
        assert predictor.predicted_voltage == pytest.approx(brownout_voltage, abs=0.002)
        assert (
            predictor.below_boundary
            == run_lesson(*options, "--amps", current)["below_boundary"]
            == expected_below
        )


def test_boundary_bias_translates_and_weight_rotates():
    def compute_endpoints(**settings):
        return np.array(
            [
                BoundaryLesson(temperature=temperature, **settings).compute_boundary_current()
                for temperature in (0, 60)
            ]
        )

    assert compute_endpoints(bias=12.6 + 1.8) - compute_endpoints() == pytest.approx([100, 100])
    assert compute_endpoints(temperature_weight=0.005) - compute_endpoints() == pytest.approx([0, 100])


def test_boundary_zero_current_weight_has_no_boundary_current(run_lesson):
    results = run_lesson("boundary", "--weights", 0, 0, "--bias", 5)
    assert results["boundary_amps"] is None and results["missed"] == 0
    assert results["caught"] + results["false_alarms"] == results["readings"]


def test_boundary_learn_recovers_simulated_parameters(run_lesson):
    initial, fitted = run_lesson("boundary"), run_lesson("boundary", "--learn")
    assert fitted["weights"] == pytest.approx(
        [-boundary_data.RESISTANCE, boundary_data.TEMPERATURE_COEFFICIENT], rel=0.02
    )
    assert fitted["bias"] == pytest.approx(boundary_data.NO_LOAD_VOLTAGE, abs=0.03)
    assert fitted["missed"] + fitted["false_alarms"] < initial["missed"] / 5


@pytest.mark.parametrize("temperature", [None, 30.1])
def test_boundary_learn_from_log_compensates_current_delay(run_lesson, tmp_path, temperature):
    results = run_lesson(
        "boundary",
        "--learn",
        "--log",
        write_log(tmp_path / "q7.csv", delay_samples=5, temperature=temperature),
    )
    assert results["weights"] == pytest.approx([-0.02, 0], abs=1e-4)
    assert results["bias"] == pytest.approx(12.5, abs=0.01)
    assert results["source"].startswith("q7") and ("no temperature" in results["source"]) == (
        temperature is None
    )


@pytest.mark.parametrize("current", ["", 0, 3.5])
def test_boundary_log_without_valid_current_is_rejected(get_error_message, tmp_path, current):
    log_path = write_log(tmp_path / "q7.csv", constant_current=current)
    assert "no valid current" in get_error_message("boundary", "--json", "--log", log_path)


def test_boundary_log_never_enabled_is_rejected(get_error_message, tmp_path):
    assert "never enabled" in get_error_message(
        "boundary", "--json", "--log", write_log(tmp_path / "a.csv", enabled=0)
    )


def test_boundary_log_name_with_dollar_signs_is_not_parsed_as_math(run_lesson, tmp_path):
    log_path = write_log(tmp_path / "$^^$.csv")  # invalid as matplotlib mathtext
    assert run_lesson("boundary", "--log", log_path, "--save", tmp_path / "a.png")["source"].startswith(
        "$^^$"
    )


def test_boundary_save_to_input_log_is_rejected(get_error_message, tmp_path):
    log_path = write_log(tmp_path / "q7.png")
    assert "is an input" in get_error_message("boundary", "--log", log_path, "--save", log_path)
    assert log_path.read_text().startswith("time,")


def test_boundary_brownout_flag_without_low_voltage_counts_once(run_lesson, tmp_path):
    log_path = write_log(tmp_path / "q7.csv")
    options = ("boundary", "--log", log_path, "--brownout-voltage", 4)
    assert run_lesson(*options)["missed"] == 0
    rows = log_path.read_text().splitlines()
    rows[500:505] = [row[:-1] + "1" for row in rows[500:505]]
    log_path.write_text("\n".join(rows))
    assert run_lesson(*options)["missed"] == 1


def test_boundary_log_signal_options_select_columns(run_lesson, tmp_path):
    log_path = write_log(tmp_path / "q7.csv")
    log_path.write_text(log_path.read_text().replace("voltage,current", "left,right"))
    results = run_lesson("boundary", "--learn", "--log", log_path, "--voltage", "left", "--current", "right")
    assert results["weights"][0] == pytest.approx(-0.02, abs=1e-4)


def test_select_log_samples_brownout_marks_preceding_peak_current():
    current = np.array([300.0, 10, 50, 200, 90, 20, 5, 5, 40])
    browned_out = np.array([0, 0, 0, 0, 0, 0, 1, 1, 0], bool)
    samples = boundary_data.select_log_samples(
        "q7", current, current * np.nan, 12 - current / 100, browned_out
    )
    assert samples.inputs[:, 0].tolist() == [300, 10, 50, 200, 90, 20, 40]
    assert samples.inputs[samples.caused_brownout, 0].tolist() == [200]


def test_select_log_samples_toggling_flag_is_one_episode():
    current, browned_out = np.full(200, 5.0), np.zeros(200, bool)
    browned_out[[0, 1]] = browned_out[70:100:3] = browned_out[160] = (
        True  # no sample precedes the first episode
    )
    current[[68, 158]] = 250, 180
    samples = boundary_data.select_log_samples(
        "q7", current, current * np.nan, 12 - current / 100, browned_out
    )
    assert samples.inputs[samples.caused_brownout, 0].tolist() == [250, 180]


def test_boundary_subnormal_weight_gives_valid_json(run_lesson):
    assert run_lesson("boundary", "--weights", "1e-320", 0)["boundary_amps"] is None
