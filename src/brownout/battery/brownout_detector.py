"""Count brownout episodes, and estimate from them the voltage margin that this robot needs.

The roboRIO browns out on a dip that may last a millisecond, so the 20 ms samples can stay well above
the threshold during a real brownout. How far above differs between robots.
"""

from ..numeric import NEVER
from .constants import DEFAULT_BROWNOUT_VOLTAGE, EPISODE_GAP

MIN_BROWNOUT_VOLTAGE, MAX_BROWNOUT_VOLTAGE = 1.0, 12.0  # V: a value outside these is a mistake
MAX_RECOVERY_VOLTAGE = 13.0  # V: Systemcore's highest setting
DEFAULT_RECOVERY_VOLTAGE = 7.5  # V: the roboRIO enables its outputs again above this,
DEFAULT_RECOVERY_GAP = 0.5  # V: or this far above the threshold if that is higher
DEFAULT_DIP_MARGIN = 0.5  # V: a real brownout's lowest sample is mostly 0.2 to 0.5 V above the threshold
MAX_DIP_MARGIN = 2.0  # V
DIP_MARGIN_GAIN = 0.4  # the fraction by which each episode moves the margin toward its own


def validate_brownout_voltage(voltage: float) -> float:
    try:
        if MIN_BROWNOUT_VOLTAGE <= voltage <= MAX_BROWNOUT_VOLTAGE:
            return float(voltage)
    except TypeError:
        pass
    raise ValueError(
        f"brownout_voltage must be between {MIN_BROWNOUT_VOLTAGE:g} and {MAX_BROWNOUT_VOLTAGE:g} volts, "
        f"not {voltage!r}: a roboRIO 2's default is {DEFAULT_BROWNOUT_VOLTAGE:g}, and a roboRIO 1's is 6.3"
    )


def validate_recovery_voltage(voltage: float | None, brownout_voltage: float) -> float | None:
    try:
        if voltage is None:
            return None
        if brownout_voltage < voltage <= MAX_RECOVERY_VOLTAGE:
            return float(voltage)
    except TypeError:
        pass
    raise ValueError(
        f"recovery_voltage must be None, or above brownout_voltage={brownout_voltage:g} and at most "
        f"{MAX_RECOVERY_VOLTAGE:g} volts, not {voltage!r}"
    )


class BrownoutDetector:
    def __init__(self, dip_margin: float) -> None:
        self.active = False  # from the start of a brownout until the voltage has recovered
        self.episode_count = 0
        self.dip_margin = dip_margin  # V above the threshold at which this robot's samples are in a brownout
        self.last_active_time = NEVER
        self.recovery_voltage: float | None = None  # None selects the roboRIO's rule

    def update(self, time: float, voltage: float | None, flagged: bool, threshold: float) -> bool:
        """Return whether an episode starts in this loop. `flagged` is the controller's brownout flag."""
        if flagged or (voltage is not None and voltage < threshold):
            is_new_episode = not self.active and time - self.last_active_time >= EPISODE_GAP
            self.active, self.last_active_time = True, time
            self.episode_count += is_new_episode
            return is_new_episode
        if self.active:
            recovery = self.recovery_voltage or max(
                DEFAULT_RECOVERY_VOLTAGE, threshold + DEFAULT_RECOVERY_GAP
            )
            self.active = voltage is not None and voltage <= recovery
            self.last_active_time = time
        return False

    def update_dip_margin(self, min_headroom: float) -> None:
        """`min_headroom` is the lowest sample at the start of an episode, less the threshold."""
        target = min(max(min_headroom, DEFAULT_DIP_MARGIN), MAX_DIP_MARGIN)
        self.dip_margin += DIP_MARGIN_GAIN * (target - self.dip_margin)
