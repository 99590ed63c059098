"""The budget's tuned constants. docs/benchmarks/prevention.md gives the measured effect of each."""

from typing import NamedTuple


class BudgetConfig(NamedTuple):
    # Capacity
    capacity_time_constant: float = 200.0  # s for the worst operating point to be forgotten
    initial_reserve: float = 30.0  # A for unmanaged bursts that have not been observed yet
    initial_resistance: float = 0.027  # ohm, until it is measured: that of a worn battery with its cables
    resistance_prior_weight: float = 40.0  # A^2 s of samples that the predictor's resistance is worth

    # Demand
    saturation_ratio: float = 0.85  # of its limit, from which a load is taken to need more
    hold_time: float = 0.25  # s for which a peak or a saturation counts: longer than a limit takes to apply
    headroom_ratio: float = 1.4  # a mechanism's limit, over the current that it draws or holds
    idle_share: float = 0.5  # of an equal share of the capacity, at which an idle motor waits
    drive_share: float = 0.3  # of the capacity, which the drive keeps whatever the priorities
    deadband: float = 0.1  # the relative increase in a limit that is worth a configuration

    # Controllers with no supply limit
    power_fraction: float = 0.9  # of its allocation: a load of constant power draws more as the bus sags
    braking_share: float = 0.6  # of the capacity, which a braking load gets before any other
    drive_back_emf_rate: float = 33.0  # V/s: a drive reaches its free speed in 0.4 s, at about 1.2 g
    mechanism_back_emf_rate: float = 16.0  # V/s
    min_stator_fraction: float = 0.4  # of its configured stator limit, which a mechanism always keeps
    full_weakening_back_emf: float = 18.0  # V: a stop from 10 V may be weakened under 10^2 / 18 = 5.6 V
    cruise_fraction: float = 0.55  # of its configured stator limit, which a load near its free speed keeps
