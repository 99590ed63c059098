"""The 120 A thermal main breaker, which latches open when it trips."""

import math
from bisect import bisect

# Trip times from cold at a steady current, from Bussmann's data sheet as digitised by the Hindsight
# log analyser. Any one breaker lies between the two curves.
TRIP_CURRENTS = (162.0, 180.0, 210.0, 240.0, 300.0, 360.0, 480.0, 600.0)  # A
MIN_TRIP_TIMES = (35.0, 18.4, 12.9, 10.2, 6.8, 4.7, 2.2, 1.0)  # s
MAX_TRIP_TIMES = (152.0, 109.0, 67.0, 37.0, 18.0, 12.1, 6.2, 3.6)  # s


class Breaker:
    """`trip_curve_fraction` interpolates between the minimum (0) and maximum (1) trip times.

    Heat is a first-order lag of the squared current. Its gain at each current is set to give the data
    sheet's trip time, so the model follows the table itself, not a curve fitted to it.
    """

    def __init__(self, trip_curve_fraction: float = 0.5) -> None:
        self.heat = 0.0  # it trips at 1
        self.peak_heat = 0.0
        # With 35 s, the minimum curve also meets the data sheet's 111 s at 132 A, to 5%.
        self._time_constant = 35.0 + 45.0 * trip_curve_fraction  # s
        self._gains = []  # steady-state heat per amp squared
        for current, min_time, max_time in zip(TRIP_CURRENTS, MIN_TRIP_TIMES, MAX_TRIP_TIMES, strict=True):
            trip_time = min_time * (max_time / min_time) ** trip_curve_fraction
            self._gains.append(1 / -math.expm1(-trip_time / self._time_constant) / current**2)

    def step(self, current: float, dt: float) -> None:
        current, gains = abs(current), self._gains
        index = bisect(TRIP_CURRENTS, current)
        if index in (0, len(TRIP_CURRENTS)):
            gain = gains[-1 if index else 0]
        else:
            lower_current, upper_current = TRIP_CURRENTS[index - 1 : index + 1]
            fraction = (current - lower_current) / (upper_current - lower_current)
            gain = gains[index - 1] + fraction * (gains[index] - gains[index - 1])
        self.heat += (gain * current * current - self.heat) * dt / self._time_constant
        if self.heat > self.peak_heat:
            self.peak_heat = self.heat

    @property
    def tripped(self) -> bool:
        return self.peak_heat >= 1.0
