"""The highest total current that is safe: the load line's, unless its resistance is unmeasured or suspect."""

from .constants import FULL_CHARGE_VOLTAGE, MIN_CURRENT_LIMIT, NOMINAL_RESISTANCE
from .voltage_model import AdaptiveVoltageModel, LoadLine

# The prior for an unmeasured battery. Of 434 real matches that began above 12.4 V, none ran above 0.033 ohm
# for a tenth of its time. Two that began near 12.3 V reached 0.038.
CAUTIOUS_RESISTANCE = 0.033  # ohm
CAUTIOUS_RESISTANCE_SLOPE = 0.01  # ohm for each V under FULL_CHARGE_VOLTAGE
# Real robots with a working panel measure less than this in under 0.1% of their loaded time. A lower estimate
# more likely comes from an overstated current that `PlausibilityCheck` has not yet seen at a peak.
MIN_TRUSTED_RESISTANCE = 0.014  # ohm


def compute_current_limit(load_line: LoadLine, min_voltage: float, is_unmeasured: bool) -> float:
    """Return the current that keeps the voltage above `min_voltage`, and at least MIN_CURRENT_LIMIT."""
    current, headroom = load_line.current_at(min_voltage), load_line.no_load_voltage - min_voltage
    if is_unmeasured:
        discharge = max(FULL_CHARGE_VOLTAGE - load_line.no_load_voltage, 0.0)
        current = min(current, headroom / (CAUTIOUS_RESISTANCE + CAUTIOUS_RESISTANCE_SLOPE * discharge))
    elif load_line.resistance < MIN_TRUSTED_RESISTANCE and isinstance(load_line, AdaptiveVoltageModel):
        current = min(current, headroom / NOMINAL_RESISTANCE)
    return current if current > MIN_CURRENT_LIMIT else MIN_CURRENT_LIMIT
