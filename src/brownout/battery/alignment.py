"""Pair the delayed current with the voltage of the moment at which it flowed.

The delay comes from cross-correlation. A rise in current appears as a fall in voltage some samples
earlier, so for each candidate delay there is a decaying sum of (change in current) x (change in voltage
that long before), and the delay is at the minimum.
"""

from math import dist

import numpy as np

from ..numeric import FloatArray
from .constants import MAX_DELAY_SAMPLES, WINDOW_SIZE
from .sample_buffer import BUFFER_SIZE, LOOKBACK_SIZE, SampleBuffer

DIFFERENCE_SPAN = 3  # samples: about one panel frame, which gives the correlation one clear peak
WARMUP_WINDOW_COUNT = 60  # after 15 s of driving the delay is known,
DECIMATION_FACTOR = 8  # and one window in this many is enough to track it
FORGETTING_FACTOR = 0.99  # for each update: a memory of one match
MISMATCH_FORGETTING_FACTOR = 0.9
PRIOR_WEIGHT = 300.0  # A x V: the initial delay counts as much as one step of 70 A
PRIOR_WIDTH = 3.0  # samples


class CurrentAligner:
    def __init__(self, buffer: SampleBuffer, initial_delay: float) -> None:
        self.delay = initial_delay  # samples
        self._buffer = buffer
        self._window_count = 0
        candidates = np.arange(MAX_DELAY_SAMPLES + 1)
        self._correlations = -PRIOR_WEIGHT * np.exp(-(((candidates - initial_delay) / PRIOR_WIDTH) ** 2))
        # The last sparse reading's current, and its voltage at each candidate delay.
        self._previous_reading: tuple[float, FloatArray] | None = None

    def align_voltage(self, start: int = LOOKBACK_SIZE, end: int = BUFFER_SIZE) -> tuple[float, float]:
        """Return the mean voltage while `currents[start:end]` flowed, and its mean squared change."""
        whole_samples = int(self.delay)
        start, end = start - whole_samples, end - whole_samples
        aligned, previous = self._buffer.voltages[start:end], self._buffer.voltages[start - 1 : end - 1]
        total = sum(aligned) + (self.delay - whole_samples) * (previous[0] - aligned[-1])
        return total / (end - start), dist(aligned, previous) ** 2 / (end - start)

    def decay_correlations(self) -> None:
        """Forget faster, because a wrong delay may be the cause of a model mismatch."""
        self._correlations *= MISMATCH_FORGETTING_FACTOR
        self._window_count = 0

    def correlate_window(self) -> None:
        """Update the delay from the buffer's full window."""
        self._window_count += 1
        if self._window_count > WARMUP_WINDOW_COUNT and self._window_count % DECIMATION_FACTOR:
            return
        samples = np.array(self._buffer.voltages + self._buffer.currents[-WINDOW_SIZE - DIFFERENCE_SPAN :])
        changes = samples[DIFFERENCE_SPAN:] - samples[:-DIFFERENCE_SPAN]
        products = np.correlate(changes[: BUFFER_SIZE - DIFFERENCE_SPAN], changes[-WINDOW_SIZE:])
        self._update_delay(products[: -MAX_DELAY_SAMPLES - 2 : -1])  # reversed, so that index = delay

    def correlate_reading(self, index: int) -> None:
        """Update the delay from the sparse reading at `currents[index]`, and the one before it."""
        current = self._buffer.currents[index]
        voltages = np.array(self._buffer.voltages[index : index - MAX_DELAY_SAMPLES - 1 : -1])
        if self._previous_reading is not None:
            previous_current, previous_voltages = self._previous_reading
            self._update_delay((current - previous_current) * (voltages - previous_voltages))
        self._previous_reading = current, voltages

    def _update_delay(self, products: FloatArray) -> None:
        self._correlations = FORGETTING_FACTOR * self._correlations + products
        self.delay = index = int(self._correlations.argmin())
        if 0 < index < MAX_DELAY_SAMPLES:  # parabolic interpolation between whole samples
            before, minimum, after = self._correlations[index - 1 : index + 2].tolist()
            self.delay += 0.5 * (before - after) / (before - 2.0 * minimum + after + 1e-9)
