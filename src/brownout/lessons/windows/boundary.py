"""The boundary lesson's window: the decision boundary over current (x axis) and temperature (y axis)."""

import numpy as np
from matplotlib.lines import Line2D

from ..boundary import BoundaryLesson
from .window import BLUE, GREY, RED, Window

MAX_PLOT_CURRENT, MAX_PLOT_TEMPERATURE = 700, 60  # A, degrees C: includes the textbook model's 0 V contour
MAX_MARKER_COUNT = 8000  # per class: about one match. More would slow the sliders
MAX_LARGE_MARKER_COUNT = 200  # up to this many brownouts get large markers, so that they stay visible


class BoundaryWindow(Window[BoundaryLesson]):
    title = "Where does safe end and brownout begin?"

    def build_layout(self) -> None:
        self.boundary_plot = self.add_plot(
            (0.06, 0.29, 0.66, 0.6), xlabel="Current (A)", ylabel="Temperature (C)"
        )
        self.boundary_plot.set_title(f"Each marker is one sample from {self.lesson.samples.source}", size=10)
        self.boundary_plot.title.set_parse_math(False)  # a log's name may have $ signs in it
        legend_handles = {
            "safe sample": Line2D([], [], color=BLUE, marker=".", ls=""),
            "brownout sample": Line2D([], [], color=RED, marker="x", ls=""),
            "decision boundary": Line2D([], [], color="black", lw=2),
            "prediction is 0 V": Line2D([], [], color=GREY, ls=":"),
        }
        self.boundary_plot.legend(
            legend_handles.values(), legend_handles.keys(), loc="lower right", fontsize=9
        )
        self.add_slider("current_weight", "Weight per amp", -0.05, 0.0, 0.0005)
        self.add_slider("temperature_weight", "Weight per degree", -0.15, 0.15, 0.005)
        self.add_slider("bias", "Bias (V)", 6.0, 16.0, 0.1)
        self.add_slider("brownout_voltage", "Brownout voltage (V)", 4.5, 9.0, 0.05)
        self.add_slider("current", "Star: current (A)", 0.0, MAX_PLOT_CURRENT, 5.0)
        self.add_slider("temperature", "Star: temperature (C)", 0.0, MAX_PLOT_TEMPERATURE, 1.0)
        self.add_button("Train", self.fit_parameters)

    def fit_parameters(self) -> None:
        self.lesson.fit_parameters()
        self.redraw()

    def handle_click(self, x: float, y: float) -> None:
        self.update_lesson(current=float(round(x)), temperature=float(round(y)))

    def draw_plots(self) -> list[str]:
        lesson, plot = self.lesson, self.boundary_plot
        points = np.vstack([lesson.samples.inputs, [lesson.current, lesson.temperature]])
        current_range = [0.0, max(MAX_PLOT_CURRENT, points[:, 0].max())]
        temperature_range = [min(0.0, points[:, 1].min()), max(MAX_PLOT_TEMPERATURE, points[:, 1].max())]
        plot.set(xlim=current_range, ylim=temperature_range)
        # The output is affine in both inputs, so its values at the four corners determine every contour.
        corners = np.meshgrid(current_range, temperature_range)
        surface = (*corners, lesson.build_layer()(np.stack(corners, axis=-1))[..., 0])
        levels = [-np.inf, np.nextafter(lesson.brownout_voltage, 0), np.inf]
        plot.contourf(*surface, levels, colors=[RED, BLUE], alpha=0.12)
        self.boundary_contour = plot.contour(
            *surface, [lesson.brownout_voltage], colors="black", linewidths=2, zorder=3
        )
        plot.contour(*surface, [0.0], colors=GREY, linestyles=":")
        is_brownout = lesson.label_brownouts()
        brownout_marker_size = 3 if is_brownout.sum() > MAX_LARGE_MARKER_COUNT else 9
        for mask, color, marker, size in (
            (~is_brownout, BLUE, ".", 3),
            (is_brownout, RED, "x", brownout_marker_size),
        ):
            visible_points = lesson.samples.inputs[mask][:: 1 + mask.sum() // MAX_MARKER_COUNT]
            plot.plot(*visible_points.T, marker, color=color, markersize=size)
        plot.plot(*points[-1], "*", color="gold", mec="black", markersize=18, zorder=4, clip_on=False)

        results = lesson.compute_results()
        side, prediction = ("under", "BROWNOUT") if results["below_boundary"] else ("over", "safe")
        if results["boundary_amps"] is None or results["boundary_amps"] < 0:
            boundary_text = f"no current crosses it: the neuron always predicts {prediction}"
        else:
            boundary_text = f"it is at {results['boundary_amps']:.0f} A"
        return [
            f"Star:      ({lesson.current_weight:.4g} x {lesson.current:g} A)"
            f" + ({lesson.temperature_weight:.4g} x {lesson.temperature:g} C)"
            f" + {lesson.bias:.4g} = {results['predicted_voltage']:.3f} V",
            f"           {abs(results['margin']):.3f} V {side} the brownout voltage: {prediction}",
            f"Boundary:  at {lesson.temperature:g} C, {boundary_text}",
            f"Samples:   {results['caught']} brownouts detected, {results['missed']} missed,"
            f" {results['false_alarms']} false alarms",
        ]
