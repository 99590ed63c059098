import pytest

from brownout import Predictor, Status


@pytest.mark.parametrize(
    ("current", "temperature", "voltage"),
    [(120, 35, 9.565), (0, 0, 12.60), (0, 0.0, 12.60), (100, None, 10.175)],
)
def test_textbook_known_inputs_give_known_voltage(current, temperature, voltage):
    predictor = Predictor.textbook()
    predictor.update(0.0, current, temperature=temperature)
    assert predictor.predicted_voltage == pytest.approx(voltage)
    assert predictor.layer.outputs[0] == predictor.predicted_voltage
    assert predictor.margin == pytest.approx(voltage - 6.75)
    assert not predictor.below_boundary
    assert not predictor.warning


@pytest.mark.parametrize(("current", "below"), [(276.38, False), (276.40, True)])
def test_textbook_boundary_at_35_degrees_is_exact(current, below):
    predictor = Predictor.textbook()
    predictor.update(0.0, current, temperature=35)
    assert predictor.current_limit == pytest.approx(276.39, abs=0.005)
    assert predictor.below_boundary is below
    assert predictor.warning or not below


def test_textbook_mismatched_readings_leave_weights_unchanged():
    predictor = Predictor.textbook()
    for loop in range(1000):
        current = 120 if loop % 50 < 25 else 20
        predictor.update(loop * 0.02, current, 13 - 0.03 * current, 35)
    assert predictor.layer.parameters.tolist() == [[-0.018, -0.025, 12.60]]
    assert predictor.voltage_at(120) == pytest.approx(9.565)
    assert predictor.resistance == 0.018
    assert predictor.status == Status.OK


def test_textbook_zero_weight_gives_finite_limit():
    predictor = Predictor.textbook()
    predictor.layer.weights[0, 0] = 0
    predictor.update(0.0, 100, temperature=0)
    assert predictor.predicted_voltage == 12.6
    assert 1000 < predictor.current_limit < float("inf")
