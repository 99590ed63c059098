"""Compute the summary metrics of a replayed log."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..battery.breaker import MainBreaker
from ..battery.constants import WINDOW_DURATION, WINDOW_SIZE, WORN_RESISTANCE
from ..battery.status import DEAD_CURRENT, UNTRUSTED_CURRENT
from ..logs import Trace
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .evaluation import shift_samples
from .events import (
    DIP_HALF_WIDTH,
    MAX_FRAME_PERIOD,
    DataGap,
    LoadSeries,
    LoadSnapshot,
    find_code_stop,
    find_data_gaps,
    select_finite,
)
from .intervals import build_brownout_mask, find_intervals, get_window, to_sample_count
from .load_line import PERSISTENCE_BLOCKS, LoadLine, ResistanceRise, fit_load_line
from .replay import Episode, Replay
from .threshold import get_controller_name

PRE_ENABLE_WINDOW = 10.0  # s before the first enable, over which the starting voltage is measured
START_VOLTAGE_PERCENTILE = 90  # of that window: a load while disabled can only lower the voltage
MIN_REST_DURATION = 2.0  # s after the last disable, in which a battery recovers most of its sag
INITIAL_WINDOW = 2.0  # s in which a log that begins enabled may still show the robot at rest
NOMINAL_IDLE_CURRENT = 2.0  # A: a roboRIO, a radio and idle controllers. Real disabled robots read 1.2 to 2.0
MAX_IDLE_CURRENT = 10.0  # A: no disabled robot draws more, though some PDPs read a constant 14 or 38
IDLE_RESISTANCE = 0.02  # ohm: typical, for the drop that an enabled robot's light load causes
IDLE_VOLTAGE_TOLERANCE = 0.1  # V: a battery with no motors running stays within this
MAX_REGENERATION_DURATION = 0.3  # s for which braking motors can raise the voltage above its resting value
MIN_POWERED_VOLTAGE = 6.0  # V: an idle roboRIO below this is switched off, and running on capacitors
# The median correlation of current with voltage drop: 0.8 or more in real matches, and at most 0.06 from a
# panel whose readings are more than a second old.
MIN_CURRENT_CORRELATION = 0.12
MAX_RESISTANCE_ERROR = 0.15  # as a fraction: with more, a healthy robot can read as worn
MAX_CYCLING_SAMPLE_INTERVAL = 0.03  # s: a brownout can cut and restore the motors in 40 ms
MIN_ALIASED_FRACTION = 0.7  # of the true resistance: about the least that aliased logs read in simulation
MIN_CYCLING_DRIVE_FRACTION = 1 / 3  # of the enabled time within brownouts, from which they dominate the fit


class Brownout(NamedTuple):
    load: LoadSnapshot  # just before it began
    duration: float  # s
    warning_lead_time: float | None  # s
    surge: LoadSnapshot  # the same, or the load during it if the panel missed the surge that caused it
    panel_voltage: float | None  # V: the panel's lowest reading, if it has its own sensor in the log


@dataclass
class MatchMetrics:
    """A field is None if the log has too little data for it."""

    brownout_voltage: float
    enabled_duration: float  # s
    unmeasured_duration: float  # s enabled with no current reading
    ever_disabled: bool
    start_voltage: float | None
    min_voltage_snapshot: LoadSnapshot | None  # at the minimum voltage while enabled
    brownouts: list[Brownout]
    data_gaps: list[DataGap]
    code_stop_time: float | None  # s: when the robot program stopped while enabled
    controller_name: str  # roboRIO or Systemcore
    is_simulation: bool
    has_low_sample_rate: bool  # a surge can fall between two samples of the current
    is_cycling_aliased: bool  # the motors cut out and restart between samples, for much of the drive
    end_voltage: float | None  # V at rest, after the last disable
    has_current: bool  # a current is logged for most of the enabled time
    current_invalid: bool  # a current is logged, but the voltage does not respond to it
    current_offset: float  # A: the panel's constant measurement bias
    peak_current: float | None = None  # A
    charge: float | None = None  # Ah, while enabled
    resistance: float | None = None  # ohm
    early_resistance: float | None = None  # ohm, before the first brownout, even if `resistance` is None
    rms_error: float | None = None  # V
    min_no_load_voltage: float | None = None  # V
    breaker_heat: float | None = None  # the peak, on the minimum trip curve. 1.0 trips the breaker
    breaker_least_heat: float | None = None  # the peak, on the maximum trip curve
    peak_mean_load: LoadSnapshot | None = None
    resistance_rise: ResistanceRise | None = None  # the first

    @property
    def initial_resistance(self) -> float | None:
        """The resistance in ohms, apart from a gradual rise: that is depletion, and not wear."""
        rise = self.resistance_rise
        return rise.before if rise and not rise.is_step else self.resistance


def compute_metrics(
    trace: Trace, replay: Replay, channels: Mapping[str, FloatArray], channel_lag: float
) -> MatchMetrics:
    """`channels` are the currents by which loads are named, delayed by `channel_lag` seconds."""
    active_mask = trace.enabled & np.isfinite(trace.voltage)
    enable_index = int(active_mask.argmax()) if active_mask.any() else len(active_mask)
    current_offset = estimate_current_offset(trace, enable_index)
    corrected_current = np.maximum(trace.current - current_offset, 0.0)
    brownout_mask = build_brownout_mask(replay)
    load_line = fit_load_line(trace, corrected_current, replay.lag, brownout_mask)
    has_current = is_majority(np.isfinite(trace.current), active_mask)
    has_low_sample_rate = trace.sample_interval > MAX_FRAME_PERIOD
    if has_low_sample_rate:  # a current and a voltage from different instants fail the finer checks
        is_rejected = is_majority(replay.status & DEAD_CURRENT != 0, active_mask)
    else:
        is_rejected = is_majority(replay.status & UNTRUSTED_CURRENT != 0, active_mask) or not is_correlated(
            load_line
        )
    current_valid = has_current and not is_rejected
    # A current that updates far less often than the voltage can be integrated, but not compared with it.
    has_fast_current = current_valid and (has_low_sample_rate or not trace.slow_current)
    if has_fast_current:
        loads = LoadSeries(trace, corrected_current, replay.lag, channels, channel_lag)
    else:
        loads = LoadSeries(trace, np.full(len(active_mask), np.nan), 0.0, channels, channel_lag)
    min_voltage_snapshot = None
    if active_mask.any():
        min_voltage_snapshot = loads.measure_surge(int(np.where(active_mask, trace.voltage, np.inf).argmin()))
    metrics = MatchMetrics(
        brownout_voltage=replay.predictor.brownout_voltage,
        enabled_duration=float(active_mask.sum() * SAMPLE_PERIOD),
        unmeasured_duration=float((active_mask & np.isnan(trace.current)).sum() * SAMPLE_PERIOD),
        ever_disabled=bool((~trace.enabled & np.isfinite(trace.voltage)).any()),
        start_voltage=estimate_start_voltage(trace, loads.current, enable_index, loads.lag),
        min_voltage_snapshot=min_voltage_snapshot,
        brownouts=[measure_brownout(loads, episode) for episode in replay.episodes],
        data_gaps=find_data_gaps(loads, replay),
        code_stop_time=find_code_stop(trace),
        controller_name=get_controller_name(trace),
        is_simulation=trace.is_simulation,
        has_low_sample_rate=has_low_sample_rate,
        is_cycling_aliased=bool(
            trace.sample_interval > MAX_CYCLING_SAMPLE_INTERVAL
            and brownout_mask[active_mask].sum() > MIN_CYCLING_DRIVE_FRACTION * active_mask.sum()
        ),
        end_voltage=estimate_end_voltage(trace, active_mask),
        has_current=has_current,
        current_invalid=has_current and not current_valid,
        current_offset=current_offset,
    )
    if current_valid:
        mean_current = select_finite(corrected_current[active_mask]).mean()
        metrics.charge = float(mean_current * metrics.enabled_duration / 3600)
        metrics.breaker_heat, metrics.breaker_least_heat = measure_breaker_heat(corrected_current)
        metrics.peak_mean_load = loads._replace(current=corrected_current).find_peak_mean_load()
    if has_fast_current:
        metrics.peak_current = float(select_finite(corrected_current[active_mask]).max())
        # At a low sample rate, the error measures the sampling and not the battery.
        metrics.rms_error = None if metrics.has_low_sample_rate else replay.rms_error
        # A brownout can end a drive at once, so one block must then be enough.
        has_enough_blocks = metrics.brownouts or len(load_line.time) >= PERSISTENCE_BLOCKS
        if metrics.brownouts:
            early_count = int(np.searchsorted(load_line.time, metrics.brownouts[0].load.time)) - 1
            if early_count >= PERSISTENCE_BLOCKS:
                metrics.early_resistance = load_line.compute_resistance(slice(early_count))
        if has_enough_blocks and (not has_low_sample_rate or is_conclusive(load_line, metrics)):
            metrics.resistance = load_line.compute_resistance()
            metrics.min_no_load_voltage = load_line.compute_min_no_load_voltage()
            metrics.resistance_rise = load_line.find_rise()
    return metrics


def is_conclusive(load_line: LoadLine, metrics: MatchMetrics) -> bool:
    """Return whether `load_line`, from a log with a low sample rate, either shows wear or rules it out."""
    resistance = load_line.compute_resistance() or 0.0
    if load_line.estimate_relative_error() > MAX_RESISTANCE_ERROR:
        return False
    if resistance >= WORN_RESISTANCE or load_line.find_rise() or not metrics.brownouts:
        return True
    if metrics.is_cycling_aliased and resistance >= MIN_ALIASED_FRACTION * WORN_RESISTANCE:
        return False
    # Such a log has too few blocks to confirm a step, so it must show that none came before the brownouts.
    return load_line.is_level_after(metrics.brownouts[0].load.time)


def is_correlated(load_line: LoadLine) -> bool:
    """Return False if the voltage does not follow the current."""
    correlations = load_line.correlations
    return len(correlations) < PERSISTENCE_BLOCKS or bool(np.median(correlations) >= MIN_CURRENT_CORRELATION)


def measure_breaker_heat(current: FloatArray) -> tuple[float, float]:
    """Return the peak `heat` and `least_heat`.

    The replay's own include the panel's offset, and omit any readings that the predictor rejects.
    """
    squares = np.nan_to_num(current[: len(current) // WINDOW_SIZE * WINDOW_SIZE]) ** 2
    breaker, heats, least_heats = MainBreaker(), [0.0], [0.0]
    for rms_current in np.sqrt(squares.reshape(-1, WINDOW_SIZE).mean(axis=1)).tolist():
        breaker.update(rms_current, WINDOW_DURATION)
        heats.append(breaker.heat)
        least_heats.append(breaker.least_heat)
    return max(heats), max(least_heats)


def measure_brownout(loads: LoadSeries, episode: Episode) -> Brownout:
    start, end, warning_lead_time = episode
    duration = (end - start) * SAMPLE_PERIOD
    panel_voltage = None
    if loads.trace.panel_voltage is not None:
        window = get_window(start, DIP_HALF_WIDTH, duration + loads.lag + DIP_HALF_WIDTH)
        panel_voltage = min(select_finite(loads.trace.panel_voltage[window]).tolist(), default=None)
    load, surge = loads.measure_load(start, duration), loads.measure_surge(start, duration)
    return Brownout(load, duration, warning_lead_time, surge, panel_voltage)


def estimate_current_offset(trace: Trace, enable_index: int) -> float:
    """Return the panel's bias in amps, or 0 if its reading before `enable_index` is plausible."""
    idle_current = compute_median(trace.current[get_window(enable_index, PRE_ENABLE_WINDOW, -SAMPLE_PERIOD)])
    if idle_current is None or idle_current <= MAX_IDLE_CURRENT:
        return 0.0
    return idle_current - NOMINAL_IDLE_CURRENT


