"""Simulate a match with a known fault, and log it as a team's robot would.

The electrical models are `brownout.simulation`'s, which share no equations with the analysis.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from brownout.analysis.diagnosis.findings import Verdict
from brownout.numeric import SAMPLE_PERIOD, FloatArray
from brownout.simulation.battery import Battery, BatterySpec, sample_battery_spec
from brownout.simulation.panel import Panel, sample_panel_spec
from brownout.simulation.roborio import RoboRio

COLUMNS = "time,/SystemStats/BatteryVoltage,/PowerDistribution/Voltage,current,enabled,brownout"
STEPS_PER_SAMPLE = 2
TIME_STEP = SAMPLE_PERIOD / STEPS_PER_SAMPLE  # s
DISABLED_DURATION = 4.0  # s before and after the drive
IDLE_CURRENT = 2.0  # A
MIN_CURRENT = -120.0  # A: a braking drive charges the battery
DRIVE_RESISTANCE = 0.012  # ohm: four brushless motors in parallel, with their wires
OPEN_DURATION = 0.06  # s
OPEN_VOLTAGE = 5.5  # V to which the capacitors discharge while a connection is open


@dataclass
class Scenario:
    """A robot and its faults. Times are in seconds from the enable."""

    battery: BatterySpec
    supply_limit: float  # A, for the whole drive
    duration: float = 75.0
    jam: tuple[float, float] = (0.0, 0.0)  # the drive is stalled at full throttle from, to
    step: tuple[float, float] = (0.0, 0.0)  # the time at which a lug loosens, and the ohms that it adds
    battery_opens: list[float] = field(default_factory=list)  # a battery lead opens for 60 ms at each
    fuse_opens: list[float] = field(default_factory=list)  # the controller's own supply does
    outage: tuple[float, float] = (0.0, 0.0)  # the robot has no power from, to


def sample_healthy(rng: random.Random) -> Scenario:
    """A charged battery of 17 to 27 milliohms, and limits that it can carry."""
    battery = sample_battery_spec(rng, wear=rng.uniform(0.0, 0.55))
    battery = replace(battery, open_circuit_voltage=rng.uniform(12.5, 13.0))
    return Scenario(battery, supply_limit=rng.uniform(80, 130))


def add_resistance(scenario: Scenario, total: float) -> Scenario:
    """Return `scenario` with a battery whose series resistance is `total` ohms."""
    return replace(scenario, battery=replace(scenario.battery, series_resistance=total))


def sample_limited_or_not(rng: random.Random) -> Scenario:
    return replace(sample_healthy(rng), supply_limit=rng.uniform(100, 280))


def sample_discharged(rng: random.Random) -> Scenario:
    battery = sample_battery_spec(rng, wear=rng.uniform(0.3, 1.0))
    battery = replace(battery, open_circuit_voltage=rng.uniform(11.6, 12.15))
    return replace(sample_limited_or_not(rng), battery=battery)


def sample_jam(rng: random.Random) -> Scenario:
    start = rng.uniform(15, 60)
    scenario = add_resistance(sample_healthy(rng), rng.uniform(0.012, 0.015))
    return replace(scenario, supply_limit=rng.uniform(225, 260), jam=(start, start + rng.uniform(4, 8)))


def sample_outage(rng: random.Random) -> Scenario:
    start = rng.uniform(10, 30)
    return replace(sample_limited_or_not(rng), outage=(start, start + rng.uniform(25, 40)))


def sample_times(rng: random.Random) -> list[float]:
    return sorted(rng.uniform(5, 70) for _ in range(rng.randint(3, 8)))


# Each cause's right verdict, and a function that draws one case of it.
CAUSES: dict[str, tuple[Verdict, Callable[[random.Random], Scenario]]] = {
    "No fault": (Verdict.HEALTHY, sample_healthy),
    "No current limits": (
        Verdict.OVERLOAD,
        lambda rng: replace(sample_healthy(rng), supply_limit=rng.uniform(330, 480)),
    ),
    "Jammed drive": (Verdict.OVERLOAD, sample_jam),
    "Discharged": (Verdict.NOT_CHARGED, sample_discharged),
    "Worn": (Verdict.WORN, lambda rng: add_resistance(sample_limited_or_not(rng), rng.uniform(0.033, 0.048))),
    "Failed, driven 2 to 6 s": (
        Verdict.WORN,
        lambda rng: replace(
            add_resistance(sample_limited_or_not(rng), rng.uniform(0.045, 0.1)), duration=rng.uniform(2, 6)
        ),
    ),
    "Lug loosens": (
        Verdict.WORN,
        lambda rng: replace(
            sample_limited_or_not(rng), step=(rng.uniform(20, 55), rng.uniform(0.013, 0.025))
        ),
    ),
    "Battery lead opens": (
        Verdict.INTERRUPTED,
        lambda rng: replace(sample_healthy(rng), battery_opens=sample_times(rng)),
    ),
    "Controller's fuse opens": (
        Verdict.INTERRUPTED,
        lambda rng: replace(sample_healthy(rng), fuse_opens=sample_times(rng)),
    ),
    "Power lost": (Verdict.INTERRUPTED, sample_outage),
}


def simulate_log(scenario: Scenario, rng: random.Random) -> FloatArray:
    """Return a row of COLUMNS for every 20 ms in which the robot had power."""
    battery, panel = Battery(scenario.battery), Panel(sample_panel_spec(rng))
    controller = RoboRio(seed=rng.getrandbits(32))
    mechanical_time_constant = rng.uniform(0.15, 0.4)  # s
    throttle = back_emf = mechanism_current = next_change_time = winding_current = 0.0
    is_driven = False

    def compute_current(bus_voltage: float) -> float:
        nonlocal winding_current
        winding_current = (throttle * bus_voltage - back_emf) / DRIVE_RESISTANCE if is_driven else 0.0
        if (supply_current := winding_current * throttle) > scenario.supply_limit:
            winding_current *= scenario.supply_limit / supply_current
        return IDLE_CURRENT + is_driven * mechanism_current + max(winding_current * throttle, MIN_CURRENT)

    rows = []
    for index in range(round((scenario.duration + 2 * DISABLED_DURATION) / TIME_STEP)):
        time = index * TIME_STEP - DISABLED_DURATION
        if time >= next_change_time:
            next_change_time = time + rng.uniform(0.4, 2.0)
            throttle = rng.choice((0.0, 1.0, -1.0, rng.uniform(-1, 1))) if time > TIME_STEP else 1.0
            mechanism_current = rng.choice((0.0, 0.0, 10.0, 25.0))
        if scenario.jam[0] < time < scenario.jam[1]:
            throttle, back_emf = 1.0, 0.0
        has_power = not scenario.outage[0] < time < scenario.outage[1]
        is_enabled = 0.0 <= time < scenario.duration
        is_battery_open = any(0.0 <= time - start < OPEN_DURATION for start in scenario.battery_opens)
        is_fuse_open = any(0.0 <= time - start < OPEN_DURATION for start in scenario.fuse_opens)
        is_driven = is_enabled and has_power and controller.outputs_enabled and not is_battery_open
        battery.connection_resistance = scenario.step[1] * (time >= scenario.step[0])
        voltage = battery.supply_load(compute_current, TIME_STEP)
        back_emf += (
            (winding_current * DRIVE_RESISTANCE - 0.15 * back_emf) * TIME_STEP / mechanical_time_constant
        )
        panel.step(OPEN_VOLTAGE if is_battery_open else voltage, battery.current, TIME_STEP)
        controller.step(
            OPEN_VOLTAGE if is_battery_open or is_fuse_open else voltage, battery.current, TIME_STEP
        )
        if index % STEPS_PER_SAMPLE == 0 and has_power and time > 0.2 - DISABLED_DURATION:
            readings = controller.read_voltage(), panel.voltage, panel.current
            rows.append((time + DISABLED_DURATION, *readings, is_enabled, controller.browned_out))
    return np.array(rows)
