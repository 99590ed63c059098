"""The zero-bias lesson's window: a grid of inputs, and its image under the layer."""

from collections.abc import Callable, Iterable

import numpy as np
from matplotlib.axes import Axes

from ...numeric import FloatArray
from ..zero_bias import SECOND_INPUT, TARGET_OUTPUT, ZeroBiasLesson
from .window import BLUE, GREEN, GREY, ORANGE, RED, Window

GRID_EXTENT = 3  # the grid runs from -3 to 3
MAX_WEIGHT = 5.0  # the sliders' range, in magnitude


class ZeroBiasWindow(Window[ZeroBiasLesson]):
    title = "What can a layer not do without a bias?"

    def build_layout(self) -> None:
        self.input_plot = self.add_plot(
            (0.05, 0.27, 0.32, 0.6), title="Inputs (click to move x)", aspect="equal"
        )
        self.output_plot = self.add_plot(
            (0.41, 0.27, 0.32, 0.6), title="Outputs of the layer, f", aspect="equal"
        )
        for row in (1, 2):
            for column in (1, 2):
                self.add_slider(
                    f"w{row}{column}", f"W: row {row}, column {column}", -MAX_WEIGHT, MAX_WEIGHT, 0.1
                )
        self.add_slider("x1", "x: across", -GRID_EXTENT, GRID_EXTENT, 0.1)
        self.add_slider("x2", "x: up", -GRID_EXTENT, GRID_EXTENT, 0.1)
        self.add_checkbox("use_bias", f"Add a bias of {_format_vector(TARGET_OUTPUT)}")

    def handle_click(self, x: float, y: float) -> None:
        self.update_lesson(x1=round(x, 1), x2=round(y, 1))

    def draw_plots(self) -> list[str]:
        self._draw_plane(self.input_plot, lambda points: points, "{}", GRID_EXTENT + 0.5)
        self._draw_plane(self.output_plot, self.lesson.build_layer(), "f({})", 12.0)
        self.output_plot.plot(*TARGET_OUTPUT, "*", color="gold", mec="black", markersize=18, zorder=2)
        self.output_plot.annotate("Can f(0)\nget here?", TARGET_OUTPUT, (8, -28), textcoords="offset points")

        results = self.lesson.compute_results()
        x1, x2 = results["input"]
        bias = f" + {_format_vector(TARGET_OUTPUT)}" if self.lesson.use_bias else ""
        dot_products = ", ".join(
            f"{first:g}*{x1:g} + {second:g}*{x2:g}" for first, second in results["weights"]
        )
        lines = [f"f(x) = [{dot_products}]{bias} = {_format_vector(results['output'])}"]
        for property_name, left_side, right_side in (
            ("zero", "f(0)", "zero"),
            ("sums", "f(x + u)", "f(x) + f(u)"),
            ("multiples", "f(2x)", "2 f(x)"),
        ):
            comparison = results[property_name]
            lines.append(
                f"{property_name.capitalize():<10}{'kept' if comparison['kept'] else 'BROKEN':<8}"
                f"{left_side:>8} = {_format_vector(comparison['output']):<18}"
                f"{right_side:>11} = {_format_vector(comparison['if_linear'])}"
            )
        return lines

    def _draw_plane(
        self, plot: Axes, f: Callable[[FloatArray], FloatArray], label_format: str, min_extent: float
    ) -> None:
        plot.axhline(0, color="black", lw=0.6)
        plot.axvline(0, color="black", lw=0.6)
        for coordinate in range(-GRID_EXTENT, GRID_EXTENT + 1):
            endpoints = np.array([[coordinate, -GRID_EXTENT], [coordinate, GRID_EXTENT]], dtype=float)
            for line in (endpoints, endpoints[:, ::-1]):
                plot.plot(*f(line).T, color=GREY, lw=0.5, alpha=0.5)
        x, u = self.lesson.x, np.array(SECOND_INPUT)
        points = f(np.array([0 * x, x, x + u, u]))
        plot.fill(*points.T, color=BLUE, alpha=0.15)
        for point, label, color in zip(
            points, ("0", "x", "x + u", "u"), (RED, BLUE, GREEN, ORANGE), strict=True
        ):
            plot.plot(*np.array([points[0], point]).T, color=color, lw=2)
            plot.plot(*point, "o", color=color, zorder=3, label=label_format.format(label))
        plot.legend(loc="lower left", fontsize=9)
        extent = max(min_extent, 1.1 * abs(points).max())
        plot.set(xlim=(-extent, extent), ylim=(-extent, extent))


def _format_vector(values: Iterable[float]) -> str:
    return f"[{', '.join(f'{round(value, 6) + 0:g}' for value in values)}]"
