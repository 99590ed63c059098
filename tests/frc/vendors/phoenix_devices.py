"""Simulated Talons. They run in real time, so tests wait for conditions and never for fixed durations."""

import time
from functools import cache

from phoenix6 import BaseStatusSignal, CANBus, SignalLogger, configs, controls, unmanaged
from phoenix6.hardware import TalonFX

# Before any device is made. The diagnostics server would listen on every address.
unmanaged.set_phoenix_diagnostics_start_time(-1)
SignalLogger.enable_auto_logging(False)
# On a loaded machine, the simulated firmware can miss the default timeout of 0.1 s.
for configurator_class in configs.TalonFXConfigurator, configs.TalonFXSConfigurator:
    configurator_class.apply.__defaults__ = configurator_class.refresh.__defaults__ = (1.0,)

TIMEOUT = 10.0  # s: reached only by a failing test


def wait_until(get_value, expected=True):
    deadline = time.monotonic() + TIMEOUT
    while (value := get_value()) != expected:
        assert time.monotonic() < deadline, f"expected {expected}, and the last value is {value}"
        time.sleep(0.005)


@cache  # a simulated device cannot be removed, and each one costs CPU time
def get_talon(device_id, talon_class=TalonFX):
    talon = talon_class(device_id, CANBus())
    wait_until(lambda: talon.is_connected)
    return talon


def create_configuration(supply=60, stator=90, talon_class=TalonFX, **other_limits):
    configuration = talon_class.Configuration()
    limits = {"supply_current_limit": supply, "stator_current_limit": stator, **other_limits}
    vars(configuration.current_limits).update(limits)
    return configuration


def reset_talon(device_id, configuration=None, talon_class=TalonFX):
    talon = get_talon(device_id, talon_class)
    vars(talon.configurator).pop("apply", None)  # an earlier test's interceptor
    apply_from_tuner(talon, configuration or create_configuration(talon_class=talon_class))
    talon.set_control(controls.NeutralOut())
    talon.sim_state.set_supply_voltage(12)
    talon.sim_state.set_rotor_velocity(0)
    talon.sim_state.set_raw_rotor_position(0)
    wait_until(lambda: talon.is_connected)  # the simulator's status frames can pause for a configuration
    return talon


def wait_for_firmware(talons):
    """It runs in real time. Waiting for its response keeps a result the same on a loaded machine."""
    signals = [talon.get_torque_current(False) for talon in talons]
    for _ in range(3):  # the first frame is an old one, and the second may be
        BaseStatusSignal.wait_for_all(1, signals, report_error=False)


def apply_from_tuner(talon, configuration):
    """Configure the device by a route that the robot program cannot see."""
    wait_until(lambda: type(talon.configurator).apply(talon.configurator, configuration).is_ok())


def read_configuration(talon):
    configuration = talon.Configuration()
    wait_until(lambda: talon.configurator.refresh(configuration).is_ok())
    return configuration


def read_limits(talon):
    limits = configs.CurrentLimitsConfigs()
    wait_until(lambda: talon.configurator.refresh(limits).is_ok())
    return round(limits.supply_current_limit, 1), round(limits.stator_current_limit, 1)