def estimate_end_voltage(trace: Trace, active_mask: BoolArray) -> float | None:
    """Return the resting voltage after the last enabled sample, or None if the log ends too soon."""
    if not active_mask.any():
        return None
    voltages = trace.voltage[
        get_window(len(active_mask) - int(active_mask[::-1].argmax()), 0.0, PRE_ENABLE_WINDOW)
    ]
    voltages = voltages[voltages > MIN_POWERED_VOLTAGE]
    if len(voltages) < to_sample_count(MIN_REST_DURATION):
        return None
    return float(np.percentile(voltages, START_VOLTAGE_PERCENTILE))


def estimate_start_voltage(trace: Trace, current: FloatArray, enable_index: int, lag: float) -> float | None:
    """Return the resting voltage at `enable_index`, or the median of a log that is never enabled."""
    if enable_index == len(trace.time):
        return compute_median(trace.voltage[trace.voltage > MIN_POWERED_VOLTAGE])
    pre_enable = select_finite(trace.voltage[get_window(enable_index, PRE_ENABLE_WINDOW, -SAMPLE_PERIOD)])
    if len(pre_enable):
        return float(np.percentile(pre_enable, START_VOLTAGE_PERCENTILE))
    voltage = estimate_initial_idle_voltage(trace, current, enable_index, lag)
    if voltage:
        # A constant or unmeasured load looks like idle. A sustained higher voltage elsewhere exposes it.
        higher = find_intervals(trace.voltage > voltage + IDLE_VOLTAGE_TOLERANCE)
        if any(end - start >= to_sample_count(MAX_REGENERATION_DURATION) for start, end in higher):
            return None
    return voltage


