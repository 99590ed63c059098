"""Operate each window with mouse events, as a student would."""

import numpy as np
import pytest
from matplotlib.backend_bases import MouseEvent
from matplotlib.figure import Figure

from brownout.lessons.boundary import BoundaryLesson
from brownout.lessons.heater import STEP_COUNT, HeaterLesson
from brownout.lessons.penguins import PenguinLesson
from brownout.lessons.windows import FIGURE_SIZE, WINDOW_CLASSES
from brownout.lessons.zero_bias import ZeroBiasLesson

pytestmark = pytest.mark.filterwarnings("error")


def open_window(lesson):
    window = WINDOW_CLASSES[type(lesson)](lesson, Figure(FIGURE_SIZE))
    window.figure.draw_without_rendering()
    return window


def click_pixel(window, pixel):
    for name in ("button_press_event", "button_release_event"):
        window.figure.canvas.callbacks.process(name, MouseEvent(name, window.figure.canvas, *pixel, button=1))


def set_slider(window, name, value):
    click_pixel(window, window.sliders[name].ax.transData.transform((value, 0.5)))


def click_label(window, control, index=0):
    bounds = control.labels[index].get_window_extent()
    click_pixel(window, bounds.get_points().mean(axis=0))


def click_button(window, label):
    click_pixel(window, window.buttons[label].ax.transAxes.transform((0.5, 0.5)))


def click_plot(window, x, y):
    click_pixel(window, window.plots[0].transData.transform((x, y)))


def get_plot_geometry(window):
    lines = [line.get_xydata().tolist() for plot in window.plots for line in plot.lines]
    shapes = [
        path.vertices.tolist()
        for plot in window.plots
        for collection in plot.collections
        for path in collection.get_paths()
    ]
    return lines, shapes


@pytest.mark.parametrize("lesson_class", WINDOW_CLASSES)
def test_window_each_control_changes_plot_and_reset_restores_it(lesson_class):
    window = open_window(lesson_class())
    initial_state = get_plot_geometry(window), window.readout.get_text()

    def assert_changed_then_reset(name):
        assert getattr(window.lesson, name) != getattr(lesson_class(), name), name
        if name in ("seed", "warm_up") and lesson_class is HeaterLesson:  # these affect only training
            assert window.lesson.compute_parameter_history() != HeaterLesson().compute_parameter_history()
        else:
            assert get_plot_geometry(window) != initial_state[0], name
        click_button(window, "Reset")
        assert (get_plot_geometry(window), window.readout.get_text()) == initial_state

    for name, slider in window.sliders.items():
        set_slider(window, name, slider.valmin + 0.1 * (slider.valmax - slider.valmin))
        assert_changed_then_reset(name)
        assert slider.val == getattr(lesson_class(), name)
    for name, checkbox in window.checkboxes.items():
        click_label(window, checkbox)
        assert_changed_then_reset(name)
        assert checkbox.get_status() == [getattr(lesson_class(), name)]
    for name, (group, values) in window.radio_groups.items():
        for index in range(1, len(values)):
            click_label(window, group, index)
            assert getattr(window.lesson, name) == values[index]
            assert_changed_then_reset(name)
            assert group.index_selected == 0


def test_boundary_window_contour_is_at_brownout_voltage():
    window = open_window(BoundaryLesson())
    assert "= 9.565 V" in window.readout.get_text()
    set_slider(window, "brownout_voltage", 8)
    set_slider(window, "bias", 12)
    current, temperature = window.boundary_contour.get_paths()[0].vertices.T
    assert len(current) >= 2 and 12 - 0.018 * current - 0.025 * temperature == pytest.approx(8)
    click_plot(window, 400, 20)
    assert "BROWNOUT" in window.readout.get_text()
    assert window.sliders["current"].val == pytest.approx(400, abs=1)
    click_button(window, "Train")
    assert window.sliders["current_weight"].val == pytest.approx(-0.022, abs=2e-4)


def test_heater_window_without_relu_shows_negative_power():
    window = open_window(HeaterLesson())
    click_plot(window, 22, 5)
    click_label(window, window.checkboxes["use_relu"])
    assert "Power = -1 x 22 + 18 = -4" in window.readout.get_text()
    assert window.power_curve.get_ydata().min() == -12


@pytest.mark.parametrize(("warm_up", "expected_text"), [(True, "Converged"), (False, "Dead")])
def test_heater_window_animation_reaches_final_step(warm_up, expected_text):
    window = open_window(HeaterLesson(seed=15, warm_up=warm_up))
    click_button(window, "Train")
    assert window.lesson.step == 0 and not window.power_curve.get_ydata().any()
    set_slider(window, "temperature", 0)  # this must not stop the animation
    for _ in range(50):
        window.advance_animation()
    assert window.lesson.step == STEP_COUNT and expected_text in window.readout.get_text()
    assert window.power_curve.get_ydata().max() == pytest.approx(28 * warm_up, abs=0.01)


def test_heater_window_checkbox_stops_animation():
    window = open_window(HeaterLesson())
    click_button(window, "Train")
    click_label(window, window.checkboxes["use_bias"])
    window.advance_animation()
    assert (window.lesson.step, window.lesson.weight) == (None, -1)


def test_zero_bias_window_click_sets_input_and_bias_breaks_linearity():
    window = open_window(ZeroBiasLesson())
    click_plot(window, 2, -1)
    assert "= [0, 2]" in window.readout.get_text() and "BROKEN" not in window.readout.get_text()
    click_label(window, window.checkboxes["use_bias"])
    assert window.readout.get_text().count("BROKEN") == 3


def test_penguin_window_click_on_sample_shows_probabilities():
    window = open_window(PenguinLesson())
    experiment = window.lesson.run_experiment()
    test_features = experiment.features[experiment.test_indices]
    bill_length, flipper_length = test_features[test_features.sum(axis=1).argmax()]  # an isolated Gentoo
    click_plot(window, bill_length + 0.2, flipper_length - 0.3)
    assert (window.lesson.bill_length, window.lesson.flipper_length) == (bill_length, flipper_length)
    assert "predicts Gentoo. True species: Gentoo" in window.readout.get_text()
    displayed_probabilities = [
        float(text.get_text().rstrip("%")) / 100 for text in window.probability_plot.texts
    ]
    assert np.array(displayed_probabilities) == pytest.approx(
        experiment.compute_outputs("softmax", [bill_length, flipper_length]), abs=0.005
    )
    click_plot(window, 58, 172)
    assert "predicts Chinstrap. No bird" in window.readout.get_text()


def test_penguin_window_untrained_layer_predicts_no_species():
    assert PenguinLesson(step_count=0).compute_results()["bird"]["species"] is None
    assert "cannot choose" in open_window(PenguinLesson(step_count=0)).readout.get_text()


@pytest.mark.parametrize(
    ("settings", "expected_prediction"), [({"bias": 6}, "BROWNOUT"), ({"current_weight": 0}, "safe")]
)
def test_boundary_window_unreachable_boundary_reports_constant_prediction(settings, expected_prediction):
    assert (
        f"always predicts {expected_prediction}" in open_window(BoundaryLesson(**settings)).readout.get_text()
    )
