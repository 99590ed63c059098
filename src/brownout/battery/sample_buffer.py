"""A sliding buffer of the last half second of samples, processed in windows of WINDOW_SIZE."""

from ..numeric import SAMPLE_PERIOD
from .constants import FULL_CHARGE_VOLTAGE, MAX_DELAY_SAMPLES, WINDOW_SIZE

LOOKBACK_SIZE = MAX_DELAY_SAMPLES + 4  # samples kept from before the window, to align it at any delay
BUFFER_SIZE = LOOKBACK_SIZE + WINDOW_SIZE
BUFFER_DURATION = BUFFER_SIZE * SAMPLE_PERIOD  # s


class SampleBuffer:
    """Append to both lists. The window is [LOOKBACK_SIZE:], and is full at BUFFER_SIZE."""

    def __init__(self) -> None:
        self.voltages: list[float] = []
        self.currents: list[float] = []
        self.reset(FULL_CHARGE_VOLTAGE, 0.0)

    def reset(self, voltage: float, current: float) -> None:
        """Fill the lookback with one sample, and start a new window."""
        self.voltages[:] = [voltage] * LOOKBACK_SIZE
        self.currents[:] = [current] * LOOKBACK_SIZE

    def start_window(self) -> None:
        del self.voltages[:-LOOKBACK_SIZE], self.currents[:-LOOKBACK_SIZE]

    def get_recent_voltages(self) -> list[float]:
        """Return the last 0.32 s."""
        return self.voltages[-LOOKBACK_SIZE:]
