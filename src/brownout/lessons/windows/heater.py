"""The heater lesson's window: the heater's power at every room temperature."""

from typing import Any

import numpy as np

from ..heater import (
    MAX_ROOM_TEMPERATURE,
    MIN_ROOM_TEMPERATURE,
    STEP_COUNT,
    TARGET_BIAS,
    TARGET_LAYER,
    TARGET_WEIGHT,
    WARM_UP_STEP_COUNT,
    HeaterLesson,
)
from .window import BLUE, GREY, ORANGE, RED, Window

FRAME_PERIOD_MS = 100
CHECKBOX_LABELS = {"use_weight": "Weight", "use_bias": "Bias", "use_relu": "ReLU"}


class HeaterWindow(Window[HeaterLesson]):
    title = "A heater run by one neuron"

    def build_layout(self) -> None:
        self.power_plot = self.add_plot(
            (0.06, 0.29, 0.66, 0.62), xlabel="Room temperature (C)", ylabel="Heater power"
        )
        self.add_slider(
            "temperature", "Room temperature (C)", MIN_ROOM_TEMPERATURE, MAX_ROOM_TEMPERATURE, 0.5
        )
        for attribute, label in CHECKBOX_LABELS.items():
            self.add_checkbox(attribute, label)
        self.add_slider("seed", "Seed (initialization)", 0, 99, 1)
        self.add_checkbox("warm_up", "Warm up without ReLU")
        self.add_button("Train", self.start_animation)
        self.timer = self.figure.canvas.new_timer(FRAME_PERIOD_MS)
        self.timer.add_callback(self.advance_animation)
        self.figure.canvas.mpl_connect("close_event", lambda _: self.timer.stop())

    def start_animation(self) -> None:
        self.lesson.fit_parameters(0)
        self.redraw()
        self.timer.start()

    def advance_animation(self) -> None:
        step = self.lesson.step
        if step is None or step == STEP_COUNT:
            self.timer.stop()
            return
        stride = 1 + step // 20  # later steps change little, so each frame covers more of them
        self.lesson.fit_parameters(min(step + stride, STEP_COUNT))
        self.redraw()

    def update_lesson(self, **attributes: Any) -> None:
        if "temperature" not in attributes:
            self.lesson.reset_parameters()  # they were trained with other settings
        super().update_lesson(**attributes)

    def handle_click(self, x: float, y: float) -> None:
        self.update_lesson(temperature=round(2 * x) / 2)

    def draw_plots(self) -> list[str]:
        lesson, plot, results = self.lesson, self.power_plot, self.lesson.compute_results()
        min_temperature = min(MIN_ROOM_TEMPERATURE, lesson.temperature)
        max_temperature = max(MAX_ROOM_TEMPERATURE, lesson.temperature)
        temperatures = np.linspace(min_temperature, max_temperature, 401)[:, None]
        powers = lesson.build_layer()(temperatures)
        plot.set(
            xlim=(min_temperature, max_temperature),
            ylim=(min(-15, powers.min() - 2), max(32, powers.max() + 2)),
        )
        plot.axhspan(plot.get_ylim()[0], 0, color=RED, alpha=0.08, lw=0)
        plot.text(0.01, 0.02, "No heater can give less than 0", color=RED, transform=plot.transAxes)
        plot.plot(temperatures, TARGET_LAYER(temperatures), color=GREY, lw=7, alpha=0.3, label="target")
        (self.power_curve,) = plot.plot(temperatures, powers, color=BLUE, lw=2, label="neuron")
        if lesson.step is not None:
            plot.plot(*lesson.generate_samples(), "o", color=ORANGE, mec="black", label="samples")
        plot.plot(lesson.temperature, results["power"], "*", color="gold", mec="black", ms=18, clip_on=False)
        plot.legend(loc="upper right")

        pre_activation = f"{results['weight']:.4g} x {lesson.temperature:g}"
        if lesson.use_bias:
            pre_activation += f" {'-' if lesson.bias < 0 else '+'} {abs(lesson.bias):.4g}"
        formula = f"max(0, {pre_activation})" if lesson.use_relu else pre_activation
        return [f"Power = {formula} = {round(results['power'], 2) + 0:g}", *self._format_messages(results)]

    def _format_messages(self, results: dict[str, Any]) -> list[str]:
        lesson = self.lesson
        messages = [
            message
            for enabled, message in (
                (lesson.use_weight, "No weight: the output does not depend on the temperature."),
                (lesson.use_bias, "No bias: the power is always 0 at 0 C."),
                (lesson.use_relu, "No ReLU: the power can be negative."),
            )
            if not enabled
        ]
        if lesson.step is None:
            return messages
        progress = f"Step {lesson.step} of {STEP_COUNT}: loss {results['loss']:.3f}."
        if lesson.warm_up and lesson.step < WARM_UP_STEP_COUNT:
            progress += " Warming up: training ignores the ReLU for now."
        elif results["dead"]:
            progress += " Dead ReLU: the output is 0 for every sample, so the gradient is 0."
        elif max(abs(lesson.weight - TARGET_WEIGHT), abs(lesson.bias - TARGET_BIAS)) < 0.01 and not messages:
            progress += " Converged to the target weight and bias."
        return [progress, *messages]
