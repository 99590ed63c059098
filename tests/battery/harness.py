"""Feeds a Predictor from an ideal battery: by default 12.6 V behind 0.020 ohm."""

import random

from brownout import Predictor

LOOP_PERIOD = 0.02


def compute_square_wave(time):
    return 120.0 if time % 1.0 >= 0.5 else 20.0


def compute_random_steps(time):
    return max(0.0, random.Random(int(time / 0.3)).uniform(-30, 200))


class PredictorHarness:
    def __init__(self, predictor=None, delay=0.0, resistance=0.020, no_load_voltage=12.6):
        self.predictor = predictor or Predictor()
        self.delay, self.resistance, self.no_load_voltage = delay, resistance, no_load_voltage
        self.loop_count = 0
        self.has_warned = False
        self.all_flags = self.predictor.status  # every flag that has been set

    def run_load(self, duration, load=compute_square_wave, **overrides):
        """`load` is a current or a function of time. So is each override, which replaces that reading."""
        get_current = load if callable(load) else lambda time: load
        for _ in range(round(duration / LOOP_PERIOD)):
            time = self.loop_count * LOOP_PERIOD + 1e-6
            readings = {
                "time": time,
                "current": get_current(time - self.delay),
                "voltage": self.no_load_voltage - self.resistance * get_current(time),
            }
            readings |= {name: value(time) if callable(value) else value for name, value in overrides.items()}
            self.predictor.update(**readings)
            assert self.predictor.fault is None
            self.has_warned |= self.predictor.warning
            self.all_flags |= self.predictor.status
            self.loop_count += 1
        return self.predictor
