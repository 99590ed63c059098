"""Plot one replayed log with matplotlib."""

import textwrap
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.evaluation import build_evaluation_windows
from ..analysis.intervals import build_brownout_mask, find_intervals, get_display_range, get_window
from ..analysis.replay import Replay
from ..files import write_atomically
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, BoolArray

# Okabe and Ito's colour-blind-safe palette. The HTML report uses the same colours.
MEASURED_COLOR, PREDICTED_COLOR, DANGER_COLOR, WARNING_COLOR, LIMIT_COLOR, MUTED_COLOR = (
    "#0072b2", "#e69f00", "#d55e00", "#f0e442", "#009e73", "#777777",
)  # fmt: skip
CLOSE_UP_HALF_WIDTH = 2.0  # s on either side of the first brownout or the lowest dip
CAPTION_WIDTH = 150  # characters
WARNING_LABEL = "would have warned (replay)"
LEGEND_STYLE: dict[str, Any] = {
    "loc": "lower right",
    "bbox_to_anchor": (1, 0.98),
    "ncols": 5,
    "frameon": False,
    "fontsize": 9,
}


def plot_replay(
    trace: Trace, replay: Replay, path: str | PathLike[str], title: str, caption: str = ""
) -> None:
    """Save the match's voltage, current and risk, a close-up of its worst dip, and its load line."""
    figure = Figure(figsize=(12, 9), dpi=100, layout="constrained")
    subplots = figure.subplot_mosaic(
        [["title"] * 2, ["voltage"] * 2, ["current"] * 2, ["risk"] * 2, ["close_up", "load_line"]],
        height_ratios=[0.75 if caption else 0.2, 3, 1.7, 0.9, 2.6],
    )
    display_range = get_display_range(trace)
    draw_title(subplots["title"], title, caption)
    draw_voltage(subplots["voltage"], trace, replay, display_range, line_width=0.7)
    subplots["voltage"].legend(**LEGEND_STYLE)
    draw_current(subplots["current"], trace, replay, display_range)
    draw_risk(subplots["risk"], trace, replay, display_range)
    for name in ("current", "risk"):
        subplots[name].sharex(subplots["voltage"])
    draw_close_up(subplots["close_up"], trace, replay)
    draw_load_line(subplots["load_line"], trace, replay)
    for axes in subplots.values():
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    with write_atomically(Path(path)) as temporary_path, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(temporary_path)


def draw_title(axes: Axes, title: str, caption: str) -> None:
    axes.set_axis_off()
    style: dict[str, Any] = {"va": "top", "parse_math": False, "in_layout": False}
    axes.text(0, 1, title, fontsize=15, weight="bold", **style)
    axes.text(0, 0.4, textwrap.fill(caption, CAPTION_WIDTH, max_lines=2), **style)


def shade_intervals(
    axes: Axes, trace: Trace, mask: BoolArray, display_range: slice, label: str, **style: Any
) -> None:
    time = trace.time[display_range]
    bars = [
        (time[start], (end - start) * SAMPLE_PERIOD) for start, end in find_intervals(mask[display_range])
    ]
    if bars:
        axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), label=label, **style)


def draw_voltage(axes: Axes, trace: Trace, replay: Replay, display_range: slice, line_width: float) -> None:
    time, threshold = trace.time[display_range], replay.predictor.brownout_voltage
    axes.plot(time, trace.voltage[display_range], color=MEASURED_COLOR, lw=line_width, label="measured")
    if np.isfinite(replay.aligned_prediction[display_range]).any():
        predicted = replay.aligned_prediction[display_range]
        axes.plot(
            time,
            predicted,
            color=PREDICTED_COLOR,
            lw=2 * line_width,
            zorder=1.9,
            label="predicted from current",
        )
    axes.axhline(threshold, color=DANGER_COLOR, ls="--", lw=1, label=f"brownout voltage, {threshold:g} V")
    shade_intervals(
        axes,
        trace,
        build_brownout_mask(replay),
        display_range,
        "brownout",
        color=DANGER_COLOR,
        alpha=0.25,
        lw=0.8,
    )
    shade_intervals(
        axes, trace, ~trace.enabled, display_range, "disabled", color=MUTED_COLOR, alpha=0.12, lw=0
    )
    axes.margins(x=0)
    axes.set_ylabel("Battery (V)")


def draw_current(axes: Axes, trace: Trace, replay: Replay, display_range: slice) -> None:
    time, current = trace.time[display_range], trace.current[display_range]
    axes.set_ylabel("Current (A)")
    if not np.isfinite(current).any():
        draw_placeholder(axes, "This log has no current")
        return
    axes.plot(time, current, color=MEASURED_COLOR, lw=0.7, label="drawn")
    axes.plot(
        time, replay.current_limit[display_range], color=LIMIT_COLOR, lw=1.2, label="safe current limit"
    )
    axes.set_ylim(bottom=0)
    axes.legend(**LEGEND_STYLE)


def draw_risk(axes: Axes, trace: Trace, replay: Replay, display_range: slice) -> None:
    axes.plot(
        trace.time[display_range],
        100 * replay.risk[display_range],
        color=DANGER_COLOR,
        lw=0.8,
        label="brownout within 0.5 s",
    )
    shade_intervals(
        axes, trace, replay.warning, display_range, WARNING_LABEL, color=WARNING_COLOR, alpha=0.6, lw=0
    )
    axes.set(ylim=(0, 102), ylabel="Risk (%)", xlabel="Seconds on the log's clock")
    axes.legend(**LEGEND_STYLE)


def draw_close_up(axes: Axes, trace: Trace, replay: Replay) -> None:
    display_range = get_display_range(trace)
    if replay.episodes:
        index, _, lead_time = replay.episodes[0]
        title = "The first brownout, " + (
            f"{lead_time:.2f} s after the replay's warning" if lead_time else "with no warning"
        )
    else:
        index = display_range.start + int(np.nan_to_num(trace.voltage[display_range], nan=np.inf).argmin())
        title = "The lowest dip"
    window = get_window(index, CLOSE_UP_HALF_WIDTH, CLOSE_UP_HALF_WIDTH)
    shade_intervals(axes, trace, replay.warning, window, WARNING_LABEL, color=WARNING_COLOR, alpha=0.35, lw=0)
    draw_voltage(axes, trace, replay, window, line_width=1.3)
    axes.set_title(title, loc="left", fontsize=11)
    axes.set_xlabel("Seconds")


def draw_load_line(axes: Axes, trace: Trace, replay: Replay) -> None:
    """Plot voltage against current. The slope is the resistance; a downward drift is depletion."""
    axes.set_title("Voltage against current", loc="left", fontsize=11)
    windows = build_evaluation_windows(trace, replay.lag)
    if not len(windows.indices):
        draw_placeholder(axes, "This needs current while enabled")
        return
    points = axes.scatter(
        windows.current, windows.voltage, c=trace.time[windows.indices], s=7, cmap="viridis", lw=0
    )
    axes.figure.colorbar(points, ax=axes, label="Seconds", pad=0.01)
    axes.axhline(replay.predictor.brownout_voltage, color=DANGER_COLOR, ls="--", lw=1)
    axes.set(xlabel="Current (A), mean of 0.24 s", ylabel="Battery (V)")


def draw_placeholder(axes: Axes, message: str) -> None:
    axes.text(0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=MUTED_COLOR)
    axes.set_yticks([])
