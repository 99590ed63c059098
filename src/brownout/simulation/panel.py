"""A power distribution panel's sensors: sampled, delayed and quantized."""

import random
from collections import deque
from dataclasses import dataclass, replace

# The board warms by 12 degrees at a steady 100 A, over minutes. Real PDPs gain a few degrees in a match.
IDLE_TEMPERATURE = 27.0  # C
HEATING_COEFFICIENT = 0.0012  # degrees per amp squared, in the steady state
THERMAL_TIME_CONSTANT = 200.0  # s


@dataclass(frozen=True)
class PanelSpec:
    period: float  # s between CAN frames
    lag: float  # s: the mean age of a reading, including the hold between frames
    current_resolution: float  # A
    max_current: float  # A
    voltage_resolution: float  # V
    temperature_resolution: float  # C; 0 for a panel with no temperature sensor, which reads 0.0
    current_offset: float = 0.0  # A added to each reading
    current_gain: float = 1.0  # reported current per true current


# Resolutions and ranges are those of the panels' CAN frames. Periods and lags are measured in real logs.
PDP = PanelSpec(
    period=0.06,
    lag=0.06,
    current_resolution=0.125,
    max_current=511.875,
    voltage_resolution=0.05,
    temperature_resolution=1.03,
)
PDH = PanelSpec(
    period=0.08,
    lag=0.11,
    current_resolution=2.0,
    max_current=510.0,
    voltage_resolution=1 / 128,
    temperature_resolution=0.0,
)
PANEL_PRESETS = {"pdp": PDP, "pdh": PDH}


def sample_panel_spec(rng: random.Random) -> PanelSpec:
    """Return a PDP or a PDH, with a lag, gain and offset from the ranges in real logs."""
    gain = rng.uniform(0.95, 1.05)
    if rng.random() < 0.5:
        return replace(PDH, lag=rng.uniform(0.095, 0.135), current_gain=gain)
    lag, offset = rng.uniform(0.04, 0.08), rng.choice((0, 0, 0, 14, 38))
    return replace(PDP, lag=lag, current_gain=gain, current_offset=offset)


class Panel:
    """Call `step` with the true values, then read `current`, `voltage` and `temperature`.

    Set `disconnected` to take it off the CAN bus: every reading is then 0.0, as on a real robot.
    """

    def __init__(self, spec: PanelSpec = PDH) -> None:
        self.spec = spec
        self.disconnected = False
        self.current = self.voltage = self.temperature = 0.0
        self._time = self._next_frame_time = 0.0  # s
        self._board_temperature = IDLE_TEMPERATURE
        self._delay_queue: deque[tuple[float, float, float]] = deque()  # arrival time, voltage, current

    def step(self, voltage: float, current: float, dt: float) -> None:
        spec = self.spec
        self._time += dt
        steady_temperature = IDLE_TEMPERATURE + HEATING_COEFFICIENT * current * current
        self._board_temperature += (steady_temperature - self._board_temperature) * dt / THERMAL_TIME_CONSTANT
        if self._time >= self._next_frame_time:
            self._next_frame_time += spec.period
            # The hold between frames accounts for half a period of the lag. The rest is transport delay.
            delay = max(spec.lag - spec.period / 2, 0.0)
            self._delay_queue.append((self._time + delay, voltage, current))
        while self._delay_queue and self._delay_queue[0][0] <= self._time + 1e-9:
            _, voltage, current = self._delay_queue.popleft()
            current = max(current, 0.0) * spec.current_gain + spec.current_offset  # the sensor is unipolar
            self.current = min(_quantize(current, spec.current_resolution), spec.max_current)
            self.voltage = _quantize(voltage, spec.voltage_resolution)
            if spec.temperature_resolution:
                self.temperature = _quantize(self._board_temperature, spec.temperature_resolution)
        if self.disconnected:
            self.current = self.voltage = self.temperature = 0.0


def _quantize(value: float, resolution: float) -> float:
    return round(value / resolution) * resolution
