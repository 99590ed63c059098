"""Convert a robot's irregular loop times to fixed 20 ms samples.

Every filter steps once for each sample, so a 10 or 40 ms loop, a loop overrun and a log replay all
have the same time constants.
"""

from math import isfinite, nan

from ..numeric import SAMPLE_PERIOD, to_float
from .status import BAD_TIME

MAX_LOOP_PERIOD = 1.0  # s: readings further apart than this are unrelated
MAX_TIME_STEP = 3600.0  # s: every filter has decayed by then, and `time` keeps its precision
MAX_REPEAT_COUNT = 3  # loops with one timestamp before the clock counts as stuck


class Clock:
    """A fixed-step accumulator over sanitized timestamps."""

    def __init__(self) -> None:
        self.timestamp = nan  # of the last loop
        self.accumulated_time = 0.0  # s elapsed and not yet counted as samples
        self.flags = 0  # BAD_TIME if the last timestamp was invalid
        self._is_first_loop = True
        self._repeated_timestamp, self._repeat_count = nan, 0

    def advance(self, timestamp: float) -> tuple[float, int]:
        """Return the time step and the number of samples elapsed. A gap counts as one sample."""
        timestamp = to_float(timestamp)
        dt = timestamp - self.timestamp
        if 0.0 < dt <= MAX_LOOP_PERIOD:
            self.flags = 0
        else:
            dt = self._sanitize_time_step(timestamp, dt)
        elapsed = self.accumulated_time + (dt if dt <= MAX_LOOP_PERIOD else SAMPLE_PERIOD)
        sample_count = round(elapsed / SAMPLE_PERIOD)
        self.timestamp, self._is_first_loop = timestamp, False
        self.accumulated_time = elapsed - sample_count * SAMPLE_PERIOD
        return dt, sample_count

    def _sanitize_time_step(self, timestamp: float, dt: float) -> float:
        if dt > 0.0 and isfinite(dt):
            return min(dt, MAX_TIME_STEP)
        if timestamp != self._repeated_timestamp:
            self._repeated_timestamp, self._repeat_count = timestamp, 0
        if dt == 0.0 and self._repeat_count < MAX_REPEAT_COUNT:
            self._repeat_count += 1
            return 0.0
        if not (self._is_first_loop and isfinite(timestamp)):
            self.flags = BAD_TIME
        return SAMPLE_PERIOD
