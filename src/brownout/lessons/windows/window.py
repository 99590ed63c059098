"""The base of every lesson's window: plots, a text readout below them, and a column of controls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from matplotlib.axes import Axes
from matplotlib.backend_bases import Event, MouseEvent
from matplotlib.figure import Figure
from matplotlib.widgets import Button, CheckButtons, RadioButtons, Slider

Lesson = TypeVar("Lesson")

# Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#777777"
# The column of controls, in fractions of the figure's width and height.
COLUMN_LEFT, COLUMN_WIDTH, COLUMN_TOP, LINE_HEIGHT = 0.76, 0.21, 0.9, 0.045


class Window(ABC, Generic[Lesson]):
    """Each control sets one attribute of the lesson, by name, and redraws the window."""

    title: str

    def __init__(self, lesson: Lesson, figure: Figure) -> None:
        self.lesson, self.figure = lesson, figure
        self.sliders: dict[str, Slider] = {}
        self.checkboxes: dict[str, CheckButtons] = {}
        self.radio_groups: dict[str, tuple[RadioButtons, list[str]]] = {}
        self.buttons: dict[str, Button] = {}
        self.plots: list[Axes] = []
        self._next_control_top = COLUMN_TOP
        figure.text(0.06, 0.95, self.title, size=14, weight="bold")
        self.readout = figure.text(0.06, 0.19, "", family="monospace", va="top", linespacing=1.5)
        self.build_layout()
        initial_values = dict(vars(lesson))
        self.add_button("Reset", lambda: self.update_lesson(**initial_values))
        figure.canvas.mpl_connect("button_press_event", self._handle_mouse_press)
        self.redraw()

    @abstractmethod
    def build_layout(self) -> None:
        """Add the plots and the controls."""

    @abstractmethod
    def draw_plots(self) -> list[str]:
        """Draw on the cleared plots, and return the readout's lines."""

    @abstractmethod
    def handle_click(self, x: float, y: float) -> None:
        """Handle a click at the data coordinates (`x`, `y`) of the first plot."""

    def update_lesson(self, **attributes: Any) -> None:
        vars(self.lesson).update(attributes)
        self.redraw()

    def redraw(self) -> None:
        self._sync_controls()
        for plot in self.plots:
            for artist in (*plot.lines, *plot.collections, *plot.patches, *plot.texts):
                artist.remove()
        self.readout.set_text("\n".join(self.draw_plots()))
        self.figure.canvas.draw_idle()

    def add_plot(self, bounds: tuple[float, float, float, float], **axes_options: Any) -> Axes:
        """`bounds` is (left, bottom, width, height), in fractions of the figure."""
        self.plots.append(self.figure.add_axes(bounds, **axes_options))
        return self.plots[-1]

    def add_slider(self, attribute: str, label: str, minimum: float, maximum: float, step: float) -> None:
        self._next_control_top -= 0.8 * LINE_HEIGHT  # space for the label
        axes = self._add_control_axes(1)
        slider = Slider(axes, label, minimum, maximum, valstep=step, valfmt="%.4g", initcolor="none")
        slider.label.set(position=(0, 1), ha="left", va="bottom")
        slider.valtext.set(position=(1, 1), ha="right", va="bottom", weight="bold")
        slider.poly.set_color(BLUE)
        value_type = type(step)  # an int step gives int values; below, + 0 turns -0.0 into 0.0
        slider.on_changed(lambda value: self.update_lesson(**{attribute: value_type(round(value, 9) + 0)}))
        self.sliders[attribute] = slider

    def add_checkbox(self, attribute: str, label: str) -> None:
        axes, style = self._add_control_axes(1), {"sizes": [90]}
        checkbox = CheckButtons(axes, [label], useblit=False, frame_props=style, check_props=style)
        checkbox.on_clicked(lambda _: self.update_lesson(**{attribute: checkbox.get_status()[0]}))
        self.checkboxes[attribute] = checkbox

    def add_radio_group(self, attribute: str, label_by_value: Mapping[str, str]) -> None:
        values, labels = list(label_by_value), list(label_by_value.values())
        axes = self._add_control_axes(len(labels) + 0.5)
        group = RadioButtons(axes, labels, useblit=False, activecolor=BLUE)
        group.on_clicked(
            lambda _: self.update_lesson(**{attribute: values[labels.index(group.value_selected)]})
        )
        self.radio_groups[attribute] = group, values

    def add_button(self, label: str, callback: Callable[[], None]) -> None:
        self._next_control_top -= LINE_HEIGHT / 3
        axes = self._add_control_axes(1.2)
        axes.set_frame_on(True)
        self.buttons[label] = Button(axes, label, useblit=False)
        self.buttons[label].on_clicked(lambda _: callback())

    def _add_control_axes(self, line_count: float) -> Axes:
        height = line_count * LINE_HEIGHT
        self._next_control_top -= height
        return self.figure.add_axes(
            (COLUMN_LEFT, self._next_control_top, COLUMN_WIDTH, height), frame_on=False
        )

    def _sync_controls(self) -> None:
        """Set the controls to the lesson's values, which a click, a reset or training may have changed."""
        groups = [group for group, _ in self.radio_groups.values()]
        controls = [*self.sliders.values(), *self.checkboxes.values(), *groups]
        for control in controls:
            control.eventson = control.drawon = False
        for attribute, slider in self.sliders.items():
            value = getattr(self.lesson, attribute)
            slider.valmin, slider.valmax = min(slider.valmin, value), max(slider.valmax, value)
            slider.ax.set_xlim(slider.valmin, slider.valmax)
            slider.set_val(value)
        for attribute, checkbox in self.checkboxes.items():
            checkbox.set_active(0, getattr(self.lesson, attribute))
        for attribute, (group, values) in self.radio_groups.items():
            group.set_active(values.index(getattr(self.lesson, attribute)))
        for control in controls:
            control.eventson = True

    def _handle_mouse_press(self, event: Event) -> None:
        if isinstance(event, MouseEvent) and event.inaxes is self.plots[0]:
            self.handle_click(*self.plots[0].transData.inverted().transform((event.x, event.y)).tolist())