def estimate_initial_idle_voltage(
    trace: Trace, current: FloatArray, enable_index: int, lag: float
) -> float | None:
    """Return the idle voltage in the INITIAL_WINDOW of a log that begins enabled, or None if not idle."""
    window = get_window(enable_index, 0.0, INITIAL_WINDOW)
    voltages, currents = trace.voltage[window], shift_samples(current, lag / SAMPLE_PERIOD)[window]
    if np.isfinite(currents).any():
        idle_mask = currents < MAX_IDLE_CURRENT
        if idle_mask.sum() <= to_sample_count(MAX_FRAME_PERIOD):  # a panel reads 0 until its first frame
            return None
        load_drop = IDLE_RESISTANCE * np.maximum(currents - NOMINAL_IDLE_CURRENT, 0.0)
        return compute_median((voltages + load_drop)[idle_mask])
    voltages = select_finite(voltages[: len(voltages) // 4])
    return compute_median(voltages) if len(voltages) and np.ptp(voltages) < IDLE_VOLTAGE_TOLERANCE else None


def is_majority(mask: BoolArray, population_mask: BoolArray) -> bool:
    """Return whether `mask` is true for more than half of the samples in `population_mask`."""
    return bool(2 * (mask & population_mask).sum() > population_mask.sum())


def compute_median(values: FloatArray) -> float | None:
    """Return the median of the finite `values`, or None if there are none."""
    values = select_finite(values)
    return float(np.median(values)) if len(values) else None
