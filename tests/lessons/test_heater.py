import pytest

from brownout.lessons.heater import HeaterLesson


@pytest.mark.parametrize(
    ("options", "expected_powers"),
    [
        ([], [8, 0, 0]),
        (["--no-gate"], [8, 0, -4]),
        (["--no-weight"], [18, 18, 18]),
        (["--no-bias"], [0, 0, 0]),
        (["--no-bias", "--no-gate"], [-10, -18, -22]),
    ],
)
def test_heater_disabled_terms_give_expected_power(run_lesson, options, expected_powers):
    results = run_lesson("heater", "--temperature", 22, *options)
    assert results["power_at"] == dict(zip(["10", "18", "22"], expected_powers, strict=True))
    assert results["power"] == expected_powers[-1]


def test_heater_fit_with_warm_up_converges_from_every_seed():
    dead_initialization_count = 0
    for seed in range(100):
        heater = HeaterLesson(seed=seed)
        heater.fit_parameters(0)
        dead_initialization_count += heater.compute_results()["dead"]
        heater.fit_parameters()
        assert (heater.weight, heater.bias) == pytest.approx((-1, 18), abs=0.01), seed
    assert dead_initialization_count >= 10


def test_heater_dead_relu_recovers_only_with_warm_up(run_lesson):
    assert run_lesson("heater", "--learn", "--seed", 15, "--no-warm-up")["dead"]
    warmed_up = run_lesson("heater", "--learn", "--seed", 15)
    assert not warmed_up["dead"] and warmed_up["loss"] < 1e-3


@pytest.mark.parametrize(("term", "expected_value"), [("weight", 0), ("bias", None), ("gate", False)])
def test_heater_fit_with_disabled_term_keeps_high_loss(run_lesson, term, expected_value):
    results = run_lesson("heater", "--learn", f"--no-{term}")
    assert results[term] == expected_value and results["loss"] > 1
