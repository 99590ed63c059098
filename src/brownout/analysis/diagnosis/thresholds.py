"""The thresholds of the diagnostic rules.

"Real matches" are the 435 of one team that `python -m benchmarks.verdicts` reads, and 21 logs of six others.
Resistances are the whole robot's: battery, cables and breaker. A battery tester excludes the last two,
so its scale does not apply. The two worn resistances are in `battery.constants`, for the pit test.
"""

CHARGED_VOLTAGE = 12.4  # V at rest: every real match with no brownout began above this
MIN_HEALTHY_RESISTANCE, MAX_HEALTHY_RESISTANCE = 0.016, 0.029  # ohm: the range of those matches
FAILED_RESISTANCE = 0.060  # ohm: twice the range, so that a peak that the panel missed cannot explain it
MIN_STEP_RESISTANCE = 0.024  # ohm: a step that ends below this is within the scatter of light driving
DEPLETED_VOLTAGE = 11.3  # V at no load, while driving: real matches with no brownout stay above 11.8
DEPLETED_END_VOLTAGE = 11.8  # V at rest, just after driving: 98% of real matches end above 11.98
MIN_HEALTHY_CAPACITY = 3.0  # Ah: half of the data sheet's 6.3 at 54 A. Real matches draw up to 4.8
DEEP_SAG = 3.0  # V below the starting voltage: takes 100 A on a healthy robot
ERRATIC_RMS_ERROR = 0.4  # V of prediction error: real matches with no brownout show 0.36 at most
MIN_EXPLAINED_SAG_FRACTION = 0.7  # of the drop to the brownout voltage that the load must account for
MIN_DRIVING_CURRENT = 20.0  # A: less is a stationary robot
MIN_UNMEASURED_DURATION = 60.0  # s of driving after which the voltage alone can clear a log
NO_DIP_HEADROOM = 3.5  # V above the brownout voltage: each brownout under load had a sample within 2.8 V
LOW_HEADROOM = 0.75  # V above the brownout voltage: brownouts mostly begin with samples 0.2 to 0.5 V above
# A load cannot pull the voltage far under the brownout voltage, since the brownout switches it off. A dip
# this much deeper, of which the load explains less than this fraction, is an open connection.
MIN_OPEN_CIRCUIT_DEPTH, MAX_OPEN_CIRCUIT_SAG_FRACTION = 0.5, 0.5  # V, and a fraction
MAX_WIRING_DROP = 3.0  # V from panel to robot controller: a panel's filter alone hides 0.7 V of a dip
MIN_RESOLVED_DIP_DURATION = 0.1  # s: a shorter dip can fall between two of the panel's readings
# Of real matches with no brownout, 1% and 2.5% reach these two.
STALL_CURRENT = 210.0  # A sustained for 3 s
HIGH_BREAKER_HEAT = 1.25  # of the heat that trips the fastest breaker
BREAKER_TRIP_HEAT = 0.9  # from here a trip is possible: the model is within 25% of the data sheet's times
MIN_RESTART_DURATION = 10.0  # s: a controller or a radio that has lost power sends no data for longer
POWER_LOSS_WINDOW = 1.0  # s: a brownout this soon before a power loss is part of that loss
