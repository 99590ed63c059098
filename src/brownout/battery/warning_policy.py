"""Convert the risk to the one flag that a driver sees."""

from ..numeric import NEVER

# Probabilities of a brownout within 0.5 s. A first brownout has fewer precursors than a repeat, so its
# threshold is lower: the highest at which 40% of 2018's were caught with that season left out. With the two,
# the warning is on for about 6% of that season.
FIRST_THRESHOLD, REPEAT_THRESHOLD = 0.006, 0.015
MIN_HEADROOM = 0.5  # V: closer than this it always warns, even on a robot unlike those in the training data
OFF_DELAY = 0.49  # s: long enough for a driver to see; between two loops, so that rounding never decides


class WarningPolicy:
    def __init__(self) -> None:
        self._release_time = NEVER

    def trigger(self, time: float) -> bool:
        """Set the warning whatever the risk, and return it."""
        self._release_time = time + OFF_DELAY
        return True

    def update(self, time: float, risk: float, headroom: float, is_repeat: bool) -> bool:
        """Return the warning. `is_repeat` is whether the robot has browned out recently."""
        if risk > (REPEAT_THRESHOLD if is_repeat else FIRST_THRESHOLD) or headroom < MIN_HEADROOM:
            return self.trigger(time)
        return time < self._release_time
