"""Check the command model of the `limit_` methods against real motors: `python -m benchmarks.motors`.

Team 1257's log holds the applied voltage, speed, position and current of four swerve drive motors.
The model's supply current for each voltage and speed is compared with the logged one.
"""

import sys
from pathlib import Path

import numpy as np

from brownout.budget.command_limiter import compute_power
from brownout.logs.wpilog import read_wpilog
from sim.motor import NEO, Motor

LOG_PATH = Path(__file__).resolve().parents[2] / "shared" / "logs" / "1257-20240201.wpilog"
RESISTANCE = Motor(NEO).resistance  # ohm. The log does not name its motors; its signals are a SPARK MAX's
STATOR_LIMIT = 80.0  # A: a SPARK MAX's default
WINDOW_SIZE = 5  # loops: voltage and current come in different CAN frames, so single loops are misaligned
STEADY_LOOP_COUNT = 15  # with no change over 0.3 V, after which a wheel is at its free speed


def load_log():
    recording = read_wpilog(LOG_PATH, lambda name: "/Drive" in name or name.startswith("/SystemStats/B"))
    signals = {signal.name: signal for signal in recording.signals}
    loop_times = signals["/Drive/Module0/OdometryTimestamps/0"].times  # written on every loop

    def resample_signal(name):
        signal = signals[name]
        return signal.values[np.maximum(np.searchsorted(signal.times, loop_times, side="right") - 1, 0)]

    def resample_modules(name):
        return np.column_stack([resample_signal(f"/Drive/Module{index}/Drive{name}") for index in range(4)])

    return {
        "time": loop_times,
        "bus_voltage": resample_signal("/SystemStats/BatteryVoltage")[:, None],
        "browned_out": resample_signal("/SystemStats/BrownedOut")[:, None] > 0,
        "voltage": resample_modules("AppliedVolts"),
        "stator_current": resample_modules("CurrentAmps"),
        "speed": resample_modules("VelocityRadPerSec"),
        "position": resample_modules("PositionRad"),
    }


def fit_back_emf_constant(log, speeds):
    """Return the volts per unit of `speeds`. The gearing is not logged, so it comes from steady running."""
    voltage = log["voltage"]
    ranges = np.ptp(np.lib.stride_tricks.sliding_window_view(voltage, STEADY_LOOP_COUNT, axis=0), axis=2)
    is_steady = np.abs(voltage) > 6.0
    is_steady[: STEADY_LOOP_COUNT - 1] = False
    is_steady[STEADY_LOOP_COUNT - 1 :] &= ranges < 0.3
    back_emf = np.abs(voltage[is_steady]) - log["stator_current"][is_steady] * RESISTANCE
    return float(np.median(back_emf / np.abs(speeds[is_steady])))


@np.vectorize
def model_supply_current(voltage, back_emf, bus_voltage):
    scaled_power = compute_power([(voltage, 0.0, back_emf)], 1.0, bus_voltage, STATOR_LIMIT * RESISTANCE)[0]
    return scaled_power / (RESISTANCE * bus_voltage)


def main():
    if not LOG_PATH.is_file():
        sys.exit(f"This needs {LOG_PATH.name} in ../shared/logs, which is no part of the project.")
    log = load_log()
    measured = log["stator_current"] * np.minimum(np.abs(log["voltage"]) / log["bus_voltage"], 1.0)
    is_driven = (np.abs(log["voltage"]) > 0.5) & ~log["browned_out"]
    print(f"Error in supply amps, over {is_driven.sum()} samples of a driven motor outside brownouts")
    print(f"{'':30}{'one motor, one loop':>24}{'four motors, 0.1 s':>24}")
    print(f"{'Speeds':30}" + f"{'RMS':>14}{'bias':>10}" * 2)

    def print_errors(label, currents):
        errors = np.where(is_driven, currents - measured, 0.0)
        row_count = len(errors) // WINDOW_SIZE * WINDOW_SIZE
        window_errors = errors[:row_count].reshape(-1, WINDOW_SIZE * 4).sum(axis=1) / WINDOW_SIZE
        window_errors = window_errors[is_driven[:row_count].reshape(-1, WINDOW_SIZE * 4).any(axis=1)]
        cells = [
            f"{np.mean(values**2) ** 0.5:12.1f} A{values.mean():+8.1f} A"
            for values in (errors[is_driven], window_errors)
        ]
        print(f"{label:30}" + "".join(cells))

    time, position = log["time"], log["position"]
    differenced = np.diff(position, axis=0, prepend=position[:1]) / np.diff(time, prepend=0.0)[:, None]
    for label, speeds in (("as reported", log["speed"]), ("from the last two positions", differenced)):
        back_emf = speeds * fit_back_emf_constant(log, speeds)
        print_errors(label, model_supply_current(log["voltage"], back_emf, log["bus_voltage"]))
    print_errors("none: the mean current", measured[is_driven].mean())


if __name__ == "__main__":
    main()
