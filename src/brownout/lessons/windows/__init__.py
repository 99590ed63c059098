"""One matplotlib window for each lesson. They only draw: the lesson computes every result."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ...errors import InputError
from ...files import write_atomically
from ..boundary import BoundaryLesson
from ..heater import HeaterLesson
from ..penguins import PenguinLesson
from ..zero_bias import ZeroBiasLesson
from .boundary import BoundaryWindow
from .heater import HeaterWindow
from .penguins import PenguinWindow
from .window import Window
from .zero_bias import ZeroBiasWindow

FIGURE_SIZE = (11.0, 6.4)  # inches: 1100 x 640 pixels, which fits a 1366 x 768 laptop
WINDOW_CLASSES: dict[type, type[Window[Any]]] = {
    BoundaryLesson: BoundaryWindow,
    HeaterLesson: HeaterWindow,
    ZeroBiasLesson: ZeroBiasWindow,
    PenguinLesson: PenguinWindow,
}


def render_lesson(lesson: object, output_path: Path | None) -> None:
    """Save the lesson's figure to `output_path` or, if that is None, show it until its window is closed."""
    figure = Figure(FIGURE_SIZE) if output_path else _create_interactive_figure()
    window = WINDOW_CLASSES[type(lesson)](lesson, figure)
    if output_path:
        with write_atomically(output_path) as temporary_path:
            window.figure.savefig(temporary_path)
    else:
        from matplotlib import pyplot

        pyplot.show()


def _create_interactive_figure() -> Figure:
    """Return a figure in a window. With no display, matplotlib would silently use a file-only backend."""
    from matplotlib import pyplot

    advice = "add --save FILE.png to save the lesson as an image"
    try:
        with pyplot.rc_context({"toolbar": "none"}):
            figure = pyplot.figure("Brownout lesson", figsize=FIGURE_SIZE)
    except Exception as error:  # each GUI toolkit raises its own exception type
        reason = str(error).partition("\n")[0]
        raise InputError(f"cannot open a window ({reason}): {advice}") from error
    if figure.canvas.required_interactive_framework is None:
        pyplot.close(figure)
        raise InputError(f"cannot open a window (no display, or this Python has no tkinter): {advice}")
    return figure
