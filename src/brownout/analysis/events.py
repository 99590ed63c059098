"""The events that findings cite: peak loads and data gaps."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..logs import EventKind, OutageCause, Trace, classify_outage
from ..numeric import SAMPLE_PERIOD, FloatArray
from .intervals import find_intervals, get_window, to_sample_count, was_enabled_before
from .replay import Replay

LOAD_LOOKBACK = 0.3  # s before a dip that contain the load that caused it
DIP_HALF_WIDTH = 0.2  # s on either side of a brownout that contain its minimum voltage
MAX_FRAME_PERIOD = 0.08  # s: the slowest common panel's refresh period, which adds to the lag of a peak
SUSTAINED_LOAD_DURATION = 3.0  # s: longer than any acceleration, so such a load is a push, stall or jam
LIGHT_LOAD_CURRENT = 60.0  # A: on a healthy robot this drops at most 1.8 V
MIN_CHANNEL_CURRENT = 2.0  # A: less is electronics, not a motor
MIN_GAP_DURATION = 2.0  # s with no voltage. Shorter gaps are packet loss, which most matches have
CODE_EVENT_WINDOW = (-1.0, 3.0)  # s from the end of the enabled time in which a crash is reported


class LoadSnapshot(NamedTuple):
    """The robot's load at one event."""

    time: float  # s, on the log's clock
    min_voltage: float | None  # V
    current: float | None  # A, total
    channels: list[tuple[str, float]]  # (mechanism or channel, A), in descending order of current


class DataGap(NamedTuple):
    """An interval with no readings that began while the robot was enabled."""

    load: LoadSnapshot  # just before the gap
    duration: float | None  # s; None if the gap is the end of the log
    breaker_heat: float
    cause: OutageCause  # as far as the log's events show it
    min_loaded_voltage: float  # V: the lowest earlier sample under a heavy load, or infinity if there is none


def select_finite(values: FloatArray) -> FloatArray:
    return values[np.isfinite(values)]


def get_load_window(index: int, lag: float, overrun: float = 0.0) -> slice:
    """Return the samples of a current, delayed by `lag` s, that hold the cause of a dip at `index`."""
    return get_window(index, LOAD_LOOKBACK - lag, lag + overrun)


def rank_channels(channels: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    """Return the (name, current) pairs of at least MIN_CHANNEL_CURRENT, in descending order of current."""
    return sorted((pair for pair in channels if pair[1] >= MIN_CHANNEL_CURRENT), key=lambda pair: -pair[1])


class LoadSeries(NamedTuple):
    """The series from which snapshots are taken."""

    trace: Trace
    current: FloatArray  # A: the total, NaN where invalid
    lag: float  # s by which `current` is delayed
    channels: Mapping[str, FloatArray]  # A, by mechanism or channel
    channel_lag: float  # s by which `channels` are delayed

    def measure_load(self, index: int, duration: float = 0.0, overrun: float = 0.0) -> LoadSnapshot:
        """Return the peak load before the dip that starts at `index` and lasts `duration` seconds.

        The search for the peak continues for `overrun` seconds into the dip.
        """
        trace = self.trace
        voltages = select_finite(trace.voltage[get_window(index, DIP_HALF_WIDTH, duration + DIP_HALF_WIDTH)])
        currents = select_finite(self.current[get_load_window(index, self.lag, overrun)])
        window = get_load_window(index, self.channel_lag, overrun)
        # A stator current's sign is only its direction.
        magnitudes = np.nan_to_num(np.abs([values[window] for values in self.channels.values()]))
        peak_currents = magnitudes[:, magnitudes.sum(axis=0).argmax()].tolist() if magnitudes.size else []
        return LoadSnapshot(
            float(trace.time[index]),
            float(voltages.min()) if len(voltages) else None,
            float(currents.max()) if len(currents) else None,
            rank_channels(zip(self.channels, peak_currents, strict=False)),
        )

    def measure_surge(self, index: int, duration: float = 0.0) -> LoadSnapshot:
        """Return the load of a dip, allowing for a surge that ended before the panel sampled it."""
        overrun = max(MAX_FRAME_PERIOD, self.trace.sample_interval)
        load = self.measure_load(index, duration, overrun)
        if duration and (load.current or 0.0) < LIGHT_LOAD_CURRENT:  # include the motors' restarts
            return self.measure_load(index, duration, overrun + duration)
        return load

    def find_min_loaded_voltage(self, end: int) -> float:
        """Return the lowest voltage at a current of LIGHT_LOAD_CURRENT or more, as logged before `end`."""
        currents = self.current[to_sample_count(self.lag) : end]
        voltages = self.trace.voltage[: len(currents)][currents >= LIGHT_LOAD_CURRENT]
        return float(np.fmin.reduce(voltages, initial=np.inf))

    def find_peak_mean_load(self) -> LoadSnapshot:
        """Return the SUSTAINED_LOAD_DURATION window with the highest mean current, timed at its end."""
        width = to_sample_count(SUSTAINED_LOAD_DURATION)
        enabled_current = np.where(self.trace.enabled & np.isfinite(self.current), self.current, 0.0)
        cumulative = np.cumsum(np.concatenate([np.zeros(width), enabled_current]))
        window_sums = cumulative[width:] - cumulative[:-width]
        last_index = int(window_sums.argmax())
        window = get_window(last_index, SUSTAINED_LOAD_DURATION - SAMPLE_PERIOD, 0.0)
        sums = np.nansum(np.abs([values[window] for values in self.channels.values()]), axis=-1)
        means = zip(self.channels, np.atleast_1d(sums / width).tolist(), strict=False)
        mean_current = float(window_sums[last_index]) / width
        return LoadSnapshot(float(self.trace.time[last_index]), None, mean_current, rank_channels(means))


def find_data_gaps(loads: LoadSeries, replay: Replay) -> list[DataGap]:
    trace, gaps = loads.trace, []
    for start, end in find_intervals(np.append(np.isnan(trace.voltage), True)):  # the log's end is a gap too
        is_final = end > len(trace.time)
        if (is_final or end - start >= to_sample_count(MIN_GAP_DURATION)) and was_enabled_before(
            trace, start
        ):
            start_time = float(trace.time[start - 1]) + SAMPLE_PERIOD
            end_time = float(trace.time[-1 if is_final else end])
            gaps.append(
                DataGap(
                    load=loads._replace(lag=0.0, channel_lag=0.0).measure_load(start - 1),
                    duration=None if is_final else end_time - start_time,
                    breaker_heat=float(replay.breaker_heat[start - 1]),
                    cause=classify_outage(trace.events, start_time, end_time),
                    min_loaded_voltage=loads.find_min_loaded_voltage(start),
                )
            )
    return gaps


def find_code_stop(trace: Trace) -> float | None:
    """Return the first time at which the robot program stopped while enabled, with no gap in the data."""
    times = [
        event.time for event in trace.events if event.kind in (EventKind.CODE_CRASHED, EventKind.NO_CODE)
    ]
    earliest, latest = CODE_EVENT_WINDOW
    for _, end in find_intervals(trace.enabled) if times else []:
        end_time = float(trace.time[end - 1])
        is_connected = (
            np.isfinite(trace.voltage[get_window(end, 0.0, latest)]).sum() > to_sample_count(latest) / 2
        )
        if is_connected and any(earliest <= time - end_time <= latest for time in times):
            return end_time
    return None
