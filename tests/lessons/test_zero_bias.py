from hypothesis import given
from hypothesis import strategies as st

from brownout.lessons.zero_bias import ZeroBiasLesson


def test_zero_bias_defaults_give_expected_outputs(run_lesson):
    results = run_lesson("zero-bias")
    assert (results["weights"], results["bias"], results["input"], results["output"]) == (
        [[1, 2], [3, 4]],
        None,
        [1, 1],
        [3, 7],
    )
    assert [results[property_name]["output"] for property_name in ("zero", "sums", "multiples")] == [
        [0, 0],
        [4, 8],
        [6, 14],
    ]


def test_zero_bias_options_set_weights_input_and_bias(run_lesson):
    assert run_lesson("zero-bias", "--weights", 0, -1, 1, 0, "--input", 2, -0.5)["output"] == [0.5, 2]
    assert run_lesson("zero-bias", "--with-bias")["zero"]["output"] == [4, -3]


@given(values=st.lists(st.floats(-1000, 1000), min_size=6, max_size=6), bias=st.booleans())
def test_zero_bias_linearity_holds_only_without_bias(values, bias):
    results = ZeroBiasLesson(*values, use_bias=bias).compute_results()
    assert [results[property_name]["kept"] for property_name in ("zero", "sums", "multiples")] == [
        not bias
    ] * 3
